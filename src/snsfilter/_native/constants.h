/* Tables, which Cython cannot declare in a `.pxd` file. */
#ifndef SNSFILTER_CONSTANTS_H
#define SNSFILTER_CONSTANTS_H

#include <stdint.h>

enum { IS_HEX = 0x10000, LOWEST_POWER = -343, HIGHEST_POWER = 308 };

#define DIGIT(value) ['0' + value] = IS_HEX | value
#define LETTER(value) ['a' + value - 10] = IS_HEX | value, ['A' + value - 10] = IS_HEX | value
static const uint32_t HEX_DIGITS[256] = {
    DIGIT(0), DIGIT(1), DIGIT(2),   DIGIT(3),   DIGIT(4),   DIGIT(5),   DIGIT(6),   DIGIT(7),
    DIGIT(8), DIGIT(9), LETTER(10), LETTER(11), LETTER(12), LETTER(13), LETTER(14), LETTER(15),
};
#undef DIGIT
#undef LETTER

/* Each byte that may follow a backslash, but for `u`, and what the two stand for. */
#define EACH_ESCAPE(entry)                                                  \
    entry('"', '"') entry('\\', '\\') entry('/', '/') entry('b', '\b')       \
    entry('f', '\f') entry('n', '\n') entry('r', '\r') entry('t', '\t')
#define BY_LETTER(letter, meaning) [letter] = meaning,
static const uint8_t ESCAPED[256] = {EACH_ESCAPE(BY_LETTER)};

static const uint32_t POWERS_OF_TEN[8] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};

enum { LOWEST_SCALE = -24, HIGHEST_SCALE = 299 };
#define TEN(x) x##0, x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8, x##9
#define HUNDRED(x)                                                                         \
    TEN(x##0), TEN(x##1), TEN(x##2), TEN(x##3), TEN(x##4), TEN(x##5), TEN(x##6), TEN(x##7), \
        TEN(x##8), TEN(x##9)
static const double SCALES[HIGHEST_SCALE - LOWEST_SCALE + 1] = {
    1e-24, 1e-23, 1e-22, 1e-21, 1e-20, 1e-19, 1e-18, 1e-17, 1e-16, 1e-15, 1e-14, 1e-13,
    1e-12, 1e-11, 1e-10, 1e-9,  1e-8,  1e-7,  1e-6,  1e-5,  1e-4,  1e-3,  1e-2,  1e-1,
    HUNDRED(1e0), HUNDRED(1e1), HUNDRED(1e2),
};
#undef TEN
#undef HUNDRED

/* The leading 64 bits of each power, from the lowest. The engine fills them at import. */
static uint64_t POWERS_OF_FIVE[HIGHEST_POWER - LOWEST_POWER + 1];

#endif
