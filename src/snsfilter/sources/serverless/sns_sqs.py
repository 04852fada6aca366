"""The resources that the `snsSqs` event of `@agiledigital/serverless-sns-sqs-lambda` adds."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.base.unknown import Unknown
from snsfilter.sns.topic import FIFO_SUFFIX
from snsfilter.sources.cloudformation.grants import queue_policy
from snsfilter.sources.documents.nodes import Node, child, concatenate, entries_of, text_of
from snsfilter.sources.resources import Kind

_DEFAULT_RETRIES = 5


def resources(
    function: str, settings: Node, service_and_stage: Node
) -> Iterator[tuple[str, Kind, dict[str, object]]]:
    """Each with its logical ID and its properties."""
    written, name = entries_of(settings), text_of(child(settings, "name")) or capitalised(function)

    def setting(key: str) -> str | None:
        return text_of(child(settings, key))

    def overrides(key: str) -> dict[str, object]:
        return {capitalised(k): entry for k, entry in entries_of(child(settings, key)).items()}

    def queue(suffix: str) -> dict[str, object]:
        given, is_fifo = child(settings, "prefix"), setting("fifo") == "true"
        prefix = [given] if given else [service_and_stage, "-", capitalised(function)]
        real_name = concatenate([*prefix, name, suffix, FIFO_SUFFIX * is_fifo], settings.span)
        return {
            "QueueName": None if setting("omitPhysicalId") == "true" else real_name,
            "FifoQueue": is_fifo or None,
            "KmsMasterKeyId": written.get("kmsMasterKeyId"),
        }

    main = queue("Queue") | {"VisibilityTimeout": written.get("visibilityTimeout")}
    if setting("deadLetterQueueEnabled") != "false":
        retention = {
            "MessageRetentionPeriod": written.get("deadLetterMessageRetentionPeriodSeconds")
        }
        dead_letters = queue("DeadLetterQueue") | retention | overrides("deadLetterQueueOverride")
        yield f"{name}DeadLetterQueue", Kind.QUEUE, dead_letters
        main["RedrivePolicy"] = {
            "deadLetterTargetArn": {"Fn::GetAtt": [f"{name}DeadLetterQueue", "Arn"]},
            "maxReceiveCount": written.get("maxRetryCount", _DEFAULT_RETRIES),
        }
    yield f"{name}Queue", Kind.QUEUE, main | overrides("mainQueueOverride")
    arn = {"Fn::GetAtt": [f"{name}Queue", "Arn"]}
    yield f"{name}QueuePolicy", Kind.QUEUE_POLICY, queue_policy(arn, written.get("topicArn"))
    subscription: dict[str, object] = {
        "TopicArn": written.get("topicArn"),
        "Protocol": "sqs",
        "Endpoint": arn,
        "FilterPolicy": settings if isinstance(settings, Unknown) else written.get("filterPolicy"),
        "RawMessageDelivery": written.get("rawMessageDelivery"),
        "ScopeOption": "subscriptionOverride.filterPolicyScope",
    }
    yield (
        f"Subscribe{name}Topic",
        Kind.SUBSCRIPTION,
        subscription | overrides("subscriptionOverride"),
    )


def capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]
