"""A cap on the work of one question, since the problem contains SAT."""

from __future__ import annotations

from dataclasses import dataclass

DEFAULT_STEPS = 600_000
"""A step is about a microsecond. Counting steps, not time, keeps answers the same everywhere."""


class OutOfBudgetError(Exception):
    """The question is still open."""


@dataclass(slots=True)
class Budget:
    left: int = DEFAULT_STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfBudgetError
