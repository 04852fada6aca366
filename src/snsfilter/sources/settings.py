"""Make topics, queues, functions and keys from the resources that declare them."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from snsfilter.base.errors import InputError
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Function, Key, Queue, Topic
from snsfilter.sns.targets import DEAD_LETTERS, JsonText
from snsfilter.sns.topic import DEFAULT_MAX_SIZE, MAX_SIZES, is_fifo_name
from snsfilter.sources.documents.json_reader import read_json
from snsfilter.sources.documents.nodes import (
    Encoded,
    Node,
    Scalar,
    Text,
    child,
    chosen_arm,
    concatenate,
    items_of,
    json_text,
    text_of,
)
from snsfilter.sources.identity import Group
from snsfilter.sources.references import Mention, References, StackMember
from snsfilter.sources.resources import Kind, Resource
from snsfilter.sources.tokens import TOKEN

_HOLE = re.compile(r"-0\.(\d+)e-0")
"""Stands for an unknown part, and is valid JSON inside a string and outside one."""
_QUEUE_NUMBERS = {
    "visibility_seconds": "VisibilityTimeout",
    "delay_seconds": "DelaySeconds",
    "retention_seconds": "MessageRetentionPeriod",
    "wait_seconds": "ReceiveMessageWaitTimeSeconds",
}


class SettingsReader:
    def __init__(self, references: References) -> None:
        self._references = references
        self._queues: dict[Resource, Queue] = {}
        self._whole_queues: dict[Resource, Queue] = {}

    def topic(self, group: Group) -> Topic:
        best = group.best
        real_name = next(filter(None, (each.real_name for each in group.mentions)), None)
        sure_name = None if all(each.is_stand_in for each in group.mentions) else real_name
        topic = Topic(
            group.name,
            prefix=group.prefix,
            other_names=frozenset(group.names),
            real_name=real_name,
            arn=next(filter(None, (each.arn for each in group.mentions)), None),
            fifo=_is_fifo(real_name or best.name, sure_name, best.resource, "FifoTopic"),
            stage=group.stage,
        )
        if (resource := best.resource) is None:
            return topic
        max_size = _number(resource.value("MaximumMessageSize")) or 0
        return replace(
            topic,
            root=best.member.root,
            address=resource.address,
            content_based_deduplication=_flag(resource, "ContentBasedDeduplication"),
            throughput_scope=resource.text("FifoThroughputScope"),
            max_size=max_size if max_size in MAX_SIZES else DEFAULT_MAX_SIZE,
            archive_policy=json_text(resource.value("ArchivePolicy")),
            key=self.key(best.member, resource.value("KmsMasterKeyId")),
            access_policy=self._access_policy(best.member, resource),
            signature_version=resource.text("SignatureVersion"),
            delivery_policy=json_text(resource.value("DeliveryPolicy")),
            span=resource.span,
        )

    def _access_policy(self, member: StackMember, topic: Resource) -> JsonText:
        for policy in member.resources(Kind.TOPIC_POLICY):
            for each in items_of(policy.value("Topics")) if policy.exists else ():
                mention = self._references.follow(member, each, Kind.TOPIC)
                if mention and mention.resource is topic:
                    return json_text(policy.value("PolicyDocument"))
        return json_text(topic.value("Policy"))

    def key(self, member: StackMember, node: Node | None) -> Key | None:
        if (mention := self._references.follow(member, node, Kind.KEY)) is None:
            return None
        return Key(**_identity(mention))

    def function(self, mention: Mention) -> Function:
        return Function(**_identity(mention))

    def queue(self, mention: Mention) -> Queue:
        """With only the settings that decide whether SNS can deliver to it."""
        resource = mention.resource
        fifo = _is_fifo(mention.name, mention.real_name, resource, "FifoQueue")
        if resource is None:
            return Queue(**_identity(mention), fifo=fifo)
        if resource not in self._queues:
            key = self.key(mention.member, resource.value("KmsMasterKeyId"))
            size = _number(resource.value("MaximumMessageSize"))
            self._queues[resource] = Queue(**_identity(mention), fifo=fifo, key=key, max_size=size)
        return self._queues[resource]

    def whole_queue(self, mention: Mention) -> Queue:
        if (resource := mention.resource) is None:
            return self.queue(mention)
        if resource not in self._whole_queues:
            # Stands in while its dead-letter queue is read, which may lead back to it.
            self._whole_queues[resource] = queue = self.queue(mention)
            redrive = resource.value("RedrivePolicy")
            dead_letters = self._dead_letters(mention.member, redrive)
            numbers: dict[str, Any] = {
                field: _number(resource.value(name)) for field, name in _QUEUE_NUMBERS.items()
            }
            self._whole_queues[resource] = replace(
                queue,
                **numbers,
                content_based_deduplication=_flag(resource, "ContentBasedDeduplication"),
                deduplication_scope=resource.text("DeduplicationScope"),
                dead_letter_queue=self.whole_queue(dead_letters) if dead_letters else None,
                max_receive_count=_number(json_field(redrive, "maxReceiveCount")),
            )
        return self._whole_queues[resource]

    def dead_letter_queue(self, member: StackMember, redrive_policy: Node | None) -> Queue | None:
        mention = self._dead_letters(member, redrive_policy)
        return self.queue(mention) if mention else None

    def _dead_letters(self, member: StackMember, redrive_policy: Node | None) -> Mention | None:
        return self._references.find(member, json_field(redrive_policy, DEAD_LETTERS), Kind.QUEUE)


def json_field(document: Node | None, key: str) -> Node | None:
    """Of JSON that is written as an object, or as a text that may have unknown parts."""
    document = chosen_arm(document)
    if isinstance(document, Encoded):
        return json_field(document.value, key)
    if not isinstance(document, Scalar | Text):
        return child(document, key)
    parts = document.parts if isinstance(document, Text) else (text_of(document) or "",)
    holes = [part for part in parts if isinstance(part, Unknown)]
    marks = (f"-0.{index}e-0" for index in range(len(holes)))
    text = "".join(part if isinstance(part, str) else next(marks) for part in parts)
    try:
        found = child(read_json(text, document.span.file), key)
    except InputError:
        return None
    if isinstance(found, Scalar) and isinstance(found.value, str) and holes:
        pieces = _HOLE.split(found.value)
        filled = (
            holes[int(piece) % len(holes)] if at % 2 else piece for at, piece in enumerate(pieces)
        )
        return concatenate(filled, document.span)
    return found


def _identity(mention: Mention) -> dict[str, Any]:
    resource, arn = mention.resource, mention.arn
    return {
        "name": mention.real_name or mention.name,
        "real_name": arn.resource if arn and arn.service == "kms" else mention.real_name,
        "arn": arn,
        "root": mention.member.root if resource else None,
        "address": resource.address if resource else None,
        "span": resource.span if resource else None,
    }


def _is_fifo(name: str, real_name: str | None, resource: Resource | None, key: str) -> bool | None:
    if is_fifo_name(name):
        return True
    if resource and (flag := _flag(resource, key)) is not None:
        return flag
    return False if real_name and not TOKEN.search(real_name) else None


def _flag(resource: Resource, name: str) -> bool | None:
    """False if it is not set."""
    if (value := resource.value(name)) is None:
        return False
    return None if (text := text_of(value)) is None else text.lower() == "true"


def _number(node: Node | None) -> int | None:
    text = text_of(node) or ""
    return int(text) if text.isdecimal() and len(text) < 20 else None
