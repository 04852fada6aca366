"""A cap on work, where a small input can stand for any amount of it."""

from __future__ import annotations

from snsfilter.base.errors import InputError, Span


class OutOfBudgetError(InputError):
    """The work was cut short, so its question is still open."""


class Budget:
    """Counting steps, not time, keeps answers the same on every machine."""

    __slots__ = ("left", "steps")

    def __init__(self, steps: int) -> None:
        self.steps = self.left = steps

    def spend(self, steps: int, span: Span | None = None) -> None:
        self.left -= steps
        if self.left < 0:
            cause = f"evaluation takes more than the limit of {self.steps:,} steps"
            raise OutOfBudgetError(cause, span)
