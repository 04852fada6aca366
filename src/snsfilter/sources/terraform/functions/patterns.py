"""Functions on regular expressions.

Terraform matches in linear time and Python backtracks, so only a pattern that both read alike,
and whose worst case is short, is run.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from math import comb

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import as_list, string
from snsfilter.sources.terraform.functions.registry import function, give_up
from snsfilter.sources.terraform.values import InvalidError, Value, wrap

_MOST_TRIES = 10_000_000
_TRIES_PER_STEP = 200
_LONGEST_PATTERN = 1000
_READ_DIFFERENTLY = re.compile(r"\[:|\\[0-9uUZN]|\{,|\(\?(?!:|P<|i\))|[*+?}]\+")
_ONE_CHARACTER = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_GROUP_REFERENCE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})", re.ASCII)


def _matches(pattern: str, text: str, span: Span) -> Iterator[re.Match[str]]:
    compiled = _compiled(pattern, text) if len(pattern) <= _LONGEST_PATTERN else None
    if compiled is None:
        give_up(f"the regular expression {quoted(pattern)} is not evaluated", span)
    end = -1
    for found in compiled.finditer(text):
        budget.spend()
        # Terraform passes over an empty match that touches the one before.
        if found.end() != end:
            yield found
        end = found.end()


def _compiled(pattern: str, text: str) -> re.Pattern[str] | None:
    outline = _ONE_CHARACTER.sub("x", pattern).replace("(?", "(")
    repeats = sum(map(outline.count, "*+{"))
    choices = sum(map(outline.count, "?|"))
    tries = comb(len(text) + repeats + 1, repeats + 1) * 2**choices * (len(outline) // 8 + 1)
    if (
        tries > _MOST_TRIES
        or _REPEATED_GROUP.search(outline)
        or _READ_DIFFERENTLY.search(re.sub(r"\\\W", "x", pattern))
        or ("$" in outline and text.endswith("\n"))
        or ("(?i)" in pattern and not text.isascii())
    ):
        return None
    budget.spend(len(pattern) + tries // _TRIES_PER_STEP)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern, re.ASCII)
    except (re.error, OverflowError):
        return None


def _captured(found: re.Match[str]) -> object:
    return found.groupdict() or list(found.groups()) or found[0]


@function
def _regex(span: Span, pattern: Value, text: Value) -> object:
    for found in _matches(string(pattern), string(text), span):
        return _captured(found)
    raise InvalidError("the pattern of `regex` does not match")


@function
def _regexall(span: Span, pattern: Value, text: Value) -> Value:
    matches = _matches(string(pattern), string(text), span)
    return as_list([wrap(_captured(found), span) for found in matches], span)


@function
def _replace(span: Span, value: Value, search: Value, replacement: Value) -> Value:
    text, old, new = string(value), string(search), string(replacement)
    if not (len(old) > 1 and old[0] == old[-1] == "/"):
        budget.handle(text.count(old) * len(new))
        return wrap(text.replace(old, new), span)
    pieces, end = [], 0
    for found in _matches(old[1:-1], text, span):
        budget.handle(len(new) + new.count("$") * (len(found[0]) + budget.SIZE_PER_STEP))
        pieces += [text[end : found.start()], _expanded(new, found)]
        end = found.end()
    return wrap("".join(pieces) + text[end:], span)


def _expanded(replacement: str, found: re.Match[str]) -> str:
    groups = {str(at): text for at, text in enumerate((found[0], *found.groups()))}
    groups |= {**found.groupdict(), "$": "$"}
    return _GROUP_REFERENCE.sub(lambda ref: groups.get(ref[ref.lastindex or 0]) or "", replacement)
