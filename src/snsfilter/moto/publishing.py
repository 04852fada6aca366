"""Hooks that accept and refuse messages as Publish and PublishBatch do."""

from __future__ import annotations

import json
import time
from base64 import b64decode
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from moto.moto_api._internal import mock_random

from snsfilter.base.attributes import in_envelope_shape, is_binary, typed_attribute
from snsfilter.broker.clock import Clock
from snsfilter.broker.deduplication import Deduplication
from snsfilter.broker.memory import Memory
from snsfilter.broker.store import Store
from snsfilter.moto import subscribing  # noqa: F401  Importing it adds its hooks.
from snsfilter.moto.delivering import CompiledTopic, compile_topic, fan_out
from snsfilter.moto.hooks import LOCK, USERS, Original, hook
from snsfilter.moto.models import as_moto_error, find_topic, for_xml, topic_of
from snsfilter.moto.outcomes import RecordedPublication
from snsfilter.sns import Message, RequestError, envelopes
from snsfilter.sns import publish as rules

if TYPE_CHECKING:
    from moto.sns.models import SNSBackend, Subscription, Topic
    from moto.sns.responses import SNSResponse


class _MessageId(str):
    """moto's `publish` returns only an ID, so the sequence number rides on it."""

    sequence_number: str | None = None


class _Fifo:
    """What a FIFO topic remembers. Tests may freeze or move the time."""

    def __init__(self) -> None:
        self.clock, self.store = Clock(lambda: time.time()), Store()
        self.deduplication = Deduplication(self.clock, self.store, Memory())


_FIFO: WeakKeyDictionary[Topic, _Fifo] = WeakKeyDictionary()


@hook("sns.responses:SNSResponse._transform_message_attributes")
def check_attributes(
    original: Original, response: SNSResponse, message_attributes: dict[str, Any]
) -> Any:
    """Before moto reshapes them, which loses what was wrong."""
    with as_moto_error():
        for name, attribute in message_attributes.items():
            rules.check_attribute(name, attribute)
    return original(response, message_attributes)


@hook("sns.responses:SNSResponse.publish")
def add_sequence_number(original: Original, response: SNSResponse) -> Any:
    reply = original(response)
    reply.result["SequenceNumber"] = getattr(reply.result["MessageId"], "sequence_number", None)
    return reply


@hook("sns.models:SNSBackend.publish")
def publish(
    original: Original,
    backend: SNSBackend,
    message: str | dict[str, Any] | None,
    arn: str | None,
    phone_number: str | None = None,
    subject: str | None = None,
    message_attributes: dict[str, Any] | None = None,
    group_id: str | None = None,
    deduplication_id: str | None = None,
    message_structure: str | None = None,
) -> Any:
    if phone_number or ":endpoint/" in (arn or ""):
        others = (subject, message_attributes, group_id, deduplication_id, message_structure)
        return original(backend, message, arn, phone_number, *others)
    topic = find_topic(backend, arn)
    # moto's SES publishes its feedback as a dict.
    body = json.dumps(message) if isinstance(message, dict) else message or ""
    given = (subject, message_structure, group_id, deduplication_id)
    published = Message(body, _from_moto(message_attributes), topic.arn, *given)
    compiled, subscriptions = compile_topic(topic)
    with as_moto_error():
        compiled.fanout.accept(published, is_request=True)
    return _send(topic, compiled, subscriptions, published)


@hook("sns.models:SNSBackend.publish_batch")
def publish_batch(
    original: Original,
    backend: SNSBackend,
    topic_arn: str,
    publish_batch_request_entries: list[dict[str, Any]],
) -> Any:
    topic = find_topic(backend, topic_arn)
    entries = [(entry["Id"], _entry(topic, entry)) for entry in publish_batch_request_entries]
    compiled, subscriptions = compile_topic(topic)
    fanout = compiled.fanout
    with as_moto_error():
        results = rules.accept_batch(entries, fanout.topic, partial(fanout.accept, is_request=True))
    sent, failed = [], []
    for (entry_id, message), result in zip(entries, results, strict=True):
        if isinstance(result, RequestError):
            fault = {"Code": result.code, "Message": for_xml(result.text), "SenderFault": True}
            failed.append({"Id": entry_id, **fault})
        else:
            message_id = _send(topic, compiled, subscriptions, message)
            number = message_id.sequence_number
            sent.append({"Id": entry_id, "MessageId": message_id, "SequenceNumber": number})
    return sent, failed


@hook("s3.notifications:_get_s3_event")
def keep_slashes(
    original: Original, event_name: str, bucket: Any, key: Any, notification_id: str
) -> Any:
    """S3 encodes the key in an event as a form does, but for its slashes."""
    event = original(event_name, bucket, key, notification_id)
    for record in event["Records"]:
        record["s3"]["object"]["key"] = record["s3"]["object"]["key"].replace("%2F", "/")
    return event


def _entry(topic: Topic, entry: Mapping[str, Any]) -> Message:
    return Message(
        entry.get("Message") or "",
        _from_moto(entry.get("MessageAttributes")),
        topic.arn,
        entry.get("Subject"),
        entry.get("MessageStructure"),
        entry.get("MessageGroupId"),
        entry.get("MessageDeduplicationId"),
    )


def _from_moto(attributes: Mapping[str, Any] | None) -> dict[str, dict[str, Any]]:
    """moto has the envelope's shape, with Binary values in base64."""
    shaped = {}
    for name, each in (attributes or {}).items():
        is_encoded = is_binary(each["Type"])
        value = b64decode(each["Value"]) if is_encoded else each["Value"]
        shaped[name] = typed_attribute(each["Type"], value)
    return shaped


def _send(
    topic: Topic, compiled: CompiledTopic, subscriptions: list[Subscription], message: Message
) -> _MessageId:
    message_id = _MessageId(mock_random.uuid4())
    message.message_id, message.timestamp = str(message_id), envelopes.timestamp(time.time())
    if topic.fifo_topic and (first := _first_of(topic, message, message_id)) is not message_id:
        for user in dict.fromkeys(USERS):
            user.record(RecordedPublication(message, is_duplicate=True))
        return first
    fan_out(compiled, subscriptions, message, message_id.sequence_number)
    attributes = in_envelope_shape(message.attributes)
    topic.sent_notifications.append(
        (str(message_id), message.body, message.subject, attributes, message.group_id)
    )
    return message_id


def _first_of(topic: Topic, message: Message, message_id: _MessageId) -> _MessageId:
    """The ID of the message that this one repeats, or else its own, with a sequence number."""
    key = message.deduplication_id = rules.deduplication_id(message)
    group = rules.deduplication_group(message, topic_of(topic))
    with LOCK:
        fifo = _FIFO.setdefault(topic, _Fifo())
        fifo.clock.run_due()
        if seen := fifo.deduplication.find(0, group, key):
            message_id = _MessageId(seen.message_id)
            message_id.sequence_number = seen.sequence_number
        else:
            number = message_id.sequence_number = rules.sequence_number(fifo.store.new_number())
            fifo.deduplication.add(0, group, key, message_id, number)
    return message_id
