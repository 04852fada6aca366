"""Decide who gets a message, deliver it, and record what came of it."""

from __future__ import annotations

import threading
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from moto.sns.exceptions import InvalidParameterValue

from snsfilter import sns
from snsfilter.base.errors import PolicyError
from snsfilter.fanout import Fanout
from snsfilter.moto.endpoints import Delivery
from snsfilter.moto.hooks import LOCK, POSTS, USERS, User
from snsfilter.moto.models import attributes_of, for_xml, topic_of
from snsfilter.moto.outcomes import RecordedPublication, Subscriber, as_sent
from snsfilter.sns import Message, subscribe

if TYPE_CHECKING:
    from moto.sns.models import Subscription, Topic

_PATIENCE_SECONDS = 0.25


class CompiledTopic:
    """A topic of moto's, with copies of the settings that it was compiled from."""

    def __init__(self, topic: sns.Topic, subscriptions: list[Subscription]) -> None:
        self.fanout = Fanout(map(_model, subscriptions), topic)
        self.subscribers = [Subscriber(each.arn, each.endpoint or "") for each in subscriptions]
        self._attributes = [dict(each.attributes) for each in subscriptions]

    def fits(self, topic: sns.Topic, subscriptions: list[Subscription]) -> bool:
        """moto changes its objects in place, and in too many ways to hook them all."""
        return (
            topic == self.fanout.topic
            and [each.arn for each in self.subscribers] == [each.arn for each in subscriptions]
            and self._attributes == [each.attributes for each in subscriptions]
        )


_COMPILED: WeakKeyDictionary[Topic, CompiledTopic] = WeakKeyDictionary()


def compile_topic(topic: Topic) -> tuple[CompiledTopic, list[Subscription]]:
    with LOCK:
        # All of them: moto itself publishes only to the first page of 100.
        current = topic_of(topic), topic.sns_backend._get_topic_subscriptions(topic)
        if topic not in _COMPILED or not _COMPILED[topic].fits(*current):
            _COMPILED[topic] = CompiledTopic(*current)
        return _COMPILED[topic], current[1]


def fan_out(
    topic: CompiledTopic,
    subscriptions: list[Subscription],
    message: Message,
    sequence_number: str | None,
) -> None:
    fanout, users, posts = topic.fanout, list(dict.fromkeys(USERS)), []
    routing, sent = fanout.deliver(message), cache(partial(as_sent, message))
    subscribers, models = list(topic.subscribers), list(fanout.subscriptions)
    outcomes: list[sns.Outcome | str] = [*fanout.outcomes(routing)]
    for index in routing.delivered:
        protocol = models[index].protocol
        delivery = Delivery(subscriptions[index], fanout.topic, sent(protocol), sequence_number)
        if protocol in subscribe.HTTP_PROTOCOLS:
            posts.append((index, delivery))
        else:
            outcomes[index] = delivery.attempt() or sns.DELIVERED
    late = []
    for index, delivery in reversed(posts):
        del outcomes[index]
        offered = [subscribers.pop(index)], [models.pop(index)]
        late.append((delivery, RecordedPublication(message, *offered, is_continued=True)))
    for user in users:
        user.record(RecordedPublication(message, subscribers, models, outcomes))
    if late:
        _post(late[::-1], users)


def _post(posts: list[tuple[Delivery, RecordedPublication]], users: list[User]) -> None:
    """Publish does not wait for a slow endpoint, but a test may count on a prompt one."""
    answered = threading.Barrier(len(posts) + 1)

    def post(delivery: Delivery, unanswered: RecordedPublication) -> None:
        try:
            late = unanswered._replace(outcomes=[delivery.attempt() or sns.DELIVERED])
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


def _model(subscription: Subscription) -> sns.Subscription:
    attributes = attributes_of(subscription)
    try:
        policy = subscribe.filter_of(attributes) if subscribe.POLICY in attributes else None
    except PolicyError as error:
        raise InvalidParameterValue(
            f"snsfilter: {subscription.arn} was given its policy before the patch, and SNS would "
            f"have refused it: {for_xml(error.api_message())}"
        ) from error
    return sns.Subscription(
        subscription.arn,
        sns.Filter.of(policy),
        protocol=subscription.protocol,
        raw_delivery=subscribe.RAW in attributes,
        confirmed=str(subscription.attributes.get("PendingConfirmation")).lower() != "true",
    )
