"""Validate and unescape JSON strings, and encode Python's strings as UTF-8."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from .simd cimport Specials, copy_ascii, find_special, likely_true


cdef struct Characters:  # the storage of a `str`; a width of 0 is bytes or ASCII
    const void* data
    size_t count
    size_t width

cdef struct String:
    uint8_t* after
    size_t size


cdef inline int hex_digit(uint8_t byte) noexcept nogil:
    if <uint8_t>(byte - c'0') < 10:
        return byte - c'0'
    if <uint8_t>((byte | 0x20) - c'a') < 6:
        return (byte | 0x20) - c'a' + 10
    return -1


cdef inline int code_unit(const uint8_t* p) noexcept nogil:
    """The number in the six-byte escape at `p`, or -1."""
    cdef int index, digit, unit = 0
    if p[0] != c'\\' or p[1] != c'u':
        return -1
    for index in range(2, 6):
        digit = hex_digit(p[index])
        if digit < 0:
            return -1
        unit = unit << 4 | digit
    return unit


cdef inline size_t read_escape(const uint8_t* p, uint32_t* character) noexcept nogil:
    """The size of the escape at `p`, or 0 if it is invalid or a lone surrogate."""
    cdef uint8_t letter = p[1]
    cdef int first, second
    if letter == c'u':
        first = code_unit(p)
        character[0] = first
        if first < 0xD800 or first > 0xDFFF:
            return 0 if first < 0 else 6
        second = code_unit(p + 6)
        character[0] = 0x10000 + (first & 0x3FF) * 0x400 + (second & 0x3FF)
        return 12 if first < 0xDC00 and 0xDC00 <= second <= 0xDFFF else 0
    if letter in b'"\\/':
        character[0] = letter
    elif letter == c'n':
        character[0] = c'\n'
    elif letter == c't':
        character[0] = c'\t'
    elif letter == c'r':
        character[0] = c'\r'
    elif letter == c'b':
        character[0] = c'\b'
    elif letter == c'f':
        character[0] = c'\f'
    else:
        return 0
    return 2


cdef inline size_t sequence_size(const uint8_t* p) noexcept nogil:
    """The size of the UTF-8 sequence at `p`, or 0 if it is cut, overlong or not a character."""
    cdef uint32_t lead = p[0], start = lead << 8 | p[1]
    if (p[1] & 0xC0) != 0x80:
        return 0
    if lead < 0xE0:
        return 2 if lead >= 0xC2 else 0
    if (p[2] & 0xC0) != 0x80:
        return 0
    if lead < 0xF0:
        return 3 if start >= 0xE0A0 and not 0xEDA0 <= start <= 0xEDBF else 0
    return 4 if (p[3] & 0xC0) == 0x80 and 0xF090 <= start <= 0xF48F else 0


cdef inline uint8_t* read_string(
    Specials specials, uint8_t* start, uint8_t* special, bint is_needed, size_t* size
) noexcept nogil:
    """Validate the string whose text begins at `start`, and unescape it in place if it is needed.

    `special` is its first special byte. Returns the place after its closing quote, or NULL.
    """
    if likely_true(special[0] == c'"'):
        size[0] = special - start
        return special + 1
    cdef String found = read_awkward_string(specials, start, special, is_needed)
    size[0] = found.size
    return found.after


cdef inline String read_awkward_string(
    Specials specials, uint8_t* start, uint8_t* p, bint is_needed
) noexcept nogil:
    cdef size_t size
    cdef uint32_t character
    cdef bint has_escapes = False
    while p[0] != c'"':
        if p[0] == c'\\':
            has_escapes = True
            size = read_escape(p, &character)
        else:
            size = sequence_size(p)
        if size == 0:
            return String(NULL, 0)
        p = find_special(specials, p + size)
    return String(p + 1, (unescape(start, p) if has_escapes and is_needed else p) - start)


cdef inline uint8_t* unescape(uint8_t* p, const uint8_t* end) noexcept nogil:
    cdef uint8_t* out = p
    cdef uint32_t character = 0
    while p < end:
        if p[0] == c'\\':
            p += read_escape(p, &character)
            out = put_character(out, character)
        else:
            out[0] = p[0]
            out += 1
            p += 1
    return out


cdef inline uint8_t* put_character(uint8_t* out, uint32_t character) noexcept nogil:
    if character < 0x80:
        out[0] = character
        return out + 1
    cdef size_t index, size = 2 if character < 0x800 else 3 if character < 0x10000 else 4
    for index in range(size - 1, 0, -1):
        out[index] = 0x80 | character & 0x3F
        character >>= 6
    out[0] = (0xF00 >> size & 0xFF) | character
    return out + size


cdef inline size_t most_bytes(Characters text) noexcept nogil:
    return text.count * (4 if text.width == 4 else text.width + 1)


cdef inline uint8_t* put_utf8(uint8_t* out, Characters text) noexcept nogil:
    """Unlike Python's encoder, this needs no GIL and leaves no cached copy in the caller's `str`.

    A lone surrogate becomes three bytes that the scanner refuses.
    """
    if likely_true(text.width == 0):
        return <uint8_t*>memcpy(out, text.data, text.count) + text.count
    cdef size_t done = 0, run
    while done < text.count:
        if character_at(text, done) < 0x80:
            run = copy_ascii(
                out, <const uint8_t*>text.data + done * text.width, text.count - done, text.width
            )
            out += run
            done += run
            if run:
                continue
        out = put_character(out, character_at(text, done))
        done += 1
    return out


cdef inline uint32_t character_at(Characters text, size_t index) noexcept nogil:
    if text.width == 1:
        return (<const uint8_t*>text.data)[index]
    if text.width == 2:
        return (<const uint16_t*>text.data)[index]
    return (<const uint32_t*>text.data)[index]
