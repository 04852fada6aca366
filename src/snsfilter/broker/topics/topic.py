"""One topic, and its subscriptions compiled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from snsfilter.base.text import printable
from snsfilter.broker.store import Record
from snsfilter.broker.topics.subscription import LiveSubscription, State
from snsfilter.fanout import Fanout, Faults, Routing
from snsfilter.sns import Arn, FilteredOut, Topic, delivery_policy, topic_settings

PUBLISHED, PUBLISH_SIZE = "NumberOfMessagesPublished", "PublishSize"
DELIVERED, FAILED = "NumberOfNotificationsDelivered", "NumberOfNotificationsFailed"
FILTERED_OUT = "NumberOfNotificationsFilteredOut"
DEAD_LETTERED = "NumberOfNotificationsRedrivenToDlq"
NOT_DEAD_LETTERED = "NumberOfNotificationsFailedToRedriveToDlq"
_MISMATCHES = (FilteredOut.MESSAGE_ATTRIBUTES, FilteredOut.MESSAGE_BODY)


class CompiledTopic:
    """A topic's subscriptions as they were at one time, in the order of the fan-out's indexes."""

    def __init__(self, topic: Topic, subscriptions: Iterable[LiveSubscription]) -> None:
        self.subscriptions = tuple(subscriptions)
        self.fanout = Fanout([each.model for each in self.subscriptions], topic)
        self.names = [printable(each.name) for each in self.subscriptions]
        self.reachable = len(self.subscriptions) - len(self.fanout.blocked)
        # How many messages passed each filter, and last how many there were, so that counting
        # takes no time for a subscription that filters a message out.
        self._passes: dict[Faults, list[int]] = {}

    def count(self, routing: Routing) -> None:
        passes = self._passes.get(routing.faults)
        if passes is None:
            passes = self._passes[routing.faults] = [0] * (len(self.subscriptions) + 1)
        passes[-1] += 1
        for index in routing.delivered:
            passes[index] += 1
        if routing.dropped:
            for index in routing.dropped:
                passes[index] += 1

    def add_filtered_out(self, metrics: Counter[str]) -> None:
        for faults, passes in self._passes.items():
            for index, passed in enumerate(passes[:-1]):
                if passed < passes[-1] and index not in self.fanout.blocked:
                    metrics[self.fanout.filtered(index, faults).metric] += passes[-1] - passed
        self._passes.clear()


class LiveTopic:
    kind = "topic"

    def __init__(self, number: int, arn: Arn) -> None:
        self.number = number
        self.parts = arn
        self.arn, self.name, self.account, self.region = str(arn), arn.name, arn.account, arn.region
        self.tags: dict[str, str] = {}
        self.archived_since: float | None = None
        self.subscriptions: dict[str, LiveSubscription] = {}
        self.by_endpoint: dict[tuple[str | None, str], LiveSubscription] = {}
        self.policies = 0
        self.published = self.published_bytes = self.delivered = 0
        self.counts: Counter[str] = Counter()
        """The rarer metrics."""
        self._compiled: CompiledTopic | None = None

    def configure(self, attributes: dict[str, str]) -> None:
        self.attributes = attributes
        self.model = topic_settings.topic_with(self.parts, attributes)
        self.is_fifo = bool(self.model.fifo)
        self.signature_version = attributes.get("SignatureVersion", "1")
        self.delivery_policy = delivery_policy.of_topic(attributes.get(delivery_policy.NAME))
        self.admitted: set[tuple[str, str]] = set()
        """The accounts and actions that its policy is known to let through."""
        self.invalidate()

    @property
    def access_policy(self) -> str:
        given = self.attributes.get(topic_settings.ACCESS_POLICY)
        return given or topic_settings.default_access_policy(self.parts)

    def record(self) -> Record:
        return self.arn, self.attributes, self.tags, self.archived_since

    def compiled(self) -> CompiledTopic:
        """Made for the first message after a change, so that a run of changes compiles once."""
        if self._compiled is None:
            live = (each for each in self.subscriptions.values() if each.state != State.DELETED)
            self._compiled = CompiledTopic(self.model, live)
        return self._compiled

    def invalidate(self) -> None:
        if self._compiled:
            self._compiled.add_filtered_out(self.counts)
            self._compiled = None

    def metrics(self) -> dict[str, int]:
        """CloudWatch's sums, since the start."""
        if self._compiled:
            self._compiled.add_filtered_out(self.counts)
        return {
            PUBLISHED: self.published,
            PUBLISH_SIZE: self.published_bytes,
            DELIVERED: self.delivered,
            FILTERED_OUT: sum(self.counts[each] for each in _MISMATCHES),
            **{
                str(name): self.counts[name]
                for name in (*FilteredOut, FAILED, DEAD_LETTERED, NOT_DEAD_LETTERED)
            },
        }
