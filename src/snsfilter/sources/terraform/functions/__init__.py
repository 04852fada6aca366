"""Terraform's built-in functions. One that is not listed here gives an unknown value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from inspect import signature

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
    derived_unknown,
    label_of,
    size_of,
    wrap,
)

__all__ = ["Function", "call"]

_PICKING = frozenset(["element", "length", "lookup"])
"""Functions whose work does not grow with their arguments."""


def call(name: str, arguments: Sequence[Value], span: Span, own: Function | None = None) -> Value:
    function = own or FUNCTIONS.get(name)
    if function is None:
        return UnknownValue(f"the function {quoted(name)} is not evaluated", span)
    if not _takes(function, len(arguments)):
        raise InvalidError(f"`{name}` does not take {counted(len(arguments), 'argument')}")
    if name not in _PICKING:
        budget.handle(sum(map(size_of, arguments)))
    try:
        result = wrap(function(span, *arguments), span)
    except UnknownError as stop:
        label = label_of(f"{name}({', '.join(['{}'] * len(arguments))})", *arguments)
        return derived_unknown(stop.unknown, *arguments, label=label)
    if name not in _PICKING:
        budget.handle(size_of(result))
    return result


@lru_cache(maxsize=256)
def _takes(function: Function, count: int) -> bool:
    try:
        signature(function).bind("span", *range(count))
    except TypeError:
        return False
    return True
