"""Say in words what an estimate takes for granted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from snsfilter.base.text import counted, listed
from snsfilter.cost.consumers import ALLOWANCES, FIREHOSE_STEP_KB, Consumer
from snsfilter.cost.payoff import Basis, Payoff
from snsfilter.cost.scenario import Scenario


def assumptions(scenario: Scenario, payoffs: Sequence[Payoff]) -> Iterator[str]:
    yield from scenario.traffic.assumptions
    if scenario.traffic.mean_size > (limit := scenario.topic.max_size):
        yield (
            f"The topic's `MaximumMessageSize` is taken to be raised: at {limit:,} bytes, Publish "
            "would refuse these messages."
        )
    yield from _match_rates(scenario, payoffs)
    yield from _scanning(scenario)
    yield from _publishing(scenario, payoffs)
    yield from _downstream(scenario, [p for p in payoffs if p.downstream_usd is not None])
    yield "Data transfer counts each delivered message's own bytes, and no free allowance."
    if Consumer.SMS in {payoff.consumer for payoff in payoffs}:
        yield "Each SMS is one part, at the price that was given."
    prices = scenario.prices
    yield f"Prices are those of {prices.region} on {prices.date}. {prices.source}".strip()


def _match_rates(scenario: Scenario, payoffs: Sequence[Payoff]) -> Iterator[str]:
    if assumed := [p.name for p in payoffs if p.match_rate.basis is Basis.ASSUMED]:
        yield (
            f"No match rate was given for {listed(assumed)}, so all messages are assumed to be "
            "delivered and nothing is avoided (`--match-rate`)."
        )
    sampled = [p for p in payoffs if p.match_rate.basis is Basis.SAMPLED]
    if not sampled:
        return
    yield (
        "Match rates are the samples', with 95% Wilson intervals, and hold only for a fair sample "
        "of all that is published. A sample taken behind a filtered subscription gives no match "
        "rate: it holds only the messages that passed."
    )
    if total := [p.name for p in sampled if p.match_rate.share == 1]:
        yield (
            f"Every sample matches {listed(total)}: if they were taken behind it, give its "
            "`--match-rate`."
        )


def _scanning(scenario: Scenario) -> Iterator[str]:
    settings = scenario.settings
    often = "once" if settings.scan_once else "for each body-scope subscription"
    part = "body and attributes" if settings.scan_attributes else "body"
    minimum = f"a minimum of {settings.minimum:,} bytes" if settings.minimum else "no minimum"
    rounding = "rounded up to whole KB" if settings.round_up else "no rounding"
    yield (
        f"Each message's {part} is billed as scanned {often}, matched or not, with {minimum} and "
        f"{rounding}. A GB is {settings.gigabyte:,} bytes. Attribute filters are free."
    )
    yield (
        "AWS states neither the minimum nor the size of a GB. The low and high figures range over "
        "no minimum and 1 KB, and over 10^9 and 2^30 bytes. None was checked against a bill."
    )


def _publishing(scenario: Scenario, payoffs: Sequence[Payoff]) -> Iterator[str]:
    if scenario.is_fifo:
        yield (
            "The topic is FIFO: a message counts once, batched or not, and as 1 KB at least. Each "
            "subscription pays for it, filtered out or not. There is no free tier."
        )
        if days := scenario.archive_days:
            yield f"The archive is at steady state: it holds the last {counted(days, 'day')}."
        return
    batch = scenario.batch_size
    calls = "one at a time" if batch == 1 else f"in batches of {batch:.3g}, where they fit"
    yield (
        f"The topic is standard, and messages are published {calls}. Each started 64 KB is one "
        "request or delivery, the envelope not counted."
    )
    tier = (
        "are subtracted once"
        if scenario.settings.free_tier
        else "are not subtracted (`--free-tier`)"
    )
    yield f"The account's free requests {tier}."
    if any(payoff.consumer in ALLOWANCES for payoff in payoffs):
        yield "The account's free deliveries are subtracted once."


def _downstream(scenario: Scenario, priced: Sequence[Payoff]) -> Iterator[str]:
    settings, consumers = scenario.settings, {payoff.consumer for payoff in priced}
    if unknown := [payoff.name for payoff in priced if payoff.protocol is None]:
        yield (
            f"No protocol is known for {listed(unknown)}, so the downstream cost and the verdict "
            "are those of an SQS queue (`--protocol`)."
        )
    if consumers & {Consumer.QUEUE, Consumer.FIFO_QUEUE}:
        yield (
            "A queue pays for a send, a receive and a delete; its consumer takes "
            f"{counted(settings.sqs_batch_size, 'message')} a call."
        )
    if Consumer.LAMBDA in consumers:
        yield f"A function runs for {settings.lambda_ms:,} ms with {settings.lambda_mb:,} MB."
    if Consumer.FIREHOSE in consumers:
        yield f"Firehose bills each record in steps of {FIREHOSE_STEP_KB} KB, with no envelope."
    if consumers:
        yield (
            "Downstream costs and the cost avoided are AWS's charges, without the consumer's own "
            "work. The total holds only SNS's bill."
        )
