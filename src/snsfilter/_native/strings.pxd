"""Validate and unescape JSON strings, and encode Python's strings as UTF-8."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from .simd cimport (
    ESCAPED,
    HEX_DIGITS,
    IS_HEX,
    Specials,
    likely_false,
    likely_true,
    load_word,
    lowest_bit,
    put_character,
    put_units,
    specials_at,
)


cdef enum:
    # How many bytes one load of the bitmap is trusted for.
    WINDOW = 56

cdef struct Characters:  # the storage of a `str`; a width of 0 is bytes or ASCII
    const void* data
    size_t count
    size_t width

cdef extern from "escapes.h" nogil:
    ctypedef struct Unescaped:
        uint8_t* after  # the place after what was read, or NULL if that was invalid
        uint8_t* end  # of what was written
    Unescaped unescape_blocks(Specials specials, uint8_t* p, uint8_t* out)


cdef inline int hex_digit(uint8_t byte) noexcept nogil:
    return HEX_DIGITS[byte] & 15 if HEX_DIGITS[byte] else -1


cdef inline uint32_t code_unit(const uint8_t* p) noexcept nogil:
    """The number that four hex digits spell, or one above 0xFFFF if they are not that."""
    return (IS_HEX * 0x1111U) ^ (
        HEX_DIGITS[p[0]] << 12 | HEX_DIGITS[p[1]] << 8 | HEX_DIGITS[p[2]] << 4 | HEX_DIGITS[p[3]]
    )


cdef inline bint starts_code(const uint8_t* p) noexcept nogil:
    return memcmp(p, b"\\u", 2) == 0


cdef inline void copy_32(uint8_t* out, const uint8_t* p) noexcept nogil:
    """What is read past a text may be the start of `out`, which `memcpy` alone does not allow."""
    cdef uint8_t held[32]
    memcpy(held, p, 32)
    memcpy(out, held, 32)


cdef inline Unescaped unescape_codes(uint8_t* p, uint8_t* out) noexcept nogil:
    """Decode six-byte escapes from `p`, and spaces between them. A lone surrogate is invalid."""
    cdef uint32_t code, second
    cdef uint64_t first_half
    while True:
        code = code_unit(p + 2)
        p += 6
        if code < 0xD800 or code - 0xE000 < 0x2000:
            out = put_character(out, code)
        else:
            if code >= 0xDC00 or not starts_code(p):
                return Unescaped(NULL, NULL)
            # Neighbours, such as emoji, mostly share their first half.
            first_half = load_word(p - 6)
            while True:
                second = code_unit(p + 2) - 0xDC00
                if second >= 0x400:
                    return Unescaped(NULL, NULL)
                out = put_character(out, 0x10000 + (code & 0x3FF) * 0x400 + second)
                p += 6
                if load_word(p) != first_half:
                    break
                p += 6
        if not starts_code(p):
            if memcmp(p, b" \\u", 3) != 0:
                return Unescaped(p, out)
            out[0] = c' '
            p, out = p + 1, out + 1


cdef inline Unescaped __stdcall unescape(
    Specials specials, uint8_t* p, uint8_t* out
) noexcept nogil:
    """Validate the string whose text begins at `p`, but for its UTF-8, and write what it spells.

    `out` is other memory, with room for the text and 64 bytes more.
    """
    cdef uint8_t* window
    cdef uint8_t* written
    cdef uint8_t* special
    cdef uint64_t bits
    cdef unsigned place
    cdef Unescaped decoded
    while True:
        window, written = p, out
        bits = specials_at(specials, window) & ((<uint64_t>1 << WINDOW) - 1)
        while bits:
            place = lowest_bit(bits)
            special = window + place
            copy_32(out, p)
            if likely_false(special - p > 32):
                copy_32(out + 32, p + 32)
            out += special - p
            if special[0] != c'\\':
                return Unescaped(special + 1, out) if special[0] == c'"' else Unescaped(NULL, NULL)
            if special[1] == c'u':
                decoded = unescape_codes(special, out)
                if decoded.after == NULL:
                    return decoded
                p, out = decoded.after, decoded.end
                break
            out[0] = ESCAPED[special[1]]
            if out[0] == 0:
                return Unescaped(NULL, NULL)
            out += 1
            p = special + 2
            bits &= ~<uint64_t>3 << place
        else:
            copy_32(out, p)
            copy_32(out + 32, p + 32)
            special = max(p, window + WINDOW)
            out += special - p
            p = special
            # Whole blocks pay only where escapes are dense, as they were in this window.
            if out - written < WINDOW - 2:
                decoded = unescape_blocks(specials, p, out)
                p, out = decoded.after, decoded.end


cdef inline size_t most_bytes(Characters text) noexcept nogil:
    return text.count * (4 if text.width == 4 else text.width + 1)


cdef inline uint8_t* put_utf8(uint8_t* out, Characters text) noexcept nogil:
    """Unlike Python's encoder, this needs no GIL and leaves no cached copy in the caller's `str`.

    `out` must be padded.
    """
    if likely_true(text.width == 0):
        return <uint8_t*>memcpy(out, text.data, text.count) + text.count
    return put_units(out, text.data, text.count, text.width)
