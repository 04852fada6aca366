"""SQS's rules for a queue's name and attributes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import orjson

from snsfilter.broker import limits
from snsfilter.broker.errors import invalid_parameter, invalid_value
from snsfilter.sns import RequestError

_NAME = re.compile(r"[A-Za-z0-9_-]{1,80}")
_FIFO_NAME = re.compile(r"[A-Za-z0-9_-]{1,75}\.fifo")
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")
_FLAGS = ("FifoQueue", "ContentBasedDeduplication", "SqsManagedSseEnabled")
_CHOICES = {
    "DeduplicationScope": ("queue", "messageGroup"),
    "FifoThroughputLimit": ("perQueue", "perMessageGroupId"),
}
_REMOVABLE = ("Policy", "RedrivePolicy", "RedriveAllowPolicy", "KmsMasterKeyId")
_MOST_SOURCE_QUEUES = 10

DEFAULTS = {
    name: str(setting.default)
    for name, setting in limits.QUEUE_SETTINGS.items()
    if setting.default is not None
} | {"SqsManagedSseEnabled": "true"}
FIFO_DEFAULTS = {
    "FifoQueue": "true",
    "ContentBasedDeduplication": "false",
    "DeduplicationScope": "queue",
    "FifoThroughputLimit": "perQueue",
}
_NAMES = frozenset({*limits.QUEUE_SETTINGS, *_FLAGS, *_CHOICES, *_REMOVABLE})


class Redrive(NamedTuple):
    target: str
    receives: int


def redrive(attributes: Mapping[str, str]) -> Redrive | None:
    if "RedrivePolicy" not in attributes:
        return None
    policy = orjson.loads(attributes["RedrivePolicy"])
    return Redrive(policy["deadLetterTargetArn"], policy["maxReceiveCount"])


def admits_source(attributes: Mapping[str, str], source_arn: str) -> bool:
    """Whether a queue's `RedriveAllowPolicy` lets it be the dead-letter queue of another."""
    policy = orjson.loads(attributes.get("RedriveAllowPolicy", "{}"))
    permission = policy.get("redrivePermission", "allowAll")
    return permission == "allowAll" or source_arn in policy.get("sourceQueueArns", ())


def initial(name: str, given: Mapping[str, str]) -> dict[str, str]:
    """A new queue's attributes."""
    if given.get("FifoQueue", "").lower() == "true":
        if not _FIFO_NAME.fullmatch(name):
            raise invalid_value(
                "The name of a FIFO queue can only include alphanumeric characters, hyphens, or "
                "underscores, must end with .fifo suffix and be 1 to 80 in length."
            )
        return updated(DEFAULTS | FIFO_DEFAULTS, given)
    if not _NAME.fullmatch(name):
        raise invalid_value(
            "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length"
        )
    return updated(DEFAULTS, given)


