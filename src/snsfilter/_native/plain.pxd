"""Whether a message is so ordinary that Publish is sure to take it.

These are narrower than the rules in `sns.publish`, which judge all the rest.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcmp

from .arguments cimport type_named
from .cursor cimport Text, characters_in, is_word
from .message cimport BINARY_TYPE, NUMBER_TYPE, UNKNOWN_TYPE, AttributeType
from .numbers cimport is_digit
from .record cimport ANY_VALUE, BINARY_VALUE, NamedValue


cdef enum:
    LONGEST_NAME = 255
    DOT_WITHOUT_LABEL = 7  # the size of `String.`, `Number.` and `Binary.`
    LONGEST_SUBJECT = 100
    LONGEST_ID = 128
    LONGEST_NUMBER = 38
    LARGEST_EXPONENT = 80


cdef inline uint8_t highest_byte(Text text) noexcept nogil:
    cdef uint8_t highest = 0
    cdef size_t index
    for index in range(text.size):
        highest = max(highest, text.data[index])
    return highest


cdef inline bint needs_escapes(Text text) noexcept nogil:
    cdef size_t index
    for index in range(text.size):
        if text.data[index] < c' ' or text.data[index] == c'"' or text.data[index] == c'\\':
            return True
    return False


cdef inline bint is_plain_subject(Text subject) noexcept nogil:
    cdef size_t index, characters = 0
    cdef uint8_t byte
    for index in range(subject.size):
        byte = subject.data[index]
        if byte < c' ' or byte == 0x7F or (byte == 0xC2 and subject.data[index + 1] < 0xA0):
            return False
        characters += byte & 0xC0 != 0x80
    return 0 < characters <= LONGEST_SUBJECT


cdef inline bint is_plain_id(Text text) noexcept nogil:
    cdef size_t index
    for index in range(text.size):
        if not c' ' < text.data[index] < 0x7F:
            return False
    return 0 < text.size <= LONGEST_ID


cdef inline bint is_reserved(Text prefix) noexcept nogil:
    cdef const char* word = b"aws" if prefix.size == 3 else b"amazon"
    cdef size_t index
    if prefix.size != 3 and prefix.size != 6:
        return False
    for index in range(prefix.size):
        if prefix.data[index] | 0x20 != word[index]:
            return False
    return True


cdef inline bint is_plain_name(Text name) noexcept nogil:
    cdef uint8_t byte, before = c'.'
    cdef size_t index
    for index in range(name.size):
        byte = name.data[index]
        if <uint8_t>((byte | 0x20) - c'a') >= 26 and byte != c'_':
            if byte == c'.':
                if before == c'.' or is_reserved(Text(name.data, index)):
                    return False
            elif not is_digit(byte) and byte != c'-':
                return False
        before = byte
    return before != c'.' and name.size <= LONGEST_NAME


cdef inline const uint8_t* after_digits(const uint8_t* p) noexcept nogil:
    while is_digit(p[0]):
        p += 1
    return p


cdef inline int exponent_of(Text text) noexcept nogil:
    """Its magnitude, up to 999, or -1 unless `publish.NUMBER` matches. No digit follows a Text."""
    cdef const uint8_t* start = text.data + (text.data[0] == c'-' or text.data[0] == c'+')
    cdef const uint8_t* p = after_digits(start)
    cdef bint has_point = p[0] == c'.'
    cdef int exponent = 0
    if has_point:
        p = after_digits(p + 1)
    if p - start == has_point:
        return -1
    if p[0] | 0x20 == c'e':
        p += 1 + (p[1] == c'-' or p[1] == c'+')
        if not is_digit(p[0]):
            return -1
        while is_digit(p[0]):
            exponent = min(10 * exponent + p[0] - c'0', 999)
            p += 1
    return exponent if p == text.data + text.size else -1


cdef inline bint is_plain_number(Text text) noexcept nogil:
    return text.size <= LONGEST_NUMBER and 0 <= exponent_of(text) <= LARGEST_EXPONENT


cdef inline bint is_plain_attribute(const NamedValue* named, AttributeType kind) noexcept nogil:
    cdef Text value = named.value
    if kind == UNKNOWN_TYPE or value.size == 0 or not is_plain_name(named.name):
        return False
    if named.type.size == DOT_WITHOUT_LABEL or named.type.size > LONGEST_NAME:
        return False
    if holds_binary(named) != (kind == BINARY_TYPE):
        return False
    if kind == NUMBER_TYPE:
        return is_plain_number(value)
    return highest_byte(value) < (0x80 if kind == BINARY_TYPE else 0xF0)


cdef inline size_t attribute_size(const NamedValue* named, AttributeType kind) noexcept nogil:
    """What Publish counts, if it takes the attribute, and a binary value is ASCII."""
    cdef size_t size = named.value.size
    if kind == BINARY_TYPE:
        while size and named.value.data[size - 1] == c'=':
            size -= 1
        size = size * 3 // 4
    return named.name.size + named.type.size + size


cdef inline bint holds_binary(const NamedValue* named) noexcept nogil:
    """As `traffic.spellings` has it."""
    if named.value_word != ANY_VALUE:
        return named.value_word == BINARY_VALUE
    return named.type.size >= 6 and memcmp(named.type.data, b"Binary", 6) == 0


cdef inline AttributeType kind_of(const NamedValue* named) noexcept nogil:
    return type_named(characters_in(named.type))


cdef inline bint is_string(const NamedValue* named) noexcept nogil:
    return is_word(named.type, "String", 6)
