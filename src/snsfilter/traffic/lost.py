"""The attribute types that Lambda's SNS events lose, and what they may have been."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import orjson

from snsfilter import reference
from snsfilter.message import Message
from snsfilter.policy import Policy
from snsfilter.publish import LONGEST_NAME, NUMBER


def restore_types(message: Message, declared: Mapping[str, str]) -> None:
    """Give a Lambda SNS record's attributes the `declared` types, and note those still in doubt.

    One in doubt stays a String, unless that would make it malformed, as an array's quotes do.
    """
    attributes, lost = dict(message.attributes), []
    for name, attribute in message.attributes.items():
        if attribute.get("DataType") != "String":
            continue
        text = attribute.get("StringValue", "")
        other = other_type(text)
        if name in declared:
            # Publish took the message, so a value that is no number was not sent as one.
            if declared[name] != "Number" or other == "Number":
                attributes[name] = {**attribute, "DataType": declared[name]}
        elif other:
            lost.append(name)
            if not _is_well_formed_string(text):
                attributes[name] = {**attribute, "DataType": other}
    message.attributes, message.lost_types = attributes, tuple(lost)


def other_type(text: str) -> str | None:
    """What a value that arrives as a String may have been sent as."""
    if NUMBER.fullmatch(text):
        return "Number"
    if text.lstrip().startswith("["):
        with suppress(orjson.JSONDecodeError):
            orjson.loads(text)
            return "String.Array"
    return None


def names_read(policy: Policy) -> frozenset[str]:
    """The attributes that a policy can see into. An array's objects add to the path."""
    paths = {condition.path for clause in policy.clauses for condition in clause}
    starts = {
        path[:at] for path in paths for at, c in enumerate(path[: LONGEST_NAME + 1]) if c == "."
    }
    return frozenset(paths | starts)


def _is_well_formed_string(text: str) -> bool:
    try:
        reference.attribute_value("String", text)
    except ValueError:
        return False
    return True
