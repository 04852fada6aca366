"""Read a number's first eight digits, which mostly settle how it compares."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from .numbers cimport Parts, eight_digits, exponent, non_digits, without_point
from .simd cimport (
    EACH_BYTE,
    HIGHEST_SCALE,
    LOWEST_SCALE,
    SCALES,
    likely_false,
    load_word,
    lowest_bit,
)


cdef struct Estimate:  # a number's first eight digits, times a power of ten
    uint64_t word
    double scale
    const uint8_t* text
    uint32_t size
    bint is_negative


cdef inline double magnitude_of(const Estimate* number) noexcept nogil:
    """It is off by no more than a ten-millionth of itself, or of one."""
    return <int64_t>eight_digits(number.word) * number.scale


cdef inline void estimate(
    Estimate* number, uint64_t word, size_t count, int64_t power, bint is_negative
) noexcept nogil:
    number.word, number.scale = word << 64 - 8 * count, SCALES[power - LOWEST_SCALE]
    number.is_negative = is_negative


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
    const uint8_t* start, Parts parts, Estimate* number
) noexcept nogil:
    """False if its first digits say too little."""
    cdef const uint8_t* first = start + (start[0] == c'-')
    cdef size_t whole = parts.point - first
    cdef size_t count = min(parts.letter - first - (parts.letter > parts.point), 8)
    cdef uint64_t word = without_point(first, whole) if whole < 8 else load_word(first)
    cdef int64_t power = whole - count
    if parts.letter < parts.end:
        power = max(power + exponent(parts.letter + 1, parts.end), <int64_t>LOWEST_SCALE)
        # Leading zeros leave too few digits for a large number.
        if first[0] == c'0':
            return False
    if likely_false(power > HIGHEST_SCALE):
        return False
    estimate(number, word, count, power, first > start)
    return True
