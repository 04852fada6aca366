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

/* The powers of ten, rising. The macros paste digits to the end of an exponent. The first half
   ends at one, so each of the second is ten times what is pasted. */
enum { HIGHEST_SCALE = 299 };
#define DOWN(x) x##9, x##8, x##7, x##6, x##5, x##4, x##3, x##2, x##1, x##0
#define UP(x) x##0, x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8, x##9
#define HUNDRED_DOWN(x)                                                                 \
    DOWN(x##9), DOWN(x##8), DOWN(x##7), DOWN(x##6), DOWN(x##5), DOWN(x##4), DOWN(x##3), \
        DOWN(x##2), DOWN(x##1), DOWN(x##0)
#define HUNDRED_UP(x)                                                                       \
    UP(x##0), UP(x##1), UP(x##2), UP(x##3), UP(x##4), UP(x##5), UP(x##6), UP(x##7), UP(x##8), \
        UP(x##9)
static const double SCALES[] = {
    HUNDRED_DOWN(1e-2),   HUNDRED_DOWN(1e-1),   HUNDRED_DOWN(1e-0),
    HUNDRED_UP(10 * 1e0), HUNDRED_UP(10 * 1e1), HUNDRED_UP(10 * 1e2),
};
#undef DOWN
#undef UP

/* The leading 64 bits of each power, from the lowest. The engine fills them at import. */
static uint64_t POWERS_OF_FIVE[HIGHEST_POWER - LOWEST_POWER + 1];

#endif
