"""Parse the JSON inside one of a record's strings."""

from libc.stdint cimport uint8_t

from .buffer cimport PADDING, reserve
from .cursor cimport (
    Cursor,
    Text,
    enter,
    has_next,
    is_same,
    read_key,
    read_text,
    skip_blanks,
    skip_value,
)
from .record cimport Fields, Parser, read_fields
from .simd cimport map_specials


cdef enum Validity:
    NOT_JSON
    IS_JSON
    UNSURE

cdef struct Inside:  # what `step_out` puts back
    Cursor outer
    uint8_t* end
    uint8_t follower


cdef inline uint8_t* step_in(Parser* parser, Text text, Inside* inside) noexcept nogil:
    """The start of the text's value. Unless that is NULL, call `step_out` afterwards."""
    cdef uint8_t* end = text.data + text.size
    if reserve(&parser.inner_bitmap, text.size // 8 + PADDING) == NULL:
        return NULL
    inside.outer = parser.cursor
    inside.end, inside.follower = end, end[0]
    end[0] = 0
    parser.cursor.specials = map_specials(parser.inner_bitmap.data, text.data, end)
    return skip_blanks(&parser.cursor, text.data)


cdef inline bint step_out(Parser* parser, uint8_t* p, Inside* inside) noexcept nogil:
    """Whether the value, which ended at `p`, was all of the text."""
    cdef bint is_whole = p != NULL and skip_blanks(&parser.cursor, p) == inside.end
    inside.end[0] = inside.follower
    inside.outer.free = parser.cursor.free
    parser.cursor = inside.outer
    return is_whole


cdef inline Validity validity_of(Parser* parser, Text text) noexcept nogil:
    cdef Inside inside
    cdef uint8_t* p = step_in(parser, text, &inside)
    if p == NULL:
        return UNSURE
    parser.cursor.is_too_deep = False
    p = skip_value(&parser.cursor, p, 0)
    cdef Validity otherwise = UNSURE if parser.cursor.is_too_deep else NOT_JSON
    parser.cursor.free = inside.outer.free
    return IS_JSON if step_out(parser, p, &inside) else otherwise


cdef inline bint read_fields_in(Parser* parser, Text text, Fields* fields) noexcept nogil:
    cdef Inside inside
    cdef uint8_t* p = step_in(parser, text, &inside)
    if p == NULL:
        return False
    return step_out(parser, read_fields(parser, p, fields, 2) if p[0] == c'{' else NULL, &inside)


cdef inline bint read_strings_in(
    Parser* parser, Text text, const Text* keys, Text* strings, size_t count
) noexcept nogil:
    """Of an object. The data is NULL for each of the `keys` that holds no string."""
    cdef Cursor* cursor = &parser.cursor
    cdef Inside inside
    cdef Text key, value
    cdef size_t index
    cdef uint8_t* p = step_in(parser, text, &inside)
    if p == NULL:
        return False
    if p[0] != c'{':
        return step_out(parser, NULL, &inside)
    for index in range(count):
        strings[index].data = NULL
    cdef bint has_more = enter(cursor, &p, c'}')
    while has_more:
        p, value = read_key(cursor, p, &key), Text(NULL, 0)
        if p == NULL:
            break
        p = read_text(cursor, p, &value) if p[0] == c'"' else skip_value(cursor, p, 0)
        for index in range(count):
            if is_same(key, keys[index]):
                strings[index] = value
        has_more = has_next(cursor, &p, c'}')
    return step_out(parser, p, &inside)
