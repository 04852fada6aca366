"""Build the message of a routing test."""

from __future__ import annotations

from snsfilter import publish
from snsfilter.attributes import typed_attribute
from snsfilter.errors import InputError, Span
from snsfilter.message import Message
from snsfilter.policy.decode import encode
from snsfilter.routing_tests.shapes import json_value, mapping, text
from snsfilter.text import quoted
from snsfilter.written import Entries, Items, Node, Scalar

_SHAPES = ({"DataType", "StringValue"}, {"DataType", "BinaryValue"}, {"Type", "Value"})
_FIELDS = ("DataType", "StringValue", "BinaryValue", "Type", "Value")


def read_message(body: Node | None, attributes: Node | None, span: Span) -> Message:
    """A message that Publish accepts: one that it refuses would pass every `not_to`."""
    named = mapping(attributes, "`attributes`") if attributes else {}
    message = Message(
        "{}" if body is None else _body(body),
        {name: _attribute(value, f"attribute {quoted(name)}") for name, value in named.items()},
    )
    if refusal := publish.refusal(message, publish.MAX_SIZES[-1]):
        raise InputError(f"Publish would refuse this message: {refusal}", span)
    return message


def _body(node: Node) -> str:
    if isinstance(node, Entries | Items):
        return encode(json_value(node, "`message`"))
    return text(node, "`message`")


def _attribute(node: Node, what: str) -> dict[str, str]:
    if isinstance(node, Entries):
        return _spelled_out(node, what)
    if isinstance(node, Items):
        return {"DataType": "String.Array", "StringValue": encode(json_value(node, what))}
    if isinstance(node, Scalar) and type(node.value) in (int, float):
        return {"DataType": "Number", "StringValue": encode(json_value(node, what))}
    return {"DataType": "String", "StringValue": text(node, what)}


def _spelled_out(node: Entries, what: str) -> dict[str, str]:
    given = mapping(node, what, _FIELDS)
    if set(given) not in _SHAPES:
        raise InputError(f"{what} needs `DataType`, and `StringValue` or `BinaryValue`", node.span)
    fields = {key: text(value, f"`{key}` of {what}") for key, value in given.items()}
    return fields if "DataType" in fields else typed_attribute(fields["Type"], fields["Value"])
