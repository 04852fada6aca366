"""Every topic of every account and Region."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

import orjson

from snsfilter.broker.store import Record
from snsfilter.broker.topics.topic import LiveTopic
from snsfilter.sns import Arn, access, topic_settings
from snsfilter.sns.arn import partition
from snsfilter.sns.errors import invalid_parameter, unauthorized
from snsfilter.sns.setting_values import compact

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics


def sns_arn(account: str, region: str, resource: str) -> Arn:
    return Arn(partition(region), "sns", region, account, resource)


def user_arn(account: str, region: str) -> str:
    """Who every caller is taken to be."""
    return f"arn:{partition(region)}:iam::{account}:user/snsfilter"


class Registry:
    def __init__(self, owner: Topics) -> None:
        self._owner, self._store = owner, owner.store
        self.by_arn: dict[str, LiveTopic] = {}
        self.by_number: dict[int, LiveTopic] = {}
        self._counts: Counter[tuple[str, str, bool]] = Counter()
        owner.store.restorers[LiveTopic.kind] = self._restore

    def create(self, arn: Arn, attributes: Mapping[str, str], tags: Mapping[str, str]) -> LiveTopic:
        """CreateTopic: a topic that exists is returned, if it has the given attributes and tags."""
        topic = self.by_arn.get(str(arn))
        kept = topic_settings.accepted(
            arn.resource, attributes, topic.attributes if topic else None
        )
        if topic:
            if not tags.items() <= topic.tags.items():
                raise invalid_parameter("Tags Reason: Topic already exists with different tags")
            return topic
        is_fifo = topic_settings.FIFO in kept
        topic_settings.check_room(is_fifo, self._counts[arn.account, arn.region, is_fifo] + 1)
        topic = LiveTopic(self._store.new_number(), arn)
        topic.tags = dict(tags)
        self.configure(topic, kept)
        self._add(topic)
        return topic

    def set_attribute(self, topic: LiveTopic, name: str, value: str) -> None:
        kept = topic_settings.changed(topic.attributes, name, value)
        if name == topic_settings.MAX_SIZE:
            protocols = [each.protocol for each in topic.subscriptions.values()]
            topic_settings.check_size_fits(int(kept[name]), protocols)
        self.configure(topic, kept)

    def configure(self, topic: LiveTopic, attributes: dict[str, str]) -> None:
        """With attributes that SNS accepts."""
        topic.configure(attributes)
        self._owner.archives.follow_policy(topic)
        self._store.save(topic)

    def delete(self, topic: LiveTopic) -> None:
        for subscription in list(topic.subscriptions.values()):
            self._owner.subscriptions.remove(subscription)
        self._owner.archives.clear(topic)
        self._remove(topic)
        self._store.delete(topic)

    def authorize(self, topic: LiveTopic, account: str, action: str) -> None:
        """Raise `RequestError` if the topic's policy is sure to stop this account."""
        if (account, action) in topic.admitted or not self._owner.options.access_checks:
            return
        policy = orjson.loads(topic.access_policy)
        denial = access.to_topic(policy, f"SNS:{action}", topic.parts, account).denial
        if denial is None:
            topic.admitted.add((account, action))
            return
        remedy = f"; add to its Policy: {compact(denial.grant)}" if denial.grant else ""
        self._owner.notice(f"{topic.name} refused account {account}: {denial}{remedy}")
        cause = (
            "with an explicit deny in a resource-based policy"
            if denial.cause is access.DenialCause.EXPLICIT_DENY
            else f"because no resource-based policy allows the SNS:{action} action"
        )
        raise unauthorized(
            f"User: {user_arn(account, topic.region)} is not authorized to perform: "
            f"SNS:{action} on resource: {topic.arn} {cause}"
        )

    def _add(self, topic: LiveTopic) -> None:
        self.by_arn[topic.arn] = self.by_number[topic.number] = topic
        self._counts[topic.account, topic.region, topic.is_fifo] += 1

    def _remove(self, topic: LiveTopic) -> None:
        del self.by_arn[topic.arn], self.by_number[topic.number]
        self._counts[topic.account, topic.region, topic.is_fifo] -= 1

    def _restore(self, number: int, record: Record | None) -> None:
        if topic := self.by_number.get(number):
            self._remove(topic)
        if record is not None:
            topic = topic or LiveTopic(number, Arn.of(record[0]))
            _, attributes, topic.tags, topic.archived_since = record
            topic.configure(attributes)
            self._add(topic)
