"""Run a function, or each method of a test class, inside a context."""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, TypeVar, cast

Target = TypeVar("Target", bound=Callable[..., Any])
Around = Callable[[bool], AbstractContextManager[None]]
"""Makes the context. It is told whether the call begins a test."""

_SET_UP = ("setUp", "asyncSetUp", "setup_method")


def decorate(target: Target, around: Around) -> Target:
    if isinstance(target, type):
        _decorate_class(target, around)
        return cast(Target, target)
    return cast(Target, _decorate_function(target, around, begins_test=True))


def _decorate_class(owner: type, around: Around) -> None:
    members = {
        name: member
        for base in reversed(owner.__mro__)
        if base.__module__.partition(".")[0] not in ("builtins", "unittest")
        for name, member in vars(base).items()
        if not name.startswith("_")
    }
    # What is published while setting up belongs to the test that follows.
    set_up = next((name for name in _SET_UP if name in members), None)
    for name, member in members.items():
        begins_test = name == set_up if set_up else name.startswith("test")
        if isinstance(member, classmethod | staticmethod):
            decorated = _decorate_function(member.__func__, around, begins_test)
            setattr(owner, name, type(member)(decorated))
        elif inspect.isfunction(member):
            setattr(owner, name, _decorate_function(member, around, begins_test))
        elif isinstance(member, type) and member.__qualname__ == f"{owner.__qualname__}.{name}":
            _decorate_class(member, around)


def _decorate_function(
    function: Callable[..., Any], around: Around, begins_test: bool
) -> Callable[..., Any]:
    """A coroutine or a generator runs after the call returns, so each needs its own wrapper."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        with around(begins_test):
            return function(*arguments, **keywords)

    async def wait(*arguments: Any, **keywords: Any) -> Any:
        with around(begins_test):
            return await function(*arguments, **keywords)

    def iterate(*arguments: Any, **keywords: Any) -> Iterator[Any]:
        with around(begins_test):
            yield from function(*arguments, **keywords)

    async def iterate_async(*arguments: Any, **keywords: Any) -> AsyncIterator[Any]:
        with around(begins_test):
            async for item in function(*arguments, **keywords):
                yield item

    if inspect.iscoroutinefunction(function):
        return wraps(function)(wait)
    if inspect.isasyncgenfunction(function):
        return wraps(function)(iterate_async)
    return wraps(function)(iterate if inspect.isgeneratorfunction(function) else call)
