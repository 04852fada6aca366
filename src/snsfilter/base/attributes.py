"""The shapes that message attributes come in."""

from __future__ import annotations

import json
import math
import reprlib
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

Attributes = Mapping[str, Mapping[str, Any]]
"""By name: boto3's `DataType` and `StringValue`, or the envelope's `Type` and `Value`."""

_EXAMPLE = '{"amount": {"DataType": "Number", "StringValue": "640"}}'


def attributes(values: Mapping[str, object]) -> dict[str, dict[str, Any]]:
    """Attributes in boto3's shape, from plain values such as `{"amount": 640}`.

    A number is a Number, a list a String.Array, and bytes are Binary. SNS has no Boolean, so True
    is the String `true`. A value that has one of the two shapes already is taken as it is.
    """
    return {name: attribute_of(value, f"attribute {name!r}") for name, value in values.items()}


def attribute_of(value: object, what: str) -> dict[str, Any]:
    match value:
        case str():
            return typed_attribute("String", str.__str__(value))
        case bool():
            return typed_attribute("String", json.dumps(value))
        case int() | float() if isinstance(value, int) or math.isfinite(value):
            return typed_attribute("Number", json.dumps(value))
        case Decimal() if value.is_finite():
            return typed_attribute("Number", str(value))
        case bytes() | bytearray():
            return typed_attribute("Binary", bytes(value))
        case list() | tuple():
            with suppress(TypeError, ValueError):
                text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
                return typed_attribute("String.Array", text)
        case Mapping() if "DataType" in value or "Type" in value:
            return in_boto3_shape({what: value})[what]
    raise TypeError(
        f"{what} must be a string, a finite number, a list of those or bytes; "
        f"got {reprlib.repr(value)}"
    )


def typed_attribute(data_type: str, value: str | bytes) -> dict[str, Any]:
    """In boto3's shape."""
    return {"DataType": data_type, _value_field(data_type): value}


def in_boto3_shape(given: Attributes | None) -> dict[str, dict[str, Any]]:
    """From either shape. Raises `TypeError` for any other."""
    return {
        name: dict(attribute) if "DataType" in attribute else typed_attribute(data_type, value)
        for name, attribute, data_type, value in _checked(given)
    }


def in_envelope_shape(given: Attributes) -> dict[str, dict[str, str]]:
    """From boto3's shape. Binary values become base64."""
    shaped = {}
    for name, attribute in given.items():
        value = attribute[_value_field(attribute["DataType"])]
        text = value if isinstance(value, str) else b64encode(value).decode()
        shaped[name] = {"Type": attribute["DataType"], "Value": text}
    return shaped


def typed_texts(given: object) -> list[tuple[str, str, str]]:
    """The name, type and text of each attribute that filters can see, so none that is Binary."""
    # Plain copies, since a subclass such as an enum may print as something else.
    return [
        (str.__str__(name), str.__str__(data_type), str.__str__(text))
        for name, _, data_type, text in _checked(given)
        if not is_binary(data_type)
    ]


def is_binary(data_type: str) -> bool:
    return data_type.partition(".")[0] == "Binary"


@lru_cache(maxsize=64)
def _value_field(data_type: str) -> str:
    return "BinaryValue" if is_binary(data_type) else "StringValue"


def _checked(given: object) -> Iterator[tuple[str, Mapping[str, Any], str, Any]]:
    if given is None:
        return
    if not isinstance(given, Mapping):
        raise _shape_error(given)
    for name, attribute in given.items():
        if not isinstance(name, str) or not isinstance(attribute, Mapping):
            raise _shape_error({name: attribute})
        fields = ("DataType", "StringValue") if "DataType" in attribute else ("Type", "Value")
        data_type, value = map(attribute.get, fields)
        if not isinstance(data_type, str) or not (isinstance(value, str) or is_binary(data_type)):
            raise _shape_error({name: attribute})
        yield name, attribute, data_type, value


def _shape_error(given: object) -> TypeError:
    return TypeError(
        f"attributes must look like {_EXAMPLE}, or have `Type` and `Value` in place of those "
        f"two fields, with every value a string; got {reprlib.repr(given)}. "
        "`snsfilter.attributes` builds them from plain values"
    )
