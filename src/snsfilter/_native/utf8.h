/* Check and write UTF-8, a block at a time. */
#ifndef SNSFILTER_UTF8_H
#define SNSFILTER_UTF8_H

#include "simd.h"

#if defined(SNSFILTER_NEON) && defined(__GNUC__)
/* Keiser and Lemire's method. A bit for each kind of bad pair is looked up by both halves of the
   lead and the high half of the byte, and a pair is of that kind if all three have the bit. */
static inline Bytes faults_at(const uint8_t *p) {
    enum {
        CUT = 1,        /* a lead, and no continuation */
        STRAY = 2,      /* ASCII, and a continuation */
        LONG_2 = 4,     /* C0 or C1 */
        LONG_3 = 8,     /* E0, and 80 to 9F */
        SURROGATE = 16, /* ED, and A0 to BF */
        LOW_4 = 32,     /* F0 or over F4, and 80 to 8F */
        HIGH_4 = 64,    /* F4 or over, and 90 to BF */
        LATER = 128,    /* two continuations, as only a long character has */
        ANY = CUT | STRAY | LATER,
        PAST = ANY | LOW_4 | HIGH_4,
        GOES_ON = STRAY | LONG_2 | LATER,
    };
    static const uint8_t BY_LEAD_HIGH[16] = {
        STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, LATER, LATER, LATER, LATER,
        CUT | LONG_2, CUT, CUT | LONG_3 | SURROGATE, CUT | LOW_4 | HIGH_4};
    static const uint8_t BY_LEAD_LOW[16] = {
        ANY | LONG_2 | LONG_3 | LOW_4, ANY | LONG_2, ANY, ANY, ANY | HIGH_4, PAST, PAST, PAST,
        PAST, PAST, PAST, PAST, PAST, PAST | SURROGATE, PAST, PAST};
    static const uint8_t BY_BYTE_HIGH[16] = {
        CUT, CUT, CUT, CUT, CUT, CUT, CUT, CUT, GOES_ON | LONG_3 | LOW_4, GOES_ON | LONG_3 | HIGH_4,
        GOES_ON | SURROGATE | HIGH_4, GOES_ON | SURROGATE | HIGH_4, CUT, CUT, CUT, CUT};
    uint8x16_t lead = vld1q_u8(p - 1);
    uint8x16_t kinds = vandq_u8(
        vandq_u8(vqtbl1q_u8(vld1q_u8(BY_LEAD_HIGH), vshrq_n_u8(lead, 4)),
                 vqtbl1q_u8(vld1q_u8(BY_LEAD_LOW), vandq_u8(lead, vdupq_n_u8(15)))),
        vqtbl1q_u8(vld1q_u8(BY_BYTE_HIGH), vshrq_n_u8(vld1q_u8(p), 4)));
    uint8x16_t is_later = vorrq_u8(vqsubq_u8(vld1q_u8(p - 2), vdupq_n_u8(0xE0 - LATER)),
                                   vqsubq_u8(vld1q_u8(p - 3), vdupq_n_u8(0xF0 - LATER)));
    return (Bytes)veorq_u8(kinds, vandq_u8(is_later, vdupq_n_u8(LATER)));
}
#else
static inline Bytes faults_at(const uint8_t *p) {
    Bytes byte = bytes_at(p), lead = bytes_at(p - 1);
    Bytes must_continue = WHERE(Bytes, lead >= 0xC0) | WHERE(Bytes, bytes_at(p - 2) >= 0xE0) |
                          WHERE(Bytes, bytes_at(p - 3) >= 0xF0);
    Bytes unused = WHERE(Bytes, (byte & 0xFE) == 0xC0) | WHERE(Bytes, byte > 0xF4);
    /* Four leads allow only the upper or the lower second bytes. The rest would spell an
       overlong form, a surrogate or a number past Unicode. */
    Bytes barred = WHERE(Bytes, lead == (0xE0 | (WHERE(Bytes, byte >= 0xA0) & 0x0D))) |
                   WHERE(Bytes, lead == (0xF0 | (WHERE(Bytes, byte >= 0x90) & 0x04)));
    return (must_continue ^ WHERE(Bytes, (SignedBytes)byte < -0x40)) | unused | barred;
}
#endif

