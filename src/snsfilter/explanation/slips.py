"""Tell a slip of the keyboard from a different name that merely looks alike.

A similarity score cannot do it: `order.created` and `order.updated` score as high as most typos.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import StrEnum

from snsfilter.policy import matchers as m

_LONGEST_NAME = 300
# One letter tells short words apart on purpose, as in `DE` and `DK`, or `plan-a` and `plan-b`.
_SHORTEST_WORD = 4


class Slip(StrEnum):
    """How two names differ, with the surest slip first."""

    CASE = "differs only in letter case"
    MARKS = "differs only in spaces, punctuation, accents or case"
    LETTER = "is spelt nearly alike"
    PARENT = "is nested differently"


def slip(first: str, second: str) -> Slip | None:
    """None when the names are equal, or differ as two real names might."""
    if first == second or max(len(first), len(second)) > _LONGEST_NAME:
        return None
    if first.casefold() == second.casefold():
        return Slip.CASE
    if first.strip() == second.strip():
        return Slip.MARKS
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return None
    ours, theirs = _words(first), _words(second)
    if ours and "".join(ours) == "".join(theirs):
        return Slip.MARKS
    if ours and len(ours) == len(theirs) and all(map(_is_same_word, ours, theirs)):
        return Slip.LETTER
    return None


def matcher_slip(matcher: m.Matcher, value: str) -> Slip | None:
    """How the text of a matcher that misses `value` is a slip for it, or for one end of it."""
    match matcher:
        case m.Equals(text) | m.EqualsIgnoreCase(text):
            return slip(text, value)
        case m.Prefix(text):
            ends = [value[:cut] for cut in _cuts(value, len(text))]
        case m.Suffix(text):
            ends = [value[cut:] for cut in _cuts(value, len(value) - len(text))]
        case _:
            return None
    return next(filter(None, (slip(text, end) for end in ends)), None)


def similar_keys(path: str, others: Iterable[str]) -> list[tuple[str, Slip]]:
    """The keys that the absent `path` may stand for, with the surest first."""
    name = path.rpartition(".")[2]
    similar = [
        (other, how or Slip.PARENT)
        for other in others
        if (how := slip(path, other)) or (other != path and other.rpartition(".")[2] == name)
    ]
    return sorted(similar, key=lambda pair: list(Slip).index(pair[1]))


def _cuts(value: str, near: int) -> Iterator[int]:
    """The places beside `near` that split no word, since half a word resembles many others."""
    for cut in (near, near + 1, near - 1):
        if cut in (0, len(value)) or (
            0 < cut < len(value) and not value[cut - 1 : cut + 1].isalpha()
        ):
            yield cut


def _words(name: str) -> list[str]:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", letters)
    return re.findall(r"[^\W\d_]+", parted.casefold())


def _is_same_word(first: str, second: str) -> bool:
    """Equal, or one letter added, dropped, replaced or swapped with the next."""
    if max(len(first), len(second)) < _SHORTEST_WORD:
        return first == second
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    swapped = first[1::-1] + first[2:]
    return second in (first[1:], swapped) or second[1:] in (first, first[1:])
