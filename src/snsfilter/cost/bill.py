"""The lines of a topic's monthly SNS bill, and what they leave out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from math import ceil

from snsfilter.base.text import quoted
from snsfilter.base.units import DAY, MONTH
from snsfilter.cost.consumers import (
    ALLOWANCES,
    Consumer,
    consumer_of,
    delivery_price,
    delivery_units,
    is_priced,
)
from snsfilter.cost.prices import MILLION, Item
from snsfilter.cost.scenario import Scenario, scope_of
from snsfilter.cost.settings import chunks
from snsfilter.policy import Scope
from snsfilter.sns import Subscription

BODY_FILTERING = "Body filtering"
PUBLISH_REQUESTS = "Publish requests"
_TRANSFER = "Data transfer"
_ARCHIVE = "The FIFO archive"
_GB, _GB_MONTHS = "GB", "GB-months"
_ARCHIVE_PRICES = (Item.FIFO_ARCHIVE_GB, Item.FIFO_STORAGE_GB_MONTH)


@dataclass(frozen=True, slots=True)
class Line:
    """`price` buys one GB, or a million of any other unit. `free` units are not paid for."""

    name: str
    quantity: Decimal
    unit: str
    price: Decimal
    free: Decimal = Decimal(0)
    allowance: Item | None = None
    """What `free` comes from."""
    by_subscription: Mapping[str, Decimal] = field(default_factory=dict, repr=False)
    """Who causes the quantity. Empty for a charge of the topic itself."""

    @property
    def price_per(self) -> int:
        return 1 if self.unit in (_GB, _GB_MONTHS) else MILLION

    @property
    def usd(self) -> Decimal:
        return max(self.quantity - self.free, Decimal(0)) * self.price / self.price_per

    def usd_of(self, subscription: str) -> Decimal:
        """Free units are shared in proportion."""
        own = self.by_subscription.get(subscription)
        return self.usd * own / self.quantity if own else Decimal(0)


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that may be on the real bill and is not in the total."""

    name: str
    reason: str
    subscriptions: tuple[str, ...] = ()


def total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, Decimal(0))


def lines(scenario: Scenario) -> tuple[Line, ...]:
    scanners = (each.name for each in scenario.billed if scope_of(each) is Scope.BODY)
    filtering = Line(
        BODY_FILTERING,
        scenario.scan_gb * scenario.scans,
        _GB,
        scenario.prices[Item.BODY_FILTERING_GB],
        by_subscription=dict.fromkeys(scanners, scenario.scanner_gb),
    )
    found = [filtering, *(_fifo_lines if scenario.is_fifo else _standard_lines)(scenario)]
    if (price := scenario.settings.transfer_price) is not None:
        sent = transfer_gb(scenario)
        found.append(Line(_TRANSFER, total(sent.values()), _GB, price, by_subscription=sent))
    return tuple(found)


def transfer_gb(scenario: Scenario) -> dict[str, Decimal]:
    return {
        each.name: scenario.delivered(each, int) / scenario.settings.gigabyte
        for each in scenario.billed
        if consumer_of(each, scenario) is not Consumer.SMS
    }


def publish_line(scenario: Scenario) -> Line:
    """Of a standard topic."""
    prices = scenario.prices
    requests = scenario.published(lambda size: _requests(size, scenario))
    free = prices[Item.FREE_REQUESTS] if scenario.settings.free_tier else Decimal(0)
    price = prices[Item.REQUESTS_MILLION]
    return Line(PUBLISH_REQUESTS, requests, "requests", price, free, Item.FREE_REQUESTS)


def _standard_lines(scenario: Scenario) -> Iterator[Line]:
    yield publish_line(scenario)
    counts: dict[Consumer, dict[str, Decimal]] = defaultdict(dict)
    for each in scenario.billed:
        consumer = consumer_of(each, scenario)
        if each.protocol and consumer and is_priced(consumer, scenario):
            counts[consumer][each.name] = scenario.delivered(each, delivery_units(consumer))
    for consumer, by_subscription in counts.items():
        allowance = ALLOWANCES.get(consumer)
        yield Line(
            delivery_line(consumer),
            total(by_subscription.values()),
            "deliveries",
            delivery_price(consumer, scenario),
            scenario.prices[allowance] if allowance else Decimal(0),
            allowance,
            by_subscription,
        )


