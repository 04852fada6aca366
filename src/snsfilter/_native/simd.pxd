"""Declarations of the C headers."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "simd.h" nogil:
    ctypedef size_t Specials
    const char* VECTOR_KIND
    enum:
        BLOCK
        MARK_BITS
    bint likely_true(bint condition)
    bint likely_false(bint condition)
    void prefetch(const void* p, size_t offset)
    unsigned lowest_bit(uint64_t bits)
    unsigned leading_zeros(uint64_t bits)
    uint64_t high_product(uint64_t left, uint64_t right)
    uint64_t EACH_BYTE(uint8_t byte)
    uint64_t load_word(const uint8_t* p)
    Specials specials_in(uint8_t* bitmap, const uint8_t* start)
    Specials map_specials(uint8_t* bitmap, const uint8_t* start, const uint8_t* end)
    uint64_t special_bits(const uint8_t* p)
    uint64_t specials_at(Specials specials, const uint8_t* p)
    uint8_t* find_special(Specials specials, uint8_t* p)
    uint8_t* find_in_value(Specials specials, uint8_t* key, uint64_t key_bits, uint8_t* quote)
    uint64_t mark_non_digits(const uint8_t* p)
    const uint8_t* find_pair(
        const uint8_t* p, const uint8_t* end, uint8_t first, size_t gap, uint8_t last
    )

cdef extern from "utf8.h" nogil:
    bint is_utf8(const uint8_t* start, const uint8_t* end)
    bint take_in(uint8_t* text, const uint8_t* source, size_t size, uint8_t* bitmap)
    uint8_t* put_character(uint8_t* out, uint32_t code)
    uint8_t* put_units(uint8_t* out, const void* units, size_t count, size_t width)

cdef extern from "constants.h" nogil:
    const uint32_t IS_HEX
    const uint32_t HEX_DIGITS[256]
    const uint8_t ESCAPED[256]
    const int LOWEST_POWER
    const int HIGHEST_POWER
    const int HIGHEST_SCALE
    const double* SCALES
    uint64_t* POWERS_OF_FIVE
    const uint32_t POWERS_OF_TEN[8]
