"""What became of one message, for the log and the page."""

from __future__ import annotations

from dataclasses import dataclass

from snsfilter.broker.topics.topic import CompiledTopic, LiveTopic
from snsfilter.fanout import Routing
from snsfilter.sns import Message


@dataclass(frozen=True, slots=True)
class Failure:
    """A message passed the filter, and its endpoint did not take it."""

    cause: str
    remedy: str | None = None
    dead_letter: str | None = None
    """What the dead-letter queue did, if there is one."""

    def __str__(self) -> str:
        return "; ".join(part for part in (self.cause, self.dead_letter, self.remedy) if part)


@dataclass(frozen=True, slots=True)
class Sending:
    """On its way to a URL."""

    failed_attempts: int = 0
    last_cause: str | None = None

    def __str__(self) -> str:
        if not self.failed_attempts:
            return "being sent"
        return f"to be tried again; attempt {self.failed_attempts:,} failed: {self.last_cause}"


class Publication:
    __slots__ = ("compiled", "message", "routing", "time", "topic", "unsettled")

    def __init__(
        self,
        topic: LiveTopic,
        message: Message,
        time: float,
        compiled: CompiledTopic,
        routing: Routing | None,
    ) -> None:
        self.topic = topic
        self.message = message
        self.time = time
        self.compiled = compiled
        self.routing = routing
        """None for a duplicate, which goes nowhere."""
        self.unsettled: dict[int, Failure | Sending] = {}
        """By index: those that it passed and that do not have it."""

    @property
    def is_duplicate(self) -> bool:
        return self.routing is None

    def failures(self) -> dict[int, Failure]:
        """By index. Those that get no message at all, such as unconfirmed ones, are not here."""
        if self.routing is None or not (self.unsettled or self.routing.dropped):
            return {}
        failed = {index: Failure(each.text) for index, each in self.routing.dropped.items()}
        failed |= {at: each for at, each in self.unsettled.items() if isinstance(each, Failure)}
        return dict(sorted(failed.items()))
