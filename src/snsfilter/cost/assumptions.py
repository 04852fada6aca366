"""Say in words what an estimate takes for granted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from snsfilter.base.text import counted, listed
from snsfilter.cost.consumers import ALLOWANCES, Consumer
from snsfilter.cost.payoff import Basis, Payoff
from snsfilter.cost.topic import Topic


def assumptions(topic: Topic, payoffs: Sequence[Payoff]) -> Iterator[str]:
    yield from topic.traffic.assumptions
    yield from _match_rates(topic, payoffs)
    yield from _scanning(topic)
    yield from _publishing(topic, payoffs)
    yield from _downstream(topic, [p for p in payoffs if p.avoided_usd is not None])
    prices = topic.prices
    yield f"Prices are those of {prices.region} on {prices.date}. {prices.source}".strip()


def _match_rates(topic: Topic, payoffs: Sequence[Payoff]) -> Iterator[str]:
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


def _scanning(topic: Topic) -> Iterator[str]:
    settings = topic.settings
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


def _publishing(topic: Topic, payoffs: Sequence[Payoff]) -> Iterator[str]:
    if topic.is_fifo:
        yield (
            "The topic is FIFO: a message counts once, batched or not, and as 1 KB at least. Each "
            "subscription pays for it, filtered out or not. There is no free tier."
        )
        return
    batch = topic.batch_size
    calls = "one at a time" if batch == 1 else f"in batches of {batch:.3g}, where they fit"
    yield (
        f"The topic is standard, and messages are published {calls}. Each started 64 KB is one "
        "request or delivery, the envelope not counted."
    )
    tier = "go to this topic" if topic.settings.free_tier else "are not subtracted (`--free-tier`)"
    yield f"The account's free requests {tier}."
    if any(payoff.consumer in ALLOWANCES for payoff in payoffs):
        yield "The account's free deliveries go to this topic."


def _downstream(topic: Topic, priced: Sequence[Payoff]) -> Iterator[str]:
    settings, consumers = topic.settings, {payoff.consumer for payoff in priced}
    if unknown := [payoff.name for payoff in priced if payoff.protocol is None]:
        yield (
            f"No protocol is known for {listed(unknown)}, so the cost avoided and the verdict are "
            "those of an SQS queue (`--protocol`)."
        )
    if consumers & {Consumer.QUEUE, Consumer.FIFO_QUEUE}:
        yield (
            "A queue pays for a send, a receive and a delete; its consumer takes "
            f"{counted(settings.sqs_batch_size, 'message')} a call."
        )
    if Consumer.LAMBDA in consumers:
        yield f"A function runs for {settings.lambda_ms:,} ms with {settings.lambda_mb:,} MB."
    if Consumer.FIREHOSE in consumers:
        yield "Firehose ingests each message's own bytes, with no envelope and no rounding."
    if consumers:
        yield (
            "The cost avoided is AWS's charges for the delivery, without transfer or the "
            "consumer's own work. The total holds only SNS's bill."
        )
