"""Functions on strings, numbers and booleans."""

from __future__ import annotations

import math
import posixpath
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import reduce

from snsfilter.base import secrets
from snsfilter.base.errors import Span
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import (
    as_string,
    boolean,
    concatenate,
    integer,
    items,
    number,
    string,
)
from snsfilter.sources.terraform.functions.registry import FUNCTIONS, function, give_up
from snsfilter.sources.terraform.values import (
    ARITHMETIC,
    InvalidError,
    PartialJson,
    PartialText,
    Primitive,
    Value,
    is_null,
    series,
    texts_in,
    wrap,
)

_JOINS_CHARACTERS = re.compile(
    "\r\n|[\u200d\u1100-\u11ff\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]"
)


def characters(value: Value) -> str:
    """A string in which each code point is a character, which is what Terraform counts."""
    text = string(value)
    budget.handle(len(text))
    has_marks = not text.isascii() and any(unicodedata.category(c)[0] == "M" for c in set(text))
    if has_marks or _JOINS_CHARACTERS.search(text):
        give_up("characters of several code points are not counted", value.span)
    return text


def _recased(text: str, recase: Callable[[str], str]) -> str:
    """Terraform maps one character to one, so `ß` stays as it is."""
    return text.translate({ord(c): recase(c) for c in set(text) if len(recase(c)) == 1})


def _title(text: str) -> str:
    # To Terraform a digit or an underscore does not end a word, nor does a sign outside ASCII.
    word_start = r"(?:^|(?<=[\s\x00-/:-@\[-^`{-\x7f]))\w"
    return re.sub(word_start, lambda letter: _recased(letter[0], str.title), text)


def _null_like(example: object, value: Value) -> Value | None:
    return Primitive(None, value.span, like=wrap(example, value.span)) if is_null(value) else None


FUNCTIONS.update(
    upper=lambda _, text: _recased(string(text), str.upper),
    lower=lambda _, text: _recased(string(text).replace("İ", "i"), str.lower),
    title=lambda _, text: _title(string(text)),
    strrev=lambda _, text: characters(text)[::-1],
    trim=lambda _, text, cut: string(text).strip("".join(set(string(cut)))),
    trimprefix=lambda _, text, prefix: string(text).removeprefix(string(prefix)),
    trimsuffix=lambda _, text, suffix: string(text).removesuffix(string(suffix)),
    startswith=lambda _, text, prefix: string(text).startswith(string(prefix)),
    endswith=lambda _, text, suffix: string(text).endswith(string(suffix)),
    strcontains=lambda _, text, part: string(part) in string(text),
    basename=lambda _, path: (
        posixpath.basename(string(path).rstrip("/")) or string(path)[:1] or "."
    ),
    dirname=lambda _, path: posixpath.normpath(posixpath.dirname(string(path))),
    abs=lambda _, value: number(value).copy_abs(),
    ceil=lambda _, value: math.ceil(number(value)),
    floor=lambda _, value: math.floor(number(value)),
    min=lambda _, first, *others: min(map(number, (first, *others))),
    max=lambda _, first, *others: max(map(number, (first, *others))),
    tostring=lambda _, value: _null_like("", value) or as_string(value),
    tonumber=lambda _, value: _null_like(0, value) or wrap(number(value), value.span),
    tobool=lambda _, value: _null_like(False, value) or wrap(boolean(value), value.span),
    nonsensitive=lambda _, value: value,
)


def _trimmed(value: Value, trim: Callable[[str], str]) -> Value:
    """Keeps the text's place. White space around partly known JSON makes no difference."""
    if isinstance(value, PartialJson) or (
        isinstance(value, PartialText) and str(value.parts[0]).lstrip().startswith("{")
    ):
        return value
    encodes = value.encodes if isinstance(value, Primitive) else None
    return Primitive(trim(string(value)), value.span, encodes)


@function
def _sensitive(span: Span, value: Value) -> Value:
    secrets.hide(list(texts_in(value)))
    return value


@function
def _trimspace(span: Span, value: Value) -> Value:
    return _trimmed(value, str.strip)


@function
def _chomp(span: Span, value: Value) -> Value:
    return _trimmed(value, lambda text: text.rstrip("\r\n"))


@function
def _indent(span: Span, width: Value, value: Value) -> str:
    text = string(value)
    budget.handle(max(integer(width), 0) * (text.count("\n") + 1))
    return text.replace("\n", "\n" + " " * max(integer(width), 0))


@function
def _substr(span: Span, value: Value, offset: Value, length: Value) -> str:
    rest = characters(value)[integer(offset) :]
    return rest if integer(length) < 0 else rest[: integer(length)]


@function
def _join(span: Span, separator: Value, first: Value, *others: Value) -> Value:
    joined = [item for values in (first, *others) for item in items(values)]
    return concatenate([piece for item in joined for piece in (separator, item)][1:], span)


@function
def _split(span: Span, separator: Value, value: Value) -> Value:
    text, between = string(value), string(separator)
    budget.handle(text.count(between) * budget.MEMBER_SIZE)
    parts = text.split(between) if between else text
    return series([wrap(part, value.span) for part in parts], span, "list")


@function
def _sum(span: Span, values: Value) -> Decimal:
    if not items(values):
        raise InvalidError("`sum` cannot take an empty list")
    return reduce(ARITHMETIC.add, map(number, items(values)))
