"""Read a string as an IP address."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .numbers cimport is_digit
from .program cimport Key
from .strings cimport hex_digit


cdef inline int __stdcall read_address(
    const uint8_t* p, const uint8_t* end, Key* key
) noexcept nogil:
    """The IP version, or 0 for a string that is no address."""
    return 4 if read_ipv4(p, end, key) else 6 if read_ipv6(p, end, key) else 0


cdef inline bint read_ipv4(const uint8_t* p, const uint8_t* end, Key* key) noexcept nogil:
    cdef uint64_t address = 0, octet
    cdef const uint8_t* start
    cdef int index
    for index in range(4):
        if index:
            if p == end or p[0] != c'.':
                return False
            p += 1
        start = p
        octet = 0
        while p < end and p < start + 3 and is_digit(p[0]):
            octet = octet * 10 + (p[0] - c'0')
            p += 1
        if p == start or octet > 255:
            return False
        address = address << 8 | octet
    key[0] = Key(address << 32, 0)
    return p == end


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
