"""Find the value that a matcher was meant to accept, and misses by a typo or a trap."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from snsfilter.base.spelling import Difference, difference, without_repeat, word_keys
from snsfilter.explanation.probes import acceptor
from snsfilter.policy import matchers as m
from snsfilter.policy.traps import as_pattern, url_encoded


class Misreading(StrEnum):
    """What keeps a matcher from a value, though it is spelt as it was meant."""

    STAR = "has a `*`, a plain character outside a `wildcard`"
    ENCODING = "is not URL-encoded, and S3 URL-encodes keys"


_SUREST_FIRST = [*Misreading, *Difference]


class NearMiss(NamedTuple):
    """`meant` accepts the value, and keeps the operator unless that is the fault."""

    matcher: m.Matcher
    value: str
    how: Difference | Misreading
    meant: m.Matcher


class SeenValues:
    """The strings among some values, none of which the matchers in question accept."""

    def __init__(self, values: Iterable[object]) -> None:
        self._lowered = {value: value.lower() for value in values if isinstance(value, str)}
        self._values = list(self._lowered)
        self._index = cache(self._build_index)
        self._encoded = [value for value in self._lowered if "%" in value or "+" in value]

    def surest_miss(self, *matchers: m.Matcher) -> NearMiss | None:
        misses = (x for each in matchers for x in (*self._misread(each), *self._mistyped(each)))
        return min(misses, key=lambda miss: _SUREST_FIRST.index(miss.how), default=None)

    def _misread(self, matcher: m.Matcher) -> Iterator[NearMiss]:
        tries = [(Misreading.STAR, as_pattern(matcher), self._values)]
        for kept in ("+", "") if self._encoded else ():
            tries.append((Misreading.ENCODING, url_encoded(matcher, kept), self._encoded))
        for how, meant, values in tries:
            if meant and (accepts := acceptor([meant]))(values):
                yield NearMiss(matcher, next(filter(accepts, values)), how, meant)

    def _mistyped(self, matcher: m.Matcher) -> Iterator[NearMiss]:
        found: list[tuple[str, str, Difference]] = []
        match matcher:
            case m.Equals(text) | m.EqualsIgnoreCase(text):
                found += self._index(_whole, 0).near(text)
            case m.Prefix(text):
                start, lowered = text.lower(), self._lowered.items()
                alike = (value for value, lower in lowered if lower.startswith(start))
                found += [(value[: len(text)], value, Difference.CASE) for value in alike]
                found += self._index(_starts, _meant_size(text)).near(text)
            case m.Suffix(text):
                end, lowered = text.lower(), self._lowered.items()
                alike = (value for value, lower in lowered if lower.endswith(end))
                found += [(value[-len(text) :], value, Difference.CASE) for value in alike]
                found += self._index(_ends, _meant_size(text)).near(text)
            case m.Wildcard():
                yield from self._wildcard_in_other_case(matcher)
                return
            case _:
                return
        for piece, value, how in found:
            yield NearMiss(matcher, value, how, replace(matcher, text=piece))

    def _wildcard_in_other_case(self, matcher: m.Wildcard) -> Iterator[NearMiss]:
        parts = [part.lower() for part in matcher.parts]
        accepts = acceptor([m.Wildcard(tuple(parts))])
        for value, lower in self._lowered.items():
            if accepts(lower):
                starts = [0]
                for before, part in pairwise(parts[:-1]):
                    starts.append(lower.index(part, starts[-1] + len(before)))
                starts.append(len(lower) - len(parts[-1]))
                spelt = (
                    value[at : at + len(part)] for at, part in zip(starts, parts, strict=False)
                )
                yield NearMiss(matcher, value, Difference.CASE, m.Wildcard(tuple(spelt)))
                return

    def _build_index(self, pieces: Callable[[str, int], list[str]], size: int) -> _Index:
        return _Index([(piece, value) for value in self._lowered for piece in pieces(value, size)])


def _meant_size(text: str) -> int:
    return len(without_repeat(text) or text)


class _Index:
    """Pieces of values, filed so that a long list of names is not compared with each of them."""

    def __init__(self, pieces_and_values: list[tuple[str, str]]) -> None:
        self._entries = pieces_and_values
        self._numbers: dict[str, list[int]] = {}
        for number, (piece, _) in enumerate(pieces_and_values):
            for key in set().union(*word_keys(piece)):
                self._numbers.setdefault(key, []).append(number)

    def near(self, name: str) -> Iterator[tuple[str, str, Difference]]:
        """Each piece that `name` may be a typo for, with its value."""
        whole, *words = ([self._numbers.get(key, []) for key in keys] for keys in word_keys(name))
        rarest = min(words, key=lambda filed: sum(map(len, filed)), default=[])
        for number in sorted(set().union(*whole, *rarest)):
            piece, value = self._entries[number]
            if how := difference(name, piece):
                yield piece, value, how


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
