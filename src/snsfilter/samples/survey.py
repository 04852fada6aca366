"""A close look at a few samples: all their keys, and how body fields and attributes compare."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from snsfilter import reference
from snsfilter.base.attributes import typed_attribute, typed_texts
from snsfilter.explanation.fields import Document, walk
from snsfilter.explanation.message_view import MessageView, decoded, read
from snsfilter.policy import Scope
from snsfilter.reference import Scalar
from snsfilter.sns import Message, publish
from snsfilter.sns.delivery import text_for

ARRAY = "String.Array"
_MOST_KEYS = 2_000

Column = dict[int, list[Scalar]]
"""The values that a field or attribute has, in each sample that has any."""


def as_attribute(values: Sequence[Scalar]) -> dict[str, str]:
    """The plainest attribute in which a policy sees exactly these values."""
    if len(values) == 1 and not isinstance(value := values[0], bool | None):
        is_text = isinstance(value, str)
        data_type, text = "String" if is_text else "Number", str(value)
        # SNS pastes a String into JSON unescaped, and refuses some strings and numbers.
        with suppress(ValueError):
            publish.check_attribute("name", plain := typed_attribute(data_type, text))
            if reference.attribute_value(data_type, text) == value:
                return plain
    return typed_attribute(ARRAY, json.dumps(values, separators=(",", ":")))


def body_values(body: str | bytes, paths: Collection[str]) -> dict[str, list[Scalar]]:
    return _values(walk(_document(body), paths), paths)


class Agreement(Struct, frozen=True):
    """How many samples have an attribute equal to a body field, lack it, or have other values."""

    equal: int
    missing: int
    different: int


class Survey:
    """`fields` has the body's values at `paths`. The body is the one that `protocol` gets."""

    def __init__(
        self, samples: Iterable[Message], paths: Collection[str] = (), protocol: str | None = None
    ) -> None:
        self.count = 0
        self.keys: dict[Scope, dict[str, Scalar]] = {scope: {} for scope in Scope}
        """The first paths that hold a value, each with one."""
        self.objects: Counter[str] = Counter()
        """How many bodies have an object at each path."""
        self.subjects = 0
        self.fields: dict[str, Column] = defaultdict(dict)
        self.array_paths: set[str] = set()
        self.attributes: dict[str, Column] = defaultdict(dict)
        self.name_sets: set[frozenset[str]] = set()
        self.untyped: set[str] = set()
        self.lost_attributes = False
        self.some_have_none = False
        self.structured = 0
        self.malformed = 0
        self.largest_bytes = 0
        for sample in samples:
            self._add_body(sample, text_for(sample, protocol), paths)
            self._add_attributes(sample)
            self.count += 1

    @property
    def shows_attributes(self) -> bool:
        return self.count > 0 and not self.lost_attributes

    def compare(self, path: str, name: str) -> Agreement | None:
        """None when the samples cannot tell."""
        if not self.shows_attributes or name in self.untyped:
            return None
        field, attribute = self.fields[path], self.attributes[name]
        equal = sum(_same(values, field.get(i, [])) for i, values in attribute.items())
        return Agreement(equal, len(field.keys() - attribute.keys()), len(attribute) - equal)

    def _add_body(self, sample: Message, body: str, paths: Collection[str]) -> None:
        self.structured += sample.structure == "json"
        self.largest_bytes = max(self.largest_bytes, publish.size(sample.body, sample.attributes))
        self.subjects += sample.subject is not None
        parts = list(walk(_document(body), paths))
        self.array_paths.update(path for path, value in parts if isinstance(value, list))
        self.objects.update({path for path, value in parts if isinstance(value, dict)})
        self._add_keys(Scope.BODY, parts)
        for path, values in _values(parts, paths).items():
            self.fields[path][self.count] = values

    def _add_attributes(self, sample: Message) -> None:
        self.lost_attributes |= sample.lost_attributes
        self.untyped.update(sample.lost_types)
        self.name_sets.add(frozenset(sample.attributes))
        visible = typed_texts(sample.attributes)
        self.some_have_none |= not visible
        self._add_keys(
            Scope.ATTRIBUTES,
            (
                (name, decoded(text) if data_type.startswith("Number") else text)
                for name, data_type, text in visible
            ),
        )
        try:
            seen = {
                name: reference.attribute_value(data_type, text)
                for name, data_type, text in visible
                if name not in sample.lost_types
            }
        except ValueError:
            self.malformed += 1
            return
        found = _values(walk(seen), sample.attributes)
        for name in sample.attributes:
            self.attributes[name][self.count] = found.get(name, [])

    def _add_keys(self, scope: Scope, parts: Iterable[tuple[str, Any]]) -> None:
        keys = self.keys[scope]
        for path, value in parts if len(keys) < _MOST_KEYS else ():
            if keys.get(path) is None and not isinstance(value, dict | list):
                keys[path] = value


def _document(body: str | bytes) -> Document:
    view = read(Scope.BODY, body, None)
    return view.document if isinstance(view, MessageView) else {}


def _values(parts: Iterable[tuple[str, Any]], paths: Collection[str]) -> dict[str, list[Scalar]]:
    values: dict[str, list[Scalar]] = {}
    for path, value in parts:
        if path in paths and not isinstance(value, dict | list):
            values.setdefault(path, []).append(value)
    return values


def _same(ours: list[Scalar], theirs: list[Scalar]) -> bool:
    """Python takes True for 1, and a policy does not."""
    return {(isinstance(v, bool), v) for v in ours} == {(isinstance(v, bool), v) for v in theirs}
