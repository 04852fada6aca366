"""A clock that can be moved on, and the timers that wait for it."""

from __future__ import annotations

import time
from collections.abc import Callable
from heapq import heapify, heappop, heappush
from itertools import count


class Timer:
    __slots__ = ("action", "due")

    def __init__(self, due: float, action: Callable[[], object]) -> None:
        self.due = due
        self.action: Callable[[], object] | None = action

    def cancel(self) -> None:
        self.action = None


class Clock:
    """Seconds since 1970. Timers run only in `run_due`, which whoever drives the clock calls.

    An advance is one jump, so a timer may run long after it was due. One that starts another
    should count from its own due time, not from `now()`.
    """

    def __init__(self, source: Callable[[], float] = time.time) -> None:
        self.offset = 0.0
        self.on_earlier_timer: Callable[[], object] = lambda: None
        self._source = source
        self._timers: list[tuple[float, int, Timer]] = []
        self._order = count()
        self._sweep_at = 64

    def now(self) -> float:
        return self._source() + self.offset

    def advance(self, seconds: float) -> None:
        self.offset += seconds
        self.run_due()
        self.on_earlier_timer()  # Those that are left have come nearer.

    def call_at(self, due: float, action: Callable[[], object]) -> Timer:
        if len(self._timers) >= self._sweep_at:
            self._timers[:] = [entry for entry in self._timers if entry[2].action]
            heapify(self._timers)
            self._sweep_at = 2 * len(self._timers) + 64
        timer = Timer(due, action)
        heappush(self._timers, (due, next(self._order), timer))
        if self._timers[0][2] is timer:
            self.on_earlier_timer()
        return timer

    def call_later(self, seconds: float, action: Callable[[], object]) -> Timer:
        return self.call_at(self.now() + seconds, action)

    def next_due(self) -> float | None:
        return self._timers[0][0] if self._timers else None

    def run_due(self) -> None:
        timers, now = self._timers, self.now()
        while timers and timers[0][0] <= now:
            timer = heappop(timers)[2]
            action, timer.action = timer.action, None
            if action:
                action()
