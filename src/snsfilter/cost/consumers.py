"""What one delivered message costs downstream, which is what a filter can avoid."""

from __future__ import annotations

from decimal import Decimal
from enum import StrEnum

from snsfilter.cost.prices import MILLION, Item
from snsfilter.cost.settings import chunks
from snsfilter.cost.topic import Topic
from snsfilter.sns import Subscription


class Consumer(StrEnum):
    QUEUE = "SQS"
    FIFO_QUEUE = "SQS FIFO"
    LAMBDA = "Lambda"
    HTTP = "HTTP/S"
    FIREHOSE = "Firehose"
    EMAIL = "email"
    PUSH = "mobile push"


_BY_PROTOCOL = {
    "sqs": Consumer.QUEUE,
    "lambda": Consumer.LAMBDA,
    "http": Consumer.HTTP,
    "https": Consumer.HTTP,
    "firehose": Consumer.FIREHOSE,
    "email": Consumer.EMAIL,
    "email-json": Consumer.EMAIL,
    "application": Consumer.PUSH,
}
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


def consumer_of(subscription: Subscription, topic: Topic) -> Consumer | None:
    """Without a protocol it is taken for a queue, the most common subscriber."""
    consumer = _BY_PROTOCOL.get(subscription.protocol or "sqs")
    endpoint = subscription.endpoint or ""
    is_fifo = endpoint.endswith(".fifo") if endpoint.startswith("arn:") else topic.is_fifo
    return Consumer.FIFO_QUEUE if consumer is Consumer.QUEUE and is_fifo else consumer


def delivery_price(consumer: Consumer, topic: Topic) -> Decimal:
    """What SNS asks for a million deliveries. Those to SQS and Lambda are free."""
    return topic.prices[_DELIVERY_PRICES[consumer]] if consumer in _DELIVERY_PRICES else Decimal(0)


def message_usd(consumer: Consumer, topic: Topic, size: int) -> Decimal:
    """SNS's charge for the delivery, plus the receiving service's."""
    delivery = chunks(size) * delivery_price(consumer, topic) / MILLION
    return delivery + _service_usd(consumer, topic, size)


def _service_usd(consumer: Consumer, topic: Topic, size: int) -> Decimal:
    prices, settings = topic.prices, topic.settings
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
            return size * prices[Item.FIREHOSE_INGESTION_GB] / settings.gigabyte
        case _:
            return Decimal(0)


def break_even_share(consumer: Consumer, topic: Topic, size: int) -> Decimal | None:
    """The share that a filter must reject to pay, were every message of this size."""
    settings = topic.settings
    scan = settings.scanned_bytes(size) * topic.prices[Item.BODY_FILTERING_GB] / settings.gigabyte
    downstream = message_usd(consumer, topic, size)
    return scan / downstream if downstream else None
