/* Byte searches, with NEON or SSE2 (which every 64-bit processor of its family has) or portably.
   They work in whole blocks, so callers pad their text. */
#ifndef SNSFILTER_SIMD_H
#define SNSFILTER_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER)
#include <intrin.h>
#define ALWAYS_INLINE __forceinline
#define prefetch(p, offset)
#define high_product(a, b) __umulh(a, b)
#define likely_true(x) (x)
#define likely_false(x) (x)
static inline unsigned lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return index;
}
static inline unsigned leading_zeros(uint64_t bits) {
    unsigned long index;
    _BitScanReverse64(&index, bits);
    return 63 - index;
}
#else
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define prefetch(p, offset) __builtin_prefetch((const void *)((uintptr_t)(p) + (offset)))
#define high_product(a, b) ((uint64_t)((unsigned __int128)(a) * (b) >> 64))
#define likely_true(x) __builtin_expect(!!(x), 1)
#define likely_false(x) __builtin_expect(!!(x), 0)
static inline unsigned lowest_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
static inline unsigned leading_zeros(uint64_t bits) { return (unsigned)__builtin_clzll(bits); }
#endif

/* Cython cannot say whether to inline a function, and a compiler's own choice moves the engine's
   speed by a fifth with any edit. It does pass on these two conventions of 32-bit Windows, which
   mean nothing elsewhere. Here `__fastcall` is always inlined, and `__stdcall` never. Wherever
   Windows headers may be in use, both keep their own meaning, and the compiler chooses. */
#if defined(__GNUC__) && !defined(_WIN32) && !defined(__CYGWIN__)
#pragma GCC diagnostic ignored "-Wattributes"
#undef __fastcall
#undef __stdcall
#define __fastcall __attribute__((always_inline))
#define __stdcall __attribute__((noinline))
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define little_endian(word) __builtin_bswap64(word)
#else
#define little_endian(word) (word)
#endif

static inline uint64_t load_word(const uint8_t *p) {
    uint64_t word;
    memcpy(&word, p, sizeof word);
    return little_endian(word);
}

static inline void store_word(uint8_t *p, uint64_t word) {
    word = little_endian(word);
    memcpy(p, &word, sizeof word);
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Arithmetic that is the same on every processor is written once, on these types. They are vectors
   where the compiler has those, and single numbers elsewhere. `WHERE` gives all ones or zero. */
#if defined(__GNUC__) && !defined(SNSFILTER_PORTABLE)
#define LANES __attribute__((vector_size(16), aligned(1)))
#define WHERE(Type, condition) ((Type)(condition))
#else
#define LANES
#define WHERE(Type, condition) ((Type)-(condition))
#endif
typedef uint8_t Bytes LANES;
typedef int8_t SignedBytes LANES;
typedef uint64_t Words LANES;

static inline Bytes bytes_at(const uint8_t *p) {
    Bytes bytes;
    memcpy(&bytes, p, sizeof bytes);
    return bytes;
}

static inline int has_bits(const void *lanes, size_t size) {
    uint64_t words[2] = {0, 0};
    memcpy(words, lanes, size);
    return (words[0] | words[1]) != 0;
}

static inline uint32_t unit_at(const void *units, size_t index, size_t width) {
    return width == 1   ? ((const uint8_t *)units)[index]
           : width == 2 ? ((const uint16_t *)units)[index]
                        : ((const uint32_t *)units)[index];
}

/* Each variant defines six functions:

   special_bits(p)   A bit for each of 64 bytes that is a quote, a backslash or a control
                     character. Flipping bit 1 puts the quote next to the control characters.
   is_ascii(p)       Whether 64 bytes all are.
   mark_pair(...)    Marks the places in a block where `p` holds `first` and `q` holds `last`.
   mark_non_digits(p) One bit in the mark of each place in a block that holds no digit.
   narrow_block(...) Copies a block of 1-, 2- or 4-byte units as bytes, and marks those not ASCII.
   interleave(...)   Writes the first byte of each of four blocks, then the second, and so on.

   A block has BLOCK places, and a mark has MARK_BITS bits. */
#if !defined(SNSFILTER_PORTABLE) && (defined(__AARCH64EL__) || defined(_M_ARM64))
#include "simd_neon.h"
#elif !defined(SNSFILTER_PORTABLE) && (defined(__SSE2__) || defined(_M_X64))
#include "simd_sse2.h"
#else
#include "simd_portable.h"
#endif

/* A bitmap of the special bytes of a text, addressed by each byte's own address. Looking a string's
   end up here has half the latency of a vector search, and that latency bounds the scanner. */
typedef uintptr_t Specials;

static inline Specials specials_in(uint8_t *bitmap, const uint8_t *start) {
    return (uintptr_t)bitmap - ((uintptr_t)start >> 3);
}

/* Reads up to 71 bytes past `end` and 7 before `start`, and writes (end - start) / 8 + 24 bytes. */
static inline Specials map_specials(uint8_t *bitmap, const uint8_t *start, const uint8_t *end) {
    const uint8_t *p = start - ((uintptr_t)start & 7);
    Specials specials = specials_in(bitmap, start);
    for (; p <= end; p += 64, bitmap += 8) store_word(bitmap, special_bits(p));
    memset(bitmap, 0, 8);
    return specials;
}

/* The bits of at least 57 bytes, with that of `p` lowest. */
static inline uint64_t specials_at(Specials specials, const uint8_t *p) {
    return load_word((const uint8_t *)(specials + ((uintptr_t)p >> 3))) >> ((uintptr_t)p & 7);
}

/* The next special byte. The zero after the text is one, so the search ends. */
static inline uint8_t *find_special(Specials specials, uint8_t *p) {
    for (;; p += 56) {
        uint64_t found = specials_at(specials, p);
        if (likely_true(found)) return p + lowest_bit(found);
    }
}

/* `find_special` after a value's opening `quote`. That is mostly the second special byte from the
   start of its key, and then the key's own bits give the answer with no wait for another load. */
static inline uint8_t *find_in_value(Specials specials, uint8_t *key, uint64_t key_bits,
                                     uint8_t *quote) {
    uint64_t second = key_bits & (key_bits - 1), third = second & (second - 1);
    if (likely_true(third && key + lowest_bit(second) == quote)) return key + lowest_bit(third);
    return find_special(specials, quote + 1);
}

/* The first place before `end` that holds `first`, with `last` at `gap` bytes after it; else a
   place at or past `end`. */
static inline const uint8_t *find_pair(const uint8_t *p, const uint8_t *end, uint8_t first,
                                       size_t gap, uint8_t last) {
    for (; sizeof(Bytes) > 1 && end - p > 64; p += 64) {
        Bytes any = {0};
        for (const uint8_t *q = p; q < p + 64; q += sizeof any)
            any |= WHERE(Bytes, bytes_at(q) == first) & WHERE(Bytes, bytes_at(q + gap) == last);
        if (has_bits(&any, sizeof any)) break;
    }
    for (; p < end; p += BLOCK) {
        uint64_t found = mark_pair(p, first, p + gap, last);
        if (found) return p + lowest_bit(found) / MARK_BITS;
    }
    return p;
}

#endif
