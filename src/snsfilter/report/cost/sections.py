"""An estimate in words and tables, which the terminal and the page both show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TypeVar

from snsfilter.base.text import counted, json_line, listed, quoted
from snsfilter.cost import Advice, Estimate, Payoff
from snsfilter.cost.advice import HOW_TO_SEND
from snsfilter.cost.bill import Line, Omission, total
from snsfilter.cost.payoff import Basis, MatchRate
from snsfilter.cost.topics import WholeBill
from snsfilter.policy import Scope
from snsfilter.report.blocks import Block, Bullets, Code, Section, TableBlock
from snsfilter.report.numbers import dollars, figure, percent

_UNPRICED = "not priced"
_SAVINGS_SHOWN = 5
_ROWS_SHOWN = 12
_ADVICE_SHOWN = 3
_FIGURES = ("Estimate", "Low", "High")

_Item = TypeVar("_Item")


def of_topic(estimate: Estimate) -> list[Block]:
    figures = (estimate, estimate.low, estimate.high)
    headline = TableBlock(
        (f"A month in {estimate.scenario.prices.region}", *_FIGURES),
        [
            ("SNS bill", *(dollars(each.total_usd) for each in figures)),
            ("of which body filtering", *(dollars(each.body_filtering_usd) for each in figures)),
        ],
        _FIGURES,
    )
    savings = [(each.monthly_usd, each.change) for each in estimate.savings]
    sections = [
        _what_to_do(savings, estimate.total_usd),
        Section("Subscriptions", list(_subscriptions(estimate.subscriptions))),
        Section("The bill", [_bill(estimate)]),
        Section("Advice", list(_all_advice(estimate))),
        _bullets("Not priced", map(_omission, estimate.not_priced)),
        _bullets("Assumptions", estimate.assumptions),
    ]
    return [headline, *(section for section in sections if section.blocks)]


def of_topics(bill: WholeBill) -> list[Block]:
    estimates = sorted(bill.estimates, key=lambda each: -each.total_usd)
    amounts = [
        (e.total_usd, e.low.total_usd, e.high.total_usd, e.body_filtering_usd) for e in estimates
    ]
    rows = [(topic_name(e), *map(dollars, a)) for e, a in zip(estimates, amounts, strict=True)]
    rows.append(("Total", *(dollars(total(column)) for column in zip(*amounts, strict=True))))
    numbers = (*_FIGURES, "Body filtering")
    savings = [
        (saving.monthly_usd, f"{short_name(each)}: {saving.change}")
        for each in estimates
        for saving in each.savings
    ]
    omitted = [f"{short_name(e)}: {_omission(each)}" for e in estimates for each in e.not_priced]
    if bill.unpriced_topics:
        omitted.insert(0, f"No traffic was given for {listed(bill.unpriced_topics, 20)}.")
    sections = [
        _what_to_do(savings, bill.total_usd),
        _bullets("Not priced", omitted),
        *(
            Section(f"Subscriptions, bill and assumptions of {topic_name(e)}", of_topic(e), True)
            for e in estimates
        ),
    ]
    headline = TableBlock(("A month of SNS", *numbers), rows, numbers)
    return [headline, *(section for section in sections if section.blocks)]


def topic_name(estimate: Estimate) -> str:
    return estimate.scenario.topic.name or "the topic"


def short_name(estimate: Estimate) -> str:
    arn = estimate.scenario.topic.arn
    return arn.name if arn else topic_name(estimate)


def _bullets(title: str, items: Iterable[str]) -> Section:
    listed_items = list(items)
    return Section(title, [Bullets(listed_items)] if listed_items else [])


def _first_few(
    items: Sequence[_Item],
    most: int,
    show: Callable[[Sequence[_Item]], Iterable[Block]],
    describe_rest: Callable[[Sequence[_Item]], str],
) -> Iterator[Block]:
    if items:
        yield from show(items[:most])
    if rest := items[most:]:
        yield Section(describe_rest(rest), list(show(rest)), is_folded=True)


def _what_to_do(savings: Iterable[tuple[Decimal, str]], bill_usd: Decimal) -> Section:
    ranked = sorted(savings, key=lambda each: -each[0])
    if not ranked:
        return Section("What to do", ["No change to the filters or to batching would save money."])
    blocks = _first_few(
        ranked,
        _SAVINGS_SHOWN,
        lambda some: [
            TableBlock(("Saves", "Change"), [(dollars(a), c) for a, c in some], ("Saves",))
        ],
        lambda rest: f"{counted(len(rest), 'more change')}: {dollars(total(a for a, _ in rest))}",
    )
    avoidable = dollars(total(amount for amount, _ in ranked))
    return Section(f"What to do: {avoidable} of the {dollars(bill_usd)} can be avoided", [*blocks])


def _subscriptions(payoffs: Sequence[Payoff]) -> Iterator[Block]:
    if len(payoffs) > _ROWS_SHOWN:
        payoffs = sorted(payoffs, key=lambda each: -each.total_usd)
    costs = ("Match rate", "SNS", "Downstream", "Whole cost", "Avoided")
    yield from _first_few(
        payoffs,
        _ROWS_SHOWN,
        lambda some: [
            TableBlock(("Name", "Protocol", "Filter", *costs), [*map(_row, some)], costs)
        ],
        lambda rest: (
            f"{counted(len(rest), 'more subscription')}: "
            f"{dollars(total(each.total_usd for each in rest))}"
        ),
    )
    filters = [each for each in payoffs if each.scope is Scope.BODY]
    if len(filters) > _ROWS_SHOWN:
        filters.sort(key=lambda each: each.net_usd or 0)
    scans = ("Scanned GB", "Scan cost", "Break-even")
    yield from _first_few(
        filters,
        _ROWS_SHOWN,
        lambda some: [
            TableBlock(("Body filter", *scans, "Verdict"), [*map(_body_row, some)], scans)
        ],
        lambda rest: (
            f"{counted(len(rest), 'more body filter')}, "
            f"of which {sum(each.pays is True for each in rest):,} pay"
        ),
    )


def _row(payoff: Payoff) -> list[str]:
    downstream, avoided = (
        _UNPRICED if amount is None else dollars(amount)
        for amount in (payoff.downstream_usd, payoff.avoided_usd)
    )
    return [
        payoff.name,
        payoff.protocol or "unknown (as sqs)",
        {Scope.BODY: "body", Scope.ATTRIBUTES: "attributes", None: "none"}[payoff.scope],
        _match_rate(payoff.match_rate),
        dollars(payoff.sns_usd),
        downstream,
        _UNPRICED if payoff.downstream_usd is None else dollars(payoff.total_usd),
        avoided if payoff.scope else "",
    ]


def _body_row(payoff: Payoff) -> list[str]:
    break_even = "never" if payoff.break_even is None else f"reject {percent(payoff.break_even)}"
    return [
        payoff.name,
        figure(payoff.scanned_gb),
        dollars(payoff.scan_usd),
        _UNPRICED if payoff.avoided_usd is None else break_even,
        _verdict(payoff),
    ]


def _match_rate(rate: MatchRate) -> str:
    if rate.basis is Basis.BLOCKED:
        return "gets nothing"
    if rate.interval:
        return f"{percent(rate.share)} ({'-'.join(map(percent, rate.interval))})"
    return percent(rate.share) + (" (assumed)" if rate.basis is Basis.ASSUMED else "")


def _verdict(payoff: Payoff) -> str:
    if payoff.pays is None or payoff.net_usd is None:
        return payoff.verdict
    net = dollars(abs(payoff.net_usd))
    words = f"pays: saves {net}" if payoff.pays else f"loses {net}"
    return words + (" (too few samples to be sure)" if payoff.is_close else "")


def _bill(estimate: Estimate) -> TableBlock:
    rows = [*map(_line, estimate.lines), ("Total", "", "", "", dollars(estimate.total_usd))]
    numbers = ("Quantity", "Free", "Price", "Cost")
    return TableBlock(("Line", *numbers), rows, numbers)


def _line(line: Line) -> tuple[str, ...]:
    is_volume = line.price_per == 1
    cents = line.price == round(line.price, 2)
    price = f"${line.price:.2f}" if cents else f"${line.price.normalize():f}"
    return (
        line.name,
        f"{figure(line.quantity)} {line.unit}" if is_volume else f"{line.quantity:,.0f}",
        f"{line.free:,.0f}" if line.free else "",
        f"{price}/{line.unit.removesuffix('s') if is_volume else 'M'}" if line.price else "free",
        dollars(line.usd),
    )


def _omission(omission: Omission) -> str:
    whom = f" for {listed(omission.subscriptions, 20)}" if omission.subscriptions else ""
    return f"{omission.name}{whom}: {omission.reason}."


def _all_advice(estimate: Estimate) -> Iterator[Block]:
    yield from _first_few(
        estimate.advice,
        _ADVICE_SHOWN,
        lambda some: [block for advice in some for block in _advice(advice)],
        lambda rest: f"The attribute policies of {counted(len(rest), 'more subscription')}",
    )
    if estimate.advice:
        yield HOW_TO_SEND
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for withheld in estimate.advice_withheld:
        by_reason[withheld.reason].append(withheld.subscription)
    yield from _first_few(
        list(by_reason.items()),
        _ADVICE_SHOWN,
        lambda some: [f"No attribute policy can stand for {listed(n)}: {why}." for why, n in some],
        lambda rest: f"{counted(len(rest), 'more reason')} to keep a body policy",
    )


def _advice(advice: Advice) -> Iterator[Block]:
    provided = f", as long as {' and '.join(advice.conditions)}" if advice.conditions else ""
    yield (
        f"{quoted(advice.subscription)} would save {dollars(advice.monthly_saving_usd)} a month "
        f"with this attribute policy{provided}:"
    )
    yield Code(json_line(advice.policy))
    yield TableBlock(
        ("Attribute to send", "Type", "Body field", "In the samples"),
        [(each.name, each.data_type, each.path, each.evidence) for each in advice.attributes],
    )