/* Not all zero if any of 64 bytes cannot follow the three before it. */
static ALWAYS_INLINE Bytes utf8_faults(const uint8_t *block) {
    Bytes faults = {0};
    if (is_ascii(block) & (block[-1] < 0x80)) return faults;
    for (const uint8_t *p = block; p < block + 64; p += sizeof(Bytes)) faults |= faults_at(p);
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
    enum { AHEAD = 1536 };
    Bytes all = {0}, faults = {0};
    uint64_t last_bits;
    if (size < 64) {
        memcpy(text, source, size);
        all |= (uint8_t)(is_ascii(text) ? 0 : 0x80);
        last_bits = special_bits(text);
    } else {
        /* For the first blocks, real loads arrive sooner than prefetches do. */
        for (size_t at = 64; at < size && at < AHEAD; at += 64)
            (void)*(const volatile uint8_t *)(source + at);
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
#define FOUR_BYTES(code) ((code) >> 18 | SPREAD((code) & 0x3FFFF) << 8 | 0x808080F0)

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

static inline Bytes either_byte(Bytes where, Bytes chosen, Bytes other) {
    return (chosen & where) | (other & ~where);
}

/* Four bytes for each of a block of units, and how many of them count. It has no branch. */
static ALWAYS_INLINE void spell_block(uint8_t *spellings, uint8_t *sizes, const void *units,
                                      size_t width) {
    uint8_t given[3][BLOCK], made[4][BLOCK];
    for (size_t at = 0; at < BLOCK; at++)
        for (int part = 0; part < 3; part++)
            given[part][at] = unit_at(units, at, width) >> 8 * part;
    for (size_t at = 0; at < BLOCK; at += sizeof(Bytes)) {
        Bytes none = {0}, low = bytes_at(given[0] + at);
        Bytes high = width > 1 ? bytes_at(given[1] + at) : none;
        Bytes top = width > 2 ? bytes_at(given[2] + at) : none;
        Bytes four = WHERE(Bytes, top != 0), three = four | WHERE(Bytes, high > 7);
        Bytes two = WHERE(Bytes, (top | high | (low & 0x80)) != 0), size = 1 - two - three - four;
        Bytes lone = WHERE(Bytes, (high & 0xF8) == 0xD8) & ~four;
        /* Six bits each, from the character's end. */
        Bytes last = 0x80 | (low & 63), second = 0x80 | ((low >> 6 | high << 2) & 63);
        Bytes third = 0x80 | ((high >> 4 | top << 4) & 63);
        Bytes lead = either_byte(three, 0xE0 | third, either_byte(two, 0xC0 | second, low));
        Bytes parts[4] = {either_byte(four, 0xF0 | top >> 2, lead) & ~lone,
                          either_byte(four, third, either_byte(three, second, last)),
                          either_byte(four, second, last), last};
        for (int part = 0; part < 4; part++) memcpy(made[part] + at, &parts[part], sizeof(Bytes));
        memcpy(sizes + at, &size, sizeof size);
    }
    interleave(spellings, made);
}

/* One product gives the places of eight characters, so no store waits for the one before. */
static inline uint8_t *put_spellings(uint8_t *out, const uint8_t *spellings, const uint8_t *sizes,
                                     size_t count) {
    for (size_t first = 0; first < count; first += 8) {
        uint64_t ends = load_word(sizes + first) * EACH_BYTE(1);
        for (size_t at = 0; at < 8; at++)
            memcpy(out + (ends << 8 >> 8 * at & 0xFF), spellings + 4 * (first + at), 4);
        out += ends >> 56;
    }
    return out;
}

/* A run of blocks is spelled before any is put, since a load may wait for each earlier store. */
static ALWAYS_INLINE uint8_t *put_blocks(uint8_t *out, const uint8_t *units, size_t count,
                                         size_t width) {
    enum { LONGEST_RUN = 256 };
    uint8_t spellings[4 * LONGEST_RUN], sizes[LONGEST_RUN], unused[BLOCK];
    union { uint16_t halves[BLOCK]; uint32_t words[BLOCK]; } last = {.words = {0}};
    const uint8_t *end = units + count / BLOCK * BLOCK * width;
    memcpy(&last, end, count % BLOCK * width);
    while (units < end) {
        size_t run = 0;
        for (; units < end && !narrow_block(out, units, width); units += BLOCK * width)
            out += BLOCK;
        for (; units < end && run < LONGEST_RUN && narrow_block(unused, units, width);
             units += BLOCK * width, run += BLOCK)
            spell_block(spellings + 4 * run, sizes + run, units, width);
        out = put_spellings(out, spellings, sizes, run);
    }
    spell_block(spellings, sizes, &last, width);
    return put_spellings(out, spellings, sizes, BLOCK) - (BLOCK - count % BLOCK);
}

/* Encode the 1-, 2- or 4-byte units of a `str`, and return the end. Writes up to 19 bytes past it.
   A lone surrogate gets a zero for its first byte, so the scanner refuses it. */
static uint8_t *put_units(uint8_t *out, const void *units, size_t count, size_t width) {
    if (width == 1) return put_blocks(out, units, count, 1);
    return width == 2 ? put_blocks(out, units, count, 2) : put_blocks(out, units, count, 4);
}

#endif
