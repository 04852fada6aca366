"""Read a string as an IP address."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .numbers cimport Runs, four_digits_twice, next_non_digit
from .program cimport Key
from .simd cimport load_word, mark_non_digits
from .strings cimport hex_digit


cdef inline int __stdcall read_address(
    const uint8_t* p, const uint8_t* end, Key* key
) noexcept nogil:
    """The IP version, or 0 for a string that is no address."""
    return 4 if read_ipv4(p, end, key) else 6 if read_ipv6(p, end, key) else 0


cdef inline bint __fastcall take_octet(
    Runs* runs, const uint8_t** p, uint8_t after, uint64_t* word
) noexcept nogil:
    """Shift up to three digits into the low half of `word`, and step past the byte `after` them."""
    cdef const uint8_t* start = p[0]
    cdef const uint8_t* stop = next_non_digit(runs)
    if <size_t>(stop - start - 1) > 2 or stop[0] != after:
        return False
    word[0] = word[0] << 32 | <uint32_t>(<uint32_t>load_word(start) << 32 - 8 * (stop - start))
    p[0] = stop + 1
    return True


cdef inline bint __fastcall read_ipv4(
    const uint8_t* p, const uint8_t* end, Key* key
) noexcept nogil:
    """No branch depends on an octet's size. `end` holds a quote, as after every string."""
    cdef Runs runs = Runs(<uint8_t*>p, mark_non_digits(p))
    cdef uint64_t odd = 0, even = 0
    if not (
        take_octet(&runs, &p, c'.', &odd) and take_octet(&runs, &p, c'.', &even)
        and take_octet(&runs, &p, c'.', &odd) and take_octet(&runs, &p, c'"', &even)
    ):
        return False
    odd, even = four_digits_twice(odd), four_digits_twice(even)
    cdef uint64_t halves = odd << 8 | even
    key[0] = Key(halves << 16 & <uint64_t>0xFFFF << 48 | halves << 32, 0)
    return p == end + 1 and not (odd | even) & 0xFF000000FF00ULL


cdef inline bint read_ipv6(const uint8_t* p, const uint8_t* end, Key* key) noexcept nogil:
    cdef uint32_t groups[8]
    cdef int index, place, count = 0, gap = -1
    cdef const uint8_t* start
    if end - p >= 2 and p[0] == c':' and p[1] == c':':
        gap = 0
        p += 2
    while p < end:
        if count == 8:
            return False
        start = p
        groups[count] = 0
        while p < end and p < start + 4 and hex_digit(p[0]) >= 0:
            groups[count] = groups[count] << 4 | hex_digit(p[0])
            p += 1
        count += 1
        if p == start or (p < end and (p[0] != c':' or p + 1 == end)):
            return False
        p += 1
        if p < end and p[0] == c':' and gap < 0:
            gap = count
            p += 1
    if (count == 8) == (gap >= 0):
        return False
    key[0] = Key(0, 0)
    for index in range(count):
        place = index if index < gap else index + 8 - count
        if place < 4:
            key.high |= <uint64_t>groups[index] << 16 * (3 - place)
        else:
            key.low |= <uint64_t>groups[index] << 16 * (7 - place)
    return True
