"""Terraform's types of resource, and the argument that gives each of their properties."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from snsfilter.sources.resources import Kind

POLICY, SCOPE = "filter_policy", "filter_policy_scope"
SUBSCRIPTION_TYPES = ("aws_sns_topic_subscription", "awscc_sns_subscription")
DOCUMENTS = ("PolicyDocument", "KeyPolicy")
"""Properties that hold an access policy."""
LISTS = ("Queues", "Topics")
"""Properties that CloudFormation has a list for, where Terraform has one value."""

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


class ResourceType(NamedTuple):
    """One of Terraform's types, seen as one kind of resource."""

    name: str
    kind: Kind
    renamed: Mapping[str, str] = {}
    """The arguments that are not their property's name in lower case with underscores."""
    needs: str | None = None
    """It is of this kind only if it has this argument."""

    def argument(self, property_name: str) -> str:
        return self.renamed.get(property_name) or _underscored(property_name)


@cache
def _underscored(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


_POLICY = {"PolicyDocument": "policy"}
TOPIC = ResourceType("aws_sns_topic", Kind.TOPIC, {"TopicName": "name"})
SUBSCRIPTION = ResourceType(SUBSCRIPTION_TYPES[0], Kind.SUBSCRIPTION)
QUEUE = ResourceType(
    "aws_sqs_queue",
    Kind.QUEUE,
    {
        "QueueName": "name",
        "MaximumMessageSize": "max_message_size",
        "MessageRetentionPeriod": "message_retention_seconds",
        "ReceiveMessageWaitTimeSeconds": "receive_wait_time_seconds",
        "VisibilityTimeout": "visibility_timeout_seconds",
    },
)
QUEUE_POLICY = ResourceType(
    "aws_sqs_queue_policy", Kind.QUEUE_POLICY, {**_POLICY, "Queues": "queue_url"}
)
PERMISSION = ResourceType("aws_lambda_permission", Kind.PERMISSION)
SHARED_VALUE = ResourceType("aws_ssm_parameter", Kind.SHARED_VALUE)
OUTPUT = ResourceType("output", Kind.OUTPUT)

RESOURCE_TYPES = (
    *(TOPIC, SUBSCRIPTION, QUEUE, QUEUE_POLICY, PERMISSION, SHARED_VALUE),
    ResourceType("awscc_sns_topic", Kind.TOPIC),
    ResourceType(SUBSCRIPTION_TYPES[1], Kind.SUBSCRIPTION),
    ResourceType("aws_sns_topic_policy", Kind.TOPIC_POLICY, {**_POLICY, "Topics": "arn"}),
    ResourceType("aws_sqs_queue", Kind.QUEUE_POLICY, {**_POLICY, "Queues": "url"}, "policy"),
    ResourceType("awscc_sqs_queue_inline_policy", Kind.QUEUE_POLICY, {"Queues": "queue"}),
    ResourceType("aws_lambda_function", Kind.FUNCTION),
    ResourceType("aws_lambda_alias", Kind.FUNCTION_ALIAS),
    ResourceType("awscc_lambda_permission", Kind.PERMISSION),
    ResourceType("aws_kms_key", Kind.KEY, {"KeyPolicy": "policy"}),
    ResourceType("aws_kms_grant", Kind.KEY_GRANT),
    ResourceType("aws_kms_alias", Kind.KEY_ALIAS, {"AliasName": "name"}),
    ResourceType(
        "aws_kinesis_firehose_delivery_stream", Kind.STREAM, {"DeliveryStreamName": "name"}
    ),
)
MAIN_TYPES = {each.name: each for each in RESOURCE_TYPES if not each.needs}


class Attachment(NamedTuple):
    """A resource that sets one argument of another, which its `target` argument names."""

    name: str
    target: str


ATTACHMENTS = {
    ("aws_kms_key", "policy"): Attachment("aws_kms_key_policy", "key_id"),
    ("aws_sqs_queue", "redrive_policy"): Attachment("aws_sqs_queue_redrive_policy", "queue_url"),
}
"""By the type and the argument that they set."""


@cache
def types_of(kind: Kind) -> list[ResourceType]:
    return [each for each in RESOURCE_TYPES if each.kind is kind]


def attribute_called(kind: Kind, name: str) -> str | None:
    """CloudFormation's name for an attribute that identifies a resource."""
    if name == "id":
        return {Kind.TOPIC: "Arn", Kind.QUEUE: "Url", Kind.FUNCTION: "Name"}.get(kind, "Id")
    return {"arn": "Arn", "topic_arn": "Arn", "url": "Url", "key_id": "Id"}.get(name)
