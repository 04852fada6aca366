"""Decide who gets a message, deliver it, and record what came of it."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from moto.sns.exceptions import InvalidParameterValue

from snsfilter import sns
from snsfilter.base.errors import PolicyError
from snsfilter.fanout import Fanout
from snsfilter.moto.endpoints import Delivery
from snsfilter.moto.hooks import LOCK, POSTS, USERS, User
from snsfilter.moto.models import attributes_of, for_xml, topic_of
from snsfilter.moto.outcomes import Miss, RecordedPublication, Subscriber
from snsfilter.sns import Message, subscribe
from snsfilter.sns.delivery import text_for

if TYPE_CHECKING:
    from moto.sns.models import Subscription, Topic

_PATIENCE_SECONDS = 0.25

_Settings = tuple[str, str, bool, tuple[tuple[str, str], ...]]


def fanout_of(topic: Topic) -> tuple[Fanout, list[Subscription]]:
    with LOCK:
        # All of them: moto itself publishes only to the first page of 100.
        subscriptions = topic.sns_backend._get_topic_subscriptions(topic)
        return _fanout(topic_of(topic), tuple(map(_settings, subscriptions))), subscriptions


def fan_out(
    fanout: Fanout, subscriptions: list[Subscription], message: Message, sequence_number: str | None
) -> None:
    @cache
    def sent_by(protocol: str | None) -> Message:
        return replace(message, body=text_for(message, protocol), structure=None)

    users, publication, posts = list(dict.fromkeys(USERS)), RecordedPublication(message, [], []), []
    outcomes = fanout.outcomes(fanout.deliver(message))
    for subscription, model, outcome in zip(
        subscriptions, fanout.subscriptions, outcomes, strict=True
    ):
        subscriber = Subscriber(subscription.arn, subscription.endpoint or "")
        miss = Miss(subscriber, sent_by(model.protocol), model.policy, "")
        if isinstance(outcome, sns.Delivered):
            delivery = Delivery(subscription, fanout.topic, miss.message, sequence_number)
            if model.protocol in subscribe.HTTP_PROTOCOLS:
                posts.append((delivery, miss))
            else:
                _deliver(delivery, miss, publication)
        else:
            reason = outcome.metric if isinstance(outcome, sns.Filtered) else outcome.text
            publication.misses.append(miss._replace(reason=reason))
    for user in users:
        user.record(publication)
    _post(posts, users)


def _deliver(delivery: Delivery, miss: Miss, publication: RecordedPublication) -> None:
    if reason := delivery.attempt():
        publication.misses.append(miss._replace(reason=reason))
    else:
        publication.received_by.append(miss.subscriber)


def _post(posts: list[tuple[Delivery, Miss]], users: list[User]) -> None:
    """Publish does not wait for a slow endpoint, but a test may count on a prompt one."""
    answered = threading.Barrier(len(posts) + 1)

    def post(delivery: Delivery, miss: Miss) -> None:
        try:
            late = RecordedPublication(miss.message, [], [], is_continued=True)
            _deliver(delivery, miss, late)
            for user in users:
                user.record(late)
        finally:
            POSTS.discard(threading.current_thread())
        with suppress(threading.BrokenBarrierError):
            answered.wait()

    threads = [threading.Thread(target=post, args=each, daemon=True) for each in posts]
    with LOCK:
        for thread in threads:
            POSTS.add(thread)
            thread.start()
    with suppress(threading.BrokenBarrierError):
        answered.wait(_PATIENCE_SECONDS)


def _settings(subscription: Subscription) -> _Settings:
    is_pending = str(subscription.attributes.get("PendingConfirmation")).lower() == "true"
    attributes = tuple(attributes_of(subscription).items())
    return subscription.arn, subscription.protocol, is_pending, attributes


@lru_cache(maxsize=64)
def _fanout(topic: sns.Topic, settings: tuple[_Settings, ...]) -> Fanout:
    subscriptions = []
    for arn, protocol, is_pending, pairs in settings:
        attributes = dict(pairs)
        try:
            policy = subscribe.filter_of(attributes) if subscribe.POLICY in attributes else None
        except PolicyError as error:
            raise InvalidParameterValue(
                f"snsfilter: {arn} was given its policy before the patch, and SNS would have "
                f"refused it: {for_xml(error.api_message())}"
            ) from error
        subscriptions.append(
            sns.Subscription(
                arn,
                sns.Filter.of(policy),
                protocol=protocol,
                raw_delivery=subscribe.RAW in attributes,
                confirmed=not is_pending,
            )
        )
    return Fanout(subscriptions, topic)
