/* The block operations of simd.h for x86. */
#include <emmintrin.h>

#define VECTOR_KIND "sse2"
enum { BLOCK = 16, MARK_BITS = 1 };

static inline __m128i load_block(const uint8_t *p) { return _mm_loadu_si128((const __m128i *)p); }

static inline uint64_t marks(__m128i hits) { return (unsigned)_mm_movemask_epi8(hits); }

static inline uint64_t mark_special(const uint8_t *p) {
    __m128i block = load_block(p);
    __m128i flipped = _mm_xor_si128(block, _mm_set1_epi8((char)0x82)); /* compared as signed */
    return marks(_mm_or_si128(_mm_cmplt_epi8(flipped, _mm_set1_epi8((char)0xA1)),
                              _mm_cmpeq_epi8(block, _mm_set1_epi8('\\'))));
}

static inline uint64_t special_bits(const uint8_t *p) {
    return mark_special(p) | mark_special(p + 16) << 16 | mark_special(p + 32) << 32 |
           mark_special(p + 48) << 48;
}

static inline int is_ascii(const uint8_t *p) {
    return !marks(_mm_or_si128(_mm_or_si128(load_block(p), load_block(p + 16)),
                               _mm_or_si128(load_block(p + 32), load_block(p + 48))));
}

static inline uint64_t mark_pair(const uint8_t *p, uint8_t first, const uint8_t *q, uint8_t last) {
    return marks(_mm_and_si128(_mm_cmpeq_epi8(load_block(p), _mm_set1_epi8((char)first)),
                               _mm_cmpeq_epi8(load_block(q), _mm_set1_epi8((char)last))));
}

static inline uint64_t mark_non_digits(const uint8_t *p) {
    __m128i shifted = _mm_add_epi8(load_block(p), _mm_set1_epi8(0x80 - '0'));
    return marks(_mm_cmpgt_epi8(shifted, _mm_set1_epi8(-0x80 + 9)));
}

/* Packing saturates signed numbers, so each half is first capped at 0xFF. */
static inline __m128i load_halves(const uint8_t *p, size_t width) {
    __m128i halves = load_block(p);
    if (width == 4) halves = _mm_packs_epi32(halves, load_block(p + 16));
    return _mm_sub_epi16(halves, _mm_subs_epu16(halves, _mm_set1_epi16(0xFF)));
}

static inline uint64_t narrow_block(uint8_t *out, const uint8_t *p, size_t width) {
    __m128i block = width == 1 ? load_block(p)
                               : _mm_packus_epi16(load_halves(p, width),
                                                  load_halves(p + 8 * width, width));
    _mm_storeu_si128((__m128i *)out, block);
    return marks(block);
}

static inline void interleave(uint8_t *out, uint8_t blocks[4][BLOCK]) {
    __m128i a = load_block(blocks[0]), b = load_block(blocks[1]);
    __m128i c = load_block(blocks[2]), d = load_block(blocks[3]);
    __m128i ab[] = {_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)};
    __m128i cd[] = {_mm_unpacklo_epi8(c, d), _mm_unpackhi_epi8(c, d)};
    for (int half = 0; half < 2; half++, out += 32) {
        _mm_storeu_si128((__m128i *)out, _mm_unpacklo_epi16(ab[half], cd[half]));
        _mm_storeu_si128((__m128i *)(out + 16), _mm_unpackhi_epi16(ab[half], cd[half]));
    }
}
