"""Hooks that accept and refuse the settings of topics and subscriptions as SNS does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from moto.sns.exceptions import SNSException

from snsfilter.moto.hooks import LOCK, USERS, Original, hook
from snsfilter.moto.models import as_moto_error, attributes_of, find_topic, topic_of
from snsfilter.policy import Scope
from snsfilter.sns import subscribe as rules
from snsfilter.sns import topic_settings
from snsfilter.sns.subscribe import POLICY, SCOPE, SubscribeRequest

if TYPE_CHECKING:
    from moto.sns.models import SNSBackend, Subscription
    from moto.sns.responses import SNSResponse

_NOT_SHOWN_BY_MOTO = {
    topic_settings.MAX_SIZE: "maximum_message_size",
    topic_settings.THROUGHPUT: "fifo_throughput_scope",
    "SignatureVersion": "signature_version",
}


@hook("sns.responses:SNSResponse.create_topic")
def create_topic(original: Original, response: SNSResponse) -> Any:
    name, attributes = response._get_param("Name") or "", response._get_param("Attributes", {})
    with as_moto_error():
        topic_settings.accepted(name, attributes)
    return original(response)


@hook("sns.responses:SNSResponse.set_topic_attributes")
def set_topic_attribute(original: Original, response: SNSResponse) -> Any:
    topic = find_topic(response.backend, response._get_param("TopicArn"))
    name, value = _name_and_value(response)
    held = {topic_settings.FIFO: "true"} if topic.fifo_topic else {}
    held[topic_settings.THROUGHPUT] = topic_of(topic).throughput_scope or ""
    with LOCK, as_moto_error():
        topic_settings.changed(held, name, value)
        if name == topic_settings.MAX_SIZE:
            subscriptions = response.backend._get_topic_subscriptions(topic)
            topic_settings.check_size_fits(int(value), [each.protocol for each in subscriptions])
        return original(response)


@hook("sns.responses:SNSResponse.get_topic_attributes")
def get_topic_attributes(original: Original, response: SNSResponse) -> Any:
    topic, reply = find_topic(response.backend, response._get_param("TopicArn")), original(response)
    for name, field in _NOT_SHOWN_BY_MOTO.items():
        if hasattr(topic, field):
            reply.result["Attributes"][name] = getattr(topic, field)
    return reply


@hook("sns.responses:SNSResponse.subscribe")
def subscribe(original: Original, response: SNSResponse) -> Any:
    backend, attributes = response.backend, response._get_param("Attributes", {})
    arn, endpoint, protocol = map(response._get_param, ("TopicArn", "Endpoint", "Protocol"))
    with LOCK:
        topic = find_topic(backend, arn)
        existing = backend._find_subscription(arn, endpoint, protocol)
        subscriber = SubscribeRequest(topic_of(topic), (protocol or "").lower(), endpoint or "")
        with as_moto_error():
            rules.accepted(subscriber, attributes, attributes_of(existing) if existing else None)
            if existing:
                return original(response)
            rules.check_room(subscriber.topic, len(backend._get_topic_subscriptions(topic)) + 1)
        try:
            return original(response)
        except SNSException:
            if left_behind := backend._find_subscription(arn, endpoint, protocol):
                backend.unsubscribe(left_behind.arn)
            raise


@hook("sns.responses:SNSResponse.set_subscription_attributes")
def check_attribute(original: Original, response: SNSResponse) -> Any:
    """Here the value is still the text that was sent."""
    with LOCK:
        subscription = response.backend.subscriptions.get(response._get_param("SubscriptionArn"))
        if subscription:
            _changed(subscription, *_name_and_value(response))
        return original(response)


@hook("sns.models:SNSBackend.set_subscription_attributes")
def set_attribute(original: Original, backend: SNSBackend, arn: str, name: str, value: Any) -> None:
    with LOCK:
        subscription = backend.subscriptions.get(arn)
        if subscription is None or name not in (POLICY, SCOPE):
            original(backend, arn, name, value)
            return
        kept = _changed(subscription, name, value or "")
        if POLICY in kept and not subscription.attributes.get(POLICY):
            _check_quota(backend, subscription)
        # Scope first, so that moto's own matcher is right too if the subscription outlives us.
        original(backend, arn, SCOPE, kept.get(SCOPE, Scope.ATTRIBUTES.value))
        original(backend, arn, POLICY, kept.get(POLICY, ""))


@hook("sns.models:SNSBackend._validate_filter_policy")
def skip_validation(original: Original, backend: SNSBackend, value: Any, scope: Any) -> None:
    """`set_attribute` has judged the policy, from its text."""


@hook("sns.models:SNSBackend.unsubscribe")
def unsubscribe(original: Original, backend: SNSBackend, subscription_arn: str) -> None:
    with LOCK:
        original(backend, subscription_arn)


@hook("sns.models:SNSBackend.delete_topic")
def delete_topic(original: Original, backend: SNSBackend, arn: str) -> None:
    with LOCK:
        original(backend, arn)


def _name_and_value(response: SNSResponse) -> tuple[str, str]:
    return response._get_param("AttributeName") or "", response._get_param("AttributeValue") or ""


def _changed(subscription: Subscription, name: str, value: str) -> dict[str, str]:
    topic = topic_of(subscription.topic)
    subscriber = SubscribeRequest(topic, subscription.protocol, subscription.endpoint)
    with as_moto_error():
        return rules.changed(subscriber, attributes_of(subscription), name, value)


def _check_quota(backend: SNSBackend, subscription: Subscription) -> None:
    filtered = [each for each in backend.subscriptions.values() if each.attributes.get(POLICY)]
    on_topic = sum(each.topic is subscription.topic for each in filtered)
    with as_moto_error():
        rules.check_policy_room(on_topic + 1, len(filtered) + 1, USERS[-1].policy_quota)
