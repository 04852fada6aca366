"""Write a text as a JSON string, byte for byte as orjson does."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, strlen

from .cursor cimport Text
from .simd cimport likely_true, lowest_bit, special_bits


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
