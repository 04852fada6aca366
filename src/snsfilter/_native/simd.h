/* Byte searches, with NEON or SSE2 (which every 64-bit processor of its family has) or portably.
   Each reads up to 16 bytes past what it finds, so callers pad their text. */
#ifndef SNSFILTER_SIMD_H
#define SNSFILTER_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER)
#include <intrin.h>
#define likely_true(x) (x)
#define likely_false(x) (x)
static inline unsigned lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return index;
}
#else
#define likely_true(x) __builtin_expect(!!(x), 1)
#define likely_false(x) __builtin_expect(!!(x), 0)
static inline unsigned lowest_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
#endif

/* The first byte in memory is the lowest, on any processor. Compilers make this one load. */
static inline uint64_t load_word(const uint8_t *p) {
    return (uint64_t)p[0] | (uint64_t)p[1] << 8 | (uint64_t)p[2] << 16 | (uint64_t)p[3] << 24 |
           (uint64_t)p[4] << 32 | (uint64_t)p[5] << 40 | (uint64_t)p[6] << 48 |
           (uint64_t)p[7] << 56;
}

/* Each variant marks bytes in a block of BLOCK bytes, with MARK_BITS bits for each byte. Only the
   lowest mark is reliable. */
#if !defined(SNSFILTER_PORTABLE) && (defined(__AARCH64EL__) || defined(_M_ARM64))

#include <arm_neon.h>
#define VECTOR_KIND "neon"
enum { BLOCK = 16, MARK_BITS = 4 };

static inline uint64_t marks(uint8x16_t hits) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(hits), 4)), 0);
}
static inline uint64_t mark_special(const uint8_t *p) {
    uint8x16_t block = vld1q_u8(p);
    /* Flipping bit 1 puts the quote next to the control characters. Signed, non-ASCII is lower. */
    int8x16_t flipped = vreinterpretq_s8_u8(veorq_u8(block, vdupq_n_u8(2)));
    return marks(vorrq_u8(vcltq_s8(flipped, vdupq_n_s8(0x21)), vceqq_u8(block, vdupq_n_u8('\\'))));
}
static inline uint64_t mark_pair(const uint8_t *p, uint8_t first, const uint8_t *q, uint8_t last) {
    return marks(vandq_u8(vceqq_u8(vld1q_u8(p), vdupq_n_u8(first)),
                          vceqq_u8(vld1q_u8(q), vdupq_n_u8(last))));
}
static inline uint16x8_t narrow_words(const uint32_t *p) {
    return vcombine_u16(vqmovn_u32(vld1q_u32(p)), vqmovn_u32(vld1q_u32(p + 4)));
}
static inline uint64_t narrow_block(uint8_t *out, const uint8_t *p, size_t width) {
    const uint16_t *halves = (const uint16_t *)p;
    const uint32_t *words = (const uint32_t *)p;
    uint8x16_t block =
        width == 1 ? vld1q_u8(p)
        : width == 2
            ? vcombine_u8(vqmovn_u16(vld1q_u16(halves)), vqmovn_u16(vld1q_u16(halves + 8)))
            : vcombine_u8(vqmovn_u16(narrow_words(words)), vqmovn_u16(narrow_words(words + 8)));
    vst1q_u8(out, block);
    return marks(vcgtq_u8(block, vdupq_n_u8(0x7F)));
}

#elif !defined(SNSFILTER_PORTABLE) && (defined(__SSE2__) || defined(_M_X64))

#include <emmintrin.h>
#define VECTOR_KIND "sse2"
enum { BLOCK = 16, MARK_BITS = 1 };

