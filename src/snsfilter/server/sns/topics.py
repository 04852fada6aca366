"""The actions on a topic itself: its life, attributes, tags and permissions."""

from __future__ import annotations

from collections import Counter
from typing import Any

import orjson

from snsfilter.broker import limits
from snsfilter.broker.core import Broker
from snsfilter.broker.topics.registry import sns_arn
from snsfilter.broker.topics.subscription import State
from snsfilter.broker.topics.topic import LiveTopic
from snsfilter.server.calls import Action, Caller, Fields, members, pairs, text, xml
from snsfilter.server.sns.fields import entries, local_arn, named_topic, page, required
from snsfilter.sns import RequestError, archive, delivery_policy, envelopes, topic_settings
from snsfilter.sns.errors import invalid_parameter
from snsfilter.sns.setting_values import compact

_PROTECTION = "DataProtectionPolicy"


def create(broker: Broker, caller: Caller, fields: Fields) -> str:
    arn = sns_arn(caller.account, caller.region, required(fields, "Name"))
    attributes = pairs(fields, "Attributes", "entry")
    if protection := text(fields, _PROTECTION):
        attributes[_PROTECTION] = protection
    topic = broker.topics.registry.create(arn, attributes, _tags(fields, {}))
    return xml({"TopicArn": topic.arn})


def delete(broker: Broker, caller: Caller, fields: Fields) -> None:
    if str(local_arn(caller, fields, "TopicArn")) in broker.topics.registry.by_arn:
        topic = named_topic(broker, caller, fields, "DeleteTopic")
        if archive.ARCHIVE in topic.attributes:
            text = "Invalid state: Cannot delete a topic with an ArchivePolicy"
            raise RequestError(text, "InvalidState")
        broker.topics.registry.delete(topic)


def list_topics(broker: Broker, caller: Caller, fields: Fields) -> str:
    place = caller.account, caller.region
    topics = (t for t in broker.topics.registry.by_arn.values() if (t.account, t.region) == place)
    return page("Topics", topics, fields, lambda topic: {"TopicArn": topic.arn})


def get_attributes(broker: Broker, caller: Caller, fields: Fields) -> str:
    topic = named_topic(broker, caller, fields, "GetTopicAttributes")
    states = Counter(each.state for each in topic.subscriptions.values())
    shown = {
        "Policy": topic.access_policy,
        "Owner": topic.account,
        "TopicArn": topic.arn,
        "DisplayName": "",
        "EffectiveDeliveryPolicy": delivery_policy.effective(topic.delivery_policy).topic_text(),
        "SubscriptionsPending": str(states[State.PENDING]),
        "SubscriptionsConfirmed": str(states[State.CONFIRMED]),
        "SubscriptionsDeleted": str(states[State.DELETED]),
        **topic.attributes,
    }
    shown.pop(_PROTECTION, None)
    if beginning := broker.topics.archives.beginning(topic):
        shown["BeginningArchiveTime"] = envelopes.timestamp(beginning)
    return xml({"Attributes": entries(shown)})


def set_attribute(broker: Broker, caller: Caller, fields: Fields) -> None:
    topic = named_topic(broker, caller, fields, "SetTopicAttributes")
    name, value = required(fields, "AttributeName"), text(fields, "AttributeValue") or ""
    broker.topics.registry.set_attribute(topic, name, value)


def get_protection(broker: Broker, caller: Caller, fields: Fields) -> str:
    topic = named_topic(broker, caller, fields, "GetDataProtectionPolicy", "ResourceArn")
    return xml({_PROTECTION: topic.attributes.get(_PROTECTION)})


def put_protection(broker: Broker, caller: Caller, fields: Fields) -> None:
    topic = named_topic(broker, caller, fields, "PutDataProtectionPolicy", "ResourceArn")
    broker.topics.registry.set_attribute(topic, _PROTECTION, required(fields, _PROTECTION))


def tag(broker: Broker, caller: Caller, fields: Fields) -> str:
    topic = _tagged(broker, caller, fields, "TagResource")
    topic.tags = _tags(fields, topic.tags)
    broker.store.save(topic)
    return ""


