"""Tell a slip of the keyboard from a different name that merely looks alike.

A similarity score cannot do it: `order.created` and `order.updated` score as high as most typos.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import groupby

_LONGEST_NAME = 300
# One letter tells short words apart on purpose, as in `DE` and `DK`, or `plan-a` and `plan-b`.
_SHORTEST_WORD = 4
# In a word this long, a doubled letter may be wrong as well, as in `canceld`.
_LONG_WORD = 8
_INDEXED_LETTERS = 16


class Slip(StrEnum):
    """How two names differ, with the surest slip first."""

    CASE = "differs only in letter case"
    MARKS = "differs only in spaces, punctuation, accents or case"
    LETTER = "is spelt nearly alike"
    PARENT = "is nested differently"

    @property
    def rank(self) -> int:
        return list(Slip).index(self)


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


def word_keys(name: str) -> list[set[str]]:
    """Index keys for the whole name, then for each word.

    A slip shares the key of the whole name, or else a key of every word.
    """
    digits, words = _digits_and_words(name[:_LONGEST_NAME])
    parts = [{"".join(words)}]
    for word in words:
        starts = {word[:_INDEXED_LETTERS], _undoubled(word)[:_INDEXED_LETTERS]}
        parts.append({each[:i] + each[i + 1 :] for each in starts for i in range(len(each) + 1)})
    return [{f"{digits}{letters}" for letters in part} for part in parts]


def similar_keys(path: str, others: Iterable[str]) -> list[tuple[str, Slip]]:
    """The keys that the absent `path` may stand for, with the surest first."""
    name = path.rpartition(".")[2]
    similar = [
        (other, how or Slip.PARENT)
        for other in others
        if (how := slip(path, other)) or (other != path and other.rpartition(".")[2] == name)
    ]
    return sorted(similar, key=lambda pair: pair[1].rank)


@lru_cache(maxsize=4096)
def _digits_and_words(name: str) -> tuple[list[str], list[str]]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()
    return re.findall(r"\d+", parted), re.findall(r"[^\W\d_]+", parted)


def _is_same_word(first: str, second: str) -> bool:
    longest = max(len(first), len(second))
    if longest < _SHORTEST_WORD:
        return first == second
    if first[0] != second[0]:
        # The first letter is seldom mistyped, and tells `deactivated` from `reactivated`.
        return first[1::-1] + first[2:] == second
    return _is_one_letter_off(first, second) or (
        longest >= _LONG_WORD and _is_one_letter_off(_undoubled(first), _undoubled(second))
    )


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def _is_one_letter_off(first: str, second: str) -> bool:
    """Equal, or one letter added, dropped, replaced or swapped with the next."""
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    swapped = first[1::-1] + first[2:]
    return second in (first[1:], swapped) or second[1:] in (first, first[1:])
