"""Read a number's first 8 or 16 digits, which mostly settle how it compares."""

from libc.math cimport fabs
from libc.stdint cimport int16_t, int64_t, uint8_t, uint32_t, uint64_t

from .numbers cimport Parts, eight_digits, exponent, non_digits, without_point
from .simd cimport EACH_BYTE, HIGHEST_SCALE, SCALES, likely_false, load_word, lowest_bit


cdef struct Estimate:  # a number's first eight digits, times a power of ten
    uint64_t word
    uint64_t more  # the next eight, if it is a fine one and has over eight bytes
    const uint8_t* text
    uint32_t size
    int16_t power
    uint8_t is_negative


cdef inline double __fastcall magnitude_of(const Estimate* number, bint is_fine) noexcept nogil:
    cdef double digits = <int64_t>eight_digits(number.word)
    if is_fine:
        digits += <int64_t>eight_digits(number.more if number.size > 8 else 0) * 1e-8
    return digits * SCALES[HIGHEST_SCALE + number.power]


cdef inline double doubt_near(double number, bint is_fine) noexcept nogil:
    """More than an estimate is off by. Under one, leading zeros may use up some of its digits."""
    cdef double size = fabs(number)
    return min(max(size, 1.0) * 1e-14, size * 2e-8) if is_fine else max(size, 1.0) * 2e-7


cdef inline void estimate(
    Estimate* number, uint64_t word, size_t count, int64_t power, bint is_negative
) noexcept nogil:
    number.word, number.power, number.is_negative = word << 64 - 8 * count, power, is_negative


cdef inline size_t first_marked(uint64_t marks) noexcept nogil:
    """The first of a word's bytes that is not zero, or 8."""
    return (lowest_bit(marks) if marks else 64) >> 3


cdef inline size_t __fastcall read_short_number(
    const uint8_t* start, Estimate* number
) noexcept nogil:
    """The size of a valid number of up to eight bytes with no exponent, or else 0.

    Each number of an array waits for the end of the last. A word gives that sooner than a vector,
    and the checks hold nothing up.
    """
    cdef uint64_t word = load_word(start)
    cdef uint64_t stops = word - EACH_BYTE(c'-') & EACH_BYTE(0x80)
    cdef size_t size = first_marked(stops), is_negative = start[0] == c'-'
    if start[size] > c',':
        return 0
    cdef uint64_t sign_to_zero = is_negative * (c'0' - c'-')
    cdef size_t whole = first_marked(non_digits(word + sign_to_zero)), count = whole
    if whole != size:
        word, count = without_point(start, whole), size - 1
        if start[whole] != c'.' or whole >= count:
            return 0
        if non_digits(word + sign_to_zero) << 64 - 8 * count:
            return 0
    if whole <= is_negative or ((start[is_negative] == c'0') & (whole > is_negative + 1)):
        return 0
    estimate(number, word + sign_to_zero, count, whole - count, is_negative)
    return size


cdef inline bint __fastcall estimate_long(
    const uint8_t* start, Parts parts, bint is_fine, Estimate* number
) noexcept nogil:
    """False if its first digits say too little."""
    cdef const uint8_t* first = start + (start[0] == c'-')
    cdef size_t whole = parts.point - first
    cdef size_t digits = parts.letter - first - (parts.letter > parts.point)
    cdef size_t count = min(digits, <size_t>8)
    cdef int64_t power = whole - count
    if parts.letter < parts.end:
        power += exponent(parts.letter + 1, parts.end)
        # Leading zeros leave too few digits for a large number.
        if first[0] == c'0':
            return False
    if likely_false(not -HIGHEST_SCALE <= power <= HIGHEST_SCALE):
        return False
    estimate(number, digits_at(first, whole), count, power, first > start)
    if not is_fine:
        return True
    number.more = 0
    if digits > 8:
        number.more = digits_at(first + 8, max(whole, <size_t>8) - 8)
        number.more &= ~<uint64_t>0 >> 8 * (16 - min(digits, <size_t>16))
    return digits <= 16 or number.word != EACH_BYTE(c'0')


cdef inline uint64_t digits_at(const uint8_t* p, size_t whole) noexcept nogil:
    return without_point(p, whole) if whole < 8 else load_word(p)
