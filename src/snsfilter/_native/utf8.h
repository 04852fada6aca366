/* Check and write UTF-8. The loops over a block have no branches, so compilers vectorise them. */
#ifndef SNSFILTER_UTF8_H
#define SNSFILTER_UTF8_H

#include "simd.h"

/* Whether any of 64 bytes cannot follow the three before it. */
static inline int breaks_utf8(const uint8_t *p) {
    uint8_t faults = 0;
    for (int index = 0; index < 64; index++) {
        uint8_t byte = p[index], lead = p[index - 1];
        uint8_t must_continue =
            ALL_IF(lead >= 0xC0) | ALL_IF(p[index - 2] >= 0xE0) | ALL_IF(p[index - 3] >= 0xF0);
        faults |= must_continue ^ ALL_IF((int8_t)byte < -0x40);
        faults |= ALL_IF((uint8_t)(byte & 0xFE) == 0xC0) | ALL_IF(byte > 0xF4);
        /* Four leads allow only the upper or the lower second bytes. The rest would spell an
           overlong form, a surrogate or a number past Unicode. */
        faults |= ALL_IF(lead == (uint8_t)(0xE0 | (ALL_IF(byte >= 0xA0) & 0x0D)));
        faults |= ALL_IF(lead == (uint8_t)(0xF0 | (ALL_IF(byte >= 0x90) & 0x04)));
    }
    return faults != 0;
}

/* `breaks_utf8` for a block at either end of a text, as if zeros lay around the text. */
static inline int edge_breaks_utf8(const uint8_t *p, const uint8_t *start, const uint8_t *end) {
    uint8_t copy[3 + 64 + 64] = {0};
    if (p > start) memcpy(copy, p - 3, 3);
    memcpy(copy + 3, p, 64);
    if (end - p < 64) memset(copy + 3 + (end - p), 0, 64);
    return breaks_utf8(copy + 3);
}

/* Reads up to 63 bytes past `end`, which may hold anything. */
static inline int is_utf8(const uint8_t *start, const uint8_t *end) {
    for (const uint8_t *p = start; p <= end; p += 64) {
        if (is_ascii(p)) continue;
        do {
            if (p > start && end - p >= 64 ? breaks_utf8(p) : edge_breaks_utf8(p, start, end))
                return 0;
            p += 64;
        } while (p <= end && p[-1] >= 0x80);
        p -= 64;
    }
    return 1;
}

static inline uint32_t utf8_size(uint32_t code) {
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

/* The bytes of a character of each size, with the first lowest. */
static inline uint32_t two_bytes(uint32_t code) { return 0x80C0 | code >> 6 | (code & 63) << 8; }

static inline uint32_t three_bytes(uint32_t code) {
    return 0x8080E0 | code >> 12 | (code << 2 & 0x3F00) | (code & 63) << 16;
}

static inline uint32_t four_bytes(uint32_t code) {
    return 0x808080F0 | code >> 18 | (code >> 4 & 0x3F00) | (code << 10 & 0x3F0000) |
           (code & 63) << 24;
}

static inline void store_bytes(uint8_t *out, uint32_t bytes) {
    uint64_t word = little_endian((uint64_t)bytes);
    memcpy(out, &word, 4);
}

/* Writes four bytes, and returns the place after those that count. */
static inline uint8_t *put_character(uint8_t *out, uint32_t code) {
    if (code >= 0x10000) return store_bytes(out, four_bytes(code)), out + 4;
    if (code >= 0x800) return store_bytes(out, three_bytes(code)), out + 3;
    if (code >= 0x80) return store_bytes(out, two_bytes(code)), out + 2;
    return store_bytes(out, code), out + 1;
}

static ALWAYS_INLINE uint8_t *put_block(uint8_t *out, const void *units, size_t width) {
    uint32_t spellings[BLOCK], sizes[BLOCK];
    for (size_t index = 0; index < BLOCK; index++) {
        uint32_t code = unit_at(units, index, width), size = utf8_size(code);
        uint32_t two = two_bytes(code), three = three_bytes(code), four = four_bytes(code);
        uint32_t bytes = code >= 0x80 ? two : code;
        bytes = code >= 0x800 ? three : bytes;
        bytes = code >= 0x10000 ? four : bytes;
        spellings[index] = code >> 11 == 0xD800 >> 11 ? three & ~0xFFu : bytes;
        sizes[index] = size;
    }
    for (size_t index = 0; index < BLOCK; index++) {
        store_bytes(out, spellings[index]);
        out += sizes[index];
    }
    return out;
}

static ALWAYS_INLINE uint8_t *put_blocks(uint8_t *out, const uint8_t *units, size_t count,
                                         size_t width) {
    union { uint16_t halves[BLOCK]; uint32_t words[BLOCK]; } last = {.words = {0}};
    const uint8_t *end = units + count / BLOCK * BLOCK * width;
    memcpy(&last, end, count % BLOCK * width);
    for (; units < end; units += BLOCK * width)
        out = narrow_block(out, units, width) ? put_block(out, units, width) : out + BLOCK;
    return put_block(out, &last, width) - (BLOCK - count % BLOCK);
}

/* Encode the 1-, 2- or 4-byte units of a `str`, and return the end. Writes up to 19 bytes past it.
   A lone surrogate gets a zero for its first byte, so the scanner refuses it. */
static uint8_t *put_units(uint8_t *out, const void *units, size_t count, size_t width) {
    if (width == 1) return put_blocks(out, units, count, 1);
    return width == 2 ? put_blocks(out, units, count, 2) : put_blocks(out, units, count, 4);
}

#endif
