"""One replay: read messages, refuse what Publish would, route the rest and count."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress, pairwise
from operator import eq
from typing import Any

from snsfilter import publish
from snsfilter.errors import InputError
from snsfilter.message import Message
from snsfilter.replay.guard import LostFactGuard
from snsfilter.replay.tally import Tally
from snsfilter.router import Router
from snsfilter.subscription import Subscription
from snsfilter.traffic import Part, Reader
from snsfilter.traffic.reader import Progress

Sink = Callable[[Message, Sequence[int]], object]
"""Is given each routed message in order, with the indexes of the subscriptions that receive it."""

# Small enough to stay in the processor's cache, and to be freed before the collector looks at it.
_BATCH_MESSAGES = 128
_BATCH_BYTES = 2 << 20


@dataclass(frozen=True)
class Job:
    """What to do with each part of the input. It can be pickled, and builds its router once."""

    subscriptions: Sequence[Subscription]
    reader: Reader = field(default_factory=Reader)
    max_size: int = publish.DEFAULT_MAX_SIZE
    measure: bool = False
    """Also collect the sizes and the examples, which takes longer."""

    def run(
        self,
        parts: Iterable[Part],
        progress: Progress | None = None,
        sink: Sink | None = None,
        *,
        batch_size: int = _BATCH_MESSAGES,
    ) -> Tally:
        """Raises `InputError` for unreadable input, and where a verdict needs a lost fact."""
        tally = Tally()
        self.route(self.reader.read(parts, tally.log, progress), tally, sink, batch_size=batch_size)
        return tally

    def route(
        self,
        messages: Iterable[Message],
        tally: Tally,
        sink: Sink | None = None,
        *,
        batch_size: int = _BATCH_MESSAGES,
    ) -> None:
        """Add messages to a tally."""
        _ = self.router  # An invalid policy is an error even with no message to route.
        for batch in self._batches(messages, tally, batch_size):
            self._route_batch(batch, tally, sink)

    @cached_property
    def router(self) -> Router:
        return Router(self.subscriptions)

    def _batches(
        self, messages: Iterable[Message], tally: Tally, batch_size: int
    ) -> Iterator[list[Message]]:
        """The messages that Publish accepts. Those before an error are still passed on."""
        batch: list[Message] = []
        batch_bytes = 0
        try:
            for message in messages:
                try:
                    batch_bytes += publish.check(message, self.max_size)
                except publish.PublishError as error:
                    tally.refused.add(message.place, error.text)
                    continue
                if message.lost_attributes or message.lost_types:
                    self._guard.check(message, tally.log)
                batch.append(message)
                batch_bytes += len(message.record or b"")
                if len(batch) == batch_size or batch_bytes > _BATCH_BYTES:
                    yield batch
                    batch, batch_bytes = [], 0
        except InputError:
            yield batch
            raise
        yield batch

    def _route_batch(self, batch: list[Message], tally: Tally, sink: Sink | None) -> None:
        attributes = [message.attributes for message in batch]
        indexes: Sequence[int]
        offsets: Sequence[int]
        if max(map(len, attributes), default=0) > publish.MAX_RAW_ATTRIBUTES or any(
            message.structure for message in batch
        ):
            indexes, offsets = self._route_each(batch, tally)
        else:
            bodies = [message.body for message in batch]
            offsets, indexes, faults = self.router.route_indexes(bodies, attributes)
            tally.faults.update(faults)
        tally.routed += len(batch)
        tally.delivered.update(indexes)
        tally.unrouted.add_messages(list(compress(batch, map(eq, offsets, offsets[1:]))))
        if not (self.measure or sink):
            return
        spans = list(zip(batch, pairwise(offsets), strict=True))
        if self.measure:
            tally.add_examples(batch)
            for message, (start, end) in spans:
                tally.add_sizes(message, indexes[start:end])
        if sink:
            for message, (start, end) in spans:
                sink(message, indexes[start:end])

    def _route_each(self, batch: list[Message], tally: Tally) -> tuple[list[int], list[int]]:
        """The slower way, for messages whose fate depends on a subscription's protocol."""
        indexes: list[int] = []
        offsets = [0]
        for message in batch:
            passed = self._passed(message, tally)
            if len(message.attributes) > publish.MAX_RAW_ATTRIBUTES:
                tally.dropped.update(self._raw_queues.intersection(passed))
                passed = [index for index in passed if index not in self._raw_queues]
            indexes += passed
            offsets.append(len(indexes))
        return indexes, offsets

    def _passed(self, message: Message, tally: Tally) -> Sequence[int]:
        if message.structure != "json":
            routed = self.router.route_indexes([message.body], [message.attributes])
            tally.faults.update(routed.faults)
            return routed.indexes
        passed = []
        for protocol in self._protocols:
            text = publish.text_for(message, protocol)
            routed = self.router.route_indexes([text], [message.attributes])
            tally.structured_faults[protocol, routed.faults[0]] += 1
            passed += [i for i in routed.indexes if self.subscriptions[i].protocol == protocol]
        return sorted(passed)

    @cached_property
    def _guard(self) -> LostFactGuard:
        return LostFactGuard(self.subscriptions)

    @cached_property
    def _protocols(self) -> set[str | None]:
        return {subscription.protocol for subscription in self.subscriptions}

    @cached_property
    def _raw_queues(self) -> set[int]:
        return {
            index
            for index, subscription in enumerate(self.subscriptions)
            if is_raw_queue(subscription)
        }

    def __getstate__(self) -> dict[str, Any]:
        """Without the router, and with policies as text, which is far smaller than as written."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        state["subscriptions"] = [
            replace(
                each,
                written_policy=each.policy_text,
                written_scope=each.scope if each.policy_text else None,
            )
            for each in self.subscriptions
        ]
        return state


def is_raw_queue(subscription: Subscription) -> bool:
    return subscription.raw_delivery and subscription.protocol == "sqs"
