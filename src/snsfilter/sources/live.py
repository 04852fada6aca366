"""The subscriptions of a deployed topic, read with two read-only calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from snsfilter.base.errors import InputError, Span
from snsfilter.base.extras import require_extra
from snsfilter.sns import Subscription, Topic
from snsfilter.sources.filters import written_filter

_TOPIC_ARN = re.compile(r"arn:[a-z-]+:sns:(?P<region>[a-z0-9-]+):\d{12}:[\w-]+(?:\.fifo)?")
_CONNECT_SECONDS = 10


def is_arn(source: object) -> bool:
    return str(source).startswith("arn:")


def read_topic(arn: str, endpoint_url: str | None = None) -> list[Subscription]:
    """Named by their ARNs. Credentials come from boto3's usual places, the region from `arn`."""
    topic = _TOPIC_ARN.fullmatch(arn)
    if not topic:
        raise InputError("a topic's ARN looks like `arn:aws:sns:REGION:ACCOUNT:NAME`", Span(arn))
    require_extra("aws", "reading a deployed topic", "boto3")
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        sns = boto3.Session().client(
            "sns",
            region_name=topic["region"],
            endpoint_url=endpoint_url,
            config=Config(connect_timeout=_CONNECT_SECONDS, retries={"mode": "standard"}),
        )
        return [_subscription(attributes) for attributes in _confirmed(sns, arn)]
    except (BotoCoreError, ClientError, ValueError) as error:
        raise InputError(f"cannot read the topic: {error}", Span(arn)) from error


def _confirmed(sns: Any, topic_arn: str) -> Iterator[dict[str, str]]:
    pages = sns.get_paginator("list_subscriptions_by_topic").paginate(TopicArn=topic_arn)
    for listed in pages.search("Subscriptions[]"):
        # In place of an ARN, SNS may list the word `PendingConfirmation` or `Deleted`.
        if not is_arn(arn := listed["SubscriptionArn"]):
            continue
        try:
            attributes = sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]
        except sns.exceptions.NotFoundException:
            continue  # Removed since it was listed.
        if attributes.get("PendingConfirmation") != "true":
            yield listed | attributes


def _subscription(attributes: dict[str, str]) -> Subscription:
    return Subscription(
        attributes["SubscriptionArn"],
        written_filter(attributes.get("FilterPolicy"), attributes.get("FilterPolicyScope")),
        subscribed_to=Topic.called(attributes["TopicArn"]),
        protocol=attributes["Protocol"],
        endpoint=attributes["Endpoint"],
        raw_delivery=attributes.get("RawMessageDelivery") == "true",
        span=Span(attributes["SubscriptionArn"]),
    )
