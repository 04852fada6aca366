"""Write a message as one line, byte for byte as `replay.lines` and `replay.output` do."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr, memcpy

from .buffer cimport Buffer, reserve
from .contexts cimport add_bytes
from .cursor cimport Text
from .formats cimport BARE_BODY, Published, attributes_of
from .inside cimport IS_JSON, NOT_JSON, UNSURE, Validity, validity_of
from .plain cimport holds_binary
from .quoted cimport put, put_string
from .record cimport NamedValue
from .worker cimport BARE, QUEUED, Form, Settings, Worker


cdef enum Filling:  # each is its own size
    NOW = 24
    DIGEST = 32
    NEW_ID = 36

cdef struct Gap:  # in a line, for what only Python can make
    Filling filling
    uint32_t place
    uint32_t body_start  # in Output.bodies
    uint32_t body_size

cdef struct Output:
    Buffer text
    Buffer gaps
    Buffer bodies  # that wait for their digests


cdef inline uint8_t* start_line(
    Output* output, const Published* message, const NamedValue* named
) noexcept nogil:
    """Makes room for any form. An escape takes six bytes."""
    cdef size_t index, size = message.body.size + message.topic.size + message.subject.size
    size += message.message_id.size + message.timestamp.size
    size += message.group_id.size + message.deduplication_id.size
    for index in range(message.attribute_count):
        size += named[index].name.size + named[index].type.size + named[index].value.size
    if reserve(&output.gaps, 2 * sizeof(Gap)) == NULL:
        return NULL
    return reserve(&output.text, 6 * size + 80 * message.attribute_count + 400)


cdef inline bint end_line(Output* output, uint8_t* out) noexcept nogil:
    output.text.size = put(out, b"\n") - output.text.data
    return True


cdef inline uint8_t* put_field(uint8_t* out, const char* key, Text text) noexcept nogil:
    """With a comma after it, unless there is no such text."""
    return out if text.data == NULL else put(put_string(put(out, key), text), b",")


cdef inline uint8_t* close_object(uint8_t* out) noexcept nogil:
    """In place of the comma after its last field."""
    return put(out - 1, b"},")


cdef inline uint8_t* put_attributes(
    uint8_t* out, const NamedValue* named, size_t count, bint as_envelope
) noexcept nogil:
    cdef size_t index
    if count == 0:
        return out
    out = put(out, b'"MessageAttributes":{')
    for index in range(count):
        out = put_string(out, named[index].name)
        if not as_envelope:
            out = put_field(out, b':{"DataType":', named[index].type)
            out = put(out, b'"Binary' if holds_binary(&named[index]) else b'"String')
        elif named[index].has_lost_type:
            out = put(out, b':{"Type":"String","')
        else:
            out = put(put_field(out, b':{"Type":', named[index].type), b'"')
        out = close_object(put_field(out, b'Value":', named[index].value))
    return close_object(out)


cdef inline uint8_t* put_ids(uint8_t* out, const Published* message) noexcept nogil:
    out = put_field(out, b'"MessageGroupId":', message.group_id)
    return put_field(out, b'"MessageDeduplicationId":', message.deduplication_id)


cdef inline uint8_t* put_gap(
    Output* output, uint8_t* out, const char* key, Filling filling, size_t body_size
) noexcept nogil:
    out = put(put(out, key), b'"')
    cdef Gap gap = Gap(filling, out - output.text.data, output.bodies.size - body_size, body_size)
    add_bytes(&output.gaps, &gap, sizeof(Gap))  # `start_line` has made room.
    return put(out + <size_t>filling, b'",')


cdef inline uint8_t* put_queued(Output* output, uint8_t* out, Text body) noexcept nogil:
    if not add_bytes(&output.bodies, body.data, body.size):
        return NULL
    return put_field(put_gap(output, out, b'{"MD5OfBody":', DIGEST, body.size), b'"Body":', body)


cdef inline uint8_t* put_envelope(
    Output* output, uint8_t* out, const Published* message, const NamedValue* named, bint is_stamped
) noexcept nogil:
    out = put(out, b'{"Type":"Notification",')
    if is_stamped and message.message_id.size == 0:
        out = put_gap(output, out, b'"MessageId":', NEW_ID, 0)
    else:
        out = put_field(out, b'"MessageId":', message.message_id)
    out = put_field(out, b'"TopicArn":', message.topic)
    out = put_field(out, b'"Subject":', message.subject)
    out = put_field(out, b'"Message":', message.body)
    if is_stamped and message.timestamp.size == 0:
        out = put_gap(output, out, b'"Timestamp":', NOW, 0)
    else:
        out = put_field(out, b'"Timestamp":', message.timestamp)
    return put_attributes(out, named, message.attribute_count, True)


cdef inline bint write_published(
    const Worker* worker, Output* output, const Published* message
) noexcept nogil:
    cdef const NamedValue* named = attributes_of(&worker.unpacker, message)
    cdef uint8_t* out = start_line(output, message, named)
    if out == NULL:
        return False
    if message.has_lost_attributes:
        out = put_queued(output, out, message.body)
        if out == NULL:
            return False
        if message.group_id.data != NULL or message.deduplication_id.data != NULL:
            out = close_object(put_ids(put(out, b'"Attributes":{'), message))
    elif message.has_lost_types:
        out = put(out, b'{"EventSource":"aws:sns","Sns":')
        out = close_object(put_ids(put_envelope(output, out, message, named, False), message))
    else:
        out = put_field(put(out, b"{"), b'"TopicArn":', message.topic)
        out = put_field(out, b'"Message":', message.body)
        out = put_field(out, b'"Subject":', message.subject)
        if message.is_structured:
            out = put(out, b'"MessageStructure":"json",')
        out = put_ids(put_attributes(out, named, message.attribute_count, False), message)
    return end_line(output, put(out - 1, b"}"))


cdef inline bint write_delivered(
    Worker* worker, Output* output, const Published* message, Text text, Form form
) noexcept nogil:
    cdef const Settings* settings = &worker.settings
    cdef const NamedValue* named = attributes_of(&worker.unpacker, message)
    cdef Published sent = message[0]
    sent.body = text
    if settings.envelope_topic.size:
        sent.topic = settings.envelope_topic
    elif sent.topic.size == 0:
        sent.topic = settings.unknown_topic
    cdef uint8_t* out = start_line(output, &sent, named)
    if out == NULL:
        return False
    if form == BARE:
        return write_bare(worker, output, out, &sent)
    if sent.has_lost_attributes or sent.has_lost_types:
        return False
    if form == QUEUED:
        out = put_queued(output, out, sent.body)
        if out == NULL:
            return False
        out = put_attributes(out, named, sent.attribute_count, False)
        if sent.attribute_count == 0:
            out = put(out, b'"MessageAttributes":{},')
    else:
        out = put_envelope(output, out, &sent, named, True)
    return end_line(output, put(out - 1, b"}"))


cdef inline bint write_bare(
    Worker* worker, Output* output, uint8_t* out, const Published* message
) noexcept nogil:
    cdef Text body = message.body
    cdef Validity validity = IS_JSON
    cdef size_t index
    if message.kind != BARE_BODY:
        validity = validity_of(&worker.unpacker.parser, body)
    if validity == NOT_JSON:
        return end_line(output, put_string(out, body))
    if is_one_line(body):
        out = <uint8_t*>memcpy(out, body.data, body.size) + body.size
    else:
        for index in range(body.size):
            out[0] = body.data[index]
            out += body.data[index] != c'\n' and body.data[index] != c'\r'
    return validity != UNSURE and end_line(output, out)


cdef inline bint is_one_line(Text text) noexcept nogil:
    return not memchr(text.data, c'\n', text.size) and not memchr(text.data, c'\r', text.size)


cdef inline bint write_record(Output* output, Text record) noexcept nogil:
    """Without its line breaks, and the blanks beside them."""
    cdef const uint8_t* p = record.data
    cdef const uint8_t* end = p + record.size
    cdef uint8_t* out = reserve(&output.text, record.size + 1)
    if out == NULL:
        return False
    if is_one_line(record):
        return end_line(output, <uint8_t*>memcpy(out, p, record.size) + record.size)
    while p < end:
        if p[0] == c'\n' or p[0] == c'\r':
            while (out - 1)[0] <= c' ':
                out -= 1
            while p[0] <= c' ':
                p += 1
        out[0] = p[0]
        out, p = out + 1, p + 1
    return end_line(output, out)
