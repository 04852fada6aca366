"""Build the message of a routing test."""

from __future__ import annotations

from snsfilter.base.attributes import attribute_of, typed_attribute
from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted
from snsfilter.policy.decode import encode
from snsfilter.routing_tests.shapes import json_value, mapping, text
from snsfilter.sns import Message
from snsfilter.sources.documents.nodes import Entries, Items, Node, Scalar

_SHAPES = ({"DataType", "StringValue"}, {"DataType", "BinaryValue"}, {"Type", "Value"})
_FIELDS = ("DataType", "StringValue", "BinaryValue", "Type", "Value")


def read_message(body: Node | None, attributes: Node | None) -> Message:
    named = mapping(attributes, "`attributes`") if attributes else {}
    return Message(
        "{}" if body is None else _body(body),
        {name: _attribute(value, f"attribute {quoted(name)}") for name, value in named.items()},
    )


def _body(node: Node) -> str:
    if isinstance(node, Entries | Items):
        return encode(json_value(node, "`message`"))
    return text(node, "`message`")


def _attribute(node: Node, what: str) -> dict[str, str]:
    if isinstance(node, Entries):
        return _spelled_out(node, what)
    is_number = isinstance(node, Scalar) and type(node.value) in (int, float)
    value = json_value(node, what) if is_number or isinstance(node, Items) else text(node, what)
    return attribute_of(value, what)


def _spelled_out(node: Entries, what: str) -> dict[str, str]:
    given = mapping(node, what, _FIELDS)
    if set(given) not in _SHAPES:
        raise InputError(f"{what} needs `DataType`, and `StringValue` or `BinaryValue`", node.span)
    fields = {key: text(value, f"`{key}` of {what}") for key, value in given.items()}
    return fields if "DataType" in fields else typed_attribute(fields["Type"], fields["Value"])
