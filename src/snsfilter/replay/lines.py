"""A message as one line of JSON: to be read again, or as its subscriber receives it."""

from __future__ import annotations

import time
from dataclasses import replace
from enum import IntEnum
from typing import Any

import orjson

from snsfilter._native import ids as native_ids
from snsfilter.base.attributes import Attributes, in_envelope_shape
from snsfilter.base.errors import InputError
from snsfilter.fanout.lost_facts import type_remedy
from snsfilter.sns import Message, Subscription, envelopes
from snsfilter.sns.delivery import is_raw_queue, text_for

UNKNOWN_TOPIC = "arn:aws:sns:us-east-1:000000000000:unknown"


class DeliveryForm(IntEnum):
    """How a subscriber receives a message. `_native/worker.pxd` has the same numbers."""

    IN_ENVELOPE = 0
    QUEUED = 1
    BARE = 2


def form_for(subscription: Subscription) -> DeliveryForm:
    if is_raw_queue(subscription):
        return DeliveryForm.QUEUED
    return DeliveryForm.BARE if subscription.raw_delivery else DeliveryForm.IN_ENVELOPE


def published_line(message: Message) -> bytes:
    """A Publish request, or else a format that lacks the same facts as the one that was read."""
    if message.lost_attributes:
        ids = _ids(message)
        return _line(_sqs_message(message.body) | ({"Attributes": ids} if ids else {}))
    if message.lost_types:
        envelope = _envelope(message, message.body, message.topic)
        for name in message.lost_types:
            envelope["MessageAttributes"][name]["Type"] = "String"
        return _line({"EventSource": "aws:sns", "Sns": envelope | _ids(message)})
    request = message.as_request()
    if message.attributes:
        request["MessageAttributes"] = _types_first(message)
    return _line(request)


def _types_first(message: Message) -> Attributes:
    return {
        name: {"DataType": each["DataType"], **each} for name, each in message.attributes.items()
    }


def _ids(message: Message) -> dict[str, str]:
    ids = {"MessageGroupId": message.group_id, "MessageDeduplicationId": message.deduplication_id}
    return {name: value for name, value in ids.items() if value is not None}


def stamped(message: Message) -> Message:
    """With the ID and the time that all its subscribers see: its own, if it has them."""
    if message.message_id and message.timestamp:
        return message
    message_id = message.message_id or native_ids.new_id()
    timestamp = message.timestamp or envelopes.timestamp(time.time())
    return replace(message, message_id=message_id, timestamp=timestamp)


def delivered_line(message: Message, subscription: Subscription) -> bytes:
    text, form = text_for(message, subscription.protocol), form_for(subscription)
    if form is DeliveryForm.BARE:
        return _bare_line(text)
    if message.lost_attributes or message.lost_types:
        lost, remedy = "attributes", "pass `--no-attributes` if there really were none"
        if message.lost_types:
            lost, remedy = "attribute types", type_remedy(message, message.lost_types)
        cause = f"`--as-delivered` needs the {lost}, which this record has lost; {remedy}"
        raise InputError(cause, message.place)
    if form is DeliveryForm.QUEUED:
        return _line(_sqs_message(text) | {"MessageAttributes": _types_first(message)})
    topic = str(subscription.subscribed_to.arn or message.topic or UNKNOWN_TOPIC)
    return _line(_envelope(message, text, topic))


def _envelope(message: Message, text: str, topic: str | None) -> dict[str, Any]:
    """Unsigned, and without the fields that the message lacks."""
    fields = envelopes.heading(message, text) | {"TopicArn": topic}
    fields["MessageAttributes"] = in_envelope_shape(message.attributes) or None
    return {name: value for name, value in fields.items() if value is not None}


def _sqs_message(body: str) -> dict[str, Any]:
    import hashlib  # Slow to import.

    digest = hashlib.md5(body.encode(), usedforsecurity=False).hexdigest()
    return {"MD5OfBody": digest, "Body": body}


def _bare_line(text: str) -> bytes:
    """JSON has line breaks only between its tokens. Other text becomes a JSON string."""
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return _line(text)
    return text.encode().translate(None, b"\r\n") + b"\n"


def _line(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
