"""The archives of FIFO topics, and replays from them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from snsfilter.broker import limits
from snsfilter.broker.clock import Timer
from snsfilter.broker.store import Record
from snsfilter.broker.topics.notifications import Notification
from snsfilter.broker.topics.subscription import LiveSubscription, State
from snsfilter.broker.topics.topic import LiveTopic
from snsfilter.fanout import Fanout
from snsfilter.sns import archive

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics

PENDING, RUNNING, COMPLETED = "Pending", "In progress", "Completed"
_NUMBER, _TIME = attrgetter("number"), attrgetter("notification.time")
_SECONDS_BETWEEN_SWEEPS = 60
_SECONDS_BETWEEN_STEPS = 0.001


class Archived(NamedTuple):
    number: int
    topic_number: int
    notification: Notification

    @property
    def kind(self) -> str:
        return "archived"

    @property
    def size(self) -> int:
        return self.notification.held + limits.ENVELOPE_BYTES

    def record(self) -> Record:
        return self.topic_number, self.notification.record()


class Archives:
    def __init__(self, owner: Topics) -> None:
        self._owner, self._clock, self._store = owner, owner.clock, owner.store
        self._by_topic: dict[int, list[Archived]] = {}
        self._sweep: Timer | None = None
        self._replaying: set[LiveSubscription] = set()
        owner.store.restorers["archived"] = self._restore

    def follow_policy(self, topic: LiveTopic) -> None:
        if archive.ARCHIVE not in topic.attributes:
            topic.archived_since = None
            self.clear(topic)
        elif topic.archived_since is None:
            topic.archived_since = self._clock.now()

    def beginning(self, topic: LiveTopic) -> float | None:
        """The earliest time that can be replayed."""
        days = archive.retention_days(topic.attributes.get(archive.ARCHIVE))
        if days is None or topic.archived_since is None:
            return None
        return max(topic.archived_since, self._clock.now() - days * limits.DAY)

    def add(self, topic: LiveTopic, notification: Notification) -> None:
        archived = Archived(self._store.new_number(), topic.number, notification)
        self._hold(archived)
        self._store.save(archived)

    def clear(self, topic: LiveTopic) -> None:
        self._delete(self._by_topic.pop(topic.number, []))

    def start(self, topic: LiveTopic, attributes: Mapping[str, str]) -> dict[str, Any]:
        """The settings with which a subscription begins the replay that it asks for, if any."""
        wanted = archive.replay(attributes.get(archive.REPLAY))
        if wanted:
            archive.check_start(wanted, self.beginning(topic), self._clock.now())
        # What is published meanwhile joins the archive, so pausing keeps each group in order.
        return {"replay_status": wanted and PENDING, "replayed_to": 0, "is_paused": bool(wanted)}

    def resume(self, subscription: LiveSubscription) -> None:
        if self._is_replaying(subscription) and subscription not in self._replaying:
            self._replaying.add(subscription)
            self._clock.call_later(_SECONDS_BETWEEN_STEPS, partial(self._step, subscription))

    def _is_replaying(self, subscription: LiveSubscription) -> bool:
        return (
            subscription.settings.replay_status in (PENDING, RUNNING)
            and subscription.state == State.CONFIRMED
            and self._owner.subscriptions.by_number.get(subscription.number) is subscription
        )

    def _step(self, subscription: LiveSubscription) -> None:
        """A few messages at a time, so that requests are answered meanwhile."""
        if self._is_replaying(subscription) and self._owner.memory.used >= self._owner.memory.limit:
            self._clock.call_later(1, partial(self._step, subscription))
            return
        self._replaying.remove(subscription)
        topic, settings = subscription.topic, subscription.settings
        wanted = archive.replay(settings.attributes.get(archive.REPLAY))
        if not wanted or not self._is_replaying(subscription):
            return
        kept = self._by_topic.get(topic.number, [])
        first = max(
            bisect_right(kept, settings.replayed_to, key=_NUMBER),
            bisect_left(kept, wanted.start, key=_TIME),
        )
        end = len(kept) if wanted.end is None else bisect_left(kept, wanted.end, key=_TIME)
        last = min(end, first + limits.REPLAYED_AT_ONCE)
        self._replay(subscription, kept[first:last])
        change = partial(self._owner.subscriptions.change, subscription)
        if last < end:
            change(replay_status=RUNNING, replayed_to=kept[last - 1].number)
        else:
            has_ended = wanted.end is not None and wanted.end <= self._clock.now()
            change(replay_status=COMPLETED, is_paused=has_ended)
            paused = "; it gets no new messages until its ReplayPolicy changes" if has_ended else ""
            self._owner.notice(f"{topic.name}: the replay to {subscription.name} is done{paused}")

    def _replay(self, subscription: LiveSubscription, archived: list[Archived]) -> None:
        topic = subscription.topic
        fanout = Fanout([replace(subscription.model, unreachable=None)], topic.model)
        failures = [
            self._owner.deliveries.deliver(subscription, each.notification.replayed())
            for each in archived
            if fanout.deliver(each.notification.message).delivered
        ]
        if failure := next(filter(None, failures), None):
            self._owner.notice(f"{topic.name}: the replay to {subscription.name} failed: {failure}")

    def _hold(self, archived: Archived) -> None:
        insort(self._by_topic.setdefault(archived.topic_number, []), archived, key=_NUMBER)
        self._owner.memory.used += archived.size
        if self._sweep is None:
            self._sweep = self._clock.call_later(_SECONDS_BETWEEN_SWEEPS, self._expire)

    def _delete(self, expired: list[Archived]) -> None:
        for archived in expired:
            self._owner.memory.used -= archived.size
            self._store.delete(archived)

    def _expire(self) -> None:
        for number, kept in self._by_topic.items():
            if kept and (beginning := self.beginning(self._owner.registry.by_number[number])):
                count = bisect_left(kept, beginning, key=_TIME)
                self._delete(kept[:count])
                del kept[:count]
        self._sweep = self._clock.call_later(_SECONDS_BETWEEN_SWEEPS, self._expire)

    def _restore(self, number: int, record: Record | None) -> None:
        for kept in self._by_topic.values() if record is None else [self._by_topic.get(record[0])]:
            at = bisect_left(kept or [], number, key=_NUMBER)
            if kept and at < len(kept) and kept[at].number == number:
                self._owner.memory.used -= kept.pop(at).size
        if record is not None:
            self._hold(Archived(number, record[0], self._owner.notifications.restore(record[1])))
