"""The shapes that message attributes come in."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from typing import Any

Attributes = Mapping[str, Mapping[str, Any]]
"""By name: boto3's `DataType` and `StringValue`, or the envelope's `Type` and `Value`."""

_EXAMPLE = '{"amount": {"DataType": "Number", "StringValue": "640"}}'


def typed_attribute(data_type: str, text: str) -> dict[str, str]:
    """In boto3's shape."""
    field = "BinaryValue" if data_type.startswith("Binary") else "StringValue"
    return {"DataType": data_type, field: text}


def typed_texts(attributes: object) -> list[tuple[str, str, str]]:
    """The name, type and text of each attribute that filters can see, so none that is Binary."""
    if attributes is None:
        return []
    if not isinstance(attributes, Mapping):
        raise _shape_error(attributes)
    visible = []
    for name, attribute in attributes.items():
        if not isinstance(name, str) or not isinstance(attribute, Mapping):
            raise _shape_error({name: attribute})
        fields = ("DataType", "StringValue") if "DataType" in attribute else ("Type", "Value")
        data_type, text = map(attribute.get, fields)
        if isinstance(data_type, str) and data_type.partition(".")[0] == "Binary":
            continue
        if not isinstance(data_type, str) or not isinstance(text, str):
            raise _shape_error({name: attribute})
        # Plain copies, since a subclass such as an enum may print as something else.
        visible.append((str.__str__(name), str.__str__(data_type), str.__str__(text)))
    return visible


def _shape_error(given: object) -> TypeError:
    return TypeError(
        f"attributes must look like {_EXAMPLE}, or have `Type` and `Value` in place of those "
        f"two fields, with every value a string; got {reprlib.repr(given)}"
    )
