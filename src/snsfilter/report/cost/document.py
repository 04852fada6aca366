"""An estimate as JSON. Amounts are numbers, unrounded; what is not priced is null."""

from __future__ import annotations

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from snsfilter.cost import Advice, Estimate, Payoff
from snsfilter.cost.advice import HOW_TO_SEND
from snsfilter.cost.topics import WholeBill

_OF_A_LINE = ("name", "quantity", "unit", "price", "free", "price_per", "usd")


def document(estimate: Estimate) -> Any:
    scenario, traffic = estimate.scenario, estimate.scenario.traffic
    return _plain(
        {
            "topic": scenario.topic.name,
            "total_usd": estimate.total_usd,
            "body_filtering_usd": estimate.body_filtering_usd,
            "avoidable_usd": estimate.avoidable_usd,
            "savings": list(map(asdict, estimate.savings)),
            "low": asdict(estimate.low),
            "high": asdict(estimate.high),
            "readings": list(map(asdict, estimate.readings)),
            "region": scenario.prices.region,
            "prices_date": scenario.prices.date,
            "fifo": scenario.is_fifo,
            "monthly_messages": traffic.monthly_messages,
            "mean_message_bytes": traffic.mean_size,
            "sample_messages": None if traffic.delivered is None else traffic.seen,
            "transfer_gb": estimate.transfer_gb,
            "lines": [{key: getattr(line, key) for key in _OF_A_LINE} for line in estimate.lines],
            "not_priced": list(map(asdict, estimate.not_priced)),
            "subscriptions": list(map(_subscription, estimate.subscriptions)),
            "advice": list(map(_advice, estimate.advice)),
            "advice_withheld": list(map(asdict, estimate.advice_withheld)),
            "assumptions": estimate.assumptions,
        }
    )


def whole_document(bill: WholeBill) -> Any:
    return _plain(
        {
            "total_usd": bill.total_usd,
            "body_filtering_usd": bill.body_filtering_usd,
            "avoidable_usd": bill.avoidable_usd,
            "topics": list(map(document, bill.estimates)),
            "unpriced_topics": bill.unpriced_topics,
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
        "delivery_usd": payoff.delivery_usd,
        "downstream_usd": payoff.downstream_usd,
        "total_usd": payoff.total_usd,
        "transfer_gb": payoff.transfer_gb,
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
