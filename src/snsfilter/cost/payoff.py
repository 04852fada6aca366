"""For each subscription: what its filter costs, what it avoids, and whether it pays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from functools import cache, partial

from snsfilter.cost.bill import Line, delivery_line
from snsfilter.cost.consumers import Consumer, consumer_of, message_usd
from snsfilter.cost.prices import Item
from snsfilter.cost.settings import chunks
from snsfilter.cost.topic import Topic, scope_of
from snsfilter.cost.volume import Measure
from snsfilter.policy import Scope
from snsfilter.sns import Subscription

_Z_95 = Decimal("1.959964")
_PLACES = 15


class Basis(StrEnum):
    """Where a match rate comes from."""

    SAMPLED = "sampled"
    GIVEN = "given"
    ASSUMED = "assumed"
    UNFILTERED = "unfiltered"


class Verdict(StrEnum):
    NO_FILTER = "no filter"
    FREE = "free"
    PAYS = "pays"
    LOSES = "loses"
    NEVER = "never pays"
    NEEDS_RATE = "needs a match rate"
    NOT_PRICED = "not priced"


@dataclass(frozen=True, slots=True)
class MatchRate:
    share: Decimal
    basis: Basis
    interval: tuple[Decimal, Decimal] | None = None
    """At 95%, for a sampled rate."""


@dataclass(frozen=True, slots=True)
class Payoff:
    name: str
    protocol: str | None
    scope: Scope | None
    consumer: Consumer | None
    scanned_gb: Decimal
    scan_usd: Decimal
    match_rate: MatchRate
    avoided_usd: Decimal | None = None
    """None without a filter, or when the consumer is not priced."""
    break_even: Decimal | None = None
    """The share that a body filter must reject to pay; None when no share is enough."""

    @property
    def net_usd(self) -> Decimal | None:
        return None if self.avoided_usd is None else self.avoided_usd - self.scan_usd

    @property
    def verdict(self) -> Verdict:
        if self.scope is not Scope.BODY:
            return Verdict.FREE if self.scope else Verdict.NO_FILTER
        if self.net_usd is None:
            return Verdict.NOT_PRICED
        if self.net_usd > 0:
            return Verdict.PAYS
        if self.break_even is None:
            return Verdict.NEVER
        return Verdict.NEEDS_RATE if self.match_rate.basis is Basis.ASSUMED else Verdict.LOSES

    @property
    def pays(self) -> bool | None:
        known = {Verdict.FREE: True, Verdict.PAYS: True, Verdict.LOSES: False, Verdict.NEVER: False}
        return known.get(self.verdict)

    @property
    def is_close(self) -> bool:
        """Whether more samples could turn the verdict."""
        if self.break_even is None or self.match_rate.interval is None:
            return False
        low, high = self.match_rate.interval
        return low < 1 - self.break_even < high


def payoffs(topic: Topic, lines: Sequence[Line]) -> tuple[Payoff, ...]:
    # Thousands of subscriptions share a few kinds of consumer and the same sizes.
    measures = {kind: cache(partial(message_usd, kind, topic)) for kind in Consumer}
    return tuple(_payoff(each, topic, lines, measures) for each in topic.subscriptions)


def _payoff(
    subscription: Subscription,
    topic: Topic,
    lines: Sequence[Line],
    measures: Mapping[Consumer, Measure],
) -> Payoff:
    scope, consumer = scope_of(subscription), consumer_of(subscription, topic)
    gb = topic.scan_gb * topic.scans / topic.scanners if scope is Scope.BODY else Decimal(0)
    scan = gb * topic.prices[Item.BODY_FILTERING_GB]
    rate = _match_rate(subscription, topic)
    payoff = Payoff(subscription.name, subscription.protocol, scope, consumer, gb, scan, rate)
    if consumer is None or scope is None:
        return payoff
    full = most = topic.published(measures[consumer])
    for line in lines:
        if line.free and line.name == delivery_line(consumer):
            # Avoiding a delivery that the allowance would cover saves nothing.
            rejected = topic.published(chunks) - topic.delivered(subscription, chunks)
            most = min(full, replace(line, quantity=line.quantity + rejected).usd)
    # Two sums of thirds, added in different orders, must still cancel.
    avoided = round(full - topic.delivered(subscription, measures[consumer]), _PLACES) or Decimal(0)
    return replace(
        payoff,
        avoided_usd=min(most, avoided),
        break_even=scan / full if scope is Scope.BODY and scan < most else None,
    )


def _match_rate(subscription: Subscription, topic: Topic) -> MatchRate:
    traffic = topic.traffic
    if scope_of(subscription) is None:
        return MatchRate(Decimal(1), Basis.UNFILTERED)
    if (given := topic.given_rate(subscription)) is not None:
        return MatchRate(given, Basis.GIVEN)
    if traffic.delivered is not None:
        matched, seen = sum(traffic.delivered[subscription.name].values()), traffic.seen
        return MatchRate(Decimal(matched) / seen, Basis.SAMPLED, wilson_interval(matched, seen))
    return MatchRate(Decimal(1), Basis.ASSUMED)


def wilson_interval(matched: int, seen: int) -> tuple[Decimal, Decimal]:
    """Wilson's score interval, which stays sound for few samples and for rates of 0 and 1."""
    squared = _Z_95**2
    centre = matched + squared / 2
    reach = _Z_95 * (Decimal(matched * (seen - matched)) / seen + squared / 4).sqrt()
    return (centre - reach) / (seen + squared), (centre + reach) / (seen + squared)
