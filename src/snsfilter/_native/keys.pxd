"""Numbers as integers that sort as they do, exactly or roughly."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from .numbers cimport (
    binary_exponent,
    digit_count,
    eight_digits,
    exponent,
    non_digits,
    without_point,
)
from .simd cimport EACH_BYTE, HIGHEST_SCALE, SCALES, leading_zeros, load_word, lowest_bit


cdef struct Rough:  # keys below and above a number's own, or zeros
    uint64_t low
    uint64_t high


cdef inline int64_t double_bits(double number) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &number, sizeof(bits))
    return bits


cdef inline uint64_t number_key(double number) noexcept nogil:
    """As `tree.guards.number_key`."""
    cdef uint64_t bits = double_bits(number + 0.0)  # The sum turns a negative zero positive.
    return ~bits if bits >> 63 else bits | <uint64_t>1 << 63


cdef inline uint64_t integer_key(uint64_t number) noexcept nogil:
    """`number_key` of a small integer, without the wait for a floating-point register."""
    cdef uint64_t zeros = leading_zeros(number | 1)
    return <uint64_t>1 << 63 | ((1085 - zeros << 52) + (number << zeros >> 11) if number else 0)


cdef inline Rough __fastcall rough_key(const uint8_t* text, size_t size) noexcept nogil:
    """Where a number of over eight bytes lies, from its exponent or else its first eight digits."""
    cdef const uint8_t* p = text + (text[0] == c'-')
    cdef const uint8_t* end = text + size
    cdef size_t whole = digit_count(load_word(p))
    cdef uint64_t word, key, margin, letters = load_word(end - 8) & EACH_BYTE(0x40)
    cdef int64_t power
    if letters:
        power = exponent(end - 7 + (lowest_bit(letters) >> 3), end) + whole - 1
        if p[0] == c'0' or whole == 7 or not -300 < power < 300:
            return Rough(0, 0)
        # From this power of ten to the next, the binary exponent grows by less than six.
        key, margin = <uint64_t>(2048 + 1023 + 3 + binary_exponent(power)) << 52, <uint64_t>3 << 52
    else:
        word = letters = without_point(p, whole)
        while size > 16:
            size -= 8
            letters |= load_word(text + size - 8)
        key = eight_digits(word)
        if p[whole] != c'.' or non_digits(word) or letters & EACH_BYTE(0x40) or key < 1024:
            return Rough(0, 0)
        # One more in the last of these digits moves a key by less than this.
        margin = <uint64_t>1 << leading_zeros(key) - 9
        key = number_key(<int64_t>key * SCALES[HIGHEST_SCALE + whole - 8])
    key = key if p == text else ~key
    return Rough(key - margin, key + margin)
