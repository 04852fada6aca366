"""What a subscriber is sent: envelopes, Lambda's events, confirmations and HTTP headers."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from orjson import dumps

from snsfilter.base.attributes import in_envelope_shape
from snsfilter.sns.message import Message
from snsfilter.sns.subscription import Protocol

Fields = dict[str, Any]
"""An envelope, in SNS's order."""

NOTIFICATION = "Notification"
SUBSCRIBING, UNSUBSCRIBING = "SubscriptionConfirmation", "UnsubscribeConfirmation"
_TEXT_ONLY = (Protocol.EMAIL, Protocol.SMS, Protocol.APPLICATION)


class Signature(NamedTuple):
    version: str
    value: str
    certificate_url: str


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
) -> str:
    """The envelope, Firehose's record or Lambda's event. `url` is SNS's, with no final slash."""
    fields = signed(shared, signature) if signature else dict(shared)
    fields["UnsubscribeURL"] = f"{url}/?Action=Unsubscribe&SubscriptionArn={subscription_arn}"
    if message.attributes:
        fields["MessageAttributes"] = in_envelope_shape(message.attributes)
    if protocol == Protocol.LAMBDA:
        return dumps(_lambda_event(fields, subscription_arn)).decode()
    return dumps(fields).decode() if protocol == Protocol.FIREHOSE else envelope_text(fields)


def signed(fields: Fields, signature: Signature) -> Fields:
    version, value, url = signature
    return {**fields, "SignatureVersion": version, "Signature": value, "SigningCertURL": url}


def envelope_text(fields: Fields) -> str:
    """Spaced as SNS spaces it."""
    parts: list[bytes] = []
    for name, value in fields.items():
        parts += _line_start(name, 2), _attributes(value) if type(value) is dict else dumps(value)
    return (b"{%b\n}" % b"".join(parts)[1:]).decode()


def _attributes(attributes: Mapping[str, object]) -> bytes:
    parts: list[bytes] = []
    for name, attribute in attributes.items():
        parts += _line_start(name, 4), dumps(attribute)
    return b"{%b\n  }" % b"".join(parts)[1:]


@lru_cache(maxsize=1024)
def _line_start(name: str, indent: int) -> bytes:
    return b",\n%b%b : " % (b" " * indent, dumps(name))


def _lambda_event(fields: Fields, subscription_arn: str) -> Fields:
    record = {name.replace("URL", "Url"): value for name, value in fields.items()}
    record["Subject"] = fields.get("Subject")
    # Lambda is told `1` whichever version signed it, and knows neither numbers nor arrays.
    record["SignatureVersion"] = "1"
    record["MessageAttributes"] = {
        name: each | {"Type": "Binary" if each["Type"].startswith("Binary") else "String"}
        for name, each in fields.get("MessageAttributes", {}).items()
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
