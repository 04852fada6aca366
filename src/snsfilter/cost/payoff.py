"""For each subscription: what it costs, what its filter avoids, and whether that pays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from functools import cache, partial

from snsfilter.cost.bill import BODY_FILTERING, Line, delivery_line, total, transfer_gb
from snsfilter.cost.consumers import Consumer, consumer_of, is_priced, message_usd, service_usd
from snsfilter.cost.scenario import Scenario, scope_of
from snsfilter.cost.settings import chunks
from snsfilter.policy import Scope
from snsfilter.sns import Subscription
from snsfilter.sns.delivery import blockage

_Z_95 = Decimal("1.959964")
_PLACES = 15


class Basis(StrEnum):
    """Where a match rate comes from."""

    SAMPLED = "sampled"
    GIVEN = "given"
    ASSUMED = "assumed"
    UNFILTERED = "unfiltered"
    BLOCKED = "blocked"


class Verdict(StrEnum):
    NO_FILTER = "no filter"
    FREE = "free"
    PAYS = "pays"
    LOSES = "loses"
    NEVER = "never pays"
    NEEDS_RATE = "needs a match rate"
    NOT_PRICED = "not priced"
    GETS_NOTHING = "gets nothing"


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
    delivery_usd: Decimal
    """Its other lines of the SNS bill: deliveries, FIFO messages and any transfer."""
    downstream_usd: Decimal | None
    """What SQS, Lambda or Firehose asks for its messages. None if the consumer is not priced."""
    transfer_gb: Decimal
    avoided_usd: Decimal | None = None
    """None without a filter, or when the consumer is not priced."""
    break_even: Decimal | None = None
    """The share that a body filter must reject to pay; None when no share is enough."""
    most_avoidable_usd: Decimal | None = None
    """What its filter would avoid if it rejected every message."""

    @property
    def sns_usd(self) -> Decimal:
        return self.scan_usd + self.delivery_usd

    @property
    def total_usd(self) -> Decimal:
        return self.sns_usd + (self.downstream_usd or 0)

    @property
    def loss_usd(self) -> Decimal:
        """What it is sure to save without its body filter."""
        is_assumed = self.match_rate.basis is Basis.ASSUMED
        avoided = self.most_avoidable_usd if is_assumed else self.avoided_usd
        return Decimal(0) if avoided is None else max(self.scan_usd - avoided, Decimal(0))

    @property
    def net_usd(self) -> Decimal | None:
        return None if self.avoided_usd is None else self.avoided_usd - self.scan_usd

    @property
    def verdict(self) -> Verdict:
        if self.match_rate.basis is Basis.BLOCKED:
            return Verdict.GETS_NOTHING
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


def payoffs(scenario: Scenario, lines: Sequence[Line]) -> tuple[Payoff, ...]:
    pricer = _Pricer(scenario, lines)
    return tuple(map(pricer.payoff, scenario.subscriptions))


class _Pricer:
    def __init__(self, scenario: Scenario, lines: Sequence[Line]) -> None:
        self._scenario = scenario
        self._lines = {line.name: line for line in lines}
        self._filtering = self._lines.pop(BODY_FILTERING)
        self._transfer_gb = transfer_gb(scenario)
        # Thousands of subscriptions share a few kinds of consumer and the same sizes.
        self._whole = {kind: cache(partial(message_usd, kind, scenario)) for kind in Consumer}
        self._service = {kind: cache(partial(service_usd, kind, scenario)) for kind in Consumer}

    def payoff(self, subscription: Subscription) -> Payoff:
        scenario, name = self._scenario, subscription.name
        consumer = consumer_of(subscription, scenario)
        consumer = consumer if consumer and is_priced(consumer, scenario) else None
        scanned_gb = self._filtering.by_subscription.get(name, Decimal(0))
        payoff = Payoff(
            name,
            subscription.protocol,
            scope_of(subscription),
            consumer,
            scanned_gb,
            scanned_gb * self._filtering.price,
            _match_rate(subscription, scenario),
            total(line.usd_of(name) for line in self._lines.values()),
            scenario.delivered(subscription, self._service[consumer]) if consumer else None,
            self._transfer_gb.get(name, Decimal(0)),
        )
        if consumer is None or payoff.scope is None or blockage(subscription):
            return payoff
        return self._with_avoided(payoff, subscription, consumer)

    def _with_avoided(
        self, payoff: Payoff, subscription: Subscription, consumer: Consumer
    ) -> Payoff:
        scenario, measure = self._scenario, self._whole[consumer]
        full = most = scenario.published(measure)
        # Two sums of thirds, added in different orders, must still cancel.
        avoided = round(full - scenario.delivered(subscription, measure), _PLACES) or Decimal(0)
        if (line := self._lines.get(delivery_line(consumer))) and line.free:
            # Avoiding a delivery that the allowance would cover saves nothing but its transfer.
            everything = scenario.published(chunks)
            rejected = everything - scenario.delivered(subscription, chunks)
            billed = replace(line, quantity=line.quantity + rejected).usd
            each = line.price / line.price_per
            most -= max(everything * each - billed, Decimal(0))
            avoided -= max(round(rejected * each - billed, _PLACES), Decimal(0))
        can_pay = payoff.scope is Scope.BODY and payoff.scan_usd < most
        break_even = payoff.scan_usd / full if can_pay else None
        return replace(payoff, avoided_usd=avoided, break_even=break_even, most_avoidable_usd=most)


def _match_rate(subscription: Subscription, scenario: Scenario) -> MatchRate:
    traffic = scenario.traffic
    if blockage(subscription):
        return MatchRate(Decimal(0), Basis.BLOCKED)
    if scope_of(subscription) is None:
        # Raw delivery may still lose some.
        received = traffic.delivered[subscription.name] if traffic.delivered else traffic.sizes
        return MatchRate(Decimal(sum(received.values())) / traffic.seen, Basis.UNFILTERED)
    if (given := scenario.given_rate(subscription)) is not None:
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
