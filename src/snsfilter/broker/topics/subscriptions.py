"""Subscribing, confirming and unsubscribing."""

from __future__ import annotations

import re
import secrets
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from snsfilter._native import ids
from snsfilter.broker import limits
from snsfilter.broker.store import Record
from snsfilter.broker.topics.names import allowed_name
from snsfilter.broker.topics.subscription import LiveSubscription, State, SubscriptionSettings
from snsfilter.broker.topics.topic import LiveTopic
from snsfilter.sns import Arn, Protocol, RequestError, archive, envelopes, subscribe
from snsfilter.sns.arn import last_element
from snsfilter.sns.errors import invalid_parameter, unauthorized

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics

_TOKEN = re.compile(r"[0-9a-f]+")
_TOKEN_BYTES = 112


class LiveSubscriptions:
    def __init__(self, owner: Topics) -> None:
        self._owner, self._store = owner, owner.store
        self.by_arn: dict[str, LiveSubscription] = {}
        self.by_number: dict[int, LiveSubscription] = {}
        self._by_token: dict[str, LiveSubscription] = {}
        self._policies: Counter[tuple[str, str]] = Counter()
        owner.store.restorers[LiveSubscription.kind] = self._restore

    def subscribe(
        self,
        topic: LiveTopic,
        protocol: str,
        endpoint: str,
        attributes: Mapping[str, str],
        account: str,
        is_signed: bool,
        url: str,
    ) -> LiveSubscription:
        """`account`, `is_signed` and `url` describe the call."""
        subscription = topic.by_endpoint.get((protocol, endpoint))
        if subscription and subscription.state == State.DELETED:
            self.remove(subscription)
            subscription = None
        subscriber = subscribe.SubscribeRequest(topic.model, protocol, endpoint)
        existing = subscription.settings.attributes if subscription else None
        kept = subscribe.accepted(subscriber, attributes, existing)
        if subscription is None:
            settings = SubscriptionSettings(
                f"{topic.arn}:{ids.new_id()}", protocol, endpoint, account, kept
            )
            arn = Arn.parse(endpoint)
            if subscribe.needs_confirmation(protocol, bool(arn and arn.account == account)):
                settings.state, settings.is_authenticated = State.PENDING, False
            settings.is_protected = is_signed and settings.is_authenticated
            subscription = self.add(topic, settings)
            if protocol not in (Protocol.SQS, *subscribe.HTTP_PROTOCOLS):
                self._give_stand_in(subscription)
        if subscription.state == State.PENDING:
            self._send_token(subscription, envelopes.SUBSCRIBING, url)
        return subscription

    def add(self, topic: LiveTopic, settings: SubscriptionSettings) -> LiveSubscription:
        """Raises `RequestError` past a quota, or for a replay that the archive cannot give."""
        subscribe.check_room(topic.model, len(topic.subscriptions) + 1)
        if subscribe.POLICY in settings.attributes:
            self._check_policy_room(topic)
        if archive.REPLAY in settings.attributes:
            settings = replace(settings, **self._owner.archives.start(topic, settings.attributes))
        subscription = LiveSubscription(self._store.new_number(), topic, settings)
        self._link(subscription, settings)
        self._store.save(subscription)
        return subscription

    def set_attribute(self, subscription: LiveSubscription, name: str, value: str) -> None:
        topic, attributes = subscription.topic, subscription.settings.attributes
        kept = subscribe.changed(subscription.subscriber, attributes, name, value)
        if subscribe.POLICY in kept and not subscription.has_policy:
            self._check_policy_room(topic)
        replay = self._owner.archives.start(topic, kept) if name == archive.REPLAY else {}
        self.change(subscription, attributes=kept, **replay)

    def change(self, subscription: LiveSubscription, **changes: Any) -> None:
        self._unlink(subscription)
        self._link(subscription, replace(subscription.settings, **changes))
        self._store.save(subscription)

    def confirm(
        self, token: str, region: str, protect: bool, account: str | None
    ) -> LiveSubscription:
        """`account` is None if the request is not signed."""
        if not _TOKEN.fullmatch(token):
            raise RequestError("Invalid token", "InvalidParameter")
        subscription = self._by_token.get(token)
        if subscription is None:
            raise invalid_parameter("Token")
        if subscription.topic.region != region:
            raise invalid_parameter("Topic")
        if subscription.state == State.CONFIRMED and subscription.settings.is_protected:
            raise unauthorized("Subscription already confirmed")
        if protect and account != subscription.settings.owner:
            raise unauthorized(
                "To disallow anonymous unsubscription, subscriber and confirmer IDs must match"
            )
        self.change(
            subscription, state=State.CONFIRMED, is_authenticated=protect, is_protected=protect
        )
        return subscription

    def unsubscribe(self, subscription: LiveSubscription, is_signed: bool, url: str) -> None:
        settings = subscription.settings
        if settings.state == State.PENDING:
            raise invalid_parameter(
                "SubscriptionArn Reason: Cannot unsubscribe a subscription that is pending "
                "confirmation"
            )
        if settings.is_protected and not is_signed:
            raise unauthorized("This subscription may only be deleted by an authorized user.")
        if is_signed or not settings.tokens:
            self.remove(subscription)
        elif settings.state == State.CONFIRMED:
            self.change(subscription, state=State.DELETED)
            self._owner.posts.cancel(subscription)
            self._send_token(subscription, envelopes.UNSUBSCRIBING, url)

    def remove(self, subscription: LiveSubscription) -> None:
        self._owner.posts.cancel(subscription)
        self._forget(subscription)
        self._store.delete(subscription)

    def _give_stand_in(self, subscription: LiveSubscription) -> None:
        topic = subscription.topic
        wanted = f"{topic.name}-{subscription.protocol}-{allowed_name(subscription.name)}"
        name = allowed_name(wanted)
        if (topic.account, topic.region, name) in self._owner.queues.by_name:
            # Names are cut and simplified, and a shared queue would mix two subscribers' messages.
            taken = {last_element(each.queue_arn) for each in self.by_arn.values()}
            name = allowed_name(wanted, taken=taken)
        queue = self._owner.queues.create(topic.account, topic.region, name, {})
        self.change(subscription, stand_in=queue.arn)
        if not subscription.is_mapped:
            self._owner.notice(f"{topic.name}: queue {name} stands in for {subscription.name}")

    def _send_token(self, subscription: LiveSubscription, kind: str, url: str) -> None:
        token = secrets.token_hex(_TOKEN_BYTES)
        tokens = [*subscription.settings.tokens, token][-limits.TOKENS_KEPT :]
        self.change(subscription, tokens=tokens)
        body = self._owner.notifications.confirmation(subscription, kind, token, url)
        self._owner.deliveries.confirm(subscription, body)

    def _check_policy_room(self, topic: LiveTopic) -> None:
        in_account, quota = self._policies[topic.account, topic.region], self._owner.options
        subscribe.check_policy_room(topic.policies + 1, in_account + 1, quota.policy_quota)

    def _link(self, subscription: LiveSubscription, settings: SubscriptionSettings) -> None:
        mapped = self._owner.provisioning.url_for(settings)
        subscription.configure(settings, mapped)
        topic = subscription.topic
        self.by_arn[settings.arn] = self.by_number[subscription.number] = subscription
        topic.subscriptions[settings.arn] = subscription
        topic.by_endpoint[settings.protocol, settings.endpoint] = subscription
        self._by_token |= dict.fromkeys(settings.tokens, subscription)
        self._count(subscription, 1)
        self._owner.archives.resume(subscription)

    def _unlink(self, subscription: LiveSubscription) -> None:
        """Of what a change of settings may move. It keeps its place in lists."""
        settings = subscription.settings
        subscription.topic.by_endpoint.pop((settings.protocol, settings.endpoint), None)
        for token in settings.tokens:
            del self._by_token[token]
        self._count(subscription, -1)

    def _forget(self, subscription: LiveSubscription) -> None:
        self._unlink(subscription)
        del self.by_arn[subscription.arn], self.by_number[subscription.number]
        del subscription.topic.subscriptions[subscription.arn]

    def _count(self, subscription: LiveSubscription, step: int) -> None:
        topic = subscription.topic
        topic.invalidate()
        if subscription.has_policy:
            topic.policies += step
            self._policies[topic.account, topic.region] += step

    def _restore(self, number: int, record: Record | None) -> None:
        subscription = self.by_number.get(number)
        if record is None:
            if subscription:
                self._forget(subscription)
            return
        settings = SubscriptionSettings(**record[1])
        if subscription:
            self._unlink(subscription)
        topic = self._owner.registry.by_number[record[0]]
        self._link(subscription or LiveSubscription(number, topic, settings), settings)
