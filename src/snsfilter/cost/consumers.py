"""What one delivered message costs downstream, which is what a filter can avoid."""

from __future__ import annotations

from decimal import Decimal
from enum import StrEnum

from snsfilter.cost.prices import MILLION, Item
from snsfilter.cost.scenario import Scenario
from snsfilter.cost.settings import chunks
from snsfilter.cost.volume import Measure
from snsfilter.sns import Arn, Protocol, Subscription
from snsfilter.sns.topic import FIFO_SUFFIX


class Consumer(StrEnum):
    QUEUE = "SQS"
    FIFO_QUEUE = "SQS FIFO"
    LAMBDA = "Lambda"
    HTTP = "HTTP/S"
    FIREHOSE = "Firehose"
    EMAIL = "email"
    PUSH = "mobile push"
    SMS = "SMS"


_BY_PROTOCOL: dict[str, Consumer] = {
    Protocol.SQS: Consumer.QUEUE,
    Protocol.LAMBDA: Consumer.LAMBDA,
    Protocol.HTTP: Consumer.HTTP,
    Protocol.HTTPS: Consumer.HTTP,
    Protocol.FIREHOSE: Consumer.FIREHOSE,
    Protocol.EMAIL: Consumer.EMAIL,
    Protocol.EMAIL_JSON: Consumer.EMAIL,
    Protocol.APPLICATION: Consumer.PUSH,
    Protocol.SMS: Consumer.SMS,
}
FIREHOSE_STEP_KB = 5
_DELIVERY_PRICES = {
    Consumer.HTTP: Item.HTTP_MILLION,
    Consumer.FIREHOSE: Item.FIREHOSE_MILLION,
    Consumer.EMAIL: Item.EMAIL_MILLION,
    Consumer.PUSH: Item.PUSH_MILLION,
}
ALLOWANCES = {
    Consumer.HTTP: Item.FREE_HTTP,
    Consumer.EMAIL: Item.FREE_EMAIL,
    Consumer.PUSH: Item.FREE_PUSH,
}


def consumer_of(subscription: Subscription, scenario: Scenario) -> Consumer | None:
    """Without a protocol it is taken for a queue, the most common subscriber."""
    consumer = _BY_PROTOCOL.get(subscription.protocol or Protocol.SQS)
    arn = Arn.parse(subscription.endpoint)
    is_fifo = arn.name.endswith(FIFO_SUFFIX) if arn else scenario.is_fifo
    return Consumer.FIFO_QUEUE if consumer is Consumer.QUEUE and is_fifo else consumer


def is_priced(consumer: Consumer, scenario: Scenario) -> bool:
    return consumer is not Consumer.SMS or scenario.settings.sms_price is not None


def delivery_units(consumer: Consumer) -> Measure:
    """How many deliveries a message is billed as."""
    return _once if consumer is Consumer.SMS else chunks


def _once(_size: int) -> int:
    return 1


def delivery_price(consumer: Consumer, scenario: Scenario) -> Decimal:
    """What SNS asks for a million deliveries. Those to SQS and Lambda are free."""
    if consumer is Consumer.SMS:
        return (scenario.settings.sms_price or Decimal(0)) * MILLION
    item = _DELIVERY_PRICES.get(consumer)
    return scenario.prices[item] if item else Decimal(0)


def message_usd(consumer: Consumer, scenario: Scenario, size: int) -> Decimal:
    """SNS's charge for the delivery and its transfer, plus the receiving service's."""
    settings = scenario.settings
    usd = delivery_units(consumer)(size) * delivery_price(consumer, scenario) / MILLION
    if settings.transfer_price and consumer is not Consumer.SMS:
        usd += size * settings.transfer_price / settings.gigabyte
    return usd + service_usd(consumer, scenario, size)


def service_usd(consumer: Consumer, scenario: Scenario, size: int) -> Decimal:
    """What SQS, Lambda or Firehose asks for one message."""
    prices, settings = scenario.prices, scenario.settings
    match consumer:
        case Consumer.QUEUE | Consumer.FIFO_QUEUE:
            is_fifo = consumer is Consumer.FIFO_QUEUE
            price = prices[Item.SQS_FIFO_REQUESTS_MILLION if is_fifo else Item.SQS_REQUESTS_MILLION]
            batch = settings.sqs_batch_size
            # A send, and a share of a receive and of a delete, which carries no body.
            return (chunks(size) + Decimal(chunks(size * batch) + 1) / batch) * price / MILLION
        case Consumer.LAMBDA:
            gb_seconds = Decimal(settings.lambda_mb * settings.lambda_ms) / 1024 / 1000
            request = prices[Item.LAMBDA_REQUESTS_MILLION] / MILLION
            return request + gb_seconds * prices[Item.LAMBDA_GB_SECOND]
        case Consumer.FIREHOSE:
            billed = size + -size % (FIREHOSE_STEP_KB * settings.kilobyte)
            return billed * prices[Item.FIREHOSE_INGESTION_GB] / settings.gigabyte
        case _:
            return Decimal(0)


def break_even_share(consumer: Consumer, scenario: Scenario, size: int) -> Decimal | None:
    """The share that a filter must reject to pay, were every message of this size."""
    settings = scenario.settings
    scan = (
        settings.scanned_bytes(size) * scenario.prices[Item.BODY_FILTERING_GB] / settings.gigabyte
    )
    downstream = message_usd(consumer, scenario, size)
    return scan / downstream if downstream else None
