"""Step over JSON's blanks, strings and keywords. The text must be padded."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .scratch cimport Scratch
from .simd cimport EACH_BYTE, likely_true, load_word, lowest_bit
from .strings cimport Unescaped, unescape


cdef enum:  # their first four bytes, with the first lowest
    TRUE_WORD = 0x65757274
    FALSE_WORD = 0x736C6166
    NULL_WORD = 0x6C6C756E


cdef inline uint8_t* __fastcall skip_space(uint8_t* p) noexcept nogil:
    while p[0] <= c' ' and (<uint64_t>0x100002600ULL >> p[0] & 1):
        p += 1
        if p[0] == c' ':
            while load_word(p) == EACH_BYTE(c' '):
                p += 8
            if p[0] == c' ':
                p += lowest_bit(load_word(p) ^ EACH_BYTE(c' ')) >> 3
    return p


cdef inline uint8_t* __fastcall read_string(
    const Scratch* scratch, uint8_t** text, uint8_t* special, size_t* size
) noexcept nogil:
    """Validate the string at `text`, which is moved to an unescaped copy if it has escapes.

    `special` is its first special byte. Returns the place after its closing quote, or NULL.
    A copy is followed by a quote too.
    """
    if likely_true(special[0] == c'"'):
        size[0] = special - text[0]
        return special + 1
    cdef uint8_t* copy = <uint8_t*>(<size_t>text[0] + scratch.to_unescaped)
    cdef Unescaped found = unescape(scratch.specials, text[0], copy)
    if found.after != NULL:
        found.end[0] = c'"'
    text[0] = copy
    size[0] = <size_t>found.end - <size_t>copy
    return found.after


cdef inline uint8_t* read_keyword(uint8_t* p) noexcept nogil:
    """No branch depends on which it is."""
    cdef uint32_t word = <uint32_t>load_word(p)
    cdef bint is_false = word == FALSE_WORD
    if likely_true((word == TRUE_WORD) | (word == NULL_WORD) | (is_false & (p[4] == c'e'))):
        return p + 4 + is_false
    return NULL


cdef inline bint is_scalar(uint8_t first) noexcept nogil:
    """False for a bracket or a brace."""
    return first | 0x20 != c'{' and first | 0x20 != c'}'
