/* The block operations of simd.h for 64-bit Arm. */
#include <arm_neon.h>

#define VECTOR_KIND "neon"
enum { BLOCK = 16, MARK_BITS = 4 };

static inline uint64_t marks(uint8x16_t hits) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(hits), 4)), 0);
}

static inline uint8x16_t is_special(uint8x16_t block) {
    uint8x16_t flipped = veorq_u8(block, vdupq_n_u8(2));
    return vorrq_u8(vcltq_u8(flipped, vdupq_n_u8(0x21)), vceqq_u8(block, vdupq_n_u8('\\')));
}

/* Each byte keeps its own bit of eight, and neighbours are added until eight share a byte. */
static inline uint64_t special_bits(const uint8_t *p) {
    uint8x16_t own = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t low = vpaddq_u8(vandq_u8(is_special(vld1q_u8(p)), own),
                               vandq_u8(is_special(vld1q_u8(p + 16)), own));
    uint8x16_t high = vpaddq_u8(vandq_u8(is_special(vld1q_u8(p + 32)), own),
                                vandq_u8(is_special(vld1q_u8(p + 48)), own));
    uint8x16_t fours = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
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
