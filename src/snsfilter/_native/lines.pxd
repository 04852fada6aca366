"""Write a message as one line, byte for byte as `replay.lines` and `replay.output` do."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcpy, strlen

from .cursor cimport Text
from .formats cimport Published
from .message cimport BINARY_TYPE
from .plain cimport kind_of
from .record cimport NamedValue
from .simd cimport likely_true, lowest_bit, special_bits


cdef enum Selection:  # as `replay.output.Selection`
    NOTHING
    EACH_DELIVERY
    DELIVERED
    UNDELIVERED
    OBSERVED  # no lines, but each message's packed attributes and body

cdef enum:
    DIGEST_START = 14  # in the line of a message that has lost its attributes
    DIGEST_SIZE = 32


cdef inline size_t most_line_bytes(const Published* message, size_t size) noexcept nogil:
    """`size` is as Publish counts it. Escapes take six times the room, and base64 a third more."""
    size += message.topic.size + message.subject.size + message.message_id.size
    size += message.timestamp.size + message.group_id.size + message.deduplication_id.size
    return 8 * size + 80 * message.attribute_count + 400


cdef inline uint8_t* put(uint8_t* out, const char* text) noexcept nogil:
    return <uint8_t*>memcpy(out, text, strlen(text)) + strlen(text)


cdef inline uint8_t* put_escape(uint8_t* out, uint8_t byte) noexcept nogil:
    cdef const char* letters = b"uuuuuuuubtnufruu"
    cdef const char* digits = b"0123456789abcdef"
    out[0] = c'\\'
    out[1] = byte if likely_true(byte >= c' ') else letters[byte if byte < 16 else 0]
    if likely_true(out[1] != c'u'):
        return out + 2
    out = put(out + 2, b"00")
    out[0], out[1] = digits[byte >> 4], digits[byte & 15]
    return out + 2


cdef inline uint8_t* put_string(uint8_t* out, Text text) noexcept nogil:
    cdef const uint8_t* window = text.data
    cdef const uint8_t* end = text.data + text.size
    cdef size_t size, done, place
    cdef uint64_t bits
    out = put(out, b'"')
    while window < end:
        size, done = min(<size_t>(end - window), <size_t>64), 0
        bits = special_bits(window) & ~<uint64_t>0 >> 64 - size
        while bits:
            place = lowest_bit(bits)
            memcpy(out, window + done, 64)
            out = put_escape(out + place - done, window[place])
            done = place + 1
            bits &= bits - 1
        out = <uint8_t*>memcpy(out, window + done, 64) + size - done
        window += size
    return put(out, b'"')


cdef inline uint8_t* put_field(uint8_t* out, const char* key, Text text) noexcept nogil:
    """With a comma after it, unless there is no such text."""
    return out if text.data == NULL else put(put_string(put(out, key), text), b",")


cdef inline uint8_t* close_object(uint8_t* out) noexcept nogil:
    """In place of the comma after its last field."""
    return put(out - 1, b"},")


cdef inline uint8_t* put_attributes(
    uint8_t* out, const NamedValue* named, size_t count, bint as_lambdas
) noexcept nogil:
    cdef size_t index
    if count == 0:
        return out
    out = put(out, b'"MessageAttributes":{')
    for index in range(count):
        out = put_string(out, named[index].name)
        if not as_lambdas:
            out = put_field(out, b':{"DataType":', named[index].type)
            out = put(out, b'"Binary' if kind_of(&named[index]) == BINARY_TYPE else b'"String')
        elif named[index].has_lost_type:
            out = put(out, b':{"Type":"String","')
        else:
            out = put(put_field(out, b':{"Type":', named[index].type), b'"')
        out = close_object(put_field(out, b'Value":', named[index].value))
    return close_object(out)


cdef inline uint8_t* put_ids(uint8_t* out, const Published* message) noexcept nogil:
    out = put_field(out, b'"MessageGroupId":', message.group_id)
    return put_field(out, b'"MessageDeduplicationId":', message.deduplication_id)


cdef inline uint8_t* put_published(
    uint8_t* out, const Published* message, const NamedValue* named
) noexcept nogil:
    """`published_line`, with room left for any digest."""
    if message.has_lost_attributes:
        out = put(put(out, b'{"MD5OfBody":"') + DIGEST_SIZE, b'",')
        out = put_field(out, b'"Body":', message.body)
        if message.group_id.size or message.deduplication_id.size:
            out = close_object(put_ids(put(out, b'"Attributes":{'), message))
    elif message.has_lost_types:
        out = put(out, b'{"EventSource":"aws:sns","Sns":{"Type":"Notification",')
        out = put_field(out, b'"MessageId":', message.message_id)
        out = put_field(out, b'"TopicArn":', message.topic)
        out = put_field(out, b'"Subject":', message.subject)
        out = put_field(out, b'"Message":', message.body)
        out = put_field(out, b'"Timestamp":', message.timestamp)
        out = put_attributes(out, named, message.attribute_count, True)
        out = close_object(put_ids(out, message))
    else:
        out = put_field(put(out, b"{"), b'"TopicArn":', message.topic)
        out = put_field(out, b'"Message":', message.body)
        out = put_field(out, b'"Subject":', message.subject)
        out = put_ids(put_attributes(out, named, message.attribute_count, False), message)
    return put(out - 1, b"}\n")


cdef inline uint8_t* put_record(uint8_t* out, Text record, bint is_tall) noexcept nogil:
    """Without its line breaks, and the blanks beside them."""
    cdef const uint8_t* p = record.data
    cdef const uint8_t* end = p + record.size
    if not is_tall and memchr(p, c'\r', record.size) == NULL:
        return put(<uint8_t*>memcpy(out, p, record.size) + record.size, b"\n")
    while p < end:
        if p[0] == c'\n' or p[0] == c'\r':
            while (out - 1)[0] <= c' ':
                out -= 1
            while p[0] <= c' ':
                p += 1
        out[0] = p[0]
        out, p = out + 1, p + 1
    return put(out, b"\n")
