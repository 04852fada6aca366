"""Texts that are only partly known, and questions about them that may have no answer.

A symbol is one character that stands for some text, such as an account that a template leaves
open. The same symbol always stands for the same text. An answer is True, False or None: not known.
A text may end in a tag, which says whose it is: two queues differ even if neither name is known.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

Truth = bool | None

MAX_SYMBOLS = 0x8000
"""Of each sort. They are numbered from 1."""

_ANY_TEXT, _ANY_WORD, _FIRST_TAG = "\U000f0000", "\U00100000", "\U00108000"  # Private planes.
_SYMBOL = re.compile(r"[\U000f0000-\U0010ffff]")
_NOT_IN_A_WORD = frozenset(":/.*@")
_MOST_STEPS = 1_000_000


def symbol(number: int) -> str:
    return chr(ord(_ANY_TEXT) + number)


def word(number: int) -> str:
    """A symbol for one field of an ARN, such as a Region: it holds none of `:/.*@`."""
    return chr(ord(_ANY_WORD) + number)


def tag(family: int, number: int) -> str:
    """Texts with other numbers of one family are of different things."""
    return chr(ord(_FIRST_TAG) + family) + chr(ord(_FIRST_TAG) + number)


def untagged(text: str) -> tuple[str, str]:
    """The text, and its tag if it has one."""
    return (text[:-2], text[-2:]) if text[-1:] >= _FIRST_TAG else (text, "")


def is_known(text: str) -> bool:
    return text.isascii() or not _SYMBOL.search(text)


def filled(text: str, filler: str) -> str:
    """With `filler` for each symbol."""
    return _SYMBOL.sub(filler, untagged(text)[0])


def negated(truth: Truth) -> Truth:
    return None if truth is None else not truth


def any_of(truths: Iterable[Truth]) -> Truth:
    answer: Truth = False
    for truth in truths:
        if truth:
            return True
        if truth is None:
            answer = None
    return answer


def all_of(truths: Iterable[Truth]) -> Truth:
    return negated(any_of(map(negated, truths)))


def equal(one: str, other: str) -> Truth:
    return one == other or _compare(one, other, wildcards=False)


def like(pattern: str, text: str) -> Truth:
    """In the pattern `*` is any text and `?` any one character."""
    return pattern == text or _compare(pattern, text, wildcards=True)


def _compare(one: str, other: str, *, wildcards: bool) -> Truth:
    (one, ours), (other, theirs) = untagged(one), untagged(other)
    if ours != theirs and ours[:1] == theirs[:1]:
        # One name may be declared twice: in two Regions, or for one thing.
        return None if one == other else False
    if one == other:
        return True
    if wildcards and ("*" in one or "?" in one):
        if fnmatchcase(other, one.replace("[", "[[]")):
            return True if is_known(other) or "?" not in one else None
        if is_known(one + other):
            return False
        one = one.replace("*", _ANY_TEXT)
    ends = one[-1:] + other[-1:]
    if is_known(one + other) or (is_known(ends) and one[-1:] not in (other[-1:], "?")):
        return False
    return None if _may_meet(_anonymous(one), _anonymous(other), wildcards) else False


def _anonymous(text: str) -> str:
    """Only the sort of each symbol matters from here, so alike texts share one cached answer."""
    return _SYMBOL.sub(lambda found: _ANY_TEXT if found[0] < _ANY_WORD else _ANY_WORD, text)


@lru_cache(maxsize=256)
def _may_meet(one: str, other: str, wildcards: bool) -> bool:
    """Whether the two could be one text, if each symbol could be anything of its sort."""
    if len(one) * len(other) > _MOST_STEPS:
        return True
    reached, waiting = {(0, 0)}, [(0, 0)]
    while waiting and (len(one), len(other)) not in reached:
        i, j = waiting.pop()
        a, b = one[i : i + 1], other[j : j + 1]
        steps = []
        if a >= _ANY_TEXT or (a and _may_hold(b, a)):
            steps.append((i + 1, j))
        if b >= _ANY_TEXT or (b and _may_hold(a, b)):
            steps.append((i, j + 1))
        if a and b and (a == b or (wildcards and a == "?")):
            steps.append((i + 1, j + 1))
        waiting += [step for step in steps if step not in reached]
        reached.update(steps)
    return (len(one), len(other)) in reached


def _may_hold(holder: str, character: str) -> bool:
    return holder >= _ANY_TEXT and (holder < _ANY_WORD or character not in _NOT_IN_A_WORD)
