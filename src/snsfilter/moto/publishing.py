"""Hooks that accept and refuse messages as Publish and PublishBatch do."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from moto.moto_api._internal import mock_random
from moto.sns.exceptions import InvalidParameterValue

from snsfilter import sns
from snsfilter.moto.delivering import MotoAttributes, fan_out, from_moto
from snsfilter.moto.hooks import USERS, Original, hook
from snsfilter.moto.subscribing import find_topic, for_xml
from snsfilter.sns import Message
from snsfilter.sns import publish as publish_rules
from snsfilter.sns.publish import accept_batch, check, check_attribute
from snsfilter.sns.topic import DEFAULT_MAX_SIZE

if TYPE_CHECKING:
    from moto.sns.models import SNSBackend, Topic
    from moto.sns.responses import SNSResponse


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
    with _as_moto_error():
        check(published, _settings(topic), is_request=True)
    if topic.fifo_topic:
        published.deduplication_id = publish_rules.deduplication_id(published)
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
    messages = [
        Message(
            entry.get("Message") or "",
            from_moto(entry.get("MessageAttributes")),
            group_id=entry.get("MessageGroupId"),
            deduplication_id=entry.get("MessageDeduplicationId"),
        )
        for entry in entries
    ]
    with _as_moto_error():
        accept_batch(
            [(e["Id"], m) for e, m in zip(entries, messages, strict=True)],
            _settings(topic),
            lambda each: check(each, _settings(topic), is_request=True),
        )
    return original(backend, topic_arn, entries)


def _settings(topic: Topic) -> sns.Topic:
    return sns.Topic(
        topic.arn,
        fifo=bool(topic.fifo_topic),
        content_based_deduplication=bool(topic.content_based_deduplication),
        # moto keeps any attribute that a topic is given, and ignores this one.
        max_size=int(getattr(topic, "maximum_message_size", DEFAULT_MAX_SIZE)),
    )


@contextmanager
def _as_moto_error() -> Iterator[None]:
    try:
        yield
    except sns.RequestError as error:
        # Of any other class, moto would list a batch entry as neither sent nor failed.
        raise InvalidParameterValue(error.code, for_xml(error.text)) from error
