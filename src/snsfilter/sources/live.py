"""The subscriptions of a deployed topic, read with read-only calls."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from snsfilter.base.errors import InputError, Span
from snsfilter.base.extras import require_extra
from snsfilter.sns.arn import Arn, is_whole_arn, looks_like_arn
from snsfilter.sns.topic import is_topic_name
from snsfilter.sources.documents.nodes import made
from snsfilter.sources.listings import read_listing
from snsfilter.sources.resources import Resource

_CONNECT_SECONDS = 10


def read_topic(arn: str, endpoint_url: str | None = None) -> list[Resource]:
    """Named by their ARNs. Credentials come from boto3's usual places, the region from `arn`."""
    topic = Arn.parse(arn) if is_whole_arn(arn) else None
    if not (topic and topic.service == "sns" and topic.region and is_topic_name(topic.resource)):
        raise InputError("a topic's ARN looks like `arn:aws:sns:REGION:ACCOUNT:NAME`", Span(arn))
    require_extra("aws", "reading a deployed topic", "boto3")
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        sns = boto3.Session().client(
            "sns",
            region_name=topic.region,
            endpoint_url=endpoint_url,
            config=Config(connect_timeout=_CONNECT_SECONDS, retries={"mode": "standard"}),
        )
        outputs = list(_subscriptions(sns, arn))
        with suppress(sns.exceptions.AuthorizationErrorException):  # Its defaults will do.
            outputs.append(sns.get_topic_attributes(TopicArn=arn)["Attributes"])
    except (BotoCoreError, ClientError, ValueError) as error:
        raise InputError(f"cannot read the topic: {error}", Span(arn)) from error
    places = (Span(output.get("SubscriptionArn", arn)) for output in outputs)
    read = (read_listing(node, arn, named=True) for node in map(made, outputs, places))
    return [resource for each in read for resource in each or ()]


def _subscriptions(sns: Any, topic_arn: str) -> Iterator[dict[str, str]]:
    pages = sns.get_paginator("list_subscriptions_by_topic").paginate(TopicArn=topic_arn)
    for listed in pages.search("Subscriptions[]"):
        # In place of an ARN, SNS may list the word `PendingConfirmation` or `Deleted`.
        if not looks_like_arn(arn := listed["SubscriptionArn"]):
            yield listed
            continue
        with suppress(sns.exceptions.NotFoundException):  # Removed since it was listed.
            attributes = sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]
            yield {"RawMessageDelivery": "false"} | listed | attributes
