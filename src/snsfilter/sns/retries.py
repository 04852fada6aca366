"""How often, and how far apart, SNS tries a delivery again."""

from __future__ import annotations

import math
from typing import NamedTuple

BACKOFF_FUNCTIONS = ("linear", "arithmetic", "geometric", "exponential")


class Retries(NamedTuple):
    """In the order in which SNS shows a retry policy's fields. The default is that of HTTP."""

    min_delay: int = 20
    max_delay: int = 20
    total: int = 3
    at_max_delay: int = 0
    at_once: int = 0
    at_min_delay: int = 0
    backoff: str = "linear"

    @property
    def backing_off(self) -> int:
        return self.total - self.at_once - self.at_min_delay - self.at_max_delay

    def delay(self, retry: int) -> int | None:
        """The seconds before a retry, counted from 0. None once they are used up."""
        if retry >= self.total:
            return None
        if retry < self.at_once:
            return 0
        step, last = retry - self.at_once - self.at_min_delay, self.backing_off - 1
        if step > last:
            return self.max_delay
        if step <= 0 or self.min_delay == self.max_delay:
            return self.min_delay
        return self.max_delay if step == last else self.min_delay + int(self._rise(step, last))

    def _rise(self, step: int, last: int) -> float:
        """AWS publishes only a chart. These curves fit recorded runs to within a second."""
        span = self.max_delay - self.min_delay
        match self.backoff:
            case "arithmetic":
                return span * step * (step + 1) / (last * (last + 1))
            case "geometric":
                return math.pow(step, math.log(span) / math.log(last))
            case "exponential":
                return math.pow(span + 1, step / last) - 1
        return span * step / last


TO_AWS_SERVICES = Retries(1, 20, 100_015, 100_000, 3, 2, "exponential")
"""For Lambda and SQS: 23 days in all."""


def is_delivered(status: int) -> bool:
    """Recordings show that a redirect, or a 4xx other than 429, ends a delivery as a success."""
    return status < 500 and status != 429
