"""Decide who gets a message, and have moto deliver it."""

from __future__ import annotations

from base64 import b64decode
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from moto.sns.exceptions import InvalidParameterValue

from snsfilter.attributes import Attributes
from snsfilter.errors import PolicyError
from snsfilter.explanation.messages import raw_delivery_loss
from snsfilter.message import Message
from snsfilter.moto.hooks import LOCK, Original, hook
from snsfilter.moto.outcomes import Miss, Publication, Subscriber
from snsfilter.moto.subscribing import filter_of, for_xml, parse_policy
from snsfilter.publish import text_for
from snsfilter.router import Router

if TYPE_CHECKING:
    from moto.sns.models import Subscription, Topic

MotoAttributes = dict[str, dict[str, Any]]
"""The envelope's shape: `Type` and `Value`, with Binary values in base64."""

STANDS_IN_FOR: WeakKeyDictionary[Subscription, str] = WeakKeyDictionary()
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
        filters = tuple((each.arn, filter_of(each.attributes)) for each in subscriptions)
    router = _router(filters)

    @cache
    def judge(protocol: str) -> tuple[Message, dict[str, Any]]:
        chosen = replace(message, body=text_for(message, protocol), structure=None)
        return chosen, router.filtered_out(chosen.body, chosen.attributes)

    publication = Publication(message, [], [])
    for subscription, policy in zip(subscriptions, router.policies, strict=True):
        subscriber = Subscriber(subscription.arn, subscription.endpoint or "")
        protocol = STANDS_IN_FOR.get(subscription, subscription.protocol)
        chosen, filtered_out = judge(protocol)
        reason = filtered_out.get(subscription.arn) or _deliver(
            subscription, protocol, chosen, attributes
        )
        if reason:
            publication.misses.append(Miss(subscriber, chosen, policy, reason))
        else:
            publication.received_by.append(subscriber)
    return publication


@lru_cache(maxsize=64)
def _router(filters: tuple[tuple[str, tuple[str, str]], ...]) -> Router:
    policies = {}
    for arn, (text, scope) in filters:
        try:
            policies[arn] = parse_policy(text, scope) if text else None
        except PolicyError as error:
            raise InvalidParameterValue(
                f"snsfilter: {arn} was given its policy before the patch, and SNS would have "
                f"refused it: {for_xml(error.api_message())}"
            ) from error
    return Router(policies)


def _deliver(
    subscription: Subscription, protocol: str, message: Message, attributes: MotoAttributes
) -> str | None:
    """Why the delivery failed, if it did."""
    if subscription.attributes.get("RawMessageDelivery"):
        if loss := raw_delivery_loss(message, protocol):
            return loss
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
