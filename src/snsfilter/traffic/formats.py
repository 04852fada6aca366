"""Recognise the format of one JSON record, and take its messages out."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from typing import Any

import orjson

from snsfilter.base.errors import InputError
from snsfilter.base.text import listed, quoted
from snsfilter.sns import Message
from snsfilter.sns.arn import has_all_elements, last_element
from snsfilter.sns.envelopes import NOTIFICATION, SUBSCRIBING, UNSUBSCRIBING
from snsfilter.traffic.lookalikes import BATCH_FIELD, PUBLISH_FIELDS, is_lookalike, respelt
from snsfilter.traffic.spellings import boto3_attributes

Json = dict[str, Any]


class RecordKind(StrEnum):
    """What a message was read from. The last two hold no message."""

    PUBLISH = "Publish request"
    BATCH = "PublishBatch entry"
    ENVELOPE = "SNS envelope"
    SQS_ENVELOPED = "enveloped SQS message"
    SQS_RAW = "raw SQS message"
    LAMBDA_SNS = "Lambda SNS record"
    LAMBDA_SQS_ENVELOPED = "enveloped Lambda SQS record"
    LAMBDA_SQS_RAW = "raw Lambda SQS record"
    BODY = "bare JSON body"
    CONFIRMATION = "subscription confirmation"
    EMPTY = "empty response"


Unpacked = list[tuple[RecordKind, Message | None]]

REQUESTS = frozenset({RecordKind.PUBLISH, RecordKind.BATCH})

_CONFIRMATIONS = (SUBSCRIBING, UNSUBSCRIBING)
_OPTIONAL_FIELDS = (
    ("Subject", "subject"),
    ("MessageStructure", "structure"),
    ("MessageGroupId", "group_id"),
    ("MessageDeduplicationId", "deduplication_id"),
)
_RESPONSE_METADATA = frozenset({"ResponseMetadata", "$metadata"})
_WRAPPER_FIELDS = _RESPONSE_METADATA | {"Messages", "Records"}


def recognise(record: object, raw: bytes) -> Unpacked:
    """An object that has no format's shape is a bare body, with `raw` as its text."""
    if not isinstance(record, dict):
        raise InputError(
            f"{quoted(raw[:200].decode(errors='replace'))} is not an object, so it is in no "
            "message format; if it is a body, pass `--input-format body`"
        )
    if type(body := record.get("Message")) is str and PUBLISH_FIELDS.issuperset(record):
        return [(RecordKind.PUBLISH, _request(record, body))]
    if _is_envelope(record):
        return _envelope(record, raw)
    if BATCH_FIELD in record and record.keys() <= {BATCH_FIELD, "TopicArn"}:
        return _publish(record, raw)
    if is_delivery(record) or _wraps_deliveries(record):
        return _deliveries(record, enveloped=None)
    if _WRAPPER_FIELDS.issuperset(record) and all(
        record.get(name, []) == [] for name in ("Messages", "Records")
    ):
        return [(RecordKind.EMPTY, None)]
    if is_lookalike(record):
        raise _lookalike_error(record)
    return _body(record, raw)


def _lookalike_error(record: Json) -> InputError:
    if others := [key for key in record if key not in {*PUBLISH_FIELDS, BATCH_FIELD}]:
        fault = f"Publish has no {listed(others)}"
    else:
        fault = "it has no string `Message`"
    return InputError(
        f"this looks like a Publish request, but {fault}; pass `--input-format publish` "
        "if it is one, or `--input-format body` if it is all a body"
    )


def is_delivery(record: object) -> bool:
    """Whether this is one of the `Messages` of an SQS response or `Records` of a Lambda event."""
    return isinstance(record, dict) and (
        ("Body" in record and ("ReceiptHandle" in record or "MD5OfBody" in record))
        or ("body" in record and "receiptHandle" in record)
        or ("body" in record and record.get("eventSource") == "aws:sqs")
        or (isinstance(record.get("Sns"), dict) and "Message" in record["Sns"])
    )


def _wraps_deliveries(record: Json) -> bool:
    items = record.get("Messages", record.get("Records"))
    if not isinstance(items, list):
        return False
    # Events that people write for tests have fewer fields than real ones.
    least = {"MessageId", "Body"} if "Messages" in record else {"messageId", "body"}
    is_bare = _WRAPPER_FIELDS.issuperset(record)
    return any(
        is_delivery(item) or (is_bare and isinstance(item, dict) and least <= item.keys())
        for item in items
    )


def _is_envelope(record: object) -> bool:
    return (
        isinstance(record, dict)
        and "TopicArn" in record
        and (
            record.get("Type") in _CONFIRMATIONS
            or (record.get("Type") == NOTIFICATION and "Message" in record)
        )
    )


def _body(_: object, raw: bytes) -> Unpacked:
    return [(RecordKind.BODY, Message(raw.strip().decode(), lost_attributes=True))]


def _publish(record: object, _: bytes) -> Unpacked:
    request = respelt(_object(record))
    if BATCH_FIELD not in request:
        return [(RecordKind.PUBLISH, _request(request, _text(request, "Message")))]
    topic = {"TopicArn": request.get("TopicArn")}
    entries = map(respelt, _objects(request, BATCH_FIELD))
    return [
        (RecordKind.BATCH, _request(entry | topic, _text(entry, "Message"))) for entry in entries
    ]


