/* The block operations of simd.h for 64-bit Arm. */
#include <arm_neon.h>

#define SNSFILTER_NEON
#define VECTOR_KIND "neon"
enum { BLOCK = 16, MARK_BITS = 4 };

static inline uint64_t marks(uint8x16_t hits) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(hits), 4)), 0);
}

/* Each byte keeps its own bit of eight, and neighbours are added until eight share a byte. */
#define OWN_BITS UINT64_C(0x8040201008040201)
static inline uint64_t bits_of(const uint8x16_t hits[4]) {
    uint8x16_t own = vreinterpretq_u8_u64(vdupq_n_u64(OWN_BITS));
    uint8x16_t fours = vpaddq_u8(vpaddq_u8(vandq_u8(hits[0], own), vandq_u8(hits[1], own)),
                                 vpaddq_u8(vandq_u8(hits[2], own), vandq_u8(hits[3], own)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

/* A quote or a control character. */
static inline uint8x16_t ends_text(uint8x16_t block) {
    return vcltq_u8(veorq_u8(block, vdupq_n_u8(2)), vdupq_n_u8(0x21));
}

static inline uint8x16_t is_special(const uint8_t *p) {
    return vorrq_u8(ends_text(vld1q_u8(p)), vceqq_u8(vld1q_u8(p), vdupq_n_u8('\\')));
}

static inline uint64_t special_bits(const uint8_t *p) {
    uint8x16_t hits[] = {is_special(p), is_special(p + 16), is_special(p + 32), is_special(p + 48)};
    return bits_of(hits);
}

static inline int is_ascii(const uint8_t *p) {
    uint8x16_t all = vorrq_u8(vorrq_u8(vld1q_u8(p), vld1q_u8(p + 16)),
                              vorrq_u8(vld1q_u8(p + 32), vld1q_u8(p + 48)));
    return !(vgetq_lane_u64(vreinterpretq_u64_u8(vpmaxq_u8(all, all)), 0) & EACH_BYTE(0x80));
}

static inline uint64_t mark_pair(const uint8_t *p, uint8_t first, const uint8_t *q, uint8_t last) {
    return marks(vandq_u8(vceqq_u8(vld1q_u8(p), vdupq_n_u8(first)),
                          vceqq_u8(vld1q_u8(q), vdupq_n_u8(last))));
}

static inline uint64_t mark_non_digits(const uint8_t *p) {
    return marks(vcgtq_u8(vsubq_u8(vld1q_u8(p), vdupq_n_u8('0')), vdupq_n_u8(9))) & EACH_BYTE(0x11);
}

static inline uint16x8_t load_halves(const uint8_t *p, size_t width) {
    const uint32_t *words = (const uint32_t *)p;
    if (width == 2) return vld1q_u16((const uint16_t *)p);
    return vcombine_u16(vqmovn_u32(vld1q_u32(words)), vqmovn_u32(vld1q_u32(words + 4)));
}

static inline uint64_t narrow_block(uint8_t *out, const uint8_t *p, size_t width) {
    uint8x16_t block = width == 1 ? vld1q_u8(p)
                                  : vcombine_u8(vqmovn_u16(load_halves(p, width)),
                                                vqmovn_u16(load_halves(p + 8 * width, width)));
    vst1q_u8(out, block);
    return marks(vcgtq_u8(block, vdupq_n_u8(0x7F)));
}

static inline void interleave(uint8_t *out, uint8_t blocks[4][BLOCK]) {
    uint8x16x4_t all = {
        {vld1q_u8(blocks[0]), vld1q_u8(blocks[1]), vld1q_u8(blocks[2]), vld1q_u8(blocks[3])}};
    vst4q_u8(out, all);
}
