"""Subscriptions files, and what the AWS CLI prints and takes."""

from __future__ import annotations

import re
from dataclasses import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown, merge_unknowns
from snsfilter.sns import Arn, Subscription, Topic
from snsfilter.sources.documents.nodes import (
    Entries,
    Entry,
    Items,
    Node,
    child,
    entries_of,
    spelling_of,
    text_of,
    unknowns_in,
)
from snsfilter.sources.filters import written_filter
from snsfilter.sources.inventory import meant_key

_POLICY_FIELDS = ("FilterPolicy", "FilterPolicyScope")
_OWN_FIELDS = (*_POLICY_FIELDS, "RawMessageDelivery", "SubscriptionArn")
_SETTINGS = {
    *(*_POLICY_FIELDS, "RawMessageDelivery", "DeliveryPolicy", "RedrivePolicy", "ReplayPolicy"),
    *("SubscriptionRoleArn", "TopicArn", "Protocol", "Endpoint", "Attributes"),
    "ReturnSubscriptionArn",
}
"""What `aws sns subscribe` takes, as `--attributes` or as `--cli-input-json`."""
_SHORT_NAMES = {"filter": "FilterPolicy", "policy": "FilterPolicy", "scope": "FilterPolicyScope"}
_NOT_CONFIRMED = ("PendingConfirmation", "pending confirmation", "Deleted")
"""What SNS shows in place of the ARN."""
_TELLING = re.compile(r"Name|(?i:subscription_?arn|filter_?policy)")
_NO_POLICY_LISTED = (
    "a list of subscriptions does not show their policies; "
    "save each one with `aws sns get-subscription-attributes`"
)


def from_properties(name: str, properties: dict[str, Entry], span: Span) -> Subscription:
    """A subscription from fields that are named as in SNS's API."""
    fields = {key: entry.value for key, entry in properties.items()}
    policy, raw = properties.get("FilterPolicy"), fields.get("RawMessageDelivery")
    return Subscription(
        name,
        written_filter(
            fields.get("FilterPolicy"),
            fields.get("FilterPolicyScope"),
            policy.key_span if policy else None,
        ),
        subscribed_to=Topic.called(text_of(fields.get("TopicArn"))),
        protocol=text_of(fields.get("Protocol")),
        confirmed=(text_of(fields.get("PendingConfirmation")) or "").lower() != "true"
        and text_of(fields.get("SubscriptionArn")) not in _NOT_CONFIRMED,
        endpoint=text_of(fields.get("Endpoint")),
        raw_delivery=(text_of(raw) or "").lower() == "true",
        unknown_raw_delivery=merge_unknowns(unknowns_in(raw)) if raw else None,
        span=span,
    )


def unchecked(name: str, why: Unknown) -> Subscription:
    """Stands for whatever subscriptions a part of a template holds that cannot be looked into."""
    return Subscription(name, written_filter(why), span=why.span)


def read_listing(document: Node, default_name: str, *, named: bool) -> list[Subscription] | None:
    """None if it is no listing. In a file that the user `named`, less is needed to tell."""
    listed = child(document, "Subscriptions")
    if isinstance(listed, Items) and all(map(_is_subscription, listed.items)):
        return _by_topic([_subscription(item, None, is_listed=True) for item in listed.items])
    if isinstance(document, Items):
        items = document.items
        if named and items:
            is_listing = any(_TELLING.fullmatch(key) for item in items for key in _properties(item))
        else:
            is_listing = named or any(map(_is_subscription, items))
        return _by_topic([_subscription(item, None) for item in items]) if is_listing else None
    properties = _properties(document)
    has_text = any(text_of(properties[key].value) for key in _OWN_FIELDS if key in properties)
    if named:
        is_one = has_text or "FilterPolicy" in properties
    else:
        is_one = _is_subscription(document) or (has_text and properties.keys() <= _SETTINGS)
    return [_subscription(document, default_name)] if is_one else None


def _by_topic(subscriptions: list[Subscription]) -> list[Subscription]:
    """Those without `TopicArn` share a topic, unless their own ARNs show otherwise."""
    if len({_implied_topic(each) for each in subscriptions if not each.topic} - {None}) < 2:
        return subscriptions
    return [replace(s, subscribed_to=Topic.called(_implied_topic(s))) for s in subscriptions]


def _implied_topic(subscription: Subscription) -> str | None:
    arn = Arn.parse(subscription.name)
    return subscription.topic or (str(arn.topic) if arn and arn.topic else None)


def _properties(item: Node) -> dict[str, Entry]:
    """Takes in `Attributes`, and the one attribute that `set-subscription-attributes` sets."""
    properties = entries_of(item)
    if "Attributes" in properties:
        properties |= entries_of(properties["Attributes"].value)
    if "AttributeName" in properties and "AttributeValue" in properties:
        properties[text_of(properties["AttributeName"].value) or ""] = properties["AttributeValue"]
    return properties


def _is_subscription(item: Node) -> bool:
    keys = _properties(item).keys()
    if "SubscriptionArn" in keys:
        return not keys.isdisjoint(("FilterPolicy", "TopicArn", "Protocol"))
    return "Name" in keys and not keys.isdisjoint(_OWN_FIELDS)


def _subscription(item: Node, default_name: str | None, *, is_listed: bool = False) -> Subscription:
    properties = _properties(item)
    names = (properties[key].value for key in ("Name", "SubscriptionArn") if key in properties)
    name = next(filter(None, map(spelling_of, names)), default_name)
    if name is None or not isinstance(item, Entries):
        raise InputError("a subscription is an object with `Name` or `SubscriptionArn`", item.span)
    is_pending = name in _NOT_CONFIRMED  # It has no attributes to ask for.
    if "FilterPolicy" not in properties and _is_summary(properties, is_listed) and not is_pending:
        unresolved = Unknown(_NO_POLICY_LISTED, item.span)
        properties["FilterPolicy"] = Entry("FilterPolicy", item.span, unresolved)
    _refuse_misspelling(properties)
    return from_properties(name, properties, item.span)


def _is_summary(properties: dict[str, Entry], is_listed: bool) -> bool:
    """Whether this is from `list-subscriptions`, or sets some other attribute of a subscription."""
    shows_attributes = not properties.keys().isdisjoint(("Attributes", "RawMessageDelivery"))
    is_from_aws = "Owner" in properties or (is_listed and "Name" not in properties)
    return "AttributeName" in properties or (is_from_aws and not shows_attributes)


def _refuse_misspelling(properties: dict[str, Entry]) -> None:
    """Passing over a misspelled policy would deliver every message."""
    for key, entry in properties.items():
        meant = _SHORT_NAMES.get(key.lower()) or meant_key(key, *_POLICY_FIELDS)
        if meant and meant not in properties:
            cause = f"{quoted(key)} is not a field of a subscription; did you mean `{meant}`?"
            raise InputError(cause, entry.key_span)
