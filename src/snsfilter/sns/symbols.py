"""Texts that are only partly known, and questions about them that may have no answer.

A symbol is one character that stands for some text, such as an account that a template leaves
open. The same symbol always stands for the same text. An answer is True, False or None: not known.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

Truth = bool | None

_FIRST = 0xF0000  # Unicode's private planes.
_SYMBOL = re.compile(r"[\U000f0000-\U0010ffff]")
_ANY_TEXT = chr(_FIRST)
_MOST_STEPS = 1_000_000


def symbol(number: int) -> str:
    return chr(_FIRST + number)


def is_known(text: str) -> bool:
    return text.isascii() or not _SYMBOL.search(text)


def negated(truth: Truth) -> Truth:
    return None if truth is None else not truth


def any_of(truths: Iterable[Truth]) -> Truth:
    answers = set(truths)
    return True if True in answers else None if None in answers else False


def all_of(truths: Iterable[Truth]) -> Truth:
    return negated(any_of(map(negated, truths)))


def equal(one: str, other: str) -> Truth:
    if one == other:
        return True
    if is_known(one + other):
        return False
    return None if _may_meet(one, other, wildcards=False) else False


def like(pattern: str, text: str) -> Truth:
    """In the pattern `*` is any text and `?` any one character."""
    is_exact = is_known(text) or "?" not in pattern
    if is_exact and fnmatchcase(text, pattern.replace("[", "[[]")):
        return True
    if is_known(pattern + text):
        return False
    return None if _may_meet(pattern.replace("*", _ANY_TEXT), text, wildcards=True) else False


def _may_meet(one: str, other: str, *, wildcards: bool) -> bool:
    """Whether the two could be one text, if each symbol could be anything."""
    if len(one) * len(other) > _MOST_STEPS:
        return True
    reached, waiting = {(0, 0)}, [(0, 0)]
    while waiting:
        i, j = waiting.pop()
        a, b = one[i : i + 1], other[j : j + 1]
        if a >= _ANY_TEXT or b >= _ANY_TEXT:
            steps = [(i + bool(a), j), (i, j + bool(b))]
        elif a and b and (a == b or (wildcards and a == "?")):
            steps = [(i + 1, j + 1)]
        else:
            continue
        waiting += [step for step in steps if step not in reached]
        reached.update(steps)
    return (len(one), len(other)) in reached
