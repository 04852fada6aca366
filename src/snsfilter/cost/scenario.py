"""Everything that the arithmetic takes: a topic's subscriptions, traffic, prices and settings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property, partial

from snsfilter.base.errors import InputError
from snsfilter.base.unknown import Unknown
from snsfilter.cost.prices import Prices
from snsfilter.cost.settings import Settings
from snsfilter.cost.volume import Measure, Sizes, Traffic
from snsfilter.policy import Scope, parse_scope
from snsfilter.sns import RequestError, Subscription, Topic
from snsfilter.sns.archive import retention_days
from snsfilter.sns.delivery import blockage


@dataclass(frozen=True)
class Scenario:
    topic: Topic
    subscriptions: Sequence[Subscription]
    is_fifo: bool
    traffic: Traffic
    prices: Prices
    settings: Settings

    @cached_property
    def billed(self) -> list[Subscription]:
        """SNS neither filters for nor delivers to a subscription that is not confirmed."""
        return [each for each in self.subscriptions if each.confirmed]

    @cached_property
    def scanners(self) -> int:
        return sum(scope_of(each) is Scope.BODY for each in self.billed)

    @cached_property
    def scanner_gb(self) -> Decimal:
        """Each body-scope subscription's share of the scans."""
        return self.scan_gb * self.scans / max(self.scanners, 1)

    @property
    def archive_days(self) -> int | None:
        """0 for no archive, and None if the source does not say."""
        policy = self.topic.archive_policy
        if self.settings.archive_days is not None:
            return self.settings.archive_days
        if isinstance(policy, Unknown) or not (policy or self.topic.root):
            return None
        try:
            return retention_days(policy) or 0
        except RequestError as error:
            raise InputError(f"SNS would refuse the topic: {error}", self.topic.span) from None

    @property
    def scans(self) -> int:
        """How many times each message is billed as scanned."""
        return min(self.scanners, 1) if self.settings.scan_once else self.scanners

    @property
    def batch_size(self) -> Decimal:
        return Decimal(self.settings.batch_size or self.traffic.batch_size)

    @property
    def scanned_sizes(self) -> Sizes:
        return self.traffic.sizes if self.settings.scan_attributes else self.traffic.body_sizes

    @cached_property
    def scan_gb(self) -> Decimal:
        """What one scan of the month's messages is billed as."""
        scanned = self.traffic.monthly(self.scanned_sizes, self.settings.scanned_bytes)
        return scanned / self.settings.gigabyte

    @cached_property
    def published(self) -> Callable[[Measure], Decimal]:
        """A measure's total over the month's messages."""
        return cache(partial(self.traffic.monthly, self.traffic.sizes))

    def delivered(self, subscription: Subscription, measure: Measure) -> Decimal:
        if blockage(subscription):
            return Decimal(0)
        if (rate := self.given_rate(subscription)) is not None:
            return self.published(measure) * rate
        if self.traffic.delivered is not None:
            return self.traffic.monthly(self.traffic.delivered[subscription.name], measure)
        return self.published(measure)

    def given_rate(self, subscription: Subscription) -> Decimal | None:
        if scope_of(subscription) is None:
            return None
        rates = self.traffic.match_rates
        return rates.get(subscription.name, rates.get(None))


def scope_of(subscription: Subscription) -> Scope | None:
    """None for a subscription that does not filter."""
    if not subscription.confirmed:
        return None
    if is_partly_known(subscription):
        return parse_scope(subscription.scope)
    return subscription.policy.scope if subscription.policy else None


def is_partly_known(subscription: Subscription) -> bool:
    """A policy with keys is billed the same whatever values a deploy gives them."""
    return subscription.filter.has_keys
