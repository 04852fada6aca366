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

/* The leading 64 bits of each power, from the lowest. The engine fills them at import. */
static uint64_t POWERS_OF_FIVE[HIGHEST_POWER - LOWEST_POWER + 1];

#endif
