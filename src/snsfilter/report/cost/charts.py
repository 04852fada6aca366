"""An estimate's charts, drawn by matplotlib as SVG."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter, StrMethodFormatter
from msgspec import Struct

from snsfilter.base.secrets import masked
from snsfilter.base.text import printable
from snsfilter.cost import Estimate, Payoff
from snsfilter.cost.consumers import Consumer, break_even_share
from snsfilter.cost.payoff import Basis
from snsfilter.cost.volume import LARGEST_MESSAGE, total
from snsfilter.policy import Scope
from snsfilter.report.numbers import dollars

_MOST_BARS = 20
_LONGEST_LABEL = 40
_COST, _SAVING, _GUIDE = "#d1600d", "#1b6ca8", "#555555"
_COMMON_CONSUMERS = [Consumer.QUEUE, Consumer.LAMBDA, Consumer.HTTP]
_STYLE = {
    "text.parse_math": False,  # a name or an amount with `$` is text
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "snsfilter",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class Chart(Struct, frozen=True):
    title: str
    caption: str
    svg: bytes


def charts(estimate: Estimate) -> Iterator[Chart]:
    bars = min(len(estimate.subscriptions), _MOST_BARS)
    yield _chart(
        "What each filter costs and avoids", _draw_subscriptions, estimate, 1.4 + 0.42 * bars
    )
    yield _chart("Message sizes", _draw_sizes, estimate, 2.8)
    yield _chart("Break-even", _draw_break_even, estimate, 4.2)


def _chart(
    title: str, draw: Callable[[Axes, Estimate], str], estimate: Estimate, height: float
) -> Chart:
    with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(9, height), layout="constrained")
        caption = draw(figure.subplots(), estimate)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Chart(title, caption, svg.getvalue())


def _draw_subscriptions(axes: Axes, estimate: Estimate) -> str:
    ranked = sorted(estimate.subscriptions, key=lambda p: (-p.scan_usd, -(p.avoided_usd or 0)))
    shown = ranked[:_MOST_BARS]
    rows = np.arange(len(shown))
    scans = [float(payoff.scan_usd) for payoff in shown]
    avoided = [float(payoff.avoided_usd or 0) for payoff in shown]
    bars = axes.barh(rows - 0.2, scans, 0.4, color=_COST, label="Scan cost")
    axes.bar_label(bars, [_scan_label(payoff) for payoff in shown], padding=3, fontsize=8)
    bars = axes.barh(rows + 0.2, avoided, 0.4, color=_SAVING, label="Downstream cost avoided")
    axes.bar_label(bars, [_avoided_label(payoff) for payoff in shown], padding=3, fontsize=8)
    axes.set_yticks(rows, [_label(payoff.name) for payoff in shown])
    axes.invert_yaxis()
    axes.set_xlim(0, 1.15 * max([*scans, *avoided, 0.05]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("${x:,.10g}"))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    rest = f" These are the {len(shown)} largest of {len(ranked):,}." if ranked[_MOST_BARS:] else ""
    return f"Dollars a month. A filter pays when it avoids more than its scan costs.{rest}"


def _scan_label(payoff: Payoff) -> str:
    return dollars(payoff.scan_usd) if payoff.scope is Scope.BODY else payoff.verdict


def _avoided_label(payoff: Payoff) -> str:
    if payoff.avoided_usd is None:
        return "not priced" if payoff.scope else ""
    return dollars(payoff.avoided_usd)


def _draw_sizes(axes: Axes, estimate: Estimate) -> str:
    traffic, settings = estimate.scenario.traffic, estimate.scenario.settings
    sizes = estimate.scenario.scanned_sizes
    shares = [count / traffic.seen for count in sizes.values()]
    bins = np.geomspace(1, LARGEST_MESSAGE + 1, 121)
    axes.hist(list(sizes), list(bins), weights=shares, color=_SAVING)
    if settings.minimum:
        axes.axvline(settings.minimum, color=_GUIDE, linestyle="--", label="Billed minimum")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
    _size_axis(axes, min(sizes), max(sizes))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("Share of messages")
    if traffic.delivered is None:
        return "Only one size is known. Samples would show the spread."
    return f"The sizes of {traffic.seen:,} messages, from {min(sizes):,} to {max(sizes):,} bytes."


def _draw_break_even(axes: Axes, estimate: Estimate) -> str:
    scenario = estimate.scenario
    filters = [p for p in estimate.subscriptions if p.scope is Scope.BODY]
    used = {payoff.consumer for payoff in filters or estimate.subscriptions}
    consumers = [each for each in Consumer if each in used] or _COMMON_CONSUMERS
    mean = (
        float(total(scenario.scanned_sizes, scenario.settings.scanned_bytes))
        / scenario.traffic.seen
    )
    sizes = np.unique(np.geomspace(1, LARGEST_MESSAGE, 600).astype(int)).tolist()
    priced = [p for p in filters if p.consumer and p.match_rate.basis is not Basis.ASSUMED]
    for consumer in consumers:
        shares = [break_even_share(consumer, scenario, size) for size in sizes]
        curve = [np.nan if share is None else float(share) for share in shares]
        (line,) = axes.plot(sizes, curve, label=consumer)
        rejected = [1 - float(p.match_rate.share) for p in priced if p.consumer is consumer]
        axes.plot([mean] * len(rejected), rejected, "o", color=line.get_color(), clip_on=False)
    _label_dots(axes, mean, priced)
    axes.axvline(mean, color=_GUIDE, linestyle=":", label="Mean billed size")
    _size_axis(axes, mean, mean)
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("Share of messages rejected")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), ncols=5)
    dots = " Each dot is a body filter, at the mean billed size." if priced else ""
    return (
        "A body filter pays above its consumer's curve, and never once the curve has left the "
        f"chart. The curves leave free deliveries out.{dots}"
    )


def _label_dots(axes: Axes, size: float, payoffs: list[Payoff]) -> None:
    """Name the dots that have room for it."""
    free_from = -1.0
    for payoff in sorted(payoffs, key=lambda p: -p.match_rate.share):
        if (rejected := 1 - float(payoff.match_rate.share)) >= free_from:
            axes.text(size / 1.08, rejected, _label(payoff.name), size=8, ha="right", va="center")
            free_from = rejected + 0.05


def _size_axis(axes: Axes, smallest: float, largest: float) -> None:
    axes.set_xscale("log")
    axes.set_xlim(min(100, smallest / 2), max(100_000, largest * 2))
    axes.xaxis.set_major_formatter(EngFormatter("B"))
    axes.set_xlabel("Bytes scanned in a message")


def _label(name: str) -> str:
    """Long names, such as ARNs, differ at their ends."""
    text = printable(masked(name))
    return text if len(text) <= _LONGEST_LABEL else "..." + text[-_LONGEST_LABEL:]
