"""What a subscriber is sent: envelopes, Lambda's events, confirmations and HTTP headers."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

from orjson import dumps

from snsfilter.base.attributes import in_envelope_shape
from snsfilter.sns.message import Message
from snsfilter.sns.subscription import Protocol

Fields = dict[str, Any]
"""An envelope, in SNS's order."""
Json = tuple[tuple[bytes, ...], list[str]]
"""Pieces of JSON, and the texts to quote between them, as `quoting.interleaved` takes them."""
_Attributes = Mapping[str, dict[str, str]]

NOTIFICATION = "Notification"
SUBSCRIBING, UNSUBSCRIBING = "SubscriptionConfirmation", "UnsubscribeConfirmation"
_TEXT_ONLY = (Protocol.EMAIL, Protocol.SMS, Protocol.APPLICATION)


class Signature(NamedTuple):
    version: str
    value: str
    certificate_url: str


@lru_cache(maxsize=16)
def placeholder_signature(certificate_url: str, version: str = "1") -> Signature:
    """For readers that want the fields and do not verify them. Base64 for `unsigned`."""
    return Signature(version, "dW5zaWduZWQ=", certificate_url)


def timestamp(seconds: float) -> str:
    whole, milliseconds = divmod(int(seconds * 1000), 1000)
    return f"{_to_the_second(whole)}.{milliseconds:03}Z"


@lru_cache(maxsize=64)
def _to_the_second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def heading(
    message: Message, text: str, sequence_number: str | None = None, is_replayed: bool = False
) -> Fields:
    """The fields that every subscription shares, which include all that is signed.

    The message has its topic, ID and timestamp. `text` is the one for the protocol.
    """
    fields = {"Type": NOTIFICATION, "MessageId": message.message_id}
    if sequence_number:
        fields["SequenceNumber"] = sequence_number
    fields["TopicArn"] = message.topic
    if message.subject:
        fields["Subject"] = message.subject
    fields["Message"] = text
    fields["Timestamp"] = message.timestamp
    if is_replayed:
        fields["Replayed"] = "true"
    return fields


def is_wrapped(protocol: str | None, is_raw: bool) -> bool:
    """Whether a subscription gets more than the message's text."""
    return protocol == Protocol.LAMBDA or not (is_raw or protocol in _TEXT_ONLY)


def is_signed(protocol: str | None, is_fifo: bool) -> bool:
    """Of a subscription whose messages are wrapped."""
    return not is_fifo and protocol != Protocol.FIREHOSE


def wrapped(
    protocol: str | None,
    shared: Fields,
    message: Message,
    signature: Signature | None,
    subscription_arn: str,
    url: str,
) -> Json:
    """The envelope, Firehose's record or Lambda's event. `url` is SNS's, with no final slash."""
    fields = signed(shared, signature) if signature else dict(shared)
    fields["UnsubscribeURL"] = f"{url}/?Action=Unsubscribe&SubscriptionArn={subscription_arn}"
    attributes = in_envelope_shape(message.attributes)
    if protocol == Protocol.LAMBDA:
        return (dumps(_lambda_event(fields, attributes, subscription_arn)),), []
    if protocol == Protocol.FIREHOSE:
        return (dumps(fields | {"MessageAttributes": attributes} if attributes else fields),), []
    return envelope_json(fields, attributes)


def signed(fields: Fields, signature: Signature) -> Fields:
    version, value, url = signature
    return {**fields, "SignatureVersion": version, "Signature": value, "SigningCertURL": url}


def envelope_json(fields: Fields, attributes: _Attributes = MappingProxyType({})) -> Json:
    """Spaced as SNS spaces it."""
    values = [*fields.values()]
    for attribute in attributes.values():
        values += attribute.values()
    return _layout(tuple(fields), tuple(attributes)), values


@lru_cache(maxsize=256)
def _layout(names: tuple[str, ...], attribute_names: tuple[str, ...]) -> tuple[bytes, ...]:
    """What stands around the values."""
    lines = [b"  %b : \0" % dumps(name) for name in names]
    if attribute_names:
        inner = (b'    %b : {"Type":\0,"Value":\0}' % dumps(name) for name in attribute_names)
        lines.append(b'  "MessageAttributes" : {\n%b\n  }' % b",\n".join(inner))
    return tuple((b"{\n%b\n}" % b",\n".join(lines)).split(b"\0"))


def _lambda_event(fields: Fields, attributes: _Attributes, subscription_arn: str) -> Fields:
    record = {name.replace("URL", "Url"): value for name, value in fields.items()}
    record["Subject"] = fields.get("Subject")
    # Lambda is told `1` whichever version signed it, and knows neither numbers nor arrays.
    record["SignatureVersion"] = "1"
    record["MessageAttributes"] = {
        name: each | {"Type": "Binary" if each["Type"].startswith("Binary") else "String"}
        for name, each in attributes.items()
    }
    source = {"EventSource": "aws:sns", "EventVersion": "1.0"}
    return {"Records": [{**source, "EventSubscriptionArn": subscription_arn, "Sns": record}]}


def confirmation(
    kind: str, subscription_arn: str, token: str, message_id: str, sent: str, url: str
) -> Fields:
    """`kind` is `SUBSCRIBING` or `UNSUBSCRIBING`. It is yet to be signed."""
    topic_arn = subscription_arn.rpartition(":")[0]
    chosen = (
        f"subscribe to the topic {topic_arn}.\nTo confirm"
        if kind == SUBSCRIBING
        else f"deactivate subscription {subscription_arn}.\nTo cancel this operation and restore"
    )
    return {
        "Type": kind,
        "MessageId": message_id,
        "Token": token,
        "TopicArn": topic_arn,
        "Message": f"You have chosen to {chosen} the subscription, "
        "visit the SubscribeURL included in this message.",
        "SubscribeURL": f"{url}/?Action=ConfirmSubscription&TopicArn={topic_arn}&Token={token}",
        "Timestamp": sent,
    }


def http_headers(
    kind: str, message_id: str, subscription_arn: str, content_type: str, is_raw: bool
) -> dict[str, str]:
    headers = {
        "x-amz-sns-message-type": kind,
        "x-amz-sns-message-id": message_id,
        "x-amz-sns-topic-arn": subscription_arn.rpartition(":")[0],
        "Content-Type": content_type,
        "Connection": "Keep-Alive",
        "User-Agent": "Amazon Simple Notification Service Agent",
        "Accept-Encoding": "gzip,deflate",
    }
    if kind != SUBSCRIBING:
        headers["x-amz-sns-subscription-arn"] = subscription_arn
    if is_raw and kind == NOTIFICATION:
        headers["x-amz-sns-rawdelivery"] = "true"
    return headers
