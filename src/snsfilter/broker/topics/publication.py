"""What became of one message, for the log and the page."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from snsfilter.broker.topics.subscription import LiveSubscription
from snsfilter.broker.topics.topic import CompiledTopic, LiveTopic
from snsfilter.fanout import Routing
from snsfilter.policy import Policy
from snsfilter.sns import Message, Outcome
from snsfilter.sns.delivery import text_for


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


class Fate(NamedTuple):
    """`explain(policy, body, message.attributes)` says why one was filtered out."""

    subscription: LiveSubscription
    outcome: Outcome | Failure | Sending
    policy: Policy | None
    body: str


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

    def receivers(self) -> list[str]:
        """The names of those that have it, or to which it is being sent."""
        subscriptions, unsettled = self.compiled.subscriptions, self.unsettled
        return [
            subscriptions[index].name
            for index in (self.routing.delivered if self.routing else ())
            if not unsettled or type(unsettled.get(index)) is not Failure
        ]

    def filtered_out(self) -> int:
        if self.routing is None:
            return 0
        passed = len(self.routing.delivered) + len(self.routing.dropped)
        return len(self.compiled.subscriptions) - len(self.compiled.fanout.blocked) - passed

    def failures(self) -> list[tuple[str, Failure]]:
        """By name. Those that get no message at all, such as unconfirmed ones, are not here."""
        if self.routing is None or not (self.unsettled or self.routing.dropped):
            return []
        failed = {index: Failure(each.text) for index, each in self.routing.dropped.items()}
        failed |= {at: each for at, each in self.unsettled.items() if isinstance(each, Failure)}
        return [(self.compiled.subscriptions[at].name, failed[at]) for at in sorted(failed)]

    def fates(self) -> Iterator[Fate]:
        """One for each subscription; none for a duplicate."""
        fanout = self.compiled.fanout
        for index, outcome in enumerate(fanout.outcomes(self.routing) if self.routing else ()):
            model = fanout.subscriptions[index]
            yield Fate(
                self.compiled.subscriptions[index],
                self.unsettled.get(index, outcome),
                model.policy,
                text_for(self.message, model.protocol),
            )
