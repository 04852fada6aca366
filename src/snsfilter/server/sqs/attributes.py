"""SQS's rules for message attributes: what is valid, their size, their MD5, and asking for some."""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections.abc import Mapping
from functools import lru_cache
from hashlib import md5

from snsfilter.broker import limits
from snsfilter.broker.errors import invalid_value
from snsfilter.broker.messages import QueueAttributes
from snsfilter.server.calls import Fields, structure, text
from snsfilter.sns.publish import NUMBER

NOT_IN_A_MESSAGE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAME = re.compile(r"[\w.-]+")
_DATA_TYPE = re.compile(r"(String|Number|Binary)(?:\..+)?")
_LONGEST_NAME = 256
_EVERY_NAME = frozenset(("All", "*", ".*"))


def checked(given: Fields) -> QueueAttributes:
    if len(given) > limits.MESSAGE_ATTRIBUTES:
        raise invalid_value(
            f"Number of message attributes [{len(given)}] exceeds the allowed maximum "
            f"[{limits.MESSAGE_ATTRIBUTES}]."
        )
    return {name: _checked_value(name, structure(given, name)) for name in given}


def _checked_value(name: str, attribute: Fields) -> dict[str, str]:
    data_type = text(attribute, "DataType") or ""
    base_type = _base_type(name[: _LONGEST_NAME + 1], data_type[: _LONGEST_NAME + 1])
    field = "BinaryValue" if base_type == "Binary" else "StringValue"
    value = text(attribute, field)
    if not value:
        raise invalid_value(
            f"Message (user) attribute '{name}' must contain a non-empty value of type "
            f"'{base_type}'."
        )
    if base_type == "Binary":
        try:
            a2b_base64(value, strict_mode=True)
        except ValueError:
            raise invalid_value(f"Message (user) attribute '{name}' is not base64.") from None
    elif base_type == "Number" and not NUMBER.fullmatch(value):
        raise invalid_value(
            f"Can't cast the value of message (user) attribute '{name}' to a number."
        )
    elif found := NOT_IN_A_MESSAGE.search(value):
        raise invalid_value(
            f"Invalid binary character '#x{ord(found[0]):X}' was found in the value of message "
            f"(user) attribute '{name}'."
        )
    return {"DataType": data_type, field: value}


@lru_cache(maxsize=1024)
def _base_type(name: str, data_type: str) -> str:
    """Check a name and a type, which nearly every message of a queue repeats."""
    if len(name) > _LONGEST_NAME or len(data_type) > _LONGEST_NAME:
        raise invalid_value("A message (user) attribute's name and type must be under 256 bytes.")
    if not _NAME.fullmatch(name) or "" in name.split("."):
        raise invalid_value(
            f"Message (user) attribute name '{name}' can only contain alphanumeric characters, "
            "hyphens, underscores and periods, with no period first, last or after another."
        )
    if name.lower().startswith(("aws.", "amazon.")):
        raise invalid_value(
            "You can't use message attribute names beginning with 'AWS.' or 'Amazon'. "
            "These strings are reserved for internal use."
        )
    found = _DATA_TYPE.fullmatch(data_type)
    if not found:
        raise invalid_value(
            f"The type of message (user) attribute '{name}' is invalid. You must use only the "
            "following supported type prefixes: Binary, Number, String."
        )
    return found[1]


def _value_bytes(attribute: Mapping[str, str]) -> bytes:
    if "StringValue" in attribute:
        return attribute["StringValue"].encode()
    return a2b_base64(attribute["BinaryValue"])


def size(attributes: QueueAttributes) -> int:
    return sum(
        len(f"{name}{attribute['DataType']}".encode()) + len(_value_bytes(attribute))
        for name, attribute in attributes.items()
    )


def digest(attributes: QueueAttributes) -> str:
    """The MD5 that SDKs check: by name, each part after its length."""
    parts: list[bytes] = []
    for name in sorted(attributes):
        attribute = attributes[name]
        value = _value_bytes(attribute)
        parts += _heading(name, attribute["DataType"]), len(value).to_bytes(4), value
    return md5(b"".join(parts), usedforsecurity=False).hexdigest()


@lru_cache(maxsize=1024)
def _heading(name: str, data_type: str) -> bytes:
    transport = b"\2" if data_type.startswith("Binary") else b"\1"
    parts = (name.encode(), data_type.encode())
    return b"".join(len(part).to_bytes(4) + part for part in parts) + transport


def selected(attributes: QueueAttributes, names: frozenset[str]) -> QueueAttributes:
    """A name that ends in `.*` asks for all that start with the rest of it."""
    if not _EVERY_NAME.isdisjoint(names):
        return attributes
    starts = tuple(name[:-2] for name in names if name.endswith(".*"))
    return {n: value for n, value in attributes.items() if n in names or n.startswith(starts)}
