"""The counts of a replay. Tallies can be pickled, and merge exactly."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from snsfilter.fanout import Fanout, Faults, Routing
from snsfilter.sns import FilteredOut, Message
from snsfilter.sns.errors import RequestError, TooLongError
from snsfilter.sns.publish import size, text_size
from snsfilter.traffic.log import Listing, ReadLog

_MOST_EXAMPLES = 10_000
_MOST_EXAMPLE_BYTES = 4 << 20


@dataclass(slots=True)
class Sizes:
    """How many messages have each size in bytes, as published."""

    body: Counter[int] = field(default_factory=Counter)
    total: Counter[int] = field(default_factory=Counter)
    """With the attributes, as Publish counts."""

    def merge(self, other: Sizes) -> None:
        self.body.update(other.body)
        self.total.update(other.total)


@dataclass(slots=True)
class Tally:
    """Subscriptions are known by their index in the job."""

    log: ReadLog = field(default_factory=ReadLog)
    routed: int = 0
    refused: Listing = field(default_factory=Listing)
    """By Publish, with SNS's text."""
    unrouted: Listing = field(default_factory=Listing)
    """Routed, and delivered to nobody."""
    delivered: Counter[int] = field(default_factory=Counter)
    dropped: Counter[int] = field(default_factory=Counter)
    """Passed the filter, but had too many attributes for raw delivery to SQS."""
    faults: Counter[Faults] = field(default_factory=Counter)
    too_long: int = 0
    """Of the refused, those that a larger size limit might have let in."""

    # Only a job with `measure` fills these.
    sizes: Sizes = field(default_factory=Sizes)
    """Of all the routed messages."""
    delivered_sizes: defaultdict[int, Counter[int]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    """With the attributes."""
    examples: list[Message] = field(default_factory=list)
    """The first of the routed messages."""
    _example_bytes: int = 0

    @property
    def messages(self) -> int:
        """All of the topic that were read."""
        return self.routed + self.refused.count

    def add(self, message: Message, routing: Routing) -> None:
        self.routed += 1
        self.faults[routing.faults] += 1
        self.delivered.update(routing.delivered)
        if routing.dropped:
            self.dropped.update(routing.dropped.keys())
        if not routing.delivered:
            self.unrouted.add_messages([message])

    def add_refusal(self, message: Message, error: RequestError) -> None:
        self.refused.add(message.place, error.text)
        self.too_long += isinstance(error, TooLongError)

    def dropped_by(self, fanout: Fanout, index: int) -> int:
        return self.routed if index in fanout.blocked else self.dropped[index]

    def filtered_out(self, fanout: Fanout, index: int) -> Counter[FilteredOut]:
        """The messages that the subscription's policy rejected, by CloudWatch metric."""
        reasons: Counter[FilteredOut] = Counter()
        if index not in fanout.blocked and fanout.subscriptions[index].policy:
            for faults, count in self.faults.items():
                reasons[fanout.filtered(index, faults).metric] += count
            # A message that matched has no fault in the policy's scope.
            reasons[fanout.filtered(index, 0).metric] -= self.delivered[index] + self.dropped[index]
        return +reasons

    def add_sizes(self, message: Message, receivers: Iterable[int]) -> None:
        body = text_size(message.body)
        total = size(message.body, message.attributes)
        self.sizes.body[body] += 1
        self.sizes.total[total] += 1
        for index in receivers:
            self.delivered_sizes[index][total] += 1

    def add_examples(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if len(self.examples) == _MOST_EXAMPLES or self._example_bytes > _MOST_EXAMPLE_BYTES:
                return
            # Its record can be far larger than it is.
            self.examples.append(replace(message, record=None))
            self._example_bytes += size(message.body, message.attributes)

    def merge(self, later: Tally, lines_before: int = 0) -> None:
        """`lines_before` is for a stretch of a file, whose lines are counted from its own start."""
        self.log.merge(later.log, lines_before)
        self.routed += later.routed
        self.refused.merge(later.refused, lines_before)
        self.unrouted.merge(later.unrouted, lines_before)
        self.delivered.update(later.delivered)
        self.dropped.update(later.dropped)
        self.faults.update(later.faults)
        self.too_long += later.too_long
        self.sizes.merge(later.sizes)
        for index, sizes in later.delivered_sizes.items():
            self.delivered_sizes[index].update(sizes)
        self.add_examples(
            replace(message, line=(message.line or 0) + lines_before) for message in later.examples
        )
