"""Bound the time and memory that one root module may take, and keep it from repeating work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from msgspec import Struct

from snsfilter.base.budget import Budget
from snsfilter.base.errors import InputError, Span

MAX_STEPS = 1_000_000
"""A step reads or evaluates one expression, or handles `SIZE_PER_STEP` of a value."""

STEPS_PER_INSTANCE = 500
"""More steps are allowed for each instance of the largest block."""

MAX_INSTANCES_IN_ALL = 100_000

MAX_SIZE = 8 * 2**20
"""Of one value: its characters, and `MEMBER_SIZE` for each member, however often it is shared."""

MEMBER_SIZE = 32
SIZE_PER_STEP = 64
LARGE = 1024
"""The size from which work on a value is worth remembering."""

_LENGTH_PER_SKIM = 512
_TOO_DEEP = "expressions, references and modules nest deeper than the limit of about 100 levels"

_Result = TypeVar("_Result")


class Work:
    """What has been done for one root module. Evaluation happens within `resumed`."""

    def __init__(self) -> None:
        self.budget = Budget(MAX_STEPS)
        self.results: dict[object, Any] = {}
        self.instances = 0
        self.has_failure = False
        """Terraform would fail on some value."""
        self.tests: list[tuple[str, Sequence[Any], Span]] = []
        """Each comparison or lookup, with its operands, and what those were made from."""

    def resumed(self, place: Span | None = None) -> _Resumed:
        """`place` is for an error that has none."""
        return _Resumed(self, place)


class _Resumed(Struct):
    """A class, since each property of each resource enters one, and a generator is slower."""

    work: Work
    place: Span | None
    token: Any = None

    def __enter__(self) -> None:
        self.token = _current.set(self.work)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        _current.reset(self.token)
        if error is None:
            return
        if isinstance(error, RecursionError):
            raise InputError(_TOO_DEEP, self.place) from None
        if isinstance(error, InputError):
            error.span = error.span or self.place


_current: ContextVar[Work] = ContextVar("work")


def spend(steps: int = 1) -> None:
    _current.get().budget.spend(steps)


def note_test(operation: str, operands: Sequence[Any], span: Span) -> None:
    _current.get().tests.append((operation, operands, span))


def note_failure() -> None:
    _current.get().has_failure = True


def admit_instances(count: int) -> None:
    work = _current.get()
    work.instances += count
    if work.instances > MAX_INSTANCES_IN_ALL:
        raise InputError(f"blocks have more than the limit of {MAX_INSTANCES_IN_ALL:,} instances")
    more = max(MAX_STEPS + count // 100 * 100 * STEPS_PER_INSTANCE - work.budget.steps, 0)
    work.budget.steps += more
    work.budget.left += more


def once(key: object, work_out: Callable[[], _Result]) -> _Result:
    """For what each instance or turn of a loop would work out anew. Values are keys by identity."""
    results = _current.get().results
    if key not in results:
        results[key] = work_out()
    result: _Result = results[key]
    return result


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