static inline __m128i load_block(const uint8_t *p) { return _mm_loadu_si128((const __m128i *)p); }
static inline uint64_t mark_special(const uint8_t *p) {
    __m128i block = load_block(p);
    __m128i flipped = _mm_xor_si128(block, _mm_set1_epi8(2));
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_cmplt_epi8(flipped, _mm_set1_epi8(0x21)),
                                                    _mm_cmpeq_epi8(block, _mm_set1_epi8('\\'))));
}
static inline uint64_t mark_pair(const uint8_t *p, uint8_t first, const uint8_t *q, uint8_t last) {
    return (unsigned)_mm_movemask_epi8(
        _mm_and_si128(_mm_cmpeq_epi8(load_block(p), _mm_set1_epi8((char)first)),
                      _mm_cmpeq_epi8(load_block(q), _mm_set1_epi8((char)last))));
}
/* Packing saturates signed numbers, so each half is first capped at 0xFF. */
static inline __m128i narrow_halves(const uint8_t *p, size_t width) {
    __m128i halves = width == 2 ? load_block(p) : _mm_packs_epi32(load_block(p), load_block(p + 16));
    return _mm_sub_epi16(halves, _mm_subs_epu16(halves, _mm_set1_epi16(0xFF)));
}
static inline uint64_t narrow_block(uint8_t *out, const uint8_t *p, size_t width) {
    __m128i block = width == 1 ? load_block(p)
                               : _mm_packus_epi16(narrow_halves(p, width),
                                                  narrow_halves(p + 8 * width, width));
    _mm_storeu_si128((__m128i *)out, block);
    return (unsigned)_mm_movemask_epi8(block);
}

#else

#define VECTOR_KIND "portable"
enum { BLOCK = 8, MARK_BITS = 8 };
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t mark_below(uint64_t word, uint8_t limit) {
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}
static inline uint64_t mark_special(const uint8_t *p) {
    uint64_t word = load_word(p);
    return mark_below(word ^ EACH_BYTE(2), 0x21) | mark_below(word ^ EACH_BYTE('\\'), 1) |
           (word & EACH_BYTE(0x80));
}
static inline uint64_t mark_pair(const uint8_t *p, uint8_t first, const uint8_t *q, uint8_t last) {
    return mark_below((load_word(p) ^ EACH_BYTE(first)) | (load_word(q) ^ EACH_BYTE(last)), 1);
}
static inline uint64_t narrow_block(uint8_t *out, const uint8_t *p, size_t width) {
    for (size_t index = 0; index < BLOCK; index++) {
        uint32_t unit = width == 1   ? p[index]
                        : width == 2 ? ((const uint16_t *)p)[index]
                                     : ((const uint32_t *)p)[index];
        out[index] = unit < 0x80 ? (uint8_t)unit : 0x80;
    }
    return load_word(out) & EACH_BYTE(0x80);
}

#endif

/* The next quote, backslash, control character or byte that is not ASCII. The zero after the text
   ends the search. */
static inline uint8_t *find_special(uint8_t *p) {
    uint64_t found;
    while (!(found = mark_special(p))) p += BLOCK;
    return p + lowest_bit(found) / MARK_BITS;
}

/* The first place before `end` that holds `first`, with `last` at `gap` bytes after it; else a
   place at or past `end`. */
static inline const uint8_t *find_pair(const uint8_t *p, const uint8_t *end, uint8_t first,
                                       size_t gap, uint8_t last) {
    for (; p < end; p += BLOCK) {
        uint64_t found = mark_pair(p, first, p + gap, last);
        if (found) return p + lowest_bit(found) / MARK_BITS;
    }
    return p;
}

/* Copy leading ASCII from `count` units of `width` bytes, and say how many. It reads whole blocks
   only, so it may stop short of the last few. */
static inline size_t copy_ascii(uint8_t *out, const void *units, size_t count, size_t width) {
    size_t done = 0;
    for (; count - done >= BLOCK; done += BLOCK) {
        uint64_t found = narrow_block(out + done, (const uint8_t *)units + done * width, width);
        if (found) return done + lowest_bit(found) / MARK_BITS;
    }
    return done;
}

#endif
