"""Read a catalogue of the values that a key can have."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from snsfilter.base.errors import InputError, Span
from snsfilter.linter.evidence.conditions import named
from snsfilter.linter.policy_variant import PolicyVariant, Settled
from snsfilter.policy.matchers import Matcher
from snsfilter.policy.syntax import Leaf
from snsfilter.sources import StrPath
from snsfilter.sources.documents.json_reader import read_json
from snsfilter.sources.documents.nodes import Items, Node, Scalar, text_of
from snsfilter.sources.documents.yaml_reader import read_yaml
from snsfilter.sources.repository import read_text

_SEPARATORS = ",;\t"
_ONE_VALUE = re.compile(rf'"([^"]*)"|([^"{_SEPARATORS}]+?)(?: #.*)?')


class KnownValues(Struct, frozen=True):
    """By key, with the deployed policies of one environment, and those of all."""

    values: Mapping[str, Sequence[str]]
    variants: Sequence[PolicyVariant]
    everywhere: Sequence[PolicyVariant]

    def listed(self) -> Iterator[tuple[PolicyVariant, Leaf, int, Matcher]]:
        """Each value that a policy names for a known key, with the index of its alternative."""
        for variant in self.variants:
            for leaf in variant.leaves:
                for index, each in enumerate(leaf.matchers) if leaf.path in self.values else ():
                    yield from ((variant, leaf, index, value) for value in named(each))

    def settled(self) -> Iterator[Settled]:
        return ((leaf.path, value) for _, leaf, _, value in self.listed())


def read_known_values(given: StrPath | Iterable[str]) -> list[str]:
    """The values themselves, or a file with one on each line or with a JSON or YAML list."""
    if not isinstance(given, str | os.PathLike):
        return list(given)
    path, file = Path(given), os.fspath(given)
    text = read_text(path)
    if text.lstrip().startswith(("[", "{")):
        values = _listed(read_json(text, file))
    elif path.suffix.lower() in (".yaml", ".yml"):
        values = _listed(read_yaml(text, file))
    else:
        lines = (line.strip().rstrip(_SEPARATORS).strip() for line in text.split("\n"))
        values = [
            _value(line, Span(file, number))
            for number, line in enumerate(lines, 1)
            if line and not line.startswith("#")
        ]
    if not values:
        raise InputError("the list of known values is empty", Span(file))
    return values


def _value(line: str, place: Span) -> str:
    if found := _ONE_VALUE.fullmatch(line):
        return found[2].rstrip() if found[2] else found[1]
    cause = "expected one value on this line; put it in double quotes if it has a comma"
    raise InputError(cause, place)


def _listed(document: Node) -> list[str]:
    if not isinstance(document, Items):
        raise InputError("known values must be a list", document.span)
    values = []
    for item in document.items:
        if not isinstance(item, Scalar):
            raise InputError("a known value must be a string or a number", item.span)
        text = text_of(item)
        values.append(item.spelling or ("null" if text is None else text))
    return values
