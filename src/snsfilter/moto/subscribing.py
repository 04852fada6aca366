"""Hooks that accept and refuse policies as Subscribe and SetSubscriptionAttributes do."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from moto.sns.exceptions import SNSException, SNSInvalidParameter

from snsfilter.base.errors import PolicyError
from snsfilter.base.text import printable
from snsfilter.moto.hooks import LOCK, USERS, Original, hook
from snsfilter.policy import Policy, Scope
from snsfilter.policy.decode import decode
from snsfilter.sns import RequestError
from snsfilter.sns.arn import check_arn

if TYPE_CHECKING:
    from moto.sns.models import SNSBackend, Subscription, Topic
    from moto.sns.responses import SNSResponse

POLICY, SCOPE = "FilterPolicy", "FilterPolicyScope"
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

parse_policy = lru_cache(maxsize=1024)(Policy.parse)


def filter_of(attributes: Mapping[str, Any]) -> tuple[str, str]:
    """The text and scope. moto's own attributes are the only state, so they may predate us."""
    scope = attributes.get(SCOPE)
    return attributes.get(POLICY) or "", Scope.ATTRIBUTES if scope is None else scope


def for_xml(text: str) -> str:
    """An error may quote the request, and moto crashes on a character that XML forbids."""
    return _NOT_IN_XML.sub(lambda found: printable(found[0]), text)


def find_topic(backend: SNSBackend, arn: str | None) -> Topic:
    """moto answers a missing or malformed ARN with an internal error."""
    try:
        check_arn("TopicArn", arn)
    except RequestError as error:
        raise SNSInvalidParameter(error.text) from None
    return backend.get_topic(str(arn))


@hook("responses:SNSResponse.subscribe")
def subscribe(original: Original, response: SNSResponse) -> Any:
    backend, attributes = response.backend, response._get_attributes()
    topic, endpoint, protocol = map(response._get_param, ("TopicArn", "Endpoint", "Protocol"))
    with LOCK:
        find_topic(backend, topic)
        existing = backend._find_subscription(topic, endpoint, protocol)
        held = existing.attributes if existing else {}
        _accepted(held | attributes, subscribe=True)
        if existing:
            if _meaning(held | attributes) != _meaning(held):
                raise SNSInvalidParameter(
                    "Invalid parameter: Attributes Reason: "
                    "Subscription already exists with different attributes"
                )
            return original(response)
        try:
            return original(response)
        except SNSException:
            if left_behind := backend._find_subscription(topic, endpoint, protocol):
                backend.unsubscribe(left_behind.arn)
            raise


@hook("models:SNSBackend.set_subscription_attributes")
def set_attribute(original: Original, backend: SNSBackend, arn: str, name: str, value: Any) -> None:
    with LOCK:
        subscription = backend.subscriptions.get(arn)
        if subscription is None or name not in (POLICY, SCOPE):
            original(backend, arn, name, value)
            return
        policy = _accepted(subscription.attributes | {name: value}, subscribe=False)
        if policy.filters and not subscription.attributes.get(POLICY):
            _check_quota(backend, subscription)
        # Scope first, so that moto's own matcher is right too if the subscription outlives us.
        original(backend, arn, SCOPE, policy.scope.value)
        original(backend, arn, POLICY, policy.text if policy.filters else "")


@hook("models:SNSBackend._validate_filter_policy")
def skip_validation(original: Original, backend: SNSBackend, value: Any, scope: Any) -> None:
    """`set_attribute` has judged the policy, from its text."""


@hook("models:SNSBackend.unsubscribe")
def unsubscribe(original: Original, backend: SNSBackend, subscription_arn: str) -> None:
    with LOCK:
        original(backend, subscription_arn)


@hook("models:SNSBackend.delete_topic")
def delete_topic(original: Original, backend: SNSBackend, arn: str) -> None:
    with LOCK:
        original(backend, arn)


def _accepted(attributes: Mapping[str, Any], *, subscribe: bool) -> Policy:
    try:
        return parse_policy(*filter_of(attributes))
    except PolicyError as error:
        raise SNSInvalidParameter(for_xml(error.api_message(subscribe=subscribe))) from error


def _meaning(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes, without differences of spacing or between a default and its absence."""
    text, scope = filter_of(attributes)
    given = {name: value for name, value in attributes.items() if value}
    return given | {POLICY: decode(text), SCOPE: scope}


def _check_quota(backend: SNSBackend, subscription: Subscription) -> None:
    quota = USERS[-1].policy_quota
    siblings = backend._get_topic_subscriptions(subscription.topic)
    if sum(bool(each.attributes.get(POLICY)) for each in siblings) >= quota:
        raise SNSException(
            "FilterPolicyLimitExceeded",
            f"Filter policy limit exceeded: a topic can have at most {quota} filter policies",
        )
