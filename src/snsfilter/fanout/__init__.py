"""The one path from a message to each subscription's outcome."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from types import MappingProxyType
from typing import NamedTuple

from snsfilter.base.attributes import Attributes
from snsfilter.base.text import quoted
from snsfilter.fanout.lost_facts import LostFactGuard
from snsfilter.filters import FilterSet, PlainLimits, reason
from snsfilter.policy import Policy, Scope
from snsfilter.sns import (
    DELIVERED,
    Dropped,
    Filtered,
    Message,
    Outcome,
    Subscription,
    Topic,
    delivery,
    publish,
    topic_of,
)

_NOTHING: Mapping[int, Dropped] = MappingProxyType({})

Faults = int | tuple[tuple[str | None, int], ...]
"""The engine's fault flags: of the one text, or of the text for each protocol."""


class Routing(NamedTuple):
    """Where one message went, by index. Any other subscription filtered it out or is blocked."""

    delivered: Sequence[int]
    dropped: Mapping[int, Dropped]
    faults: Faults


class Fanout:
    """One topic, compiled.

    Raises `InputError` for a policy that is invalid or not known, and for subscriptions of several
    topics, unless `topic` says what to take them all for.
    """

    def __init__(self, subscriptions: Iterable[Subscription], topic: Topic | None = None) -> None:
        self.subscriptions = tuple(subscriptions)
        self.topic = topic or topic_of(self.subscriptions)
        self.policies = _by_name(self.subscriptions)
        self.blocked = {
            index: blockage
            for index, each in enumerate(self.subscriptions)
            if (blockage := delivery.blockage(each))
        }
        """Those that get no message at all."""
        self._protocols = delivery.protocols_of(self.subscriptions)
        self._raw_queues = {
            index for index, each in enumerate(self.subscriptions) if delivery.is_raw_queue(each)
        }

    @cached_property
    def filters(self) -> FilterSet:
        return FilterSet(self.policies, self.blocked)

    @property
    def plain_limits(self) -> PlainLimits:
        """For native code, which hands over any message past them."""
        if self._raw_queues:
            return PlainLimits(self.topic.max_size, delivery.MAX_RAW_ATTRIBUTES)
        return PlainLimits(self.topic.max_size)

    @cached_property
    def lost_facts(self) -> LostFactGuard:
        return LostFactGuard(
            [each for index, each in enumerate(self.subscriptions) if index not in self.blocked]
        )

    def send(self, message: Message, *, is_request: bool = False) -> Routing:
        """Raises what `accept` does."""
        self.accept(message, is_request=is_request)
        return self.deliver(message)

    def accept(self, message: Message, *, is_request: bool = False) -> int:
        """The message's size. `is_request` is as for `publish.check`.

        Raises `RequestError` if Publish would refuse it, and `InputError` if a verdict depends on a
        fact that its format has lost.
        """
        size = publish.check(message, self.topic, is_request=is_request)
        if message.lost_attributes or message.lost_types:
            self.lost_facts.check(message)
        return size

    def deliver(self, message: Message) -> Routing:
        """Where a message goes once it is accepted."""
        if not message.structure:
            return self.deliver_text(message.body, message.attributes)
        texts, passed, faults = delivery.texts_for(message, self._protocols), [], []
        by_text = {text: self.filters.passing(text, message.attributes) for text in set(texts)}
        if len(by_text) == 1:
            return self._routing(*by_text[texts[0]], message.attributes)
        for protocol, text in zip(self._protocols, texts, strict=True):
            indexes, flags = by_text[text]
            passed += [at for at in indexes if self.subscriptions[at].protocol == protocol]
            faults.append((protocol, flags))
        return self._routing(sorted(passed), tuple(faults), message.attributes)

    def deliver_text(self, body: str | bytes, attributes: Attributes) -> Routing:
        passed, faults = self.filters.passing(body, attributes)
        return self._routing(passed, faults, attributes)

    def _routing(self, passed: list[int], faults: Faults, attributes: Attributes) -> Routing:
        if self._raw_queues and (loss := delivery.raw_queue_loss(len(attributes))):
            dropped = {index: loss for index in passed if index in self._raw_queues}
            return Routing([index for index in passed if index not in dropped], dropped, faults)
        return Routing(passed, _NOTHING, faults)

    def outcomes(self, routing: Routing) -> list[Outcome]:
        """One for each subscription."""
        known: dict[int, Outcome] = {**self.blocked, **routing.dropped}
        known.update(dict.fromkeys(routing.delivered, DELIVERED))
        return [
            known.get(index) or self.filtered(index, routing.faults)
            for index in range(len(self.subscriptions))
        ]

    def filtered(self, index: int, faults: Faults) -> Filtered:
        """Under which metric a subscription's policy rejects a message with these faults."""
        subscription = self.subscriptions[index]
        flags = faults if isinstance(faults, int) else dict(faults)[subscription.protocol]
        assert subscription.policy, "only a policy filters"
        return _filtered(subscription.policy.scope, flags)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.subscriptions, self.topic)


@cache
def _filtered(scope: Scope, flags: int) -> Filtered:
    return Filtered(reason(scope, flags))


def _by_name(subscriptions: Iterable[Subscription]) -> dict[str, Policy | None]:
    named: dict[str, Policy | None] = {}
    for each in subscriptions:
        if each.name in named:
            raise ValueError(f"two subscriptions are named {quoted(each.name)}")
        # SNS shows no policy for a subscription that is not confirmed, and none matters.
        named[each.name] = each.policy if each.confirmed or each.filter.checked else None
    return named
