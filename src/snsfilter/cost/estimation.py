"""Put the bill, the payoffs and the advice together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal, localcontext
from os import PathLike

from snsfilter.base.errors import InputError
from snsfilter.base.spelling import nearest
from snsfilter.base.text import listed, quoted
from snsfilter.cost import bill
from snsfilter.cost.advice import Advice, Withheld, advise
from snsfilter.cost.assumptions import assumptions
from snsfilter.cost.bill import Line, Omission
from snsfilter.cost.payoff import Payoff, payoffs
from snsfilter.cost.prices import DEFAULT_REGION, load_prices
from snsfilter.cost.settings import Settings
from snsfilter.cost.topic import Topic, scope_of
from snsfilter.cost.volume import Traffic
from snsfilter.sns import Arn, Subscription

_ARITHMETIC = Context(prec=80)


@dataclass(frozen=True, slots=True)
class Reading:
    """The bill under one answer to the questions that AWS leaves open."""

    minimum_bytes: int
    gigabyte_bytes: int
    total_usd: Decimal
    body_filtering_usd: Decimal


@dataclass(frozen=True, slots=True)
class Estimate:
    """A month, in US dollars. `low` and `high` bound the total."""

    total_usd: Decimal
    body_filtering_usd: Decimal
    low: Reading
    high: Reading
    readings: tuple[Reading, ...]
    lines: tuple[Line, ...]
    not_priced: tuple[Omission, ...]
    subscriptions: tuple[Payoff, ...]
    advice: tuple[Advice, ...]
    advice_withheld: tuple[Withheld, ...]
    assumptions: tuple[str, ...]
    topic: Topic = field(repr=False)


def estimate(
    subscriptions: Iterable[Subscription],
    traffic: Traffic,
    settings: Settings | None = None,
    *,
    region: str | None = None,
    prices: str | PathLike[str] | None = None,
    fifo: bool = False,
) -> Estimate:
    """The monthly bill of one topic. `prices` is a file that replaces the built-in one.

    The Region is `region`, else the topic's own, else us-east-1. `fifo` is for a topic that
    neither the subscriptions nor the samples name.
    """
    subscriptions = tuple(subscriptions)
    if not all(isinstance(each, Subscription) for each in subscriptions):
        raise TypeError("an estimate takes subscriptions, as snsfilter.load returns them")
    _check_names(subscriptions, traffic)
    name = _topic_name(subscriptions)
    # A bare policy or a template gives no ARN, but the samples may.
    sampled = next((each.topic for each in traffic.examples if each.topic), "")
    arn = name if _region_in(name) else sampled
    is_fifo = (
        fifo or any(each.subscribed_to.fifo for each in subscriptions) or arn.endswith(".fifo")
    )
    price_list = load_prices(region or _region_in(arn) or DEFAULT_REGION, prices)
    topic = Topic(subscriptions, is_fifo, traffic, price_list, settings or Settings())
    with localcontext(_ARITHMETIC):
        lines = bill.lines(topic)
        chosen = _reading(topic)
        readings = tuple(_reading(replace(topic, settings=s)) for s in _open_settings(topic))
        bounds = [chosen, *readings, *_worst_spread(topic)]
        each = payoffs(topic, lines)
        answers = list(advise(topic, each))
        return Estimate(
            total_usd=chosen.total_usd,
            body_filtering_usd=chosen.body_filtering_usd,
            low=min(bounds, key=lambda reading: reading.total_usd),
            high=max(bounds, key=lambda reading: reading.total_usd),
            readings=readings,
            lines=lines,
            not_priced=bill.omissions(topic),
            subscriptions=each,
            advice=tuple(answer for answer in answers if isinstance(answer, Advice)),
            advice_withheld=tuple(answer for answer in answers if isinstance(answer, Withheld)),
            assumptions=tuple(assumptions(topic, each)),
            topic=topic,
        )


def check_prices(
    subscriptions: Sequence[Subscription], region: str | None, file: str | PathLike[str] | None
) -> None:
    """Fail on a Region without prices before a long replay, not after it."""
    if region := region or _region_in(_topic_name(subscriptions)):
        load_prices(region, file)


def _region_in(topic: str) -> str | None:
    match topic.split(":"):
        case ["arn", _, "sns", region, _, _] if region[:1].isalpha():
            return region
        case _:
            return None


def _topic_name(subscriptions: Sequence[Subscription]) -> str:
    topics = sorted(
        {each.topic for each in subscriptions if each.topic}
        or {str(arn.topic) for each in subscriptions if (arn := Arn.parse(each.name)) and arn.topic}
    )
    if len(topics) > 1:
        raise InputError(f"an estimate is for one topic, and these are of {listed(topics)}")
    return topics[0] if topics else ""


def _check_names(subscriptions: Sequence[Subscription], traffic: Traffic) -> None:
    filtering = {each.name for each in subscriptions if scope_of(each)}
    for name in traffic.match_rates:
        if name is not None and name not in filtering:
            close = nearest(name, filtering)
            raise InputError(
                f"a match rate is given for {quoted(name)}, which is no subscription with a policy"
                + (f"; did you mean {quoted(close)}?" if close else "")
            )
    if traffic.delivered is not None:
        for each in subscriptions:
            if each.name not in traffic.delivered:
                raise InputError(f"the samples were not routed to {quoted(each.name)}")


def _open_settings(topic: Topic) -> Iterator[Settings]:
    for binary_units in (False, True):
        for minimum_bytes in (None, 0):
            yield replace(topic.settings, binary_units=binary_units, minimum_bytes=minimum_bytes)


def _worst_spread(topic: Topic) -> Iterator[Reading]:
    """With only the mean known, a minimum can add up to its whole size to each message."""
    if topic.traffic.sizes_vary_unseen:
        settings = replace(topic.settings, binary_units=False, scan_attributes=False)
        extra = max(settings.minimum, settings.kilobyte)
        sizes = {size + extra: count for size, count in topic.traffic.sizes.items()}
        # On a standard topic only scans have a minimum.
        published = sizes if topic.is_fifo else topic.traffic.sizes
        traffic = replace(topic.traffic, sizes=published, body_sizes=sizes)
        yield _reading(replace(topic, traffic=traffic, settings=settings))


def _reading(topic: Topic) -> Reading:
    lines = bill.lines(topic)
    filtering = next(line.usd for line in lines if line.name == bill.BODY_FILTERING)
    total = sum((line.usd for line in lines), Decimal(0))
    return Reading(topic.settings.minimum, topic.settings.gigabyte, total, filtering)
