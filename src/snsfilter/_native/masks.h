/* Operations on 256 bits. */
#include "simd.h"

enum { MASK_WORDS = 4, MASK_PARTS = 8 * MASK_WORDS / sizeof(Words) };
typedef struct { Words parts[MASK_PARTS]; } Mask;

#define PART_BY_PART(name, operation)                                                    \
    static inline Mask name(Mask left, Mask right) {                                     \
        for (int at = 0; at < MASK_PARTS; at++) left.parts[at] operation right.parts[at]; \
        return left;                                                                     \
    }
PART_BY_PART(both, &=)
PART_BY_PART(either, |=)
PART_BY_PART(differing, ^=)
PART_BY_PART(without, &= ~)

static inline Mask no_rows(void) {
    static const Mask none;
    return none;
}

static inline Mask other_rows(Mask mask) {
    for (int at = 0; at < MASK_PARTS; at++) mask.parts[at] = ~mask.parts[at];
    return mask;
}

static inline uint64_t word_of(Mask mask, size_t index) {
    uint64_t words[MASK_WORDS];
    memcpy(words, &mask, sizeof words);
    return words[index];
}

static inline int has_row(Mask mask, size_t row) { return word_of(mask, row / 64) >> row % 64 & 1; }

static inline int has_rows(Mask mask) {
    for (int at = 1; at < MASK_PARTS; at++) mask.parts[0] |= mask.parts[at];
    return has_bits(&mask, sizeof(Words));
}
