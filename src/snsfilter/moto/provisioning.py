"""Create a source's topics and subscriptions in moto, with a queue in place of each endpoint."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Sequence
from itertools import chain, count
from typing import NamedTuple

from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.sns.exceptions import SNSException
from moto.sns.models import SNSBackend, Topic, sns_backends
from moto.sqs.models import sqs_backends

from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted
from snsfilter.moto.delivering import STANDS_IN_FOR
from snsfilter.moto.outcomes import Subscriber
from snsfilter.moto.subscribing import POLICY, SCOPE
from snsfilter.sns import Subscription

_UNNAMED_TOPIC = "topic"
_TERRAFORM_WORDS = re.compile(r"\b(?:module|aws_sns_topic_subscription)\.")
_FIFO = ".fifo"
_LONGEST_TOPIC_NAME = 256
_LONGEST_QUEUE_NAME = 80


class Provided(NamedTuple):
    source: Subscription
    topic_arn: str
    subscription_arn: str
    queue_path: str
    """The queue's URL, after the server's."""


def provide(
    subscriptions: Sequence[Subscription], region: str, *, is_one_topic: bool
) -> list[Provided]:
    """moto must be patched. A source's endpoint never reaches it, so it can never be called.

    With `is_one_topic`, all go on the topic of the first, whatever the others call it.
    """
    account = os.environ.get("MOTO_ACCOUNT_ID", DEFAULT_ACCOUNT_ID)
    try:
        sns, sqs = sns_backends[account][region], sqs_backends[account][region]
    except KeyError:
        raise InputError(f"{quoted(region)} is not a region that moto knows") from None
    topics: dict[str | None, Topic] = {}
    provided = []
    for source in subscriptions:
        called = subscriptions[0].topic if is_one_topic else source.topic
        if called not in topics:
            topics[called] = _create_topic(sns, called, [each.name for each in topics.values()])
        topic = topics[called]
        suffix = _FIFO if topic.name.endswith(_FIFO) else ""
        name = _free_name(_short_name(source), suffix, _LONGEST_QUEUE_NAME, sqs.queues)
        queue = sqs.create_queue(name, None, **({"FifoQueue": "true"} if suffix else {}))
        # In place of a random ID, so that scripts can rely on it and reports are readable.
        arn = f"{topic.arn}:{name}"
        _subscribe(topic, source, arn, queue.queue_arn)
        provided.append(Provided(source, topic.arn, arn, f"/{account}/{name}"))
    return provided


def _create_topic(sns: SNSBackend, called: str | None, taken: Container[str]) -> Topic:
    wanted = (called or _UNNAMED_TOPIC).rpartition(":")[2]
    suffix = _FIFO if wanted.endswith(_FIFO) else ""
    # Whether the real topic needs a deduplication ID is not known, so this one does not.
    fifo = {"FifoTopic": "true", "ContentBasedDeduplication": "true"} if suffix else {}
    return sns.create_topic(_free_name(wanted, suffix, _LONGEST_TOPIC_NAME, taken), fifo)


def _subscribe(topic: Topic, source: Subscription, arn: str, queue_arn: str) -> None:
    sns = topic.sns_backend
    subscription = sns.subscribe(topic.arn, queue_arn, "sqs")
    sns.subscriptions[arn] = sns.subscriptions.pop(subscription.arn)
    subscription.arn = subscription.attributes["SubscriptionArn"] = arn
    STANDS_IN_FOR[subscription] = source.protocol
    attributes: dict[str, object] = {"RawMessageDelivery": source.raw_delivery}
    if source.policy:
        attributes |= {SCOPE: source.policy.scope.value, POLICY: source.policy.text}
    try:
        for name, value in attributes.items():
            sns.set_subscription_attributes(arn, name, value)
    except SNSException as error:
        cause = f"SNS would refuse {quoted(source.name)}: {error.message}"
        mend = "if AWS has raised your quota, give `--policy-quota`"
        raise InputError(f"{cause}; {mend}", source.span) from error


def _short_name(source: Subscription) -> str:
    """A deployed subscription's ARN ends in a random ID, so its endpoint names it better."""
    if not source.name.startswith("arn:"):
        return _TERRAFORM_WORDS.sub("", source.name)
    if source.endpoint and source.endpoint.startswith("arn:"):
        return Subscriber(source.name, source.endpoint).name
    return source.name.rpartition(":")[2]


def _free_name(wanted: str, suffix: str, longest: int, taken: Container[str]) -> str:
    """The nearest name to `wanted` that AWS allows and that is not taken."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", wanted.removesuffix(_FIFO)).strip("-") or "unnamed"
    endings = chain([suffix], (f"-{number}{suffix}" for number in count(2)))
    names = (stem[: longest - len(ending)] + ending for ending in endings)
    return next(name for name in names if name not in taken)
