"""Decide who gets a message, and have moto deliver it."""

from __future__ import annotations

from base64 import b64decode
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from moto.sns.exceptions import InvalidParameterValue

from snsfilter import sns
from snsfilter.base.attributes import Attributes
from snsfilter.base.errors import PolicyError
from snsfilter.fanout import Fanout
from snsfilter.moto.hooks import LOCK, Original, hook
from snsfilter.moto.outcomes import Miss, Publication, Subscriber
from snsfilter.moto.subscribing import filter_of, for_xml, parse_policy
from snsfilter.sns import Message
from snsfilter.sns.delivery import text_for

if TYPE_CHECKING:
    from moto.sns.models import Subscription, Topic

MotoAttributes = dict[str, dict[str, Any]]
"""The envelope's shape: `Type` and `Value`, with Binary values in base64."""

STANDS_IN_FOR: WeakKeyDictionary[Subscription, str | None] = WeakKeyDictionary()
"""The protocol in the source, of each subscription that `serve` gave a queue instead."""


def from_moto(attributes: MotoAttributes | None) -> Attributes:
    """boto3's shape."""
    return {
        name: {"DataType": each["Type"], "BinaryValue": b64decode(each["Value"])}
        if each["Type"].startswith("Binary")
        else {"DataType": each["Type"], "StringValue": each["Value"]}
        for name, each in (attributes or {}).items()
    }


def fan_out(topic: Topic, message: Message, attributes: MotoAttributes) -> Publication:
    with LOCK:
        # All of them: moto itself publishes only to the first page of 100.
        subscriptions = topic.sns_backend._get_topic_subscriptions(topic)
        fanout = _fanout(tuple(map(_settings, subscriptions)))
    outcomes = fanout.outcomes(fanout.deliver(message))

    @cache
    def sent_by(protocol: str | None) -> Message:
        return replace(message, body=text_for(message, protocol), structure=None)

    publication = Publication(message, [], [])
    for subscription, model, outcome in zip(
        subscriptions, fanout.subscriptions, outcomes, strict=True
    ):
        subscriber = Subscriber(subscription.arn, subscription.endpoint or "")
        chosen = sent_by(model.protocol)
        reason: str | None
        if isinstance(outcome, sns.Delivered):
            reason = _deliver(subscription, chosen, attributes)
        else:
            reason = outcome.metric if isinstance(outcome, sns.Filtered) else outcome.text
        if reason:
            publication.misses.append(Miss(subscriber, chosen, model.policy, reason))
        else:
            publication.received_by.append(subscriber)
    return publication


_Settings = tuple[str, tuple[str, str], str | None, bool]


def _settings(subscription: Subscription) -> _Settings:
    protocol = STANDS_IN_FOR.get(subscription, subscription.protocol)
    is_raw = bool(subscription.attributes.get("RawMessageDelivery"))
    return subscription.arn, filter_of(subscription.attributes), protocol, is_raw


@lru_cache(maxsize=64)
def _fanout(settings: tuple[_Settings, ...]) -> Fanout:
    subscriptions = []
    for arn, (text, scope), protocol, is_raw in settings:
        try:
            policy = parse_policy(text, scope) if text else None
        except PolicyError as error:
            raise InvalidParameterValue(
                f"snsfilter: {arn} was given its policy before the patch, and SNS would have "
                f"refused it: {for_xml(error.api_message())}"
            ) from error
        subscriptions.append(
            sns.Subscription(arn, sns.Filter.of(policy), protocol=protocol, raw_delivery=is_raw)
        )
    return Fanout(subscriptions)


def _deliver(
    subscription: Subscription, message: Message, attributes: MotoAttributes
) -> str | None:
    """Why the delivery failed, if it did."""
    if subscription.attributes.get("RawMessageDelivery"):
        # moto's queues need a Binary value as bytes, or the message can never be received.
        attributes = {
            name: each | {"Value": message.attributes[name].get("BinaryValue", each["Value"])}
            for name, each in attributes.items()
        }
    try:
        subscription.publish(
            message.body,
            str(message.message_id),
            subject=message.subject,
            message_attributes=attributes,
            group_id=message.group_id,
            deduplication_id=message.deduplication_id,
        )
    except Exception as error:
        # In SNS a broken endpoint fails neither the publisher nor the other subscriptions.
        return f"the endpoint failed: {getattr(error, 'message', None) or repr(error)}"
    return None


@hook("models:FilterPolicyMatcher.matches")
def skip_matching(original: Original, matcher: Any, message_attributes: Any, message: str) -> bool:
    """`fan_out` has judged the message."""
    return True


@hook("models:Subscription.private_key")
def share_signing_key(original: Original, subscription: Subscription) -> Any:
    """moto keeps 128 keys, so past 128 receivers it would generate one for every delivery."""
    return original(None)
