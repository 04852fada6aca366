"""Terraform's built-in functions. One that is not listed here gives an unknown value."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from inspect import CO_VARARGS

from snsfilter.errors import Span
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.functions.registry import FUNCTIONS, Function
from snsfilter.sources.terraform.values import (
    InvalidError,
    Unknown,
    UnknownError,
    Value,
    following,
    label_of,
    size_of,
    wrap,
)
from snsfilter.text import counted, quoted

__all__ = ["Function", "call"]

_PICKING = frozenset(["element", "length", "lookup"])
"""Functions whose work does not grow with their arguments."""


def call(name: str, arguments: Sequence[Value], span: Span, own: Function | None = None) -> Value:
    function = own or _built_in(name)
    if function is None:
        return Unknown(f"the function {quoted(name)} is not evaluated", span)
    if not _takes(function, len(arguments)):
        raise InvalidError(f"`{name}` does not take {counted(len(arguments), 'argument')}")
    if name not in _PICKING:
        budget.handle(sum(map(size_of, arguments)))
    try:
        result = wrap(function(span, *arguments), span)
    except UnknownError as stop:
        label = label_of(f"{name}({', '.join(['{}'] * len(arguments))})", *arguments)
        return following(stop.unknown, *arguments, label=label)
    if name not in _PICKING:
        budget.handle(size_of(result))
    return result


def _built_in(name: str) -> Function | None:
    # Most projects call only `jsonencode`, so a group registers itself when it is first needed.
    for group in ("encodings", "primitives", "collections", "patterns"):
        if name not in FUNCTIONS:
            import_module(f"{__name__}.{group}")
    return FUNCTIONS.get(name)


def _takes(function: Function, count: int) -> bool:
    code = function.__code__
    most = code.co_argcount - 1 - hasattr(function, "__self__")
    least = most - len(function.__defaults__ or ())
    return least <= count and (count <= most or bool(code.co_flags & CO_VARARGS))
