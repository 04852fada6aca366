"""Near spelling: suggest the name that was meant, and tell a typo from another name.

`nearest` suits a name that is known to be wrong. Whether one is wrong takes `difference`, since by
a similarity score `order.created` and `order.updated` are as near as most typos.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import groupby

from snsfilter.base.text import listed, quoted

_MOST_CHOICES = 12
_LONGEST_NAME = 300
# One letter tells short words apart on purpose, as in `DE` and `DK`, or `plan-a` and `plan-b`.
_SHORTEST_WORD = 4
# In a word this long, a doubled letter may be wrong as well, as in `canceld`.
_LONG_WORD = 8
_INDEXED_LETTERS = 16
_SEPARATORS = "./:_-"
_WORD = re.compile(r"[^\W\d]{3}")


def nearest(word: str, choices: Iterable[str], similarity: float = 0.7) -> str | None:
    """The choice that `word` is most likely a misspelling of, whatever its letter case."""
    from difflib import get_close_matches  # Slow to import, and only a mistake needs it.

    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1, cutoff=similarity)
    return by_folded[close[0]] if close else None


def suggestion(name: str, choices: Collection[str]) -> str:
    """What to say after a name that is not one of the choices."""
    if close := nearest(name, choices):
        return f"did you mean {quoted(close)}?"
    return f"choose from {listed(list(choices), _MOST_CHOICES)}"


def outline(name: str) -> str:
    """What names share that differ only in case, `-`, `_` and `.`."""
    # Digits stay apart, since 1.10 is not 11.0.
    return re.sub(r"[-_]", ".", re.sub(r"(?<![0-9])[-_.]|[-_.](?![0-9])", "", name.casefold()))


def without_repeat(name: str, separators: str = _SEPARATORS) -> str | None:
    """`a.b.c` for `a.b.b.c` or `a.b.a.b.c`. None unless a segment is written twice."""
    for separator in separators if len(name) <= _LONGEST_NAME else ():
        segments = name.split(separator)
        for size in range(1, len(segments) // 2 + 1):
            for at in range(len(segments) - 2 * size + 1):
                run = segments[at : at + size]
                # Numbers repeat on purpose, as in 10.0.0.1.
                if run == segments[at + size : at + 2 * size] and _WORD.search(str(run)):
                    return separator.join(segments[:at] + segments[at + size :])
    return None


class Difference(StrEnum):
    """How two names differ, with the surest sign of a typo first."""

    CASE = "differs only in letter case"
    MARKS = "differs only in spaces, punctuation, accents or case"
    REPEAT = "has a segment twice"
    LETTER = "is spelt nearly alike"
    PARENT = "is nested differently"

    @property
    def rank(self) -> int:
        return list(Difference).index(self)


def difference(first: str, second: str) -> Difference | None:
    """None when the names are equal, or differ as two real names might."""
    if first == second or max(len(first), len(second)) > _LONGEST_NAME:
        return None
    if first.casefold() == second.casefold():
        return Difference.CASE
    if first.strip() == second.strip():
        return Difference.MARKS
    if without_repeat(first) == second:
        return Difference.REPEAT
    (our_digits, ours), (their_digits, theirs) = _digits_and_words(first), _digits_and_words(second)
    if our_digits != their_digits:
        return None
    if ours and "".join(ours) == "".join(theirs):
        return Difference.MARKS
    if ours and len(ours) == len(theirs) and all(map(_is_same_word, ours, theirs)):
        return Difference.LETTER
    return None


def word_keys(name: str) -> list[set[str]]:
    """Index keys for the whole name, then for each word.

    A typo shares the key of the whole name, or else a key of every word.
    """
    digits, words = _digits_and_words(name[:_LONGEST_NAME])
    parts = [{"".join(words)}]
    if shorter := without_repeat(name):
        parts[0].add("".join(_digits_and_words(shorter)[1]))
    for word in words:
        starts = {word[:_INDEXED_LETTERS], _undoubled(word)[:_INDEXED_LETTERS]}
        parts.append({each[:i] + each[i + 1 :] for each in starts for i in range(len(each) + 1)})
    return [{f"{digits}{letters}" for letters in part} for part in parts]


def similar_keys(path: str, others: Iterable[str]) -> list[tuple[str, Difference]]:
    """The keys that the absent `path` may stand for, with the surest first."""
    name = path.rpartition(".")[2]
    similar = [
        (other, how or Difference.PARENT)
        for other in others
        if (how := difference(path, other)) or (other != path and other.rpartition(".")[2] == name)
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
