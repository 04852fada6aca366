"""Bring attributes into boto3's shape, from the envelope's and from Lambda's."""

from __future__ import annotations

from typing import Any

from snsfilter.base.attributes import Attributes
from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted

_TEXTS = (str, bytes)


def boto3_attributes(given: object) -> Attributes:
    """A missing type or value stays missing, since it is for Publish to refuse that."""
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise InputError("the message's attributes must be an object")
    for attribute in given.values():
        if not (
            type(attribute) is dict
            and type(attribute.get("DataType")) is str
            and type(attribute.get("StringValue")) is str
            and len(attribute) == 2
        ):
            return {name: _respelled(name, attribute) for name, attribute in given.items()}
    return given


def _respelled(name: str, given: object) -> dict[str, Any]:
    if isinstance(given, dict):
        data_type = given.get("DataType") or given.get("Type", given.get("dataType"))
        text = given.get("Value", given.get("StringValue", given.get("stringValue")))
        binary = given.get("BinaryValue", given.get("binaryValue"))
        if "Value" in given and str(data_type).startswith("Binary"):
            text, binary = None, text
        if type(data_type) is str and type(text) is str and binary is None:
            return {"DataType": data_type, "StringValue": text}
        found = {}
        for field, value in ("DataType", data_type), ("StringValue", text), ("BinaryValue", binary):
            if isinstance(value, _TEXTS):
                found[field] = value
            elif value is not None:
                break
        else:
            return found
    raise InputError(
        f"the attribute {quoted(name)} must look like "
        '{"DataType": "Number", "StringValue": "640"}, with every value a string'
    )
