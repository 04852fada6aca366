"""Tell a slip of the keyboard from a different name that merely looks alike.

A similarity score cannot do it: `order.created` and `order.updated` score as high as most typos.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from snsfilter.explanation.probes import acceptor
from snsfilter.policy import matchers as m
from snsfilter.text import nearest, quoted

_MOST_CHOICES = 12
_LONGEST_NAME = 300
# One letter tells short words apart on purpose, as in `DE` and `DK`, or `plan-a` and `plan-b`.
_SHORTEST_WORD = 4


class Slip(StrEnum):
    """How two names differ, with the surest slip first."""

    CASE = "differs only in letter case"
    MARKS = "differs only in spaces, punctuation, accents or case"
    LETTER = "is spelt nearly alike"
    PARENT = "is nested differently"


class NearMiss(NamedTuple):
    matcher: m.Matcher
    value: str
    how: Slip


def slip(first: str, second: str) -> Slip | None:
    """None when the names are equal, or differ as two real names might."""
    if first == second or max(len(first), len(second)) > _LONGEST_NAME:
        return None
    if first.casefold() == second.casefold():
        return Slip.CASE
    if first.strip() == second.strip():
        return Slip.MARKS
    (our_digits, ours), (their_digits, theirs) = _digits_and_words(first), _digits_and_words(second)
    if our_digits != their_digits:
        return None
    if ours and "".join(ours) == "".join(theirs):
        return Slip.MARKS
    if ours and len(ours) == len(theirs) and all(map(_is_same_word, ours, theirs)):
        return Slip.LETTER
    return None


def surest_slip(matchers: Iterable[m.Matcher], values: Iterable[object]) -> NearMiss | None:
    """The likeliest slip in any of the matchers, none of which accepts any of the values."""
    texts = [value for value in values if isinstance(value, str)]
    misses = (
        NearMiss(matcher, text, how)
        for matcher in matchers
        for text in texts
        if (how := _matcher_slip(matcher, text))
    )
    return min(misses, key=lambda miss: list(Slip).index(miss.how), default=None)


def similar_keys(path: str, others: Iterable[str]) -> list[tuple[str, Slip]]:
    """The keys that the absent `path` may stand for, with the surest first."""
    name = path.rpartition(".")[2]
    similar = [
        (other, how or Slip.PARENT)
        for other in others
        if (how := slip(path, other)) or (other != path and other.rpartition(".")[2] == name)
    ]
    return sorted(similar, key=lambda pair: list(Slip).index(pair[1]))


def suggestion(name: str, choices: Collection[str]) -> str:
    """What to say after a name that is not one of the choices."""
    if close := nearest(name, choices):
        return f"did you mean {quoted(close)}?"
    more = f" and {len(choices) - _MOST_CHOICES:,} more" if len(choices) > _MOST_CHOICES else ""
    return f"choose from {', '.join(map(quoted, islice(choices, _MOST_CHOICES)))}{more}"


def _matcher_slip(matcher: m.Matcher, value: str) -> Slip | None:
    match matcher:
        case m.Equals(text) | m.EqualsIgnoreCase(text):
            return slip(text, value)
        case m.Prefix(text):
            ends = [value[: len(text)]] if value.lower().startswith(text.lower()) else []
            ends += [value[:cut] for cut in _cuts(value, len(text))]
        case m.Suffix(text):
            ends = [value[-len(text) :]] if value.lower().endswith(text.lower()) else []
            ends += [value[cut:] for cut in _cuts(value, len(value) - len(text))]
        case m.Wildcard(parts):
            lowered = m.Wildcard(tuple(map(str.lower, parts)))
            return Slip.CASE if acceptor([lowered])(value.lower()) else None
        case _:
            return None
    return next(filter(None, (slip(text, end) for end in ends)), None)


def _cuts(value: str, near: int) -> Iterator[int]:
    """The places beside `near` that split no word, since half a word resembles many others."""
    for cut in (near, near + 1, near - 1):
        if cut in (0, len(value)) or (
            0 < cut < len(value) and not value[cut - 1 : cut + 1].isalpha()
        ):
            yield cut


@lru_cache(maxsize=4096)
def _digits_and_words(name: str) -> tuple[list[str], list[str]]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()
    return re.findall(r"\d+", parted), re.findall(r"[^\W\d_]+", parted)


def _is_same_word(first: str, second: str) -> bool:
    """Equal, or one letter added, dropped, replaced or swapped with the next."""
    if max(len(first), len(second)) < _SHORTEST_WORD:
        return first == second
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    swapped = first[1::-1] + first[2:]
    return second in (first[1:], swapped) or second[1:] in (first, first[1:])