def updated(current: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """The attributes after a change, each spelled as SQS shows it."""
    result = dict(current)
    for name, text in given.items():
        check_name(name, "FifoQueue" in current)
        if not text and name in _REMOVABLE:
            result.pop(name, None)
        else:
            result[name] = _spelled(name, text)
    if result.get("FifoQueue") == "false":
        raise _invalid("FifoQueue", "Modifying queue type is not supported")
    if (result.get("FifoThroughputLimit"), result.get("DeduplicationScope")) == (
        "perMessageGroupId",
        "queue",
    ):
        raise _invalid("FifoThroughputLimit", "The DeduplicationScope must be messageGroup")
    _settle_encryption(result, given)
    return result


def check_name(name: str, is_fifo: bool) -> None:
    if name in _NAMES and (is_fifo or name not in FIFO_DEFAULTS):
        return
    if name in _CHOICES:
        text = f"You can specify the {name} only when FifoQueue is set to true."
        raise RequestError(text, "InvalidAttributeName")
    raise RequestError(f"Unknown Attribute {name}.", "InvalidAttributeName")


def _settle_encryption(result: dict[str, str], given: Mapping[str, str]) -> None:
    if given.get("SqsManagedSseEnabled", "").lower() == "true":
        if given.get("KmsMasterKeyId"):
            raise RequestError(
                "You can use one type of server-side encryption (SSE) at one time. "
                "You can either enable KMS SSE or SQS SSE.",
                "InvalidAttributeName",
            )
        result.pop("KmsMasterKeyId", None)
    if "KmsMasterKeyId" in result:
        result["SqsManagedSseEnabled"] = "false"
        result.setdefault("KmsDataKeyReusePeriodSeconds", "300")
    elif given.get("KmsDataKeyReusePeriodSeconds", "300") == "300":
        result.pop("KmsDataKeyReusePeriodSeconds", None)


def _spelled(name: str, text: str) -> str:
    if setting := limits.QUEUE_SETTINGS.get(name):
        if not WHOLE_NUMBER.fullmatch(text) or not setting.least <= int(text) <= setting.most:
            raise _invalid(name)
        return str(int(text))
    if name in _FLAGS:
        if text.lower() not in ("true", "false"):
            raise _invalid(name)
        return text.lower()
    if name in _CHOICES and text not in _CHOICES[name]:
        raise _invalid(name)
    if name == "Policy" and _json_object(text) is None:
        raise _invalid(name)
    if name == "RedrivePolicy":
        return _sorted_policy(name, text, _redrive_fault)
    if name == "RedriveAllowPolicy":
        return _sorted_policy(name, text, _allow_fault)
    return text


def _sorted_policy(name: str, text: str, find_fault: Callable[[dict[str, Any]], str]) -> str:
    """Compact and with sorted keys, or Terraform's plan never settles."""
    policy = _json_object(text)
    if policy is None:
        raise invalid_parameter(name, text, "Redrive policy is not a valid JSON map")
    if fault := find_fault(policy):
        raise invalid_parameter(name, text, fault)
    if "maxReceiveCount" in policy:
        policy["maxReceiveCount"] = int(policy["maxReceiveCount"])
    return orjson.dumps(policy, option=orjson.OPT_SORT_KEYS).decode()


def _redrive_fault(policy: dict[str, Any]) -> str:
    for key in ("deadLetterTargetArn", "maxReceiveCount"):
        if key not in policy:
            return f"Redrive policy does not contain mandatory attribute: {key}"
    if len(policy) > 2:
        return "Only following attributes are supported: [deadLetterTargetArn, maxReceiveCount]"
    target, count = policy["deadLetterTargetArn"], str(policy["maxReceiveCount"])
    if not isinstance(target, str) or target.count(":") != 5:
        return "Invalid value for deadLetterTargetArn"
    if not WHOLE_NUMBER.fullmatch(count) or not 1 <= int(count) <= limits.MAX_RECEIVE_COUNT:
        return (
            f"Invalid value for maxReceiveCount: {count}, "
            f"valid values are from 1 to {limits.MAX_RECEIVE_COUNT} both inclusive"
        )
    return ""


def _allow_fault(policy: dict[str, Any]) -> str:
    permission, sources = policy.get("redrivePermission"), policy.get("sourceQueueArns", [])
    if policy.keys() - {"redrivePermission", "sourceQueueArns"}:
        return "Only following attributes are supported: [redrivePermission, sourceQueueArns]"
    if permission not in ("allowAll", "denyAll", "byQueue"):
        return "Invalid value for redrivePermission"
    if (
        not isinstance(sources, list)
        or not all(isinstance(source, str) for source in sources)
        or len(sources) > _MOST_SOURCE_QUEUES
        or bool(sources) != (permission == "byQueue")
    ):
        return "Invalid value for sourceQueueArns"
    return ""


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def _invalid(name: str, reason: str = "") -> RequestError:
    text = f"Invalid value for the parameter {name}."
    return RequestError(f"{text} Reason: {reason}." if reason else text, "InvalidAttributeValue")