def _request(request: Json, body: str) -> Message:
    message = Message(body, boto3_attributes(request.get("MessageAttributes")))
    # Most requests have no other field, and this runs for each of millions.
    if len(request) > 1 + ("MessageAttributes" in request):
        if "TopicArn" in request or "TargetArn" in request:
            topic = _optional(request, "TopicArn") or _optional(request, "TargetArn")
            message.topic = topic or None
        for name, member in _OPTIONAL_FIELDS:
            if name in request:
                setattr(message, member, _optional(request, name))
    return message


def _envelope(record: object, _: bytes) -> Unpacked:
    envelope = _object(record)
    # Only Lambda spells these two so, which shows an `Sns` member that was taken out of its event.
    is_lambdas = "UnsubscribeUrl" in envelope or "SigningCertUrl" in envelope
    return [_notification(envelope, RecordKind.LAMBDA_SNS if is_lambdas else RecordKind.ENVELOPE)]


def _notification(envelope: Json, kind: RecordKind) -> tuple[RecordKind, Message | None]:
    if envelope.get("Type") in _CONFIRMATIONS:
        return RecordKind.CONFIRMATION, None
    topic = _optional(envelope, "TopicArn") or None
    if topic and not has_all_elements(topic):
        # Publish took what was delivered, so this is a test event's `arn:aws:sns:EXAMPLE`.
        topic = f"arn:aws:sns:::{last_element(topic)}"
    return kind, Message(
        _text(envelope, "Message"),
        boto3_attributes(envelope.get("MessageAttributes")),
        topic,
        _optional(envelope, "Subject") or None,
        group_id=_optional(envelope, "MessageGroupId"),
        deduplication_id=_optional(envelope, "MessageDeduplicationId"),
        message_id=_optional(envelope, "MessageId"),
        timestamp=_optional(envelope, "Timestamp"),
    )


def _deliveries(record: object, enveloped: bool | None) -> Unpacked:
    """An SQS response or a Lambda event, or one of their items."""
    wrapper = _object(record)
    if _RESPONSE_METADATA.issuperset(wrapper):
        return [(RecordKind.EMPTY, None)]
    name = next((name for name in ("Messages", "Records") if name in wrapper), None)
    items = _objects(wrapper, name) if name else [wrapper]
    # SQS returns attributes only when asked to. If one message has them, it was asked.
    shows_attributes = any(item.get("MessageAttributes") for item in items)
    return [
        _notification(_object(item["Sns"]), RecordKind.LAMBDA_SNS)
        if "Sns" in item
        else _queued(item, enveloped, shows_attributes)
        for item in items
    ]


def _queued(
    item: Json, enveloped: bool | None, shows_attributes: bool
) -> tuple[RecordKind, Message | None]:
    is_lambdas = "body" in item
    body = _text(item, "body" if is_lambdas else "Body")
    envelope = None
    if enveloped or (enveloped is None and '"TopicArn"' in body):
        with suppress(orjson.JSONDecodeError):
            envelope = orjson.loads(body)
    message: Message | None
    if _is_envelope(envelope):
        kind = RecordKind.LAMBDA_SQS_ENVELOPED if is_lambdas else RecordKind.SQS_ENVELOPED
        kind, message = _notification(_object(envelope), kind)
    elif enveloped:
        raise InputError("the body of this SQS message is not an SNS envelope")
    else:
        kind = RecordKind.LAMBDA_SQS_RAW if is_lambdas else RecordKind.SQS_RAW
        given = item.get("messageAttributes" if is_lambdas else "MessageAttributes")
        message = Message(body, boto3_attributes(given))
        message.lost_attributes = not (
            is_lambdas or shows_attributes or "MessageAttributes" in item
        )
    if message and (metadata := item.get("attributes" if is_lambdas else "Attributes")):
        message.group_id = _optional(_object(metadata), "MessageGroupId")
        message.deduplication_id = _optional(metadata, "MessageDeduplicationId")
    return kind, message


def _lambda_sns(record: object, _: bytes) -> Unpacked:
    event = _object(record)
    items = _objects(event, "Records") if "Records" in event else [event]
    return [_notification(_object(item.get("Sns", item)), RecordKind.LAMBDA_SNS) for item in items]


def _object(value: object) -> Json:
    if not isinstance(value, dict):
        raise InputError("expected a JSON object")
    return value


def _objects(record: Json, name: str) -> list[Json]:
    items = record[name]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"`{name}` must be an array of objects")
    return items


def _text(record: Json, name: str) -> str:
    value = record.get(name)
    if not isinstance(value, str):
        raise InputError(f"`{name}` must be a string" if name in record else f"found no `{name}`")
    return value


def _optional(record: Json, name: str) -> str | None:
    value = record.get(name)
    return value if value is None or type(value) is str else _text(record, name)


INPUT_FORMATS: dict[str, Callable[[object, bytes], Unpacked]] = {
    "auto": recognise,
    "publish": _publish,
    "envelope": _envelope,
    "sqs-enveloped": lambda record, _: _deliveries(record, enveloped=True),
    "sqs-raw": lambda record, _: _deliveries(record, enveloped=False),
    "lambda-sns": _lambda_sns,
    "body": _body,
}
"""Each takes a record's value and text, and raises `InputError` if it has another shape."""
