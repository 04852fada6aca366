/* The block operations of simd.h for any processor, on the eight bytes of a 64-bit word. */
#define VECTOR_KIND "portable"
enum { BLOCK = 8, MARK_BITS = 8 };

/* The top bit of each byte whose other seven are below `limit`. */
static inline uint64_t low_bits_below(uint64_t word, uint8_t limit) {
    return ~((word & EACH_BYTE(0x7F)) + EACH_BYTE(0x80 - limit)) & EACH_BYTE(0x80);
}

static inline uint64_t special_bits(const uint8_t *p) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 8) {
        uint64_t word = load_word(p + shift);
        uint64_t found = ~word & (low_bits_below(word ^ EACH_BYTE(2), 0x21) |
                                  low_bits_below(word ^ EACH_BYTE('\\'), 1));
        /* The product gathers the eight top bits in its highest byte. */
        bits |= found * UINT64_C(0x0002040810204081) >> 56 << shift;
    }
    return bits;
}

static inline int is_ascii(const uint8_t *p) {
    uint64_t all = 0;
    for (int shift = 0; shift < 64; shift += 8) all |= load_word(p + shift);
    return !(all & EACH_BYTE(0x80));
}

static inline uint64_t mark_pair(const uint8_t *p, uint8_t first, const uint8_t *q, uint8_t last) {
    uint64_t differences = (load_word(p) ^ EACH_BYTE(first)) | (load_word(q) ^ EACH_BYTE(last));
    return low_bits_below(differences, 1) & ~differences;
}

static inline uint64_t mark_non_digits(const uint8_t *p) {
    uint64_t word = load_word(p);
    return (~low_bits_below(word ^ EACH_BYTE('0'), 10) | word) & EACH_BYTE(0x80);
}

static inline uint64_t narrow_block(uint8_t *out, const uint8_t *p, size_t width) {
    for (size_t index = 0; index < BLOCK; index++) {
        uint32_t unit = unit_at(p, index, width);
        out[index] = unit < 0x80 ? (uint8_t)unit : 0x80;
    }
    return load_word(out) & EACH_BYTE(0x80);
}

static inline void interleave(uint8_t *out, uint8_t blocks[4][BLOCK]) {
    for (size_t at = 0; at < 4 * BLOCK; at++) out[at] = blocks[at % 4][at / 4];
}
