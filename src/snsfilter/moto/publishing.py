"""Hooks that accept and refuse messages as Publish and PublishBatch do."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from moto.moto_api._internal import mock_random
from moto.sns.exceptions import InvalidParameterValue, SNSException

from snsfilter.message import Message
from snsfilter.moto.delivering import MotoAttributes, fan_out, from_moto
from snsfilter.moto.hooks import USERS, Original, hook
from snsfilter.moto.subscribing import find_topic, for_xml
from snsfilter.publish import DEFAULT_MAX_SIZE, PublishError, check, check_attribute, size

if TYPE_CHECKING:
    from moto.sns.models import SNSBackend, Topic
    from moto.sns.responses import SNSResponse

_LONGEST_BATCH_ID = 80


@hook("responses:SNSResponse._transform_message_attributes")
def check_attributes(
    original: Original, response: SNSResponse, message_attributes: dict[str, Any]
) -> Any:
    """Checked this early, one invalid attribute fails a whole batch, as it does in SNS."""
    with _as_moto_error():
        for name, attribute in message_attributes.items():
            check_attribute(name, attribute)
    return original(response, message_attributes)


@hook("models:SNSBackend.publish")
def publish(
    original: Original,
    backend: SNSBackend,
    message: str | dict[str, Any] | None,
    arn: str | None,
    phone_number: str | None = None,
    subject: str | None = None,
    message_attributes: MotoAttributes | None = None,
    group_id: str | None = None,
    deduplication_id: str | None = None,
    message_structure: str | None = None,
) -> Any:
    if phone_number or ":endpoint/" in (arn or ""):
        others = (subject, message_attributes, group_id, deduplication_id, message_structure)
        return original(backend, message, arn, phone_number, *others)
    published = Message(
        # moto's SES publishes its feedback as a dict.
        json.dumps(message) if isinstance(message, dict) else message or "",
        from_moto(message_attributes),
        topic=arn,
        subject=subject,
        structure=message_structure,
        group_id=group_id,
        deduplication_id=deduplication_id,
        message_id=(message_id := str(mock_random.uuid4())),
    )
    topic = find_topic(backend, arn)
    _check(topic, published)
    if topic.fifo_topic and not deduplication_id:
        published.deduplication_id = sha256(published.body.encode()).hexdigest()
    publication = fan_out(topic, published, message_attributes or {})
    topic.sent_notifications.append(
        (message_id, published.body, subject, message_attributes, group_id)
    )
    for user in dict.fromkeys(USERS):
        user.record(publication)
    return message_id


@hook("models:SNSBackend.publish_batch")
def publish_batch(
    original: Original,
    backend: SNSBackend,
    topic_arn: str,
    publish_batch_request_entries: list[dict[str, Any]],
) -> Any:
    topic, entries = find_topic(backend, topic_arn), publish_batch_request_entries
    if not entries:
        raise SNSException("EmptyBatchRequest", "The batch request doesn't contain any entries.")
    for entry in entries:
        _check_batch_id(entry["Id"])
    messages = [
        Message(entry.get("Message") or "", from_moto(entry.get("MessageAttributes")))
        for entry in entries
    ]
    if sum(map(size, messages)) > _max_size(topic):
        raise SNSException(
            "BatchRequestTooLong",
            "The length of all the messages put together is more than the limit.",
        )
    if topic.fifo_topic:
        for entry in entries:
            _check_ids(topic, entry.get("MessageGroupId"), entry.get("MessageDeduplicationId"))
    return original(backend, topic_arn, entries)


def _check(topic: Topic, message: Message) -> None:
    with _as_moto_error():
        check(message, _max_size(topic))
    if message.structure not in (None, "json"):
        raise _invalid("MessageStructure")
    _check_ids(topic, message.group_id, message.deduplication_id)


def _check_ids(topic: Topic, group_id: str | None, deduplication_id: str | None) -> None:
    if not topic.fifo_topic:
        if deduplication_id:
            raise _invalid(
                "MessageDeduplicationId Reason: The request includes MessageDeduplicationId "
                "parameter that is not valid for this topic type"
            )
    elif not group_id:
        raise _invalid("The MessageGroupId parameter is required for FIFO topics")
    elif not deduplication_id and not topic.content_based_deduplication:
        raise _invalid(
            "The topic should either have ContentBasedDeduplication enabled or "
            "MessageDeduplicationId provided explicitly"
        )


def _check_batch_id(entry_id: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", entry_id):
        fault = "contains an impermissible character"
    elif len(entry_id) > _LONGEST_BATCH_ID:
        fault = "is too long"
    else:
        return
    raise SNSException(
        "InvalidBatchEntryId",
        f"The Id of a batch entry in the batch request {fault}: {for_xml(entry_id)}",
    )


def _max_size(topic: Topic) -> int:
    """moto keeps any attribute that a topic is given, and ignores this one."""
    return int(getattr(topic, "maximum_message_size", DEFAULT_MAX_SIZE))


def _invalid(reason: str) -> InvalidParameterValue:
    return InvalidParameterValue(f"Invalid parameter: {reason}")


@contextmanager
def _as_moto_error() -> Iterator[None]:
    try:
        yield
    except PublishError as error:
        # Of any other class, moto would list a batch entry as neither sent nor failed.
        raise InvalidParameterValue(error.code, for_xml(error.text)) from error
