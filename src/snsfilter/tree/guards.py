"""Guards: the cheap, indexable tests on the edges of the tree.

Whenever a matcher accepts a value, its guard does too. An exact guard accepts nothing else.
"""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import lru_cache
from itertools import chain, product
from math import inf, nextafter
from typing import Any, NamedTuple, assert_never

from snsfilter.policy import Condition
from snsfilter.policy import matchers as m

# So long a literal is selective enough without its rest. An inner one is tried at many places.
_LONGEST_LITERAL = 200
_LONGEST_INNER_LITERAL = 32
_MOST_SPELLINGS = 8
_MOST_SHARERS = 4
# ASCII in lower case, and of other characters only the bits that case seldom changes.
_FOLDS = bytes(range(0x80)).lower() + bytes(range(0x80, 0x90)) * 4 + b"\xc0" * 0x40


class Lookup(IntEnum):
    """How a switch finds the guards that a value satisfies. Mirrored in `_native/program.pxd`."""

    EQUALS = 0
    PREFIX = 2
    SUFFIX = 3
    FOLDED_PREFIX = 4
    FOLDED_SUFFIX = 5
    CONTAINS = 6
    NUMBER = 7
    ADDRESS = 8
    PRESENT = 13
    ABSENT = 14
    # No guard has these. Lowering chooses them where they are faster.
    EQUALS_IN_RUN = 1
    CONTAINS_ONE = 9
    SCREEN = 10
    NUMBER_STEPS = 11
    ADDRESS_STEPS = 12


class ValueKind(IntEnum):
    """The types of value that can never equal each other. Mirrored in `_native/program.pxd`."""

    STRING = 0
    NUMBER = 1
    LONG_INTEGER = 2
    KEYWORD = 3


class Guard(NamedTuple):
    """The operand is a kind and its value, a string, or a closed interval of 128-bit keys."""

    lookup: Lookup
    operand: Any = None


PRESENT = Guard(Lookup.PRESENT)
BACKWARDS = (Lookup.SUFFIX, Lookup.FOLDED_SUFFIX)
FOLDED = (Lookup.FOLDED_PREFIX, Lookup.FOLDED_SUFFIX)


def guard_of(matcher: m.Matcher, shared: Mapping[str, int] = {}) -> tuple[Guard, bool]:
    """The matcher's guard, and whether it is exact. `shared` comes from `shared_literals`."""
    match matcher:
        case m.Equals(text) | m.Wildcard((text,)):
            return Guard(Lookup.EQUALS, (ValueKind.STRING, text)), True
        case m.Prefix(text, ignore_case):
            return _affix(Lookup.FOLDED_PREFIX if ignore_case else Lookup.PREFIX, text)
        case m.Suffix(text, ignore_case):
            return _affix(Lookup.FOLDED_SUFFIX if ignore_case else Lookup.SUFFIX, text)
        case m.EqualsNumber(number):
            is_double = isinstance(number, float) or (
                abs(number) < 2**64 and float(number) == number
            )
            return Guard(
                Lookup.EQUALS, (ValueKind.NUMBER if is_double else ValueKind.LONG_INTEGER, number)
            ), True
        case m.EqualsKeyword(keyword):
            spelling = {True: "true", False: "false", None: "null"}[keyword]
            return Guard(Lookup.EQUALS, (ValueKind.KEYWORD, spelling)), True
        case m.EqualsAddress(_, address):
            return Guard(Lookup.ADDRESS, (address.number, address.number)), False
        case m.Cidr(network, mask_bits):
            # An index may read only 64 bits, and it takes an IPv4 value for 32 bits and zeros.
            is_exact = network.version == 4 or (mask_bits <= 64 and network.number % 2**96 > 0)
            return Guard(Lookup.ADDRESS, (network.number, matcher.last)), is_exact
        case m.Numeric(low, high, includes_low, includes_high):
            first = number_key(low if includes_low else nextafter(low, inf))
            last = number_key(high if includes_high else nextafter(high, -inf))
            return Guard(Lookup.NUMBER, (first << 64, last << 64)), True
        case m.EqualsIgnoreCase(text):
            return _affix(Lookup.FOLDED_PREFIX, text)[0], False
        case m.Wildcard(parts):
            return _best_literal(parts, shared), False
        case m.Exists(present):
            return PRESENT if present else Guard(Lookup.ABSENT), True
        case m.AnythingBut():
            return PRESENT, False
        case _:
            assert_never(matcher)


def shared_literals(conditions: Iterable[Condition]) -> dict[str, int]:
    """The literals that many wildcards have, and how many. Such a guard rules few of them out."""
    given = (x for each in conditions for matcher in each.matchers for x in m.operands(matcher))
    globs = {each.parts for each in given if type(each) is m.Wildcard}
    if len(globs) <= _MOST_SHARERS:
        return {}
    counts = Counter(chain.from_iterable(globs))
    return {literal: count for literal, count in counts.items() if count > _MOST_SHARERS}


def number_key(number: float) -> int:
    """A 64-bit integer that sorts as the double does."""
    bits = int.from_bytes(struct.pack(">d", number + 0.0))
    return bits ^ (2**64 - 1 if bits >> 63 else 2**63)


def key_number(key: int) -> float:
    """The inverse of `number_key`."""
    bits = key ^ (2**63 if key >> 63 else 2**64 - 1)
    number: float = struct.unpack(">d", bits.to_bytes(8))[0]
    return number + 0.0


def _affix(lookup: Lookup, text: str) -> tuple[Guard, bool]:
    if len(text) <= _LONGEST_LITERAL and lookup not in FOLDED:
        return Guard(lookup, text), True
    step = -1 if lookup in BACKWARDS else 1
    literal = text[::step][:_LONGEST_LITERAL]
    if lookup in FOLDED and not literal.isascii():
        return Guard(lookup, _folded_part(literal)[::step]), False
    literal = literal.lower() if lookup in FOLDED else literal
    return Guard(lookup, literal[::step]), len(literal) == len(text)


def _folded_part(text: str) -> str:
    """As much of it as has few spellings."""
    count = 1
    for at, character in enumerate(text):
        count *= len(_folded_forms(character))
        if not 0 < count <= _MOST_SPELLINGS:
            return text[:at]
    return text


def folded_spellings(text: str) -> Iterable[bytes]:
    """What the engine folds this text to, in any case."""
    if text.isascii():
        return [text.encode().lower()]
    return map(b"".join, product(*map(_folded_forms, text)))


@lru_cache(1024)
def _folded_forms(character: str) -> tuple[bytes, ...]:
    if "\ud800" <= character <= "\udfff":
        return ()
    forms = character.lower(), character.upper()
    return tuple(dict.fromkeys(each.encode().translate(_FOLDS) for each in forms))


def _best_literal(parts: tuple[str, ...], shared: Mapping[str, int]) -> Guard:
    best = max(parts, key=len)
    if best in shared:
        best = max(parts, key=lambda part: len(part) / shared.get(part, 1))
    if best == parts[0]:
        return _affix(Lookup.PREFIX, best)[0]
    if best == parts[-1]:
        return _affix(Lookup.SUFFIX, best)[0]
    return Guard(Lookup.CONTAINS, best[:_LONGEST_INNER_LITERAL])
