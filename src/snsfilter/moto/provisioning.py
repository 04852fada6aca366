"""Create a source's topics and subscriptions in moto, with a queue in place of each endpoint."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable
from itertools import chain, count
from typing import NamedTuple

from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.sns.exceptions import SNSException
from moto.sns.models import sns_backends
from moto.sqs.models import sqs_backends

from snsfilter.errors import InputError
from snsfilter.moto.delivering import STANDS_IN_FOR
from snsfilter.moto.outcomes import Subscriber
from snsfilter.moto.subscribing import POLICY, SCOPE
from snsfilter.subscription import Subscription
from snsfilter.text import quoted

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


def provide(subscriptions: Iterable[Subscription], region: str) -> list[Provided]:
    """moto must be patched. A source's endpoint never reaches it, so it can never be called."""
    account = os.environ.get("MOTO_ACCOUNT_ID", DEFAULT_ACCOUNT_ID)
    try:
        sns, sqs = sns_backends[account][region], sqs_backends[account][region]
    except KeyError:
        raise InputError(f"{quoted(region)} is not a region that moto knows") from None
    topics: dict[str | None, str] = {}
    provided = []
    for source in subscriptions:
        suffix = _FIFO if (source.topic or "").endswith(_FIFO) else ""
        if source.topic not in topics:
            wanted = (source.topic or _UNNAMED_TOPIC).rpartition(":")[2]
            topics[source.topic] = _free_name(wanted, suffix, _LONGEST_TOPIC_NAME, topics.values())
        # Whether the real topic needs a deduplication ID is not known, so this one does not.
        fifo = {"FifoTopic": "true", "ContentBasedDeduplication": "true"} if suffix else {}
        topic = sns.create_topic(topics[source.topic], fifo)

        name = _free_name(_short_name(source), suffix, _LONGEST_QUEUE_NAME, sqs.queues)
        queue = sqs.create_queue(name, None, **({"FifoQueue": "true"} if suffix else {}))

        subscription = sns.subscribe(topic.arn, queue.queue_arn, "sqs")
        # In place of a random ID, so that scripts can rely on it and reports are readable.
        del sns.subscriptions[subscription.arn]
        subscription.arn = subscription.attributes["SubscriptionArn"] = f"{topic.arn}:{name}"
        sns.subscriptions[subscription.arn] = subscription
        STANDS_IN_FOR[subscription] = source.protocol or "sqs"
        attributes: dict[str, object] = {"RawMessageDelivery": source.raw_delivery}
        if source.policy:
            attributes |= {SCOPE: source.policy.scope.value, POLICY: source.policy.text}
        try:
            for attribute, value in attributes.items():
                sns.set_subscription_attributes(subscription.arn, attribute, value)
        except SNSException as error:
            cause = f"SNS would refuse {quoted(source.name)}: {error.message}"
            raise InputError(f"{cause}; raise `--policy-quota` if AWS has", source.span) from error
        provided.append(Provided(source, topic.arn, subscription.arn, f"/{account}/{name}"))
    return provided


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