def untag(broker: Broker, caller: Caller, fields: Fields) -> str:
    topic = _tagged(broker, caller, fields, "UntagResource")
    for key in members(fields, "TagKeys", "member", of=str):
        topic.tags.pop(key, None)
    broker.store.save(topic)
    return ""


def list_tags(broker: Broker, caller: Caller, fields: Fields) -> str:
    tags = _tagged(broker, caller, fields, "ListTagsForResource").tags
    return xml({"Tags": {"member": [{"Key": key, "Value": tags[key]} for key in tags]}})


def _tagged(broker: Broker, caller: Caller, fields: Fields, action: str) -> LiveTopic:
    if str(local_arn(caller, fields, "ResourceArn")) not in broker.topics.registry.by_arn:
        raise RequestError("Resource does not exist", "ResourceNotFound", 404)
    return named_topic(broker, caller, fields, action, "ResourceArn")


def _tags(fields: Fields, existing: dict[str, str]) -> dict[str, str]:
    given = pairs(fields, "Tags", "member", key="Key", value="Value")
    if len(given) < len(members(fields, "Tags", "member")):
        raise invalid_parameter("Duplicated keys are not allowed.")
    for key, value in given.items():
        if not 0 < len(key) <= limits.TAG_KEY_LENGTH or len(value) > limits.TAG_VALUE_LENGTH:
            raise invalid_parameter("Tags Reason: a key or a value has an invalid length")
    if len(tags := existing | given) > limits.TAGS:
        text = "Could not complete request: tag quota of per resource exceeded"
        raise RequestError(text, "TagLimitExceeded")
    return tags


def add_permission(broker: Broker, caller: Caller, fields: Fields) -> None:
    topic, label = named_topic(broker, caller, fields, "AddPermission"), required(fields, "Label")
    accounts = members(fields, "AWSAccountId", "member", of=str)
    actions = members(fields, "ActionName", "member", of=str)
    policy, others = _without(topic, label)
    if len(others) < len(policy["Statement"]):
        raise invalid_parameter("Statement already exists")
    if not actions or not topic_settings.POLICY_ACTIONS.issuperset(actions):
        raise invalid_parameter("Policy statement action out of service scope!")
    principals = [f"arn:{topic.parts.partition}:iam::{account}:root" for account in accounts]
    statement = {
        "Sid": label,
        "Effect": "Allow",
        "Principal": {"AWS": principals[0] if len(principals) == 1 else principals},
        "Action": f"SNS:{actions[0]}" if len(actions) == 1 else [f"SNS:{a}" for a in actions],
        "Resource": topic.arn,
    }
    _set_statements(broker, topic, policy, [*others, statement])


def remove_permission(broker: Broker, caller: Caller, fields: Fields) -> None:
    topic = named_topic(broker, caller, fields, "RemovePermission")
    _set_statements(broker, topic, *_without(topic, required(fields, "Label")))


def _without(topic: LiveTopic, label: str) -> tuple[Fields, list[Any]]:
    """The policy, and its statements that do not have this label."""
    policy = orjson.loads(topic.access_policy)
    if not isinstance(statements := policy.setdefault("Statement", []), list):
        statements = policy["Statement"] = [statements]
    return policy, [s for s in statements if not isinstance(s, dict) or s.get("Sid") != label]


def _set_statements(broker: Broker, topic: LiveTopic, policy: Fields, kept: list[Any]) -> None:
    broker.topics.registry.set_attribute(topic, "Policy", compact(policy | {"Statement": kept}))


ACTIONS: dict[str, Action] = {
    "CreateTopic": create,
    "DeleteTopic": delete,
    "ListTopics": list_topics,
    "GetTopicAttributes": get_attributes,
    "SetTopicAttributes": set_attribute,
    "GetDataProtectionPolicy": get_protection,
    "PutDataProtectionPolicy": put_protection,
    "TagResource": tag,
    "UntagResource": untag,
    "ListTagsForResource": list_tags,
    "AddPermission": add_permission,
    "RemovePermission": remove_permission,
}
