"""Validate JSON numbers, and convert those that a policy compares."""

from libc.math cimport isinf
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memcpy

from .simd cimport (
    BLOCK,
    EACH_BYTE,
    HIGHEST_POWER,
    LOWEST_POWER,
    MARK_BITS,
    POWERS_OF_FIVE,
    POWERS_OF_TEN,
    high_product,
    leading_zeros,
    likely_false,
    load_word,
    lowest_bit,
    mark_non_digits,
)


cdef enum:
    # A number no longer than this overflows a double only with an exponent of 100 or more.
    SAFE_SIZE = 200
    # No rounding of a double depends on more digits than this, if it is known that more follow.
    KEPT_DIGITS = 780
    # Every integer of this many digits is exactly a double.
    EXACT_DIGITS = 15

cdef struct Runs:  # where runs of digits end; one load serves a number's several runs
    uint8_t* block
    uint64_t marks

cdef struct Parts:  # of a number; one that is missing lies where the next would
    uint8_t* point
    uint8_t* letter
    uint8_t* end  # NULL if the number is invalid or overflows a double

cdef struct Decimal:  # digits * 10 ** power
    uint64_t digits
    int64_t power
    bint is_cut  # more digits followed than fit


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c'0') < 10


cdef inline uint64_t non_digits(uint64_t word) noexcept nogil:
    """Zero for eight digits. Otherwise its lowest bit is in the first byte that is no digit."""
    return ((word + EACH_BYTE(0x7F - c'9')) | (word - EACH_BYTE(c'0'))) & EACH_BYTE(0x80)


cdef inline uint8_t* __fastcall next_non_digit(Runs* runs) noexcept nogil:
    while not runs.marks:
        runs.block += <size_t>BLOCK
        runs.marks = mark_non_digits(runs.block)
    cdef uint8_t* p = runs.block + lowest_bit(runs.marks) // <unsigned>MARK_BITS
    runs.marks &= runs.marks - 1
    return p


cdef inline uint8_t* skip_digits(const uint8_t* p) noexcept nogil:
    cdef Runs runs = Runs(<uint8_t*>p, mark_non_digits(p))
    return next_non_digit(&runs)


cdef inline uint8_t* __fastcall read_number(uint8_t* start) noexcept nogil:
    """The place after the number, or NULL if it is invalid or overflows a double."""
    if start[1] == c',':
        return start + 1 if is_digit(start[0]) else NULL
    return read_parts(start).end


cdef inline Parts __fastcall read_parts(uint8_t* start) noexcept nogil:
    cdef Runs runs = Runs(start + 1, mark_non_digits(start + 1))
    cdef uint8_t* first = start + (start[0] == c'-')
    cdef uint8_t* p = next_non_digit(&runs)
    cdef Parts parts = Parts(p, p, NULL)
    if not is_digit(first[0]) or ((first[0] == c'0') & (p > first + 1)):
        return parts
    if p[0] == c'.':
        parts.letter = p = next_non_digit(&runs)
        if p == parts.point + 1:
            return parts
    if likely_false(p[0] | 0x20 == c'e'):
        first, p = p + 1, next_non_digit(&runs)
        if first[0] in b"+-":
            first, p = first + 1, next_non_digit(&runs)
        if p == first:
            return parts
        if (
            parts.letter[1] != c'-'
            and p > first + 2
            and parts.point - start + exponent(first, p) > HIGHEST_POWER
            and isinf(to_double(start, p))
        ):
            return parts
    if not (likely_false(p - start > SAFE_SIZE) and isinf(to_double(start, p))):
        parts.end = p
    return parts


