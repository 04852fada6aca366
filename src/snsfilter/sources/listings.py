"""Subscriptions files, and what the AWS CLI prints and takes."""

from __future__ import annotations

from snsfilter.errors import InputError, Span
from snsfilter.subscription import Subscription
from snsfilter.text import nearest, quoted
from snsfilter.written import (
    Entries,
    Entry,
    Items,
    Node,
    Unresolved,
    child,
    entries_of,
    fields_of,
    items_of,
    text_of,
)

_POLICY_FIELDS = ("FilterPolicy", "FilterPolicyScope")
_FIELDS = (*_POLICY_FIELDS, "RawMessageDelivery", "SubscriptionArn", "TopicArn", "Protocol")
_NO_POLICY_LISTED = (
    "a list of subscriptions does not show their policies; "
    "save each one with `aws sns get-subscription-attributes`"
)


def from_properties(name: str, properties: dict[str, Entry], span: Span) -> Subscription:
    """A subscription from fields that are named as in SNS's API."""
    fields = {key: entry.value for key, entry in properties.items()}
    policy = properties.get("FilterPolicy")
    return Subscription(
        name,
        fields.get("FilterPolicy"),
        fields.get("FilterPolicyScope"),
        topic=text_of(fields.get("TopicArn")),
        protocol=text_of(fields.get("Protocol")),
        endpoint=text_of(fields.get("Endpoint")),
        raw_delivery=(text_of(fields.get("RawMessageDelivery")) or "").lower() == "true",
        span=span,
        policy_span=policy.key_span if policy else None,
    )


def read_listing(document: Node, default_name: str, *, named: bool) -> list[Subscription] | None:
    """None if it is no listing. A list that the user `named` must be one."""
    if isinstance(document, Items):
        if named or any(map(_is_subscription, document.items)):
            return [_subscription(item, None) for item in document.items]
        return None
    listed = items_of(child(document, "Subscriptions"))
    if any("SubscriptionArn" in fields_of(item) for item in listed):
        return [_subscription(item, None) for item in listed]
    properties = _properties(document)
    has_text = any(text_of(properties[key].value) for key in _FIELDS[:4] if key in properties)
    has_policy = "FilterPolicy" in properties and (named or _is_subscription(document))
    return [_subscription(document, default_name)] if has_text or has_policy else None


def _properties(item: Node) -> dict[str, Entry]:
    """Takes in `Attributes`, and the one attribute that `set-subscription-attributes` sets."""
    properties = entries_of(item)
    if "Attributes" in properties:
        properties |= entries_of(properties["Attributes"].value)
    if "AttributeName" in properties and "AttributeValue" in properties:
        properties[text_of(properties["AttributeName"].value) or ""] = properties["AttributeValue"]
    return properties


def _is_subscription(item: Node) -> bool:
    keys = _properties(item)
    return "SubscriptionArn" in keys or ("Name" in keys and any(key in keys for key in _FIELDS))


def _subscription(item: Node, default_name: str | None) -> Subscription:
    properties = _properties(item)
    names = (text_of(properties[k].value) for k in ("Name", "SubscriptionArn") if k in properties)
    name = next(filter(None, names), default_name)
    if name is None or not isinstance(item, Entries):
        raise InputError("a subscription is an object with `Name` or `SubscriptionArn`", item.span)
    if "FilterPolicy" not in properties and _is_summary(properties):
        unresolved = Unresolved(_NO_POLICY_LISTED, item.span)
        properties["FilterPolicy"] = Entry("FilterPolicy", item.span, unresolved)
    _refuse_misspelling(properties)
    return from_properties(name, properties, item.span)


def _is_summary(properties: dict[str, Entry]) -> bool:
    """Whether this is an item of `list-subscriptions`, which always has just these fields."""
    return properties.keys() == {"SubscriptionArn", "Owner", "Protocol", "Endpoint", "TopicArn"}


def _refuse_misspelling(properties: dict[str, Entry]) -> None:
    """Passing over a misspelled policy would deliver every message."""
    for key, entry in properties.items():
        if key not in _POLICY_FIELDS and key[:3].lower() == "fil":
            close = nearest(key, _POLICY_FIELDS)
            if close and close not in properties:
                cause = f"{quoted(key)} is not a field of a subscription; did you mean `{close}`?"
                raise InputError(cause, entry.key_span)
