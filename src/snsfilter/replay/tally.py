"""The counts of a replay. Tallies can be pickled, and merge exactly."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct, field

from snsfilter.base.errors import Span
from snsfilter.fanout import Fanout, Faults, Routing
from snsfilter.replay.examples import Examples
from snsfilter.sns import FilteredOut, Message
from snsfilter.sns.errors import RequestError, TooLongError
from snsfilter.sns.publish import text_size
from snsfilter.traffic.log import Listing, ReadLog, moved


class Pairing(Struct, frozen=True):
    """Subscriptions to compare with each other, by index."""

    counterparts: Mapping[int, int | None]
    max_sizes: Mapping[int, int] = field(default_factory=dict)
    """For those that stand on a topic with a smaller size limit than the job's."""

    def exclusive(self, delivered: Iterable[int], size: int) -> list[int]:
        """Those that get a message which their counterparts do not."""
        got = {index for index in delivered if size <= self.max_sizes.get(index, size)}
        return [index for index in got if self.counterparts.get(index, index) not in got]


class Sampled(Struct):
    """How many messages, and where the first of them is."""

    count: int = 0
    first: Span | None = None

    def add(self, count: int, first: Span | None) -> None:
        self.count += count
        self.first = self.first or first


class Sizes(Struct):
    """How many messages have each size in bytes, as published."""

    body: Counter[int] = field(default_factory=Counter)
    total: Counter[int] = field(default_factory=Counter)
    """With the attributes, as Publish counts."""

    def merge(self, other: Sizes) -> None:
        self.body.update(other.body)
        self.total.update(other.total)


class Tally(Struct):
    """Subscriptions are known by their index in the job."""

    log: ReadLog = field(default_factory=ReadLog)
    routed: int = 0
    refused: Listing = field(default_factory=lambda: Listing("Publish would refuse"))
    """By Publish, with SNS's text."""
    unrouted: Listing = field(default_factory=Listing)
    """Routed, and delivered to nobody."""
    delivered: Counter[int] = field(default_factory=Counter)
    dropped: Counter[int] = field(default_factory=Counter)
    """Passed the filter, but had too many attributes for raw delivery to SQS."""
    faults: Counter[Faults] = field(default_factory=Counter)
    too_long: int = 0
    """Of the refused, those that a larger size limit might have let in."""
    lost_attributes: int = 0
    lost_types: Counter[str] = field(default_factory=Counter)
    """By the attribute's name."""
    structured: int = 0

    # Only a job with `measure` fills these.
    sizes: Sizes = field(default_factory=Sizes)
    """Of all the routed messages."""
    delivered_sizes: defaultdict[int, Counter[int]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    """With the attributes."""
    examples: Examples = field(default_factory=Examples)
    exclusive: defaultdict[int, Sampled] = field(default_factory=lambda: defaultdict(Sampled))
    """With a `Pairing`: what each subscription got, and its counterpart did not."""

    @property
    def messages(self) -> int:
        """All of the topic that were read."""
        return self.routed + self.refused.count

    def add(self, message: Message, routing: Routing) -> None:
        self.routed += 1
        self.add_alike(message, routing.faults, 1)
        for index in routing.delivered:
            self.delivered[index] += 1
        if routing.dropped:
            self.dropped.update(routing.dropped.keys())
        if not routing.delivered:
            self.unrouted.add(message.place if self.unrouted.is_open else None)

    def add_alike(self, message: Message, faults: Faults, count: int) -> None:
        """What does not depend on who gets them, for routed messages that are like this one."""
        self.faults[faults] += count
        self.lost_attributes += count * message.lost_attributes
        self.structured += count * bool(message.structure)
        for name in message.lost_types:
            self.lost_types[name] += count

    def add_refusal(self, error: RequestError, file: str | None, line: int | None) -> None:
        self.refused.add(Span(file, line) if file and self.refused.is_open else None, error.text)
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

    def add_sizes(self, message: Message, total: int, receivers: Iterable[int]) -> None:
        self.sizes.body[text_size(message.body)] += 1
        self.sizes.total[total] += 1
        for index in receivers:
            self.delivered_sizes[index][total] += 1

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
        self.lost_attributes += later.lost_attributes
        self.lost_types.update(later.lost_types)
        self.structured += later.structured
        self.sizes.merge(later.sizes)
        for index, sizes in later.delivered_sizes.items():
            self.delivered_sizes[index].update(sizes)
        self.examples.merge(later.examples, lines_before)
        for index, sampled in later.exclusive.items():
            self.exclusive[index].add(sampled.count, moved(sampled.first, lines_before))
