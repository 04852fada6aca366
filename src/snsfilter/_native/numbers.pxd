"""Validate JSON numbers, and convert those that a policy compares."""

from libc.math cimport isinf
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memcpy

from .simd cimport likely_false


cdef enum:
    # Fewer digits than this, with no exponent, cannot overflow a double.
    SAFE_SIZE = 300
    # No rounding of a double depends on more digits than this, if it is known that more follow.
    KEPT_DIGITS = 780
    # Every integer of this many digits is exactly a double, and so is ten to that power.
    EXACT_DIGITS = 15


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c'0') < 10


cdef inline uint8_t* skip_digits(uint8_t* p) noexcept nogil:
    """The place after one or more digits, or NULL."""
    if not is_digit(p[0]):
        return NULL
    p += 1
    while is_digit(p[0]):
        p += 1
    return p


cdef inline uint8_t* read_number(uint8_t* start) noexcept nogil:
    """The place after the number, or NULL if it is invalid or overflows a double."""
    cdef uint8_t* p = start
    if likely_false(p[0] == c'-'):
        p += 1
    p = p + 1 if likely_false(p[0] == c'0') else skip_digits(p)
    if p != NULL and p[0] == c'.':
        p = skip_digits(p + 1)
    if p == NULL:
        return NULL
    if likely_false(p[0] | 0x20 == c'e'):
        p = skip_digits(p + 2 if p[1] in b"+-" else p + 1)
        return NULL if p == NULL or isinf(nearest_double(start, p)) else p
    return NULL if likely_false(p - start > SAFE_SIZE) and isinf(nearest_double(start, p)) else p


cdef inline double to_double(const uint8_t* start, const uint8_t* end) noexcept nogil:
    cdef bint is_negative = start[0] == c'-'
    cdef const uint8_t* p = start + is_negative
    cdef int64_t digits = 0, scale = 0
    if end - p > EXACT_DIGITS:
        return nearest_double(start, end)
    while p < end:
        if is_digit(p[0]):
            digits = digits * 10 + (p[0] - c'0')
            scale *= 10
        elif p[0] == c'.':
            scale = 1
        else:
            return nearest_double(start, end)
        p += 1
    # Both sides are exact, so the one division rounds correctly.
    return <double>(-digits if is_negative else digits) / <double>(scale if scale else 1)


cdef inline double nearest_double(const uint8_t* p, const uint8_t* end) noexcept nogil:
    """Give `strtod` digits and an exponent only, since its decimal point depends on the locale."""
    cdef char text[KEPT_DIGITS + 32]
    cdef size_t size = 1
    cdef int64_t shift = 0
    cdef bint is_fraction = False, has_more = False
    text[0] = c'-' if p[0] == c'-' else c'+'
    p += p[0] == c'-'
    while p < end and p[0] | 0x20 != c'e':
        if p[0] == c'.':
            is_fraction = True
        elif size > KEPT_DIGITS:
            has_more |= p[0] != c'0'
            shift += not is_fraction
        else:
            text[size] = p[0]
            size += size > 1 or p[0] != c'0'
            shift -= is_fraction
        p += 1
    if p < end:
        shift += exponent(p + 1, end)
    snprintf(text + size, 30, "%de%lld", <int>has_more, <long long>shift - 1)
    return strtod(text, NULL)


cdef inline int64_t exponent(const uint8_t* p, const uint8_t* end) noexcept nogil:
    """Capped far past any size of text, so that the cap changes no result."""
    cdef bint is_negative = p[0] == c'-'
    cdef int64_t number = 0
    while p < end:
        if is_digit(p[0]) and number < 100_000_000_000LL:
            number = number * 10 + (p[0] - c'0')
        p += 1
    return -number if is_negative else number


cdef inline bint is_long_integer(const uint8_t* p, const uint8_t* end) noexcept nogil:
    """Whether this is an integer that fits 64 bits and that no double holds."""
    cdef bint is_negative = p[0] == c'-'
    cdef uint64_t number = 0, limit = <uint64_t>1 << 63 if is_negative else ~<uint64_t>0
    p += is_negative
    if end - p <= EXACT_DIGITS:
        return False
    while p < end:
        if not is_digit(p[0]) or number > (limit - (p[0] - c'0')) // 10:
            return False
        number = number * 10 + (p[0] - c'0')
        p += 1
    while number >> 53 and not number & 1:
        number >>= 1
    return number >> 53 != 0


cdef inline uint64_t number_key(double number) noexcept nogil:
    """As `tree.guards.number_key`."""
    cdef uint64_t bits = 0
    if number != 0:
        memcpy(&bits, &number, sizeof(bits))
    return ~bits if bits >> 63 else bits | <uint64_t>1 << 63
