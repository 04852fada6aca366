"""Tell a slip of the keyboard from a different name that merely looks alike.

A similarity score cannot do it: `order.created` and `order.updated` score as high as most typos.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from os.path import commonprefix

from snsfilter.text import quoted

_LONGEST_NAME = 300
# One letter tells short words apart on purpose, as in `DE` and `DK`, or `plan-a` and `plan-b`.
_SHORTEST_WORD = 4


class Slip(StrEnum):
    """How two names differ, with the surest slip first."""

    CASE = "differs only in letter case"
    MARKS = "differs only in spaces, punctuation, accents or case"
    LETTER = "is spelt nearly alike"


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


def surest_slip(name: str, others: Iterable[str]) -> tuple[str, Slip] | None:
    """The one of `others` that `name` is most surely a slip for."""
    slips = [(other, how) for other in others if (how := slip(name, other))]
    return min(slips, key=lambda pair: list(Slip).index(pair[1]), default=None)


def likely_key(path: str, paths: Iterable[str]) -> tuple[str, Slip | None, str] | None:
    """The key that was likely meant by the absent `path`, and words that say how it differs."""
    paths = list(paths)
    if found := surest_slip(path, paths):
        other, how = found
        return other, how, f"{quoted(other)}, which {how}"
    for other in paths:
        if other.endswith(f".{path}") or path.endswith(f".{other}"):
            return other, None, f"{quoted(other)}, at another depth"
    return None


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
    same = len(commonprefix([first, second]))
    ours, theirs = first[same:], second[same:]
    swapped = ours[1::-1] + ours[2:]
    return theirs in (ours[1:], swapped) or theirs[1:] in (ours, ours[1:])
