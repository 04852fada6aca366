/* Check and write UTF-8, a block at a time. */
#ifndef SNSFILTER_UTF8_H
#define SNSFILTER_UTF8_H

#include "simd.h"

/* Not all zero if any of 64 bytes cannot follow the three before it. */
static ALWAYS_INLINE Bytes utf8_faults(const uint8_t *block) {
    Bytes faults = {0};
    if (is_ascii(block) & (block[-1] < 0x80)) return faults;
    for (const uint8_t *p = block; p < block + 64; p += sizeof(Bytes)) {
        Bytes byte = bytes_at(p), lead = bytes_at(p - 1);
        Bytes must_continue = WHERE(Bytes, lead >= 0xC0) | WHERE(Bytes, bytes_at(p - 2) >= 0xE0) |
                              WHERE(Bytes, bytes_at(p - 3) >= 0xF0);
        Bytes unused = WHERE(Bytes, (byte & 0xFE) == 0xC0) | WHERE(Bytes, byte > 0xF4);
        /* Four leads allow only the upper or the lower second bytes. The rest would spell an
           overlong form, a surrogate or a number past Unicode. */
        Bytes barred = WHERE(Bytes, lead == (0xE0 | (WHERE(Bytes, byte >= 0xA0) & 0x0D))) |
                       WHERE(Bytes, lead == (0xF0 | (WHERE(Bytes, byte >= 0x90) & 0x04)));
        faults |= (must_continue ^ WHERE(Bytes, (SignedBytes)byte < -0x40)) | unused | barred;
    }
    return faults;
}

/* Reads up to 64 bytes past `end`, which may hold anything. */
static inline int is_utf8(const uint8_t *start, const uint8_t *end) {
    Bytes faults = {0};
    uint8_t edge[3 + 64 + 64] = {0};
    for (const uint8_t *p = start; p <= end; p += 64) {
        const uint8_t *block = p;
        if (p == start || end - p < 64) {
            if (is_ascii(p) && (p == start || p[-1] < 0x80)) continue;
            if (p > start) memcpy(edge, p - 3, 3);
            block = memcpy(edge + 3, p, 64);
            if (end - p < 64) memset(edge + 3 + (end - p), 0, 64);
        }
        faults |= utf8_faults(block);
    }
    return !has_bits(&faults, sizeof faults);
}

/* Copy 64 bytes, and return the OR of its parts. */
static inline Bytes copy_block(uint8_t *out, const uint8_t *p) {
    Bytes parts[64 / sizeof(Bytes)], all = {0};
    for (size_t at = 0; at < 64 / sizeof all; at++) all |= parts[at] = bytes_at(p + at * sizeof all);
    for (size_t at = 0; at < 64 / sizeof all; at++)
        memcpy(out + at * sizeof all, &parts[at], sizeof all);
    return all;
}

/* Copy `size` bytes and do as `map_specials`, in one pass while they arrive from memory, and say if
   they are UTF-8. `text` is a multiple of 8, with zeros in the 3 bytes before and the 64 after it. */
static inline int take_in(uint8_t *text, const uint8_t *source, size_t size, uint8_t *bitmap) {
    enum { AHEAD = 768 };
    Bytes all = {0}, faults = {0};
    uint64_t last_bits;
    if (size < 64) {
        memcpy(text, source, size);
        all = copy_block(text, text);
        last_bits = special_bits(text);
    } else {
        for (size_t at = 64; at < AHEAD; at += 64) prefetch(source, at);
        for (size_t at = 0; at + 64 <= size; at += 64, bitmap += 8) {
            prefetch(source, at + AHEAD);
            uint64_t bits = special_bits(source + at);
            all |= copy_block(text + at, source + at);
            store_word(bitmap, bits);
        }
        /* The last block overlaps the one before, and the zero that follows it is special. */
        last_bits = (special_bits(source + size - 64) >> 1 | UINT64_C(1) << 63) >> (63 - size % 64);
        all |= copy_block(text + size - 64, source + size - 64);
    }
    store_word(bitmap, last_bits);
    store_word(bitmap + 8, 0);
    all &= 0x80;
    if (!has_bits(&all, sizeof all)) return 1;
    for (size_t at = 0; at <= size; at += 64) faults |= utf8_faults(text + at);
    return !has_bits(&faults, sizeof faults);
}

/* The bytes of a character of each size, with the first lowest. */
#define SPREAD(code) ((code) >> 12 | ((code) << 2 & 0x3F00) | ((code) & 63) << 16)
#define TWO_BYTES(code) (SPREAD(code) >> 8 | 0x80C0)
#define THREE_BYTES(code) (SPREAD(code) | 0x8080E0)
#define FOUR_BYTES(code) ((code) >> 18 | (SPREAD(code) & 0x3F3F3F) << 8 | 0x808080F0)

static inline void store_bytes(uint8_t *out, uint32_t bytes) {
    uint64_t word = little_endian((uint64_t)bytes);
    memcpy(out, &word, 4);
}

/* Writes four bytes, and returns the place after those that count. */
static inline uint8_t *put_character(uint8_t *out, uint32_t code) {
    if (code >= 0x10000) return store_bytes(out, FOUR_BYTES(code)), out + 4;
    if (code >= 0x800) return store_bytes(out, THREE_BYTES(code)), out + 3;
    if (code >= 0x80) return store_bytes(out, TWO_BYTES(code)), out + 2;
    return store_bytes(out, code), out + 1;
}

static inline Codes either_code(Codes where, Codes chosen, Codes other) {
    return (chosen & where) | (other & ~where);
}

/* `put_character` for a block of units, with no branch. */
static ALWAYS_INLINE uint8_t *put_block(uint8_t *out, const void *units, size_t width) {
    uint32_t spellings[BLOCK], sizes[BLOCK];
    for (size_t at = 0; at < BLOCK; at++) spellings[at] = unit_at(units, at, width);
    for (size_t at = 0; at < BLOCK; at += sizeof(Codes) / 4) {
        Codes code, none = {0};
        memcpy(&code, spellings + at, sizeof code);
        Codes two = WHERE(Codes, (SignedCodes)code > 0x7F);
        Codes three = width > 1 ? WHERE(Codes, (SignedCodes)code > 0x7FF) : none;
        Codes four = width > 2 ? WHERE(Codes, (SignedCodes)code > 0xFFFF) : none;
        Codes lone = width > 1 ? WHERE(Codes, code >> 11 == 0xD800 >> 11) : none;
        Codes bytes = either_code(two, TWO_BYTES(code), code), size = 1 - two - three - four;
        bytes = either_code(four, FOUR_BYTES(code), either_code(three, THREE_BYTES(code), bytes));
        bytes &= ~(lone & 0xFF);
        memcpy(spellings + at, &bytes, sizeof bytes);
        memcpy(sizes + at, &size, sizeof size);
    }
    KEEP_IN_MEMORY(spellings, sizes);
    for (size_t at = 0; at < BLOCK; at++) {
        store_bytes(out, spellings[at]);
        out += sizes[at];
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