def delivery_line(consumer: Consumer) -> str:
    return f"Deliveries to {consumer}"


def _requests(size: int, scenario: Scenario) -> Decimal:
    """One message's share of a batch of its like, which must fit the topic's size limit."""
    together = min(scenario.batch_size, Decimal(max(1, scenario.topic.max_size // max(size, 1))))
    return chunks(ceil(size * together)) / together


def _fifo_lines(scenario: Scenario) -> Iterator[Line]:
    prices, settings, count = scenario.prices, scenario.settings, scenario.traffic.monthly_messages
    payload = scenario.published(lambda size: max(size, settings.kilobyte)) / settings.gigabyte
    yield Line("FIFO publishes", count, "messages", prices[Item.FIFO_PUBLISH_MILLION])
    yield Line("FIFO publish payload", payload, _GB, prices[Item.FIFO_PUBLISH_GB])
    # Every subscription is billed for every message, filtered out or not.
    names = [each.name for each in scenario.billed]
    for name, each, unit, item in (
        ("FIFO subscription messages", count, "messages", Item.FIFO_SUBSCRIPTION_MILLION),
        ("FIFO subscription payload", payload, _GB, Item.FIFO_SUBSCRIPTION_GB),
    ):
        shares = dict.fromkeys(names, each)
        yield Line(name, each * len(names), unit, prices[item], by_subscription=shares)
    if (days := scenario.archive_days) and not missing_archive_price(scenario):
        processing, storage = (prices[item] for item in _ARCHIVE_PRICES)
        yield Line("FIFO archive processing", payload, _GB, processing)
        yield Line("FIFO archive storage", payload * days * DAY / MONTH, _GB_MONTHS, storage)


def missing_archive_price(scenario: Scenario) -> Item | None:
    return next((item for item in _ARCHIVE_PRICES if item not in scenario.prices.amounts), None)


def omissions(scenario: Scenario) -> tuple[Omission, ...]:
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for subscription in scenario.billed:
        if unpriced := _unpriced(subscription, scenario):
            names[unpriced].append(subscription.name)
    found = [Omission(name, reason, tuple(group)) for (name, reason), group in names.items()]
    if scenario.settings.transfer_price is None:
        gigabytes = f"{total(transfer_gb(scenario).values()):,.3f}".rstrip("0").rstrip(".")
        reason = (
            f"{gigabytes} GB are delivered, at a rate that depends on where the subscribers are "
            "(`--transfer-price`)"
        )
        found.append(Omission(_TRANSFER, reason))
    return (*found, *(_archive_omissions(scenario) if scenario.is_fifo else ()))


def _archive_omissions(scenario: Scenario) -> Iterator[Omission]:
    if scenario.archive_days is None:
        reason = "the source does not show the archive policy (`--archive-days`)"
        yield Omission(f"{_ARCHIVE} and replays", reason)
    elif scenario.archive_days:
        if item := missing_archive_price(scenario):
            yield Omission(_ARCHIVE, f"the price file has no `{item}`; `--print-prices` shows it")
        yield Omission("Replays", "each is billed as its messages published again")


def _unpriced(subscription: Subscription, scenario: Scenario) -> tuple[str, str] | None:
    """What is left out for this subscription, and why. FIFO rates do not depend on the protocol."""
    protocol, consumer = subscription.protocol, consumer_of(subscription, scenario)
    if protocol is None:
        return None if scenario.is_fifo else ("Deliveries", "the protocol is not known")
    if consumer is None:
        what = "The downstream cost" if scenario.is_fifo else "Deliveries"
        return what, f"the protocol {quoted(protocol)} has no price"
    if not is_priced(consumer, scenario):
        return "SMS", "its price depends on the country (`--sms-price`)"
    return None
