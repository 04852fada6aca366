"""Declarations of `simd.h`."""

from libc.stdint cimport uint8_t, uint64_t


cdef extern from "simd.h" nogil:
    ctypedef size_t Specials
    const char* VECTOR_KIND
    bint likely_true(bint condition)
    bint likely_false(bint condition)
    unsigned lowest_bit(uint64_t bits)
    uint64_t load_word(const uint8_t* p)
    Specials map_specials(uint8_t* bitmap, const uint8_t* start, const uint8_t* end)
    uint64_t specials_at(Specials specials, const uint8_t* p)
    uint8_t* find_special(Specials specials, uint8_t* p)
    uint8_t* find_in_value(Specials specials, uint8_t* key, uint64_t key_bits, uint8_t* quote)
    const uint8_t* find_pair(
        const uint8_t* p, const uint8_t* end, uint8_t first, size_t gap, uint8_t last
    )
    size_t copy_ascii(uint8_t* out, const void* units, size_t count, size_t width)
