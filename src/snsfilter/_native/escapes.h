/* Decode two-byte escapes 64 bytes at a time, on processors that can shuffle bytes. */
#ifndef SNSFILTER_ESCAPES_H
#define SNSFILTER_ESCAPES_H

#include "constants.h"
#include "simd.h"

typedef struct { uint8_t *after, *end; } Unescaped;

#if !defined(SNSFILTER_NEON)
static inline Unescaped unescape_blocks(Specials specials, uint8_t *p, uint8_t *out) {
    return (Unescaped){p, out};
}
#else

/* For each set of eight bytes to drop, the places of the others. */
#define COUNT(bits) (((bits) * UINT64_C(0x08040201) >> 3 & 0x11111111) % 15)
#define KEEP(set, at) ((set) >> at & 1 ? 0 : (uint64_t)at << 8 * (at - COUNT((set) % (1 << at))))
#define KEPT(set) \
    (KEEP(set, 1) | KEEP(set, 2) | KEEP(set, 3) | KEEP(set, 4) | KEEP(set, 5) | KEEP(set, 6) | \
     KEEP(set, 7))
#define KEPT_4(set) KEPT(set), KEPT(set + 1), KEPT(set + 2), KEPT(set + 3)
#define KEPT_16(set) KEPT_4(set), KEPT_4(set + 4), KEPT_4(set + 8), KEPT_4(set + 12)
#define KEPT_64(set) KEPT_16(set), KEPT_16(set + 16), KEPT_16(set + 32), KEPT_16(set + 48)
static const uint64_t KEPT_PLACES[256] = {KEPT_64(0), KEPT_64(64), KEPT_64(128), KEPT_64(192)};

/* This factor gives each byte that may follow a backslash a slot of its own, of 16. A zero byte
   shares the first with one of them, so it is not taken for the letter of an empty slot. */
enum { SLOT_FACTOR = 7 };
#define IN_SLOT(letter, meaning) [(letter * SLOT_FACTOR & 0xFF) >> 4] = meaning,
#define LETTER_IN_SLOT(letter, meaning) IN_SLOT(letter, letter)
static const uint8_t MEANINGS[16] = {EACH_ESCAPE(IN_SLOT)};
static const uint8_t LETTERS[16] = {EACH_ESCAPE(LETTER_IN_SLOT)};

/* Of each run of backslashes, every other one from the first. Adding its first bit clears it. */
static inline uint64_t starting_escapes(uint64_t backslashes) {
    uint64_t even = EACH_BYTE(0x55), firsts = backslashes & ~(backslashes << 1);
    uint64_t in_even_runs = backslashes & ~(backslashes + (firsts & even));
    return backslashes & ~(in_even_runs ^ even);
}

/* Put its meaning in place of each `escaped` byte, and return the bits of those that have none. */
static inline uint64_t translate(uint8x16_t parts[4], uint64_t escaped_bits) {
    uint8x16_t own = vreinterpretq_u8_u64(vdupq_n_u64(OWN_BITS)), known[4];
    uint8x16_t first_two = vcombine_u8(vdup_n_u8(0), vdup_n_u8(1));
    uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(escaped_bits));
    for (int at = 0; at < 4; at++) {
        uint8x16_t places = vaddq_u8(first_two, vdupq_n_u8(2 * at));
        uint8x16_t escaped = vtstq_u8(vqtbl1q_u8(bits, places), own);
        uint8x16_t slot = vshrq_n_u8(vmulq_u8(parts[at], vdupq_n_u8(SLOT_FACTOR)), 4);
        known[at] = vceqq_u8(parts[at], vqtbl1q_u8(vld1q_u8(LETTERS), slot));
        parts[at] = vbslq_u8(escaped, vqtbl1q_u8(vld1q_u8(MEANINGS), slot), parts[at]);
    }
    return escaped_bits & ~bits_of(known);
}

/* Stops at the string's end, a `\u` or anything invalid. */
static inline Unescaped unescape_blocks(Specials specials, uint8_t *p, uint8_t *out) {
    for (uint64_t carry = 0;; p += 64) {
        uint8x16_t parts[4], slashes[4];
        for (int at = 0; at < 4; at++) {
            parts[at] = vld1q_u8(p + 16 * at);
            slashes[at] = vceqq_u8(parts[at], vdupq_n_u8('\\'));
        }
        uint64_t dropped = starting_escapes(bits_of(slashes) & ~carry);
        uint64_t escaped = dropped << 1 | carry;
        uint64_t special = (uint32_t)specials_at(specials, p) | specials_at(specials, p + 32) << 32;
        uint64_t stops = special & ~(dropped | escaped);
        /* A quote and a backslash stand for themselves, and mostly nothing else is escaped. */
        uint8x16_t least = vminq_u8(vminq_u8(parts[0], parts[1]), vminq_u8(parts[2], parts[3]));
        if ((escaped & ~special) | marks(vcltq_u8(least, vdupq_n_u8(' '))))
            stops |= translate(parts, escaped);
        uint8x8_t counts = vcnt_u8(vcreate_u8(~dropped));
        uint64_t ends = vget_lane_u64(vreinterpret_u64_u8(counts), 0) * EACH_BYTE(1);
        for (int at = 0; at < 8; at++) {
            uint8x8_t places = vld1_u8((const uint8_t *)&KEPT_PLACES[dropped >> 8 * at & 0xFF]);
            places = at % 2 ? vadd_u8(places, vdup_n_u8(8)) : places;
            vst1_u8(out + (ends << 8 >> 8 * at & 0xFF), vqtbl1_u8(parts[at / 2], places));
        }
        if (stops) {
            unsigned at = lowest_bit(stops);
            out += vaddv_u8(vcnt_u8(vcreate_u8(~dropped & (stops - 1) & ~stops)));
            return (Unescaped){p + at - (escaped >> at & 1), out};
        }
        out += ends >> 56;
        carry = dropped >> 63;
    }
}

#endif
#endif
