"""Route the messages of a plain record, and note in a block's results what became of each."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp, memcpy

from .arguments cimport pack_characters
from .buffer cimport Buffer, append, reserve
from .cursor cimport Text, characters_in
from .engine cimport route_one
from .formats cimport (
    BARE_BODY,
    Published,
    Unpacker,
    attributes_of,
    has_sure_lines,
    may_be_delivery,
    may_be_lookalike,
    stands_alone,
)
from .lines cimport (
    EACH_DELIVERY,
    NOTHING,
    OBSERVED,
    UNDELIVERED,
    Selection,
    most_line_bytes,
    put_published,
    put_record,
)
from .message cimport BINARY_TYPE, INVALID_BODY, AttributeType, Message, Topic
from .plain cimport is_plain_id, is_plain_subject, kind_of, plain_size
from .record cimport MESSAGE, Fields, NamedValue, repeats_a_name, text_of
from .scratch cimport Scratch


cdef enum:
    MOST_CONTEXTS = 256
    SEPARATOR = 0xFF  # in a context; UTF-8 has no such byte

cdef enum:  # the second byte of a context, as `replay.contexts` reads it
    HAS_LOST_ATTRIBUTES = 1
    HAS_GROUP_ID = 2
    HAS_DEDUPLICATION_ID = 4
    HOLDS_JSON = 8

cdef enum Link:  # what lies between a record and the one that is listed before it
    BLANKS
    COMMA
    SOMETHING_ELSE

cdef struct Record:
    uint32_t start
    uint32_t end
    uint32_t line  # only the differences within a run of linked records mean anything
    uint32_t end_line
    uint32_t first_row
    uint32_t row_count
    uint8_t link
    uint8_t is_delivery

cdef struct Row:  # a message
    uint32_t line
    uint32_t body_size
    uint32_t size
    uint32_t first_receiver
    uint32_t receiver_count
    uint32_t output_start
    uint32_t output_size
    uint8_t context
    uint8_t faults

cdef struct Undigested:  # a line that waits for the MD5 of the body that follows it
    uint32_t line_start
    uint32_t body_start
    uint32_t body_size

cdef struct Results:
    Buffer records
    Buffer rows
    Buffer receivers
    Buffer output
    Buffer undigested
    # A context is all that Python must judge of a message, which few messages do not share: its
    # kind, flags, topic, and the names of its lost types or the keys of a body.
    Buffer contexts
    uint32_t context_ends[MOST_CONTEXTS + 1]
    uint32_t context_count
    uint32_t latest_context

cdef struct Settings:
    const Topic* topic
    size_t most_bytes
    size_t most_attributes
    size_t most_record_bytes
    bint no_attributes
    Selection selection
    bint can_write

cdef struct Worker:
    Settings settings
    Unpacker unpacker
    Scratch* scratch
    Buffer text
    Buffer bitmap
    Buffer unescaped
    bint is_all_utf8


cdef inline bint add_bytes(Buffer* buffer, const void* data, size_t size) noexcept nogil:
    if size == 0:
        return True
    cdef void* out = append(buffer, size)
    return out != NULL and memcpy(out, data, size) != NULL


cdef inline bint add_piece(Buffer* context, uint8_t mark, Text text) noexcept nogil:
    cdef uint8_t start[2]
    start[0], start[1] = SEPARATOR, mark
    return add_bytes(context, start, 2) and add_bytes(context, text.data, text.size)


cdef inline bint describe(
    Buffer* context, const Unpacker* unpacker, const Fields* fields, const Published* message
) noexcept nogil:
    cdef const NamedValue* named = attributes_of(unpacker, message)
    cdef const Text* keys = <Text*>unpacker.parser.keys.data
    cdef size_t index, key_count = 0
    cdef Text body = text_of(fields, MESSAGE)
    cdef uint8_t head[2]
    if may_be_lookalike(unpacker, message):
        key_count = unpacker.parser.keys.size // sizeof(Text)
    head[0] = message.kind
    head[1] = (
        HAS_LOST_ATTRIBUTES * message.has_lost_attributes
        | HAS_GROUP_ID * (message.group_id.size != 0)
        | HAS_DEDUPLICATION_ID * (message.deduplication_id.size != 0)
        | HOLDS_JSON * (key_count != 0 and body.size != 0 and body.data[0] == c'{')
    )
    cdef bint fits = add_bytes(context, head, 2)
    fits = fits and add_bytes(context, message.topic.data, message.topic.size)
    for index in range(key_count):
        fits = fits and add_piece(context, 0, keys[index])
    if not message.has_lost_types:
        return fits
    for index in range(message.attribute_count):
        if named[index].has_lost_type:
            fits = fits and add_piece(context, named[index].has_lost_type, named[index].name)
    return fits


cdef inline int number_context(Results* results) noexcept nogil:
    """Of the context that was just written after the others, or -1 if there are too many."""
    cdef uint32_t* ends = results.context_ends
    cdef uint8_t* texts = results.contexts.data
    cdef uint32_t _, count = results.context_count, index = results.latest_context
    cdef size_t size = results.contexts.size - ends[count]
    for _ in range(count):
        if ends[index + 1] - ends[index] == size:
            if memcmp(texts + ends[index], texts + ends[count], size) == 0:
                results.latest_context = index
                return index
        index = index + 1 if index + 1 < count else 0
    if count == MOST_CONTEXTS:
        return -1
    ends[count + 1] = results.contexts.size
    results.context_count += 1
    results.latest_context = count
    return count


cdef inline int route_plain(
    Worker* worker, Text body, const NamedValue* named, size_t count, uint32_t* size
) noexcept nogil:
    """The fault flags, or -1 if the attributes or the size are not plain."""
    cdef Scratch* scratch = worker.scratch
    cdef size_t index, added, total = body.size
    cdef AttributeType kind
    cdef bint packs = worker.settings.topic.attribute_program != NULL
    packs |= worker.settings.selection == OBSERVED
    if count > worker.settings.most_attributes or repeats_a_name(named, count):
        return -1
    scratch.attributes.size = 0
    for index in range(count):
        kind = kind_of(&named[index])
        added = plain_size(&named[index], kind)
        total += added
        if added == 0:
            return -1
        if kind != BINARY_TYPE and packs:
            if not pack_characters(
                &scratch.attributes,
                characters_in(named[index].name),
                kind,
                characters_in(named[index].value),
            ):
                return -1
    if total > worker.settings.most_bytes:
        return -1
    size[0] = total
    cdef Message message = Message(characters_in(body), 0, scratch.attributes.size)
    return route_one(worker.settings.topic, scratch, &message)


cdef inline bint is_plain(const Published* message) noexcept nogil:
    return (
        message.body.size != 0
        and (message.topic.data == NULL or message.topic.size != 0)
        and (message.subject.data == NULL or is_plain_subject(message.subject))
        and (message.group_id.data == NULL or is_plain_id(message.group_id))
        and (message.deduplication_id.data == NULL or is_plain_id(message.deduplication_id))
    )


cdef inline bint write_line(
    Worker* worker, Results* results, const Published* message, Row* row, Text record, bint is_tall
) noexcept nogil:
    """The message, or else its `record`, if one is given."""
    cdef Buffer* output = &results.output
    cdef const NamedValue* named = attributes_of(&worker.unpacker, message)
    cdef Undigested undigested
    cdef uint8_t* out = reserve(output, record.size + most_line_bytes(message, row.size))
    if out == NULL or not worker.settings.can_write:
        return False
    if record.size:
        row.output_size = put_record(out, record, is_tall) - out
    else:
        row.output_size = put_published(out, message, named) - out
    row.output_start = output.size
    output.size += row.output_size
    if record.size or not message.has_lost_attributes:
        return True
    undigested = Undigested(row.output_start, output.size, message.body.size)
    return add_bytes(output, message.body.data, message.body.size) and add_bytes(
        &results.undigested, &undigested, sizeof(Undigested)
    )


cdef inline bint keep_message(
    Buffer* output, const Buffer* attributes, Text body, Row* row
) noexcept nogil:
    row.output_start, row.output_size = output.size, attributes.size + body.size
    return add_bytes(output, attributes.data, attributes.size) and add_bytes(
        output, body.data, body.size
    )


cdef inline bint add_rows(
    Worker* worker, Results* results, const Fields* fields, Text text, Record* record
) noexcept nogil:
    cdef Unpacker* unpacker = &worker.unpacker
    cdef Selection selection = worker.settings.selection
    cdef bint is_tall = record.line != record.end_line
    cdef Published* message
    cdef const NamedValue* named
    cdef Row* row
    cdef int faults, context
    cdef size_t index, count = unpacker.messages.size // sizeof(Published)
    if count == 0 or not has_sure_lines(unpacker, is_tall):
        return False
    message = <Published*>unpacker.messages.data
    record.is_delivery = (
        message.kind != BARE_BODY and may_be_delivery(fields) and not fields.seen & 1 << MESSAGE
    )
    record.first_row, record.row_count = results.rows.size // sizeof(Row), count
    for index in range(count):
        message = <Published*>unpacker.messages.data + index
        row = <Row*>append(&results.rows, sizeof(Row))
        if row == NULL or not is_plain(message) or results.receivers.size >> 30:
            return False
        message.has_lost_attributes &= not worker.settings.no_attributes
        results.contexts.size = results.context_ends[results.context_count]
        if not describe(&results.contexts, unpacker, fields, message):
            return False
        context = number_context(results)
        named = attributes_of(unpacker, message)
        faults = route_plain(worker, message.body, named, message.attribute_count, &row.size)
        if context < 0 or faults < 0:
            return False
        if unpacker.parser.cursor.has_unchecked:
            if message.kind != BARE_BODY or faults & INVALID_BODY:
                return False
        row.line = message.line if count > 1 else record.line
        row.body_size, row.context, row.faults = message.body.size, context, faults
        row.first_receiver = results.receivers.size // sizeof(uint32_t)
        row.receiver_count, row.output_size = worker.scratch.subscriber_count, 0
        if not add_bytes(
            &results.receivers, worker.scratch.subscribers, row.receiver_count * sizeof(uint32_t)
        ):
            return False
        if selection == OBSERVED:
            if not keep_message(&results.output, &worker.scratch.attributes, message.body, row):
                return False
        elif selection != NOTHING and (selection == UNDELIVERED) == (row.receiver_count == 0):
            if selection == EACH_DELIVERY or count > 1 or not stands_alone(message):
                text.size = 0
            if not write_line(worker, results, message, row, text, is_tall):
                return False
    return True
