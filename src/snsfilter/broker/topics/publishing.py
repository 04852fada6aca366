"""Publish and PublishBatch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from snsfilter._native import ids
from snsfilter.broker.topics.notifications import Notification
from snsfilter.broker.topics.publication import Publication
from snsfilter.broker.topics.topic import FAILED, CompiledTopic, LiveTopic
from snsfilter.sns import Message, RequestError, publish

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics

Receipt = tuple[str, str | None]
"""A message's ID, and on a FIFO topic its sequence number."""


class Publishing:
    def __init__(self, owner: Topics) -> None:
        self._owner = owner
        self._clock, self._store = owner.clock, owner.store
        self._deduplication = owner.queues.deduplication
        self._public_url = owner.options.public_url

    def publish(self, topic: LiveTopic, message: Message, url: str, trace: str | None) -> Receipt:
        compiled = topic.compiled()
        size = compiled.fanout.accept(message, is_request=True)
        self._owner.memory.check("Throttled", 429)
        return self._fan_out(topic, compiled, message, size, url, trace)

    def publish_batch(
        self, topic: LiveTopic, entries: Sequence[tuple[str, Message]], url: str, trace: str | None
    ) -> list[Receipt | RequestError]:
        compiled = topic.compiled()
        accept = partial(compiled.fanout.accept, is_request=True)
        sizes = publish.accept_batch(entries, topic.model, accept)
        self._owner.memory.check("Throttled", 429)
        return [
            self._fan_out(topic, compiled, message, size, url, trace)
            if isinstance(size, int)
            else size
            for (_, message), size in zip(entries, sizes, strict=True)
        ]

    def _fan_out(
        self,
        topic: LiveTopic,
        compiled: CompiledTopic,
        message: Message,
        size: int,
        url: str,
        trace: str | None,
    ) -> Receipt:
        now, sequence_number = self._clock.now(), None
        message_id = message.message_id = ids.new_id()
        message.topic = topic.arn
        topic.published += 1
        topic.published_bytes += size
        if topic.is_fifo:
            key = message.deduplication_id = publish.deduplication_id(message)
            group = publish.deduplication_group(message, topic.model)
            if seen := self._deduplication.find(topic.number, group, key):
                message.message_id = seen.message_id
                self._store.then(self._report, Publication(topic, message, now, compiled, None))
                return seen.message_id, seen.sequence_number
            sequence_number = publish.sequence_number(self._store.new_number())
            self._deduplication.add(topic.number, group, key, message_id, sequence_number)
        routing = compiled.fanout.deliver(message)
        compiled.count(routing)
        publication = Publication(topic, message, now, compiled, routing)
        url, version = self._public_url or url, topic.signature_version
        notification = Notification(url, message, size, now, version, sequence_number, trace)
        if topic.archived_since is not None:
            self._owner.archives.add(topic, notification)
        deliver = self._owner.deliveries.deliver
        for index in routing.delivered:
            if unsettled := deliver(
                compiled.subscriptions[index], notification, publication, index
            ):
                publication.unsettled[index] = unsettled
        if routing.dropped:
            topic.counts[FAILED] += len(routing.dropped)
        self._store.then(self._report, publication)
        return message_id, sequence_number

    def _report(self, publication: Publication) -> None:
        self._owner.recent.append(publication)
        if on_publish := self._owner.on_publish:
            on_publish(publication)
