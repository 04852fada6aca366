"""Bound the time and memory that one root module may take."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from snsfilter.base.budget import Budget
from snsfilter.base.errors import InputError

MAX_STEPS = 1_000_000
"""A step reads or evaluates one expression, or handles `SIZE_PER_STEP` of a value."""

MAX_SIZE = 8 * 2**20
"""Of one value: its characters, and `MEMBER_SIZE` for each member, however often it is shared."""

MEMBER_SIZE = 32
SIZE_PER_STEP = 64
_LENGTH_PER_SKIM = 512


_current: ContextVar[Budget] = ContextVar("budget")


@contextmanager
def fresh() -> Iterator[None]:
    token = _current.set(Budget(MAX_STEPS))
    try:
        yield
    finally:
        _current.reset(token)


def spend(steps: int = 1) -> None:
    _current.get().spend(steps)


def handle(size: int) -> None:
    """Call this before building or walking a value."""
    require_size(size)
    spend(size // SIZE_PER_STEP)


def skim(length: int) -> None:
    """For a quick pass over characters or members, which adds up only in a loop."""
    if length >= _LENGTH_PER_SKIM:
        spend(length // _LENGTH_PER_SKIM)


def require_size(size: int) -> None:
    if size > MAX_SIZE:
        limits = f"{MAX_SIZE // 2**20} MiB or {MAX_SIZE // MEMBER_SIZE:,} members"
        raise InputError(f"a value grows past the limit of {limits}")
