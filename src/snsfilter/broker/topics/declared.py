"""A source's topics, queues and subscriptions as the attributes that AWS's API takes."""

from __future__ import annotations

from collections.abc import Mapping

from snsfilter.broker import queue_settings
from snsfilter.sns import Arn, Protocol, Queue, Subscription, Topic, subscribe, topic_settings
from snsfilter.sns.setting_values import compact
from snsfilter.sns.topic import DEFAULT_MAX_SIZE


def queue_changes(before: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """An attribute that the source no longer sets goes back to its default."""
    defaults = queue_settings.DEFAULTS | queue_settings.FIFO_DEFAULTS
    wanted = {name: defaults.get(name, "") for name in before} | dict(now)
    return {name: text for name, text in wanted.items() if before.get(name) != text}


def topic_attributes(topic: Topic) -> dict[str, str]:
    fifo = {
        topic_settings.FIFO: True,
        # Where the source does not say whether a deduplication ID is needed, it is not.
        topic_settings.BY_CONTENT: topic.content_based_deduplication is not False,
        topic_settings.THROUGHPUT: topic.throughput_scope,
        "ArchivePolicy": topic.archive_policy,
    }
    return _known(
        {
            **(fifo if topic.fifo else {}),
            topic_settings.MAX_SIZE: None if topic.max_size == DEFAULT_MAX_SIZE else topic.max_size,
            topic_settings.ACCESS_POLICY: topic.access_policy,
            "DeliveryPolicy": topic.delivery_policy,
            "SignatureVersion": topic.signature_version,
            "KmsMasterKeyId": topic.key and topic.key.name,
        }
    )


def queue_attributes(queue: Queue, is_fifo: bool) -> dict[str, str]:
    fifo = {
        "FifoQueue": True,
        "ContentBasedDeduplication": queue.content_based_deduplication,
        "DeduplicationScope": queue.deduplication_scope,
    }
    return _known(
        {
            **(fifo if is_fifo else {}),
            "VisibilityTimeout": queue.visibility_seconds,
            "DelaySeconds": queue.delay_seconds,
            "MessageRetentionPeriod": queue.retention_seconds,
            "ReceiveMessageWaitTimeSeconds": queue.wait_seconds,
            "MaximumMessageSize": queue.max_size,
            "KmsMasterKeyId": queue.key and (queue.key.real_name or queue.key.name),
        }
    )


def subscription_attributes(source: Subscription, dead_letter_arn: str | None) -> dict[str, str]:
    """Raises `InputError` for a filter policy that is invalid or not known."""
    policy = source.policy if source.confirmed or source.filter.checked else None
    return _known(
        {
            subscribe.RAW: source.raw_delivery,
            subscribe.POLICY: policy and policy.text,
            subscribe.SCOPE: policy and policy.scope.value,
            subscribe.REDRIVE: dead_letter_arn
            and compact({"deadLetterTargetArn": dead_letter_arn}),
            subscribe.ROLE: source.role,
            "DeliveryPolicy": source.delivery_policy,
        }
    )


def endpoint(source: Subscription, topic: Arn, short_name: str) -> str:
    """To show, for a subscription that is not to a queue."""
    if source.protocol == Protocol.LAMBDA and not Arn.parse(source.endpoint):
        name = (source.target and source.target.real_name) or short_name
        return str(topic._replace(service="lambda", resource=f"function:{name}"))
    return source.endpoint or short_name


def _known(attributes: Mapping[str, object]) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in attributes.items()
        if isinstance(value, str | int)
    }
