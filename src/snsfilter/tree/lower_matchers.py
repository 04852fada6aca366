"""Lower matchers to the rows that a check evaluates."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from typing import assert_never

from snsfilter.policy import matchers as m
from snsfilter.tree.guards import guard_of
from snsfilter.tree.program import Program, halves, utf8


class Test(IntEnum):
    """Mirrored in `_native/program.pxd`, which says what each one's two arguments are."""

    SYMBOL = 0
    SYMBOL_SET = 1
    GLOB = 2
    NUMBER_RANGE = 3
    ADDRESS_RANGE = 4
    CASELESS = 5
    CASELESS_PREFIX = 6
    CASELESS_SUFFIX = 7
    ALWAYS = 8
    NEVER = 9
    NONE_OF = 10
    FOLDED = 11


_Row = tuple[Test, int, int]

# Comparing a few numbers is faster than hashing one.
_MOST_LISTED_SYMBOLS = 6


def lower_matchers(program: Program, path: int, matchers: Iterable[m.Matcher]) -> tuple[int, int]:
    """The first row and the number of rows. A value must pass any one of them."""
    rows = [_row(program, path, matcher) for matcher in matchers]
    symbols = [symbol for test, symbol, _ in rows if test is Test.SYMBOL]
    if len(symbols) > _MOST_LISTED_SYMBOLS:
        state = program.add_transitions((symbol, 0) for symbol in symbols)
        rows = [(Test.SYMBOL_SET, state, 0), *(row for row in rows if row[0] is not Test.SYMBOL)]
    first = len(program.matchers) // 3
    for row in rows:
        program.matchers.extend(row)
    return first, len(rows)


def _row(program: Program, path: int, matcher: m.Matcher) -> _Row:
    match matcher:
        case m.Equals() | m.EqualsNumber() | m.EqualsKeyword() | m.Wildcard((_,)):
            return Test.SYMBOL, program.symbol_id(path, guard_of(matcher)[0].operand), 0
        case m.Numeric():
            return Test.NUMBER_RANGE, _range(program, matcher), 0
        case m.EqualsAddress(_, address):
            return Test.ADDRESS_RANGE, _range(program, matcher), address.version
        case m.Cidr(network):
            return Test.ADDRESS_RANGE, _range(program, matcher), 6 if network.version == 6 else 0
        case m.EqualsIgnoreCase(text):
            if text.isascii():
                return (Test.FOLDED, *program.add_text(utf8(text.lower())))
            return _caseless(program, Test.CASELESS, text)
        case m.Prefix(text, ignore_case):
            if ignore_case:
                return _caseless(program, Test.CASELESS_PREFIX, text)
            return _glob(program, (text, ""))
        case m.Suffix(text, ignore_case):
            if ignore_case:
                return _caseless(program, Test.CASELESS_SUFFIX, text[::-1])
            return _glob(program, ("", text))
        case m.Wildcard(parts):
            return _glob(program, parts)
        case m.Exists(present):
            return Test.ALWAYS if present else Test.NEVER, 0, 0
        case m.AnythingBut(excluded):
            return (Test.NONE_OF, *lower_matchers(program, path, excluded))
        case _:
            assert_never(matcher)


def _range(program: Program, matcher: m.Matcher) -> int:
    low, high = guard_of(matcher)[0].operand
    program.ranges.extend((*halves(low), *halves(high)))
    return len(program.ranges) // 4 - 1


def _caseless(program: Program, test: Test, text: str) -> _Row:
    """Spell out both forms of each character, so that the engine needs no Unicode table."""
    forms = [(utf8(character.lower()), utf8(character.upper())) for character in text]
    spellings = b"".join(
        [bytes((len(lower), len(upper))) + lower + upper for lower, upper in forms]
    )
    return (test, *program.add_text(spellings))


def _glob(program: Program, parts: tuple[str, ...]) -> _Row:
    first = len(program.literals) // 5
    for index, part in enumerate(parts):
        program.add_literal(utf8(part), is_sought=0 < index < len(parts) - 1)
    return Test.GLOB, first, len(parts)