cdef inline uint64_t __fastcall four_digits_twice(uint64_t word) noexcept nogil:
    """Join neighbours into pairs, then into each half's number. The first digit is the low byte."""
    word = (word & EACH_BYTE(15)) * (10 << 8 | 1) >> 8
    return (word & 0x00FF00FF00FF00FFULL) * (100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFFULL


cdef inline uint64_t eight_digits(uint64_t word) noexcept nogil:
    return four_digits_twice(word) * (10_000ULL << 32 | 1) >> 32


cdef inline int64_t small_integer(const uint8_t* text, size_t size) noexcept nogil:
    """The number, if it is no more than eight digits, or else -1."""
    if size > 8:
        return -1
    cdef uint64_t word = (load_word(text) ^ EACH_BYTE(c'0')) << 64 - 8 * size
    # Of the bytes of a number, only digits share their high half with the zero.
    return -1 if word & EACH_BYTE(0xF0) else <int64_t>eight_digits(word)


cdef inline bint __fastcall is_short_integer(const uint8_t* text, size_t size) noexcept nogil:
    """Whether a number is only digits, and so few that a double holds them."""
    # No other byte of a number has this bit.
    cdef uint64_t others = ~load_word(text) & EACH_BYTE(0x10)
    if size <= 8:
        return not others << 64 - 8 * size
    return size <= EXACT_DIGITS and not (others | ~load_word(text + size - 8) & EACH_BYTE(0x10))


cdef inline size_t digit_count(uint64_t word) noexcept nogil:
    """How many digits it starts with, up to seven."""
    return lowest_bit(non_digits(word) | <uint64_t>1 << 63) >> 3


cdef inline uint64_t without_point(const uint8_t* p, size_t whole) noexcept nogil:
    """The first eight bytes but for the point, which follows `whole` digits."""
    cdef uint64_t word = load_word(p)
    return word ^ (word ^ load_word(p + 1)) & ~<uint64_t>0 << 8 * whole


cdef inline int64_t binary_exponent(int64_t power) noexcept nogil:
    """Of ten to this power. The fraction is log2(10)."""
    return power * 217_706 >> 16


cdef inline const uint8_t* __fastcall take_digits(
    const uint8_t* p, uint64_t word, Decimal* number
) noexcept nogil:
    """Append digits while they fit, and return the place after those. `word` stands for `p[:8]`."""
    while not non_digits(word) and number.digits < 100_000_000_000ULL:
        number.digits = number.digits * 100_000_000 + eight_digits(word)
        p += 8
        word = load_word(p)
    # The fraction is just under log10(2).
    cdef size_t count = min(digit_count(word), <size_t>leading_zeros(number.digits | 1) * 77 >> 8)
    number.digits = number.digits * POWERS_OF_TEN[count] + eight_digits(word << 8 << 56 - 8 * count)
    return p + count


cdef inline double __stdcall to_double(const uint8_t* start, const uint8_t* end) noexcept nogil:
    """The nearest double to a valid number."""
    cdef bint is_negative = start[0] == c'-'
    cdef Decimal number = Decimal(0, 0, False)
    cdef const uint8_t* p = start + is_negative
    cdef uint64_t bits = load_word(p)
    cdef size_t whole = digit_count(bits)
    cdef const uint8_t* mark = p + whole + 1
    cdef double result
    if p[whole] == c'.':
        # Most numbers have their point in the first word, and closing the gap joins the two runs.
        p = take_digits(p + 1, without_point(p, whole), &number)
        number.power = mark - p
    else:
        mark = p = take_digits(p, bits, &number)
        if is_digit(p[0]):
            p, number.is_cut = skip_digits(p), True
            number.power = p - mark
            p += p[0] == c'.'
        elif p[0] == c'.':
            p = take_digits(p + 1, load_word(p + 1), &number)
            number.power = mark + 1 - p
    if p < end:
        if is_digit(p[0]):
            p, number.is_cut = skip_digits(p), True
        if p < end:
            number.power += exponent(p + 1, end)
    elif number.digits < 100_000_000 and number.power > -8:
        # Both sides are exact, so the one division rounds correctly.
        result = <double>number.digits / POWERS_OF_TEN[-number.power]
        return -result if is_negative else result
    bits = rounded_bits(number)
    if likely_false(bits >> 63):
        return nearest_double(start, end)
    bits |= <uint64_t>is_negative << 63
    memcpy(&result, &bits, sizeof(result))
    return result


cdef inline uint64_t __fastcall rounded_bits(Decimal number) noexcept nogil:
    """The double's bits, or all ones in the rare case that 64 bits of the power cannot settle.

    This is the first step of Eisel and Lemire's method.
    """
    if likely_false(number.digits == 0 or number.power < LOWEST_POWER):
        return 0
    if likely_false(number.power > HIGHEST_POWER):
        return ~<uint64_t>0
    cdef unsigned zeros = leading_zeros(number.digits)
    cdef uint64_t product = high_product(
        number.digits << zeros, POWERS_OF_FIVE[number.power - LOWEST_POWER]
    )
    # The true product is at least this one, and less than `doubt` above it.
    cdef uint64_t doubt = 2 + (<uint64_t>number.is_cut << zeros)
    cdef int64_t dropped = 10 + (product >> 63)
    # The field is one short, since the leading bit is added to it.
    cdef int64_t field = binary_exponent(number.power) - zeros + dropped + 1075
    if likely_false(<uint64_t>field >= 2046):
        if field > 0 or dropped - field > 63:
            return ~<uint64_t>0
        dropped, field = dropped - field, 0
    cdef uint64_t half = <uint64_t>1 << dropped - 1
    # The product is zero in an extension that has not filled the table.
    if likely_false(half - (product & 2 * half - 1) < doubt or product == 0):
        return ~<uint64_t>0
    return (<uint64_t>field << 52) + ((product >> dropped - 1) + 1 >> 1)


cdef inline double __stdcall nearest_double(const uint8_t* p, const uint8_t* end) noexcept nogil:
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
    p += p[0] < c'0'
    cdef int64_t number = ((end - 1)[0] & 15) + (p[0] & 15) * 10 * (end - p - 1)
    if likely_false(end - p == 3):
        number = (p[0] & 15) * 100 + (p[1] & 15) * 10 + (p[2] & 15)
    elif likely_false(end - p > 3):
        number = 0
        while p < end:
            number = min(number * 10 + (p[0] - c'0'), <int64_t>1 << 40)
            p += 1
    return -number if is_negative else number


cdef inline bint __fastcall is_long_integer(const uint8_t* p, const uint8_t* end) noexcept nogil:
    """Whether this is an integer that fits 64 bits and that no double holds."""
    cdef bint is_negative = p[0] == c'-'
    cdef uint64_t number = 0, limit = <uint64_t>1 << 63 if is_negative else ~<uint64_t>0
    p += is_negative
    if end - p <= EXACT_DIGITS or non_digits(load_word(p)):
        return False
    cdef Decimal leading = Decimal(0, 0, False)
    p = take_digits(p, load_word(p), &leading)
    number = leading.digits
    while p < end:
        if not is_digit(p[0]) or number > (limit - (p[0] - c'0')) // 10:
            return False
        number = number * 10 + (p[0] - c'0')
        p += 1
    return number <= limit and number >> lowest_bit(number) >> 53 != 0
