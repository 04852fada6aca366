"""The rules of CreateTopic and SetTopicAttributes. Unknown facts are as in `subscribe`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping

from snsfilter.sns import archive, delivery_policy
from snsfilter.sns.arn import Arn
from snsfilter.sns.errors import RequestError, SettingError, invalid_value, refused
from snsfilter.sns.setting_values import compact, flag, json_object, whole_number
from snsfilter.sns.subscribe import LARGE_MESSAGE_PROTOCOLS, MAX_SUBSCRIPTIONS_OF_FEW
from snsfilter.sns.symbols import is_known
from snsfilter.sns.topic import (
    DEFAULT_MAX_SIZE,
    FIFO_SUFFIX,
    MAX_SIZES,
    Topic,
    is_fifo_name,
    is_topic_name,
)

FIFO, BY_CONTENT, THROUGHPUT = "FifoTopic", "ContentBasedDeduplication", "FifoThroughputScope"
MAX_SIZE, ACCESS_POLICY = "MaximumMessageSize", "Policy"
MAX_TOPICS = {False: 100_000, True: 1000}
"""In one account and Region: standard, and FIFO."""

_FEEDBACK = re.compile(
    r"(?:HTTP|Firehose|Lambda|Application|SQS)"
    r"(?:SuccessFeedbackSampleRate|(?:Success|Failure)FeedbackRoleArn)"
)
_CHOICES = {
    "SignatureVersion": ("1", "2"),
    "TracingConfig": ("PassThrough", "Active"),
    THROUGHPUT: ("Topic", "MessageGroup"),
}
_FIFO_ONLY = (BY_CONTENT, THROUGHPUT, archive.ARCHIVE)
_OTHERS = ("DisplayName", "KmsMasterKeyId", "DataProtectionPolicy", delivery_policy.NAME)
_NAMES = frozenset({*_CHOICES, *_FIFO_ONLY, *_OTHERS, MAX_SIZE, ACCESS_POLICY})
_OWNER_ACTIONS = (
    "GetTopicAttributes",
    "SetTopicAttributes",
    "AddPermission",
    "RemovePermission",
    "DeleteTopic",
    "Subscribe",
    "ListSubscriptionsByTopic",
    "Publish",
)
POLICY_ACTIONS = frozenset(
    {*_OWNER_ACTIONS, "Receive", "ListTagsForResource", "TagResource", "UntagResource"}
    | {"GetDataProtectionPolicy", "PutDataProtectionPolicy"}
)
"""What a topic's policy may name."""


def faults(name: str | None, attributes: Mapping[str, str | None]) -> Iterator[SettingError]:
    """All that CreateTopic would refuse, SNS's own choice first."""
    fifo = {"true": True, "false": False}.get(str(attributes.get(FIFO, "false")).lower())
    if name is not None and is_known(name):
        if not is_topic_name(name):
            yield refused("Name", "Topic Name", "use up to 256 letters, digits, `-` and `_`")
        elif fifo is not None and is_fifo_name(name) != fifo:
            remedy = f"a name ends in `{FIFO_SUFFIX}` exactly when `{FIFO}` is true"
            yield refused("Name", "Topic Name", remedy)
    for key, text in attributes.items():
        try:
            if text is None or not is_known(text):
                continue
            if key == FIFO:
                flag(key, text)
            else:
                _spelled(key, text, fifo)
        except SettingError as fault:
            yield fault.among_attributes()


def accepted(
    name: str, given: Mapping[str, str], existing: Mapping[str, str] | None = None
) -> dict[str, str]:
    """CreateTopic: the attributes to keep. `existing` are those of a topic of that name."""
    for fault in faults(name, given):
        raise fault
    is_fifo = is_fifo_name(name)
    kept = {FIFO: "true", BY_CONTENT: "false"} if is_fifo else {}
    kept |= existing or {}
    kept |= {key: _spelled(key, text, is_fifo) for key, text in given.items() if key != FIFO}
    kept = {key: text for key, text in kept.items() if text}
    # SNS was seen to refuse even the archive policy that the topic has.
    if existing is None or (kept == existing and not given.get(archive.ARCHIVE)):
        return kept
    raise refused(
        "Name",
        "Attributes Reason: Topic already exists with different attributes",
        "change the topic with SetTopicAttributes",
    )


