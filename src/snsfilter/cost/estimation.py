"""Put the bill, the payoffs and the advice together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal, localcontext
from os import PathLike

from msgspec import Struct

from snsfilter.base.errors import InputError
from snsfilter.base.spelling import nearest
from snsfilter.base.text import quoted
from snsfilter.cost import bill
from snsfilter.cost.advice import Advice, Withheld, advise
from snsfilter.cost.assumptions import assumptions
from snsfilter.cost.bill import Line, Omission
from snsfilter.cost.payoff import Payoff, payoffs
from snsfilter.cost.prices import DEFAULT_REGION, load_prices, read_price_file
from snsfilter.cost.savings import Saving, savings
from snsfilter.cost.scenario import Scenario
from snsfilter.cost.settings import Settings
from snsfilter.cost.volume import Traffic
from snsfilter.sns import Subscription, Topic, topic_of

_ARITHMETIC = Context(prec=80)


@dataclass(frozen=True, slots=True)
class Totals:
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
    low: Totals
    high: Totals
    readings: tuple[Totals, ...]
    lines: tuple[Line, ...]
    not_priced: tuple[Omission, ...]
    subscriptions: tuple[Payoff, ...]
    advice: tuple[Advice, ...]
    advice_withheld: tuple[Withheld, ...]
    assumptions: tuple[str, ...]
    savings: tuple[Saving, ...]
    scenario: Scenario = field(repr=False)

    @property
    def avoidable_usd(self) -> Decimal:
        return bill.total(each.monthly_usd for each in self.savings)

    @property
    def transfer_gb(self) -> Decimal:
        return bill.total(each.transfer_gb for each in self.subscriptions)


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
    check_match_rates(subscriptions, traffic.match_rates)
    pricing = Pricing(settings or Settings(), region, prices, fifo)
    return estimate_of(pricing.scenario(topic_of(subscriptions), subscriptions, traffic))


class Pricing(Struct, frozen=True):
    """The arguments of `estimate` that are the same for every topic."""

    settings: Settings
    region: str | None = None
    file: str | PathLike[str] | None = None
    fifo: bool = False

    def check(self, topic: Topic) -> None:
        """Fail on a bad price file or Region before a long replay, not after it."""
        if region := self.region or _region_of(topic):
            load_prices(region, self.file)
        elif self.file:
            read_price_file(self.file)

    def scenario(
        self, topic: Topic, subscriptions: Sequence[Subscription], traffic: Traffic
    ) -> Scenario:
        for each in subscriptions if traffic.delivered is not None else ():
            if each.name not in (traffic.delivered or ()):
                raise InputError(f"the samples were not routed to {quoted(each.name)}")
        # A bare policy or a template gives no ARN, but the samples may.
        sampled = Topic.called(next((m.topic for m in traffic.examples if m.topic), None))
        deployed = topic if _region_of(topic) else sampled
        is_fifo = bool(self.fifo or topic.fifo or deployed.fifo)
        region = self.region or _region_of(deployed) or DEFAULT_REGION
        prices = load_prices(region, self.file)
        topic = topic.limited_to(traffic.max_size)
        return Scenario(topic, subscriptions, is_fifo, traffic, prices, self.settings)


def estimate_of(scenario: Scenario) -> Estimate:
    with localcontext(_ARITHMETIC):
        lines, chosen = bill.lines(scenario), totals(scenario)
        readings = tuple(totals(replace(scenario, settings=s)) for s in _open_settings(scenario))
        bounds = [chosen, *readings, *_worst_spread(scenario)]
        each = payoffs(scenario, lines)
        answers = list(advise(scenario, each))
        advice = tuple(answer for answer in answers if isinstance(answer, Advice))
        return Estimate(
            total_usd=chosen.total_usd,
            body_filtering_usd=chosen.body_filtering_usd,
            low=min(bounds, key=lambda reading: reading.total_usd),
            high=max(bounds, key=lambda reading: reading.total_usd),
            readings=readings,
            lines=lines,
            not_priced=bill.omissions(scenario),
            subscriptions=each,
            advice=advice,
            advice_withheld=tuple(answer for answer in answers if isinstance(answer, Withheld)),
            assumptions=tuple(assumptions(scenario, each)),
            savings=savings(scenario, each, advice),
            scenario=scenario,
        )


def _region_of(topic: Topic) -> str | None:
    """A template may leave a gap in the ARN where the Region goes."""
    return topic.arn.region if topic.arn and topic.arn.region[:1].isalpha() else None


def check_match_rates(subscriptions: Iterable[Subscription], names: Iterable[str | None]) -> None:
    filtering = {each.name for each in subscriptions if each.filter.text is not None}
    for name in names:
        if name is not None and name not in filtering:
            close = nearest(name, filtering)
            raise InputError(
                f"a match rate is given for {quoted(name)}, which is no subscription with a policy"
                + (f"; did you mean {quoted(close)}?" if close else "")
            )


def _open_settings(scenario: Scenario) -> Iterator[Settings]:
    for binary_units in (False, True):
        for minimum_bytes in (None, 0):
            yield replace(scenario.settings, binary_units=binary_units, minimum_bytes=minimum_bytes)


def _worst_spread(scenario: Scenario) -> Iterator[Totals]:
    """With only the mean known, a minimum can add up to its whole size to each message."""
    if scenario.traffic.sizes_vary_unseen:
        settings = replace(scenario.settings, binary_units=False, scan_attributes=False)
        extra = max(settings.minimum, settings.kilobyte)
        sizes = {size + extra: count for size, count in scenario.traffic.sizes.items()}
        # On a standard topic only scans have a minimum.
        published = sizes if scenario.is_fifo else scenario.traffic.sizes
        traffic = replace(scenario.traffic, sizes=published, body_sizes=sizes)
        yield totals(replace(scenario, traffic=traffic, settings=settings))


def totals(scenario: Scenario) -> Totals:
    lines = bill.lines(scenario)
    filtering = next(line.usd for line in lines if line.name == bill.BODY_FILTERING)
    total = bill.total(line.usd for line in lines)
    return Totals(scenario.settings.minimum, scenario.settings.gigabyte, total, filtering)
