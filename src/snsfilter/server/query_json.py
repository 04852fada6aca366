"""A Query reply as JSON, which SNS and SQS give to a client that asks for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, fromstring

import orjson

from snsfilter.server.http import Reply

_Given = TypeVar("_Given")

# These would look like an empty string when they have no members.
_LISTS = (
    "Topics",
    "Subscriptions",
    "Tags",
    "Successful",
    "Failed",
    "PlatformApplications",
    "Endpoints",
    "phoneNumbers",
)
# SQS repeats an element, with none around the list.
_REPEATED = {
    "Message": "messages",
    "Attribute": "Attributes",
    "MessageAttribute": "MessageAttributes",
    "Tag": "Tags",
    "BatchResultErrorEntry": "Failed",
    "ListMessageMoveTasksResultEntry": "Results",
}


def as_json(write_xml: Callable[[_Given], Reply], given: _Given) -> Reply:
    status, headers, text = write_xml(given)
    root = fromstring(text)
    shown = {_name(root): _value(root)} if status == 200 else _value(root)
    return status, headers.replace(b"text/xml", b"application/json"), orjson.dumps(shown)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _value(element: Element) -> Any:
    name = _name(element)
    if name in _LISTS:
        return [_value(member) for member in element]
    if name.lower() == "attributes":
        return {key.text: value.text or "" for key, value in element}
    if not len(element):
        return {} if name.endswith("Result") else element.text or ""
    fields: dict[str, Any] = {}
    for child in element:
        if plural := _plural(child, name):
            fields.setdefault(plural, []).append(_value(child))
        else:
            fields[_name(child)] = _value(child)
    return fields


def _plural(element: Element, parent: str) -> str | None:
    name = _name(element)
    if not len(element):
        return "queueUrls" if name == "QueueUrl" and parent.startswith("List") else None
    return "Successful" if name.endswith("BatchResultEntry") else _REPEATED.get(name)
