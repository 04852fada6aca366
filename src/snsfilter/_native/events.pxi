"""Make `Message` objects of one plain record, as `traffic.reader` would."""


cdef inline object str_of(Text text):
    return None if text.data == NULL else (<char*>text.data)[:text.size].decode()


cdef dict attribute_of(const NamedValue* named):
    return {
        "DataType": "String" if is_string(named) else str_of(named.type),
        "BinaryValue" if holds_binary(named) else "StringValue": str_of(named.value),
    }


cdef object message_of(const Worker* worker, const Published* found, file, line, record):
    """None if it is not plain."""
    cdef const NamedValue* named = attributes_of(&worker.unpacker, found)
    cdef dict attributes = {}
    cdef tuple lost_types = ()
    cdef size_t index
    for index in range(found.attribute_count):
        name = str_of(named[index].name)
        if named[index].type.size == 0 or name in attributes:
            return None
        attributes[name] = attribute_of(&named[index])
        if named[index].has_lost_type:
            lost_types += (name,)
    topic = str_of(found.topic)
    if topic is not None and not has_all_elements(topic):
        return None
    return Message(
        str_of(found.body),
        attributes,
        topic,
        str_of(found.subject),
        "json" if found.is_structured else None,
        str_of(found.group_id),
        str_of(found.deduplication_id),
        str_of(found.message_id),
        str_of(found.timestamp),
        found.has_lost_attributes and not worker.settings.no_attributes,
        lost_types,
        file,
        line,
        record if stands_alone(found) else None,
    )


cdef list messages_in(Worker* worker, bytes text, file):
    """None unless the text is one plain record."""
    cdef Unpacker* unpacker = &worker.unpacker
    cdef Cursor* cursor = &unpacker.parser.cursor
    cdef Fields fields
    cdef size_t index, size = len(text)
    if size > worker.settings.most_record_bytes:
        return None
    cdef uint8_t* start = take_text(worker, Text(<uint8_t*><char*>text, size))
    if start == NULL or start[0] != c'{' or not worker.is_all_utf8:
        return None
    start_record(&unpacker.parser, worker.unescaped.data)
    cursor.line = 1
    cdef uint8_t* end = read_fields(&unpacker.parser, start, &fields, 0)
    cdef bint is_tall = cursor.line > 1
    if end == NULL or skip_blanks(cursor, end) != start + size:
        return None
    if not unpack(unpacker, &fields, Text(start, end - start)):
        return None
    cdef const Published* found = <Published*>unpacker.messages.data
    cdef size_t count = unpacker.messages.size // sizeof(Published)
    if count == 0 or not has_sure_lines(unpacker, is_tall):
        return None
    if may_be_lookalike(unpacker, &fields, found):
        return None
    record = text[:end - start] if count == 1 else None
    cdef list messages = []
    for index in range(count):
        line = found[index].line if count > 1 else 1
        messages.append(message_of(worker, &found[index], file, line, record))
        if messages[index] is None:
            return None
    return messages
