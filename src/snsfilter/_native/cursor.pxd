"""Step through the JSON around a message, on the scanner's strings and numbers.

Each function takes the place where something starts, and returns the place after it. NULL means
that the text is invalid or unusual, and is for the Python reader.
"""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp

from .numbers cimport read_number
from .simd cimport Specials, find_special, likely_false, likely_true
from .strings cimport Characters, Unescaped, unescape, unescape_blocks
from .tables cimport same_text
from .tokens cimport read_keyword, skip_space


cdef enum:
    MOST_LEVELS = 64

cdef struct Text:  # UTF-8, with padding after it
    uint8_t* data
    size_t size

cdef struct Cursor:
    Specials specials
    uint8_t* free  # where the next string with escapes is written, with a zero after it
    uint8_t* latest_key
    uint32_t line
    uint32_t body_keys  # no fewer than `traffic.reader` would take for the start of a body
    bint is_too_deep  # the one way in which `skip_value` fails on valid text


cdef inline bint is_word(Text text, const char* word, size_t size) noexcept nogil:
    return text.size == size and memcmp(text.data, word, size) == 0


cdef inline bint is_same(Text left, Text right) noexcept nogil:
    return left.size == right.size and same_text(left.data, right.data, left.size)


cdef inline Characters characters_in(Text text) noexcept nogil:
    return Characters(text.data, text.size, 0)


cdef inline uint8_t* skip_blanks(Cursor* cursor, uint8_t* p) noexcept nogil:
    """Unlike the others, this never fails."""
    if likely_true(p[0] > c' '):
        return p
    if p[0] == c' ' and p[1] > c' ':
        return p + 1
    cdef uint8_t* end = skip_space(p)
    while p < end:
        # Spaces are not special, so this finds each line break.
        p = find_special(cursor.specials, p)
        cursor.line += p < end and p[0] == c'\n'
        p += 1
    return end


cdef inline uint8_t* read_text(Cursor* cursor, uint8_t* quote, Text* text) noexcept nogil:
    cdef uint8_t* special = find_special(cursor.specials, quote + 1)
    if likely_true(special[0] == c'"'):
        text[0] = Text(quote + 1, special - quote - 1)
        return special + 1
    return read_escaped(cursor, quote, text)


cdef inline uint8_t* read_escaped(Cursor* cursor, uint8_t* quote, Text* text) noexcept nogil:
    # Such a string is mostly JSON, which is full of escapes.
    cdef Unescaped found = unescape_blocks(cursor.specials, quote + 1, cursor.free)
    if found.after[0] == c'"':
        found.after += 1
    else:
        found = unescape(cursor.specials, found.after, found.end)
    if found.after != NULL:
        text[0] = Text(cursor.free, found.end - cursor.free)
        found.end[0] = 0
        cursor.free = found.end + 1
    return found.after


cdef inline uint8_t* read_key(Cursor* cursor, uint8_t* quote, Text* key) noexcept nogil:
    """Returns the start of its value."""
    cursor.latest_key = quote
    cdef uint8_t* p = read_text(cursor, quote, key) if quote[0] == c'"' else NULL
    if p == NULL:
        return NULL
    if likely_false(key.data != quote + 1):
        cursor.body_keys += 2
    elif is_word(key[0], "Message", 7) or is_word(key[0], "Body", 4) or is_word(key[0], "body", 4):
        cursor.body_keys += 1
    p = skip_blanks(cursor, p)
    return skip_blanks(cursor, p + 1) if p[0] == c':' else NULL


cdef inline bint enter(Cursor* cursor, uint8_t** p, uint8_t closer) noexcept nogil:
    """Step into an object or an array. False if it is empty, and `p` is then after it."""
    p[0] = skip_blanks(cursor, p[0] + 1)
    if p[0][0] != closer:
        return True
    p[0] += 1
    return False


cdef inline bint has_next(Cursor* cursor, uint8_t** p, uint8_t closer) noexcept nogil:
    """Step on from a value, which may have failed. If False, `p` is after the closer, or NULL."""
    if p[0] == NULL:
        return False
    cdef uint8_t* after = skip_blanks(cursor, p[0])
    if after[0] == c',':
        p[0] = skip_blanks(cursor, after + 1)
        return True
    p[0] = after + 1 if after[0] == closer else NULL
    return False


cdef inline uint8_t* skip_value(Cursor* cursor, uint8_t* p, int level) noexcept nogil:
    cdef Text text
    if likely_true(p[0] == c'"'):
        return read_text(cursor, p, &text)
    if p[0] | 0x20 != c'{':
        return read_number(p) if p[0] <= c'9' else read_keyword(p)
    if level < MOST_LEVELS:
        return skip_container(cursor, p, level + 1)
    cursor.is_too_deep = True
    return NULL


cdef inline uint8_t* skip_container(Cursor* cursor, uint8_t* p, int level) noexcept nogil:
    cdef Text key
    cdef uint8_t closer = p[0] + 2
    cdef bint has_more = enter(cursor, &p, closer)
    while has_more:
        if closer == c'}':
            p = read_key(cursor, p, &key)
            if p == NULL:
                return NULL
        p = skip_value(cursor, p, level)
        has_more = has_next(cursor, &p, closer)
    return p
