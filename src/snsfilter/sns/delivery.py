"""What a subscription is sent, and what loses a message apart from the filter."""

from __future__ import annotations

from collections.abc import Iterable

from snsfilter.sns.message import Message
from snsfilter.sns.outcomes import Dropped, DropReason
from snsfilter.sns.publish import protocol_texts
from snsfilter.sns.subscription import Protocol, Subscription

MAX_RAW_ATTRIBUTES = 10
"""With more, Publish succeeds but a raw SQS subscription loses the message."""

_UNCONFIRMED = Dropped(
    DropReason.UNCONFIRMED, "the subscription is not confirmed, so it gets nothing"
)


def text_for(message: Message, protocol: str | None) -> str:
    """The body that a subscription filters on and receives. With no protocol it gets `default`."""
    if message.structure != "json":
        return message.body
    return texts_for(message, [protocol])[0]


def protocols_of(subscriptions: Iterable[Subscription]) -> list[str | None]:
    return list(dict.fromkeys(each.protocol for each in subscriptions))


def texts_for(message: Message, protocols: Iterable[str | None]) -> list[str]:
    """Of a message with `MessageStructure=json`."""
    texts = protocol_texts(message)
    return [texts.get(protocol or "default", texts["default"]) for protocol in protocols]


def blockage(subscription: Subscription) -> Dropped | None:
    """Why the subscription gets no message at all."""
    if not subscription.confirmed:
        return _UNCONFIRMED
    if subscription.unreachable:
        return Dropped(DropReason.UNREACHABLE, subscription.unreachable)
    return None


def is_raw_queue(subscription: Subscription) -> bool:
    return subscription.raw_delivery and subscription.protocol == Protocol.SQS


def raw_queue_loss(attribute_count: int) -> Dropped | None:
    """Why a raw SQS subscription loses a message that its policy lets through, if it does."""
    if attribute_count <= MAX_RAW_ATTRIBUTES:
        return None
    return Dropped(
        DropReason.RAW_DELIVERY,
        f"raw delivery to SQS carries at most {MAX_RAW_ATTRIBUTES} attributes, "
        f"and the message has {attribute_count}",
    )


def queue_ids(message: Message, is_fifo_queue: bool) -> tuple[str | None, str | None]:
    """The group and deduplication ID that a queue gets.

    A standard queue gets the group from a standard topic, and nothing from a FIFO one.
    """
    if is_fifo_queue:
        return message.group_id, message.deduplication_id
    return None if message.deduplication_id else message.group_id, None