def changed(attributes: Mapping[str, str], name: str, value: str) -> dict[str, str]:
    """SetTopicAttributes: the attributes to keep."""
    text = _spelled(name, value, FIFO in attributes)
    if name == THROUGHPUT and attributes.get(name) == "MessageGroup" != text:
        reason = "cannot be changed back from MessageGroup"
        raise invalid_value(name, reason, "create a new topic", is_recorded=False)
    return {key: each for key, each in {**attributes, name: text}.items() if each}


def topic_with(arn: Arn, attributes: Mapping[str, str]) -> Topic:
    """Of attributes that were accepted."""
    return Topic(
        arn.name,
        arn=arn,
        fifo=FIFO in attributes,
        content_based_deduplication=attributes.get(BY_CONTENT) == "true",
        throughput_scope=attributes.get(THROUGHPUT),
        max_size=int(attributes.get(MAX_SIZE, DEFAULT_MAX_SIZE)),
    )


def check_size_fits(max_size: int, protocols: Collection[str | None]) -> None:
    """Raise `SettingError` if subscriptions, given as each one's protocol, rule out a size."""
    if max_size > DEFAULT_MAX_SIZE and (
        len(protocols) > MAX_SUBSCRIPTIONS_OF_FEW
        or any(each and each not in LARGE_MESSAGE_PROTOCOLS for each in protocols)
    ):
        raise invalid_value(
            MAX_SIZE,
            f"over {DEFAULT_MAX_SIZE}, a topic can have at most {MAX_SUBSCRIPTIONS_OF_FEW} "
            f"subscriptions, all of {', '.join(LARGE_MESSAGE_PROTOCOLS)}",
            "lower it, or move the other subscriptions to another topic",
            is_recorded=False,
        )


def check_room(is_fifo: bool, topics: int) -> None:
    """Raise `RequestError` unless an account can have this many topics of a kind in a Region."""
    if topics > MAX_TOPICS[is_fifo]:
        text = f"Topic limit exceeded: an account can have {MAX_TOPICS[is_fifo]:,} of this kind"
        raise RequestError(text, "TopicLimitExceeded", 403)


def default_access_policy(arn: Arn) -> str:
    statement = {
        "Sid": "__default_statement_ID",
        "Effect": "Allow",
        "Principal": {"AWS": "*"},
        "Action": [f"SNS:{action}" for action in _OWNER_ACTIONS],
        "Resource": str(arn),
        "Condition": {"StringEquals": {"AWS:SourceOwner": arn.account}},
    }
    return compact({"Version": "2008-10-17", "Id": "__default_policy_ID", "Statement": [statement]})


def _spelled(name: str, text: str, fifo: bool | None) -> str:
    """As SNS shows it. The empty text removes an attribute."""
    if name in _FIFO_ONLY and fifo is False:
        if text.lower() in ("", "false", "{}"):
            return ""
        raise refused(name, "AttributeName", f"only a FIFO topic has `{name}`")
    if name not in _NAMES and not _FEEDBACK.fullmatch(name):
        raise refused(name, "AttributeName", "remove it: no topic can be given this attribute")
    if name == BY_CONTENT:
        return flag(name, text)
    if name in _CHOICES and text not in _CHOICES[name]:
        raise _not_among(name, text, " or ".join(_CHOICES[name]))
    if name == MAX_SIZE or (name.endswith("SampleRate") and text):
        allowed = MAX_SIZES if name == MAX_SIZE else range(101)
        if (number := whole_number(text)) is None or number not in allowed:
            raise _not_among(name, text, f"a whole number from {allowed[0]} to {allowed[-1]}")
        return str(number)
    if name == archive.ARCHIVE:
        return text if archive.retention_days(text) else ""
    if name == delivery_policy.NAME and text:
        return delivery_policy.of_topic(text).topic_text()
    if name == ACCESS_POLICY or (name == "DataProtectionPolicy" and text):
        return compact(json_object(name, text))
    return text


def _not_among(name: str, text: str, wanted: str) -> SettingError:
    reason = f"Invalid value [{text}]. Must be {wanted}."
    return invalid_value(name, reason, f"use {wanted}", is_recorded=False)
