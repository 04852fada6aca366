"""An estimate as JSON. Amounts are numbers, unrounded; what is not priced is null."""

from __future__ import annotations

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from snsfilter.cost import Advice, Estimate, Payoff
from snsfilter.cost.advice import HOW_TO_SEND


def document(estimate: Estimate) -> Any:
    topic, traffic = estimate.topic, estimate.topic.traffic
    return _plain(
        {
            "total_usd": estimate.total_usd,
            "body_filtering_usd": estimate.body_filtering_usd,
            "low": asdict(estimate.low),
            "high": asdict(estimate.high),
            "readings": list(map(asdict, estimate.readings)),
            "region": topic.prices.region,
            "prices_date": topic.prices.date,
            "fifo": topic.is_fifo,
            "monthly_messages": traffic.monthly_messages,
            "mean_message_bytes": traffic.mean_size,
            "sample_messages": None if traffic.delivered is None else traffic.seen,
            "lines": [
                asdict(line) | {"price_per": line.price_per, "usd": line.usd}
                for line in estimate.lines
            ],
            "not_priced": list(map(asdict, estimate.not_priced)),
            "subscriptions": list(map(_subscription, estimate.subscriptions)),
            "advice": list(map(_advice, estimate.advice)),
            "advice_withheld": list(map(asdict, estimate.advice_withheld)),
            "assumptions": estimate.assumptions,
        }
    )


def _subscription(payoff: Payoff) -> dict[str, object]:
    return {
        "name": payoff.name,
        "protocol": payoff.protocol,
        "priced_as": payoff.consumer,
        "scope": payoff.scope,
        "scanned_gb": payoff.scanned_gb,
        "scan_usd": payoff.scan_usd,
        "match_rate": payoff.match_rate.share,
        "match_rate_interval": payoff.match_rate.interval,
        "match_rate_basis": payoff.match_rate.basis,
        "avoided_usd": payoff.avoided_usd,
        "net_usd": payoff.net_usd,
        "break_even_reject_rate": payoff.break_even,
        "pays": payoff.pays,
        "verdict": payoff.verdict,
        "too_close_to_call": payoff.is_close,
    }


def _advice(advice: Advice) -> dict[str, object]:
    fields = ("name", "path", "data_type", "carried", "evidence")
    return {
        "subscription": advice.subscription,
        "policy": advice.policy,
        "attributes": [{key: getattr(each, key) for key in fields} for each in advice.attributes],
        "conditions": advice.conditions,
        "how_to_send": HOW_TO_SEND,
        "monthly_saving_usd": advice.monthly_saving_usd,
    }


def _plain(value: object) -> object:
    match value:
        case Decimal():
            return float(value)
        case dict():
            return {key: _plain(inner) for key, inner in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case _:
            return value
