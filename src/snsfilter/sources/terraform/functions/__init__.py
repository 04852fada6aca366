"""Terraform's built-in functions. One that is not listed here gives an unknown value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from inspect import signature

from snsfilter.base import secrets
from snsfilter.base.errors import Span
from snsfilter.base.text import counted, quoted
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.functions import (  # noqa: F401 (they fill `FUNCTIONS`)
    collections,
    encodings,
    formatting,
    patterns,
    primitives,
    sets,
)
from snsfilter.sources.terraform.functions.registry import FUNCTIONS, Function
from snsfilter.sources.terraform.values import (
    InvalidError,
    UnknownError,
    UnknownValue,
    Value,
    call_pattern,
    derived_unknown,
    size_of,
    texts_in,
    wrap,
)

__all__ = ["Function", "call"]

_PICKING = frozenset(["contains", "element", "index", "length", "lookup"])
"""Functions whose work does not grow with their arguments."""

_REWRITING = frozenset(
    [
        *("basename", "csvdecode", "dirname", "lower", "regex", "regexall", "replace", "split"),
        *("strrev", "substr", "title", "trim", "trimprefix", "trimsuffix", "upper", "yamldecode"),
    ]
)
"""Functions that can give a secret in another spelling."""


def call(name: str, arguments: Sequence[Value], span: Span, own: Function | None = None) -> Value:
    function = own or FUNCTIONS.get(name)
    if function is None:
        cause = UnknownValue(f"the function {quoted(name)} is not evaluated", span)
        return derived_unknown(cause, call_pattern(name, len(arguments)), *arguments)
    if not _takes(function, len(arguments)):
        raise InvalidError(f"`{name}` does not take {counted(len(arguments), 'argument')}")
    if name in _PICKING:
        return _result(name, function, arguments, span)
    size = sum(map(size_of, arguments))

    def charged() -> Value:
        budget.handle(size)
        result = _result(name, function, arguments, span)
        budget.handle(size_of(result))
        return result

    if own:  # These keep the files that they read, and pass the other arguments on unread.
        return _result(name, function, arguments, span)
    return budget.once((name, span, *arguments), charged) if size >= budget.LARGE else charged()


def _result(name: str, function: Function, arguments: Sequence[Value], span: Span) -> Value:
    try:
        result = wrap(function(span, *arguments), span)
    except UnknownError as stop:
        # What a file holds is no argument, so the cause has to stand for it.
        operands = [*arguments, stop.unknown] if name in ("file", "templatefile") else arguments
        return derived_unknown(stop.unknown, call_pattern(name, len(operands)), *operands)
    if name in _REWRITING and any(_has_secret(t) for each in arguments for t in texts_in(each)):
        secrets.hide([text for text in texts_in(result) if not _has_secret(text)])
    return result


def _has_secret(text: str) -> bool:
    return secrets.without_hidden(f'"{text}"') != f'"{text}"'


@lru_cache(maxsize=256)
def _takes(function: Function, count: int) -> bool:
    try:
        signature(function).bind("span", *range(count))
    except TypeError:
        return False
    return True
