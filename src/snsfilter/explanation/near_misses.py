"""Find the value that a matcher was meant to accept, and misses by a slip."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import methodcaller
from typing import NamedTuple

from snsfilter.base.spelling import Difference, difference, word_keys
from snsfilter.explanation.probes import acceptor
from snsfilter.policy import matchers as m


class NearMiss(NamedTuple):
    matcher: m.Matcher
    value: str
    how: Difference


class Candidates:
    """The strings among some values, none of which the matchers in question accept."""

    def __init__(self, values: Iterable[object]) -> None:
        self._lowered = {value: value.lower() for value in values if isinstance(value, str)}
        self._index = cache(self._build_index)

    def surest_miss(self, *matchers: m.Matcher) -> NearMiss | None:
        misses = (NearMiss(each, *found) for each in matchers for found in self._slips(each))
        return min(misses, key=lambda miss: miss.how.rank, default=None)

    def _slips(self, matcher: m.Matcher) -> Iterator[tuple[str, Difference]]:
        match matcher:
            case m.Equals(text) | m.EqualsIgnoreCase(text):
                yield from self._index(_whole, 0).slips(text)
            case m.Prefix(text):
                yield from self._in_other_case(methodcaller("startswith", text.lower()))
                yield from self._index(_starts, len(text)).slips(text)
            case m.Suffix(text):
                yield from self._in_other_case(methodcaller("endswith", text.lower()))
                yield from self._index(_ends, len(text)).slips(text)
            case m.Wildcard(parts):
                yield from self._in_other_case(acceptor([m.Wildcard(tuple(map(str.lower, parts)))]))

    def _in_other_case(self, accepts: Callable[[str], bool]) -> list[tuple[str, Difference]]:
        return [
            (value, Difference.CASE) for value, lower in self._lowered.items() if accepts(lower)
        ]

    def _build_index(self, pieces: Callable[[str, int], list[str]], size: int) -> _Index:
        return _Index([(piece, value) for value in self._lowered for piece in pieces(value, size)])


class _Index:
    """Pieces of values, filed so that a long list of names is not compared with each of them."""

    def __init__(self, pieces_and_values: list[tuple[str, str]]) -> None:
        self._entries = pieces_and_values
        self._numbers: dict[str, list[int]] = {}
        for number, (piece, _) in enumerate(pieces_and_values):
            for key in set().union(*word_keys(piece)):
                self._numbers.setdefault(key, []).append(number)

    def slips(self, name: str) -> Iterator[tuple[str, Difference]]:
        whole, *words = ([self._numbers.get(key, []) for key in keys] for keys in word_keys(name))
        rarest = min(words, key=lambda filed: sum(map(len, filed)), default=[])
        for number in sorted(set().union(*whole, *rarest)):
            piece, value = self._entries[number]
            if how := difference(name, piece):
                yield value, how


def _whole(value: str, size: int) -> list[str]:
    return [value]


def _starts(value: str, size: int) -> list[str]:
    return [value[:cut] for cut in _cuts(value, size)]


def _ends(value: str, size: int) -> list[str]:
    return [value[cut:] for cut in _cuts(value, len(value) - size)]


def _cuts(value: str, near: int) -> Iterator[int]:
    """The places beside `near` that split no word, since half a word resembles many others."""
    for cut in (near, near + 1, near - 1):
        if cut in (0, len(value)) or (
            0 < cut < len(value) and not value[cut - 1 : cut + 1].isalpha()
        ):
            yield cut
