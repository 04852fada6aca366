"""Subscriptions files, and what the AWS CLI prints and takes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from snsfilter.base.errors import InputError, Span
from snsfilter.base.secrets import masked_endpoint
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Arn
from snsfilter.sources.documents.nodes import (
    Entries,
    Entry,
    Items,
    Node,
    child,
    entries_of,
    spelling_of,
    text_of,
)
from snsfilter.sources.problems import meant_key
from snsfilter.sources.resources import Kind, Resource
from snsfilter.sources.resources import properties as filled_in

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


def read_listing(document: Node, default_name: str, *, named: bool) -> list[Resource] | None:
    """None if it is no listing. In a file that the user `named`, less is needed to tell."""
    listed = child(document, "Subscriptions")
    if isinstance(listed, Items) and all(map(_is_subscription, listed.items)):
        return _together(listed.items, None, is_listed=True)
    if isinstance(document, Items):
        items = document.items
        if named and items:
            is_listing = any(_TELLING.fullmatch(key) for item in items for key in _properties(item))
        else:
            is_listing = named or any(map(_is_subscription, items))
        return _together(items, None) if is_listing else None
    properties = _properties(document)
    if "TopicArn" in properties and "SubscriptionsConfirmed" in properties:
        return [_topic(properties, document.span)]
    has_text = any(text_of(properties[key].value) for key in _OWN_FIELDS if key in properties)
    if named:
        is_one = has_text or "FilterPolicy" in properties
    else:
        is_one = _is_subscription(document) or (has_text and properties.keys() <= _SETTINGS)
    return _together([document], default_name) if is_one else None


def _topic(attributes: dict[str, Entry], span: Span) -> Resource:
    """From `get-topic-attributes`."""
    arn = attributes["TopicArn"]
    return Resource(Kind.TOPIC, text_of(arn.value) or "", span, (attributes | {"Arn": arn}).get)


def _together(
    items: Sequence[Node], name: str | None, *, is_listed: bool = False
) -> list[Resource]:
    """One without `TopicArn` has the topic of its own ARN, or else the one that others imply."""
    read = [_subscription(item, name, is_listed) for item in items]
    implied = [_implied_topic(properties) for _, properties in read]
    shared = set(filter(None, implied))
    found = []
    for item, (called, properties), topic in zip(items, read, implied, strict=True):
        topic = topic or (next(iter(shared)) if len(shared) == 1 else None)
        entries = filled_in(item.span, TopicArn=topic, IsListed="true") | properties
        found.append(Resource(Kind.SUBSCRIPTION, called, item.span, entries.get, short_name=called))
    return found


def _implied_topic(properties: dict[str, Entry]) -> str | None:
    names = (properties[key].value for key in ("SubscriptionArn", "Name") if key in properties)
    topics = (arn.topic for name in names if (arn := Arn.parse(text_of(name))))
    return None if "TopicArn" in properties else next((str(t) for t in topics if t), None)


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


def _subscription(
    item: Node, default_name: str | None, is_listed: bool
) -> tuple[str, dict[str, Entry]]:
    properties = _properties(item)
    names = (properties[key].value for key in ("Name", "SubscriptionArn") if key in properties)
    name = next(filter(None, map(spelling_of, names)), default_name)
    if name is None or not isinstance(item, Entries):
        raise InputError("a subscription is an object with `Name` or `SubscriptionArn`", item.span)
    if (status := _text(properties, "SubscriptionArn")) in _NOT_CONFIRMED:
        # It has no attributes to ask for, and only its endpoint tells it from another.
        properties |= filled_in(item.span, PendingConfirmation="true")
        if name == status and (endpoint := _text(properties, "Endpoint")):
            arn = Arn.parse(endpoint)
            name = f"{name}:{arn.name if arn else masked_endpoint(endpoint)}"
    elif "FilterPolicy" not in properties and _is_summary(properties, is_listed):
        unresolved = Unknown(_NO_POLICY_LISTED, item.span, expression=name)
        properties["FilterPolicy"] = Entry("FilterPolicy", item.span, unresolved)
    _refuse_misspelling(properties)
    return name, properties


def _text(properties: dict[str, Entry], key: str) -> str | None:
    return text_of(properties[key].value) if key in properties else None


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
