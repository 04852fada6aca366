"""The lines of a topic's monthly SNS bill, and what they leave out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from snsfilter.base.text import quoted
from snsfilter.cost.consumers import ALLOWANCES, Consumer, consumer_of, delivery_price
from snsfilter.cost.prices import MILLION, Item
from snsfilter.cost.settings import chunks
from snsfilter.cost.topic import Topic
from snsfilter.sns import Subscription
from snsfilter.sns.topic import DEFAULT_MAX_SIZE

BODY_FILTERING = "Body filtering"
_GB = "GB"


@dataclass(frozen=True, slots=True)
class Line:
    """`price` buys one GB, or a million of any other unit. `free` units are not paid for."""

    name: str
    quantity: Decimal
    unit: str
    price: Decimal
    free: Decimal = Decimal(0)

    @property
    def price_per(self) -> int:
        return 1 if self.unit == _GB else MILLION

    @property
    def usd(self) -> Decimal:
        return max(self.quantity - self.free, Decimal(0)) * self.price / self.price_per


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that may be on the real bill and is not in the total."""

    name: str
    reason: str
    subscriptions: tuple[str, ...] = ()


def lines(topic: Topic) -> tuple[Line, ...]:
    scanned = topic.scan_gb * topic.scans
    filtering = Line(BODY_FILTERING, scanned, _GB, topic.prices[Item.BODY_FILTERING_GB])
    return (filtering, *(_fifo_lines if topic.is_fifo else _standard_lines)(topic))


def _standard_lines(topic: Topic) -> Iterator[Line]:
    prices = topic.prices
    requests = topic.published(lambda size: _requests(size, topic.batch_size))
    free = prices[Item.FREE_REQUESTS] if topic.settings.free_tier else Decimal(0)
    yield Line("Publish requests", requests, "requests", prices[Item.REQUESTS_MILLION], free)
    counts: dict[Consumer, Decimal] = defaultdict(Decimal)
    for subscription in topic.subscriptions:
        if subscription.protocol and (consumer := consumer_of(subscription, topic)):
            counts[consumer] += topic.delivered(subscription, chunks)
    for consumer, count in counts.items():
        free = prices[ALLOWANCES[consumer]] if consumer in ALLOWANCES else Decimal(0)
        price = delivery_price(consumer, topic)
        yield Line(delivery_line(consumer), count, "deliveries", price, free)


def delivery_line(consumer: Consumer) -> str:
    return f"Deliveries to {consumer}"


def _requests(size: int, batch_size: Decimal) -> Decimal:
    """One message's share of a batch of its like, which must fit the limit of one call."""
    together = min(batch_size, Decimal(max(1, DEFAULT_MAX_SIZE // max(size, 1))))
    return chunks(ceil(size * together)) / together


def _fifo_lines(topic: Topic) -> Iterator[Line]:
    prices, settings, count = topic.prices, topic.settings, topic.traffic.monthly_messages
    payload = topic.published(lambda size: max(size, settings.kilobyte)) / settings.gigabyte
    yield Line("FIFO publishes", count, "messages", prices[Item.FIFO_PUBLISH_MILLION])
    yield Line("FIFO publish payload", payload, _GB, prices[Item.FIFO_PUBLISH_GB])
    # Every subscription is billed for every message, filtered out or not.
    copies = len(topic.subscriptions)
    price, gb_price = prices[Item.FIFO_SUBSCRIPTION_MILLION], prices[Item.FIFO_SUBSCRIPTION_GB]
    yield Line("FIFO subscription messages", count * copies, "messages", price)
    yield Line("FIFO subscription payload", payload * copies, _GB, gb_price)


def omissions(topic: Topic) -> tuple[Omission, ...]:
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for subscription in topic.subscriptions:
        if unpriced := _unpriced(subscription, topic):
            names[unpriced].append(subscription.name)
    found = [Omission(name, reason, tuple(group)) for (name, reason), group in names.items()]
    found.append(Omission("Data transfer", "it depends on where the subscribers are"))
    if topic.is_fifo:
        found.append(Omission("The FIFO archive and replays", "they depend on the archive policy"))
    return tuple(found)


def _unpriced(subscription: Subscription, topic: Topic) -> tuple[str, str] | None:
    """What is left out for this subscription, and why. FIFO rates do not depend on the protocol."""
    protocol = subscription.protocol
    if protocol is None:
        return None if topic.is_fifo else ("Deliveries", "the protocol is not known")
    if protocol == "sms":
        return "SMS", "its price depends on the country"
    if consumer_of(subscription, topic) is None:
        what = "The downstream cost" if topic.is_fifo else "Deliveries"
        return what, f"the protocol {quoted(protocol)} has no price"
    return None
