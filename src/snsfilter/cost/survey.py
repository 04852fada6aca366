"""What sample messages show about body fields, and about the attributes that could mirror them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import orjson

from snsfilter import reference
from snsfilter.base.attributes import typed_texts
from snsfilter.reference import Scalar
from snsfilter.sns import Message, publish

ARRAY = "String.Array"

Column = dict[int, list[Scalar]]
"""The values that a field or attribute has, in each sample that has any."""


def as_attribute(values: Sequence[Scalar]) -> dict[str, str]:
    """The plainest attribute in which a policy sees exactly these values."""
    if len(values) == 1 and not isinstance(value := values[0], bool | None):
        is_text = isinstance(value, str)
        plain = {"DataType": "String" if is_text else "Number", "StringValue": str(value)}
        # SNS pastes a String into JSON unescaped, and refuses some strings and numbers.
        with suppress(ValueError):
            publish.check_attribute("name", plain)
            if reference.attribute_value(plain["DataType"], plain["StringValue"]) == value:
                return plain
    return {"DataType": ARRAY, "StringValue": json.dumps(values, separators=(",", ":"))}


def body_values(body: str | bytes, paths: Collection[str]) -> dict[str, list[Scalar]]:
    return _values(_document(body), paths)


@dataclass(frozen=True, slots=True)
class Comparison:
    """How many samples have an attribute equal to a body field, lack it, or have other values."""

    equal: int
    missing: int
    different: int


class Survey:
    def __init__(self, samples: Iterable[Message], paths: Collection[str]) -> None:
        self.count = 0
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
            self._add_body(sample, paths)
            self._add_attributes(sample)
            self.count += 1

    @property
    def shows_attributes(self) -> bool:
        return self.count > 0 and not self.lost_attributes

    def compare(self, path: str, name: str) -> Comparison | None:
        """None when the samples cannot tell."""
        if not self.shows_attributes or name in self.untyped:
            return None
        field, attribute = self.fields[path], self.attributes[name]
        equal = sum(_same(values, field.get(i, [])) for i, values in attribute.items())
        return Comparison(equal, len(field.keys() - attribute.keys()), len(attribute) - equal)

    def _add_body(self, sample: Message, paths: Collection[str]) -> None:
        self.structured += sample.structure == "json"
        self.largest_bytes = max(self.largest_bytes, publish.size(sample.body, sample.attributes))
        document = _document(sample.body)
        self.array_paths.update(_array_paths(document))
        for path, values in _values(document, paths).items():
            self.fields[path][self.count] = values

    def _add_attributes(self, sample: Message) -> None:
        self.lost_attributes |= sample.lost_attributes
        self.untyped.update(sample.lost_types)
        self.name_sets.add(frozenset(sample.attributes))
        visible = typed_texts(sample.attributes)
        self.some_have_none |= not visible
        try:
            seen = {
                name: reference.attribute_value(data_type, text)
                for name, data_type, text in visible
                if name not in sample.lost_types
            }
        except ValueError:
            self.malformed += 1
            return
        found = _values(seen, sample.attributes)
        for name in sample.attributes:
            self.attributes[name][self.count] = found.get(name, [])


def _document(body: str | bytes) -> dict[str, object]:
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError:
        return {}
    return document if isinstance(document, dict) else {}


def _values(document: dict[str, object], paths: Collection[str]) -> dict[str, list[Scalar]]:
    values: dict[str, list[Scalar]] = {}
    for field in reference.flatten(document):
        if field.path in paths:
            values.setdefault(field.path, []).append(field.value)
    return values


def _array_paths(document: dict[str, object]) -> Iterator[str]:
    pending = list(document.items())
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{key}", inner) for key, inner in value.items()]
        elif isinstance(value, list):
            yield path
            pending += [(path, element) for element in value]


def _same(ours: list[Scalar], theirs: list[Scalar]) -> bool:
    """Python takes True for 1, and a policy does not."""
    return {(isinstance(v, bool), v) for v in ours} == {(isinstance(v, bool), v) for v in theirs}
