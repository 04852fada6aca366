"""The table of functions by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn, TypeVar

from snsfilter.base.errors import Span
from snsfilter.sources.terraform.values import UnknownError, UnknownValue

Function = Callable[..., object]
"""Takes the call's span and its arguments. Returns a value, or plain data to place at the call."""

FUNCTIONS: dict[str, Function] = {}

_Function = TypeVar("_Function", bound=Function)


def function(implementation: _Function) -> _Function:
    """Registers a function under its name, less any underscores around it."""
    FUNCTIONS[implementation.__name__.strip("_")] = implementation
    return implementation


def give_up(reason: str, span: Span) -> NoReturn:
    """For a use of a function whose result could differ from Terraform's."""
    raise UnknownError(UnknownValue(reason, span, expression="?"))
