"""An estimate in words and tables, which the terminal and the page both show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext

from snsfilter.base.text import json_line, listed, quoted
from snsfilter.cost import Advice, Estimate, Payoff
from snsfilter.cost.advice import HOW_TO_SEND
from snsfilter.cost.bill import Line, Omission
from snsfilter.cost.payoff import Basis, MatchRate
from snsfilter.policy import Scope

_UNPRICED = "not priced"


@dataclass(frozen=True, slots=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, slots=True)
class Code:
    text: str


Block = str | Table | Bullets | Code


def headline(estimate: Estimate) -> Table:
    figures = (estimate, estimate.low, estimate.high)
    return Table(
        (f"A month in {estimate.topic.prices.region}", "Estimate", "Low", "High"),
        [
            ("SNS bill", *(dollars(each.total_usd) for each in figures)),
            ("of which body filtering", *(dollars(each.body_filtering_usd) for each in figures)),
        ],
        ("Estimate", "Low", "High"),
    )


def sections(estimate: Estimate) -> dict[str, list[Block]]:
    """The blocks under each title."""
    found: dict[str, list[Block]] = {
        "Subscriptions": list(_subscriptions(estimate.subscriptions)),
        "The bill": [_bill(estimate)],
        "Not priced": [Bullets(list(map(_omission, estimate.not_priced)))],
        "Advice": list(_all_advice(estimate)),
        "Assumptions": [Bullets(estimate.assumptions)],
    }
    return {title: blocks for title, blocks in found.items() if blocks}


def _subscriptions(payoffs: Sequence[Payoff]) -> Iterator[Block]:
    numbers: tuple[str, ...] = ("Match rate", "Avoided")
    yield Table(("Name", "Protocol", "Filter", *numbers), list(map(_row, payoffs)), numbers)
    if rows := [_body_row(payoff) for payoff in payoffs if payoff.scope is Scope.BODY]:
        numbers = ("Scanned GB", "Scan cost", "Break-even")
        yield Table(("Body filter", *numbers, "Verdict"), rows, numbers)


def _row(payoff: Payoff) -> list[str]:
    avoided = _UNPRICED if payoff.avoided_usd is None else dollars(payoff.avoided_usd)
    return [
        payoff.name,
        payoff.protocol or ("unknown (as sqs)" if payoff.scope else "unknown"),
        {Scope.BODY: "body", Scope.ATTRIBUTES: "attributes (free)", None: "none"}[payoff.scope],
        _match_rate(payoff.match_rate),
        avoided if payoff.scope else "",
    ]


def _body_row(payoff: Payoff) -> list[str]:
    break_even = "never" if payoff.break_even is None else f"reject {percent(payoff.break_even)}"
    return [
        payoff.name,
        _figure(payoff.scanned_gb),
        dollars(payoff.scan_usd),
        _UNPRICED if payoff.avoided_usd is None else break_even,
        _verdict(payoff),
    ]


def _match_rate(rate: MatchRate) -> str:
    if rate.interval:
        return f"{percent(rate.share)} ({'-'.join(map(percent, rate.interval))})"
    return percent(rate.share) + (" (assumed)" if rate.basis is Basis.ASSUMED else "")


def _verdict(payoff: Payoff) -> str:
    if payoff.pays is None or payoff.net_usd is None:
        return payoff.verdict
    net = dollars(abs(payoff.net_usd))
    words = f"pays: saves {net}" if payoff.pays else f"loses {net}"
    return words + (" (too few samples to be sure)" if payoff.is_close else "")


def _bill(estimate: Estimate) -> Table:
    rows = [*map(_line, estimate.lines), ("Total", "", "", "", dollars(estimate.total_usd))]
    numbers = ("Quantity", "Free", "Price", "Cost")
    return Table(("Line", *numbers), rows, numbers)


def _line(line: Line) -> tuple[str, ...]:
    is_volume = line.price_per == 1
    cents = line.price == round(line.price, 2)
    price = f"${line.price:.2f}" if cents else f"${line.price.normalize():f}"
    return (
        line.name,
        f"{_figure(line.quantity)} {line.unit}" if is_volume else f"{line.quantity:,.0f}",
        f"{line.free:,.0f}" if line.free else "",
        f"{price}/{line.unit if is_volume else 'M'}" if line.price else "free",
        dollars(line.usd),
    )


def _omission(omission: Omission) -> str:
    whom = f" for {listed(omission.subscriptions, 20)}" if omission.subscriptions else ""
    return f"{omission.name}{whom}: {omission.reason}."


def _all_advice(estimate: Estimate) -> Iterator[Block]:
    for advice in estimate.advice:
        yield from _advice(advice)
    if estimate.advice:
        yield HOW_TO_SEND
    for withheld in estimate.advice_withheld:
        yield f"Keep the body policy of {quoted(withheld.subscription)}: {withheld.reason}."


def _advice(advice: Advice) -> Iterator[Block]:
    provided = f", as long as {' and '.join(advice.conditions)}" if advice.conditions else ""
    yield (
        f"{quoted(advice.subscription)} would save {dollars(advice.monthly_saving_usd)} a month "
        f"with this attribute policy{provided}:"
    )
    yield Code(json_line(advice.policy))
    yield Table(
        ("Attribute to send", "Type", "Body field", "In the samples"),
        [(each.name, each.data_type, each.path, each.evidence) for each in advice.attributes],
    )


def dollars(amount: Decimal) -> str:
    """To the cent, but an amount below one never looks like zero."""
    if 0 < amount < Decimal("0.01"):
        return f"${_figure(amount, digits=2)}"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"${amount:,.2f}"


def percent(share: Decimal) -> str:
    """Only all is 100%, and only none is 0%."""
    if Decimal("0.9995") <= share < 1:
        return ">99.9%"
    if 0 < share < Decimal("0.001"):
        return "<0.1%"
    return f"{share:.1%}".replace(".0%", "%")


def _figure(number: Decimal, digits: int = 3) -> str:
    """With at least `digits` that count, and no exponent."""
    places = max(0, digits - 1 - number.adjusted()) if number else 0
    text = f"{number:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text
