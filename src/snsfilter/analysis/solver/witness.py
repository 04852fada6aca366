"""Write the fields that a search found as the plainest body or attributes that hold them."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, count
from typing import Any

from snsfilter.analysis.solver.automata import is_sendable
from snsfilter.analysis.solver.search import Element, Fields, root_of
from snsfilter.base.attributes import typed_attribute
from snsfilter.policy import Scope
from snsfilter.reference import Scalar
from snsfilter.sns import Message
from snsfilter.sns.publish import name_refusal, refusal, size
from snsfilter.sns.topic import DEFAULT_MAX_SIZE

Values = dict[str, Scalar]
"""One element's values, by path."""

# Deeper steps are joined with dots, since JSON parsers limit nesting.
_DEEPEST = 32
_dumps = json.JSONEncoder(ensure_ascii=False).encode


def can_hold(scope: Scope, path: str) -> bool:
    """Past its root a path can go on inside a `String.Array`, where any name is allowed."""
    return is_sendable(path) and (scope is Scope.BODY or not name_refusal(root_of(path)))


def write_body(fields: Fields) -> str:
    document: dict[str, Any] = {}
    for root, elements in _by_root(fields).items():
        document |= _nested(elements[0]) if len(elements) == 1 else {root: _array(root, elements)}
    return _dumps(document)


def write_attributes(fields: Fields, taken: Collection[str]) -> dict[str, dict[str, str]]:
    """With no fields, adds one that is not `taken`: no policy matches a lack of attributes."""
    if not fields:
        names = chain(["other"], (f"other{number}" for number in count(2)))
        fields = {next(name for name in names if name not in taken): {0: "x"}}
    attributes: dict[str, dict[str, str]] = {}
    for root, elements in _by_root(fields).items():
        plain = {path: _plain_attribute(path, value) for path, value in elements[0].items()}
        if len(elements) == 1 and all(plain.values()):
            attributes |= plain
        else:
            attributes[root] = typed_attribute("String.Array", json.dumps(_array(root, elements)))
    return attributes


class PlainWriter:
    """Writes many messages of single values. `taken` has every path that a policy tests."""

    def __init__(self, taken: Collection[str]) -> None:
        self._taken = taken
        self._attributes: dict[tuple[str, type, Scalar], dict[str, str]] = {}

    def message(self, values: Mapping[Scope, Values]) -> Message | None:
        """None when it is too large to publish."""
        body, attributes = values.get(Scope.BODY), values.get(Scope.ATTRIBUTES)
        message = Message(_dumps(_nested(body)) if body else "{}")
        if attributes is not None:
            plain = {path: self._attribute(path, value) for path, value in attributes.items()}
            if not plain or not all(plain.values()):
                plain = write_attributes({p: {0: v} for p, v in attributes.items()}, self._taken)
            message.attributes = plain
        return message if size(message.body, message.attributes) <= DEFAULT_MAX_SIZE else None

    def _attribute(self, path: str, value: Scalar) -> dict[str, str]:
        key = path, type(value), value
        if key not in self._attributes:
            self._attributes[key] = _plain_attribute(path, value)
        return self._attributes[key]


def _by_root(fields: Fields) -> dict[str, list[Values]]:
    roots: dict[str, dict[Element, Values]] = {}
    for path, values in fields.items():
        for element, value in values.items():
            roots.setdefault(root_of(path), {}).setdefault(element, {})[path] = value
    return {
        root: list({repr(values): values for values in elements.values()}.values())
        for root, elements in roots.items()
    }


def _nested(values: Values) -> dict[str, Any]:
    """Where a path both holds a value and leads on to others, the longer one keeps its dots."""
    document: dict[str, Any] = {}
    for path, value in values.items():
        parent = document
        key, *steps = path.split(".", _DEEPEST)
        walked = key
        for step in steps:
            if walked in values:
                key = f"{key}.{step}"
            else:
                parent, key = parent.setdefault(key, {}), step
            walked = f"{walked}.{step}"
        parent[key] = value
    return document


def _array(root: str, elements: list[Values]) -> list[Any]:
    array: list[Any] = []
    for values in elements:
        below = _nested({p[len(root) + 1 :]: value for p, value in values.items() if p != root})
        if root not in values:
            array.append(below)
        elif any(other.keys() - {root} for other in elements) and len(elements) > 1:
            # A scalar directly in an array would be joined with every element of it.
            array.append([values[root], below] if below else [values[root]])
        else:
            array += [values[root], below] if below else [values[root]]
    return array


def _plain_attribute(name: str, value: Scalar) -> dict[str, str]:
    """A `String` or `Number` that Publish accepts; empty when there is none."""
    accepted = (a for a in _spellings(value) if not refusal(Message("{}", {name: a})))
    return next(accepted, {})


def _spellings(value: Scalar) -> Iterator[dict[str, str]]:
    if isinstance(value, str):
        # SNS reads the text as the inside of a JSON string, so an escape can carry an emoji.
        for ensure_ascii in (False, True):
            yield typed_attribute("String", json.dumps(value, ensure_ascii=ensure_ascii)[1:-1])
    elif value is not None and not isinstance(value, bool):
        yield typed_attribute("Number", repr(value))
