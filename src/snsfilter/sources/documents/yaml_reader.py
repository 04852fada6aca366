"""Read YAML into located nodes, with anchors, merge keys and CloudFormation's short tags.

Nodes are built from the parser's events, because composing recurses in C without a limit.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import yaml
from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.documents.nodes import (
    MAX_DEPTH,
    Entries,
    Entry,
    Items,
    Node,
    Scalar,
    entries_of,
    text_of,
)

MAX_VALUES = 500_000
MAX_CHARACTERS = 64 * 2**20

_STANDARD_TAG = "tag:yaml.org,2002:"
_RESOLVER: Any = yaml.resolver.Resolver()
_CONSTRUCTOR = yaml.constructor.SafeConstructor()
# Dates stay strings, as they do in CloudFormation.
_TYPES: dict[str, Callable[[Any], Any]] = {
    _STANDARD_TAG + "null": _CONSTRUCTOR.construct_yaml_null,
    _STANDARD_TAG + "bool": _CONSTRUCTOR.construct_yaml_bool,
    _STANDARD_TAG + "int": _CONSTRUCTOR.construct_yaml_int,
    _STANDARD_TAG + "float": _CONSTRUCTOR.construct_yaml_float,
}
_LONGEST_NUMBER = 400
_DECIMAL = re.compile(r"[-+]?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?")
_OCTAL_1_2 = re.compile(r"[-+]?0o[0-7]+")
_ONLY_1_1 = re.compile(r"yes|no|on|off|.*[:_].*", re.IGNORECASE)


def read_yaml(text: str, file: str, *, yaml_1_2: bool = False) -> Node:
    """The one document of `file`; null if it is empty. Raises `InputError` for anything else."""
    documents = read_yaml_documents(text, file, yaml_1_2=yaml_1_2)
    first, *others = documents or [Scalar(None, Span(file, 1, 1))]
    if others:
        raise InputError("expected one YAML document, but a second starts here", others[0].span)
    return first


def read_yaml_documents(text: str, file: str, *, yaml_1_2: bool = False) -> list[Node]:
    """Every document that is not empty. `!Ref x` reads as `Ref: x`, `!If x` as `Fn::If: x`.

    CloudFormation reads YAML 1.1, where `NO` is false and `010` is 8. The Serverless Framework
    reads 1.2, where `NO` is a string and `010` is 10, and turns a date into a timestamp.
    """
    try:
        documents = list(_Builder(file, yaml_1_2).documents(yaml.parse(text, yaml.CSafeLoader)))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = Span(file, mark.line + 1, mark.column + 1) if mark else Span(file)
        cause = " ".join(filter(None, (error.problem, error.context)))
        if mark and text[mark.index : mark.index + 1] == "\t":
            cause = "this line is indented with a tab; use spaces"
        raise InputError(f"not valid YAML: {cause}", place) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError(f"not valid YAML: {error.reason}", Span(file, line)) from None
    except UnicodeError:
        raise InputError("not valid YAML: it holds half of a character", Span(file)) from None
    return [d for d in documents if not (isinstance(d, Scalar) and d.value is None)]


class _Open(Struct):
    """A sequence or mapping whose end has not come yet, and the totals when it began."""

    start: Any
    values: int
    characters: int
    members: list[Node] = field(default_factory=list)
    height: int = 0


class _Anchored(Struct, frozen=True):
    node: Node
    values: int
    characters: int
    height: int


class _Builder:
    """Counts an alias as all that it stands for, so that any walk of the result is bounded."""

    def __init__(self, file: str, yaml_1_2: bool) -> None:
        self.file = file
        self.yaml_1_2 = yaml_1_2
        self.anchors: dict[str, _Anchored] = {}
        self.values = 0
        self.characters = 0

    def documents(self, events: Iterator[Any]) -> Iterator[Node]:
        stack: list[_Open] = []
        for event in events:
            if isinstance(event, yaml.ScalarEvent):
                node, height = self.tagged(event, self.scalar(event)), 0
                self.count(event, 1, len(event.value), len(stack))
                if event.anchor:
                    self.anchors[event.anchor] = _Anchored(node, 1, len(event.value), 0)
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append(_Open(event, self.values, self.characters))
                self.count(event, 1, 0, len(stack))
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                node, height = self.close(stack.pop(), event)
            elif isinstance(event, yaml.AliasEvent):
                node, height = self.alias(event, len(stack))
            else:
                continue
            if stack:
                stack[-1].members.append(node)
                if height > stack[-1].height:
                    stack[-1].height = height
            else:
                yield node

    def span(self, first: Any, last: Any = None) -> Span:
        start, end = first.start_mark, (last or first).end_mark
        return Span(self.file, start.line + 1, start.column + 1, end.line + 1, end.column + 1)

    def count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        if depth > MAX_DEPTH:
            cause = f"nesting is deeper than the limit of {MAX_DEPTH} levels"
            raise InputError(cause, self.span(event))
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} values or {MAX_CHARACTERS // 2**20} MiB"
            cause = f"with its aliases expanded, the file is past the limit of {limits}"
            raise InputError(cause, self.span(event))

    def scalar(self, event: Any) -> Scalar:
        text, span = event.value, self.span(event)
        is_plain = not event.tag and event.implicit[0]
        may_have_type = event.tag or (is_plain and text[:1] in _RESOLVER.yaml_implicit_resolvers)
        if not may_have_type or len(text) > _LONGEST_NUMBER:
            return Scalar(text, span)
        tag = event.tag or _RESOLVER.resolve(yaml.ScalarNode, text, event.implicit)
        try:
            if is_plain and self.yaml_1_2 and _OCTAL_1_2.fullmatch(text):
                value: Any = int(text, 8)
            elif is_plain and _DECIMAL.fullmatch(text) and (self.yaml_1_2 or "e" in text.lower()):
                value = int(text) if text.lstrip("+-").isdigit() else float(text)
            elif tag in _TYPES and not (is_plain and self.yaml_1_2 and _ONLY_1_1.fullmatch(text)):
                value = _TYPES[tag](yaml.ScalarNode(tag, text))
            elif is_plain and self.yaml_1_2 and tag == _STANDARD_TAG + "timestamp":
                value = _as_javascript_date(text)
            else:
                return Scalar(text, span, is_bare_number=is_plain and text.isdecimal())
        except (ValueError, LookupError, OverflowError):
            return Scalar(text, span)
        if isinstance(value, float) and not math.isfinite(value):
            return Scalar(text, span)
        return Scalar(value, span, None if event.tag or text == json.dumps(value) else text)

    def alias(self, event: Any, depth: int) -> tuple[Node, int]:
        if (anchored := self.anchors.get(event.anchor)) is None:
            cause = f"alias {quoted(event.anchor)} has no anchor before it, or is inside its anchor"
            raise InputError(f"not valid YAML: {cause}", self.span(event))
        self.count(event, anchored.values, anchored.characters, depth + anchored.height)
        return anchored.node, anchored.height

    def close(self, opened: _Open, end: Any) -> tuple[Node, int]:
        start, members = opened.start, opened.members
        span = self.span(start, end)
        # A block's own end is wherever the next token starts. An alias is placed at its anchor.
        if not start.flow_style and ((last := members[-1].span).line or 0) > start.start_mark.line:
            span = replace(span, end_line=last.end_line, end_column=last.end_column)
        is_mapping = isinstance(start, yaml.MappingStartEvent)
        node = self.tagged(start, _mapping(members, span) if is_mapping else Items(members, span))
        height = opened.height + (2 if start.tag else 1)
        if start.anchor:
            values, characters = self.values - opened.values, self.characters - opened.characters
            self.anchors[start.anchor] = _Anchored(node, values, characters, height)
        return node, height

    def tagged(self, event: Any, node: Node) -> Node:
        name = event.tag[1:] if event.tag and event.tag.startswith("!") else None
        if not name:
            return node
        key = name if name in ("Ref", "Condition") else f"Fn::{name}"
        return Entries((Entry(key, node.span, node),), node.span)


def _as_javascript_date(text: str) -> str:
    """As JSON spells the `Date` that it is read as."""
    moment: Any = _CONSTRUCTOR.construct_yaml_timestamp(yaml.ScalarNode("", text))
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    in_utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return f"{in_utc.isoformat(timespec='milliseconds')}Z"


def _mapping(members: list[Node], span: Span) -> Entries:
    """A mapping's own keys beat merged ones, and an earlier merge beats a later."""
    own: list[Entry] = []
    merged: dict[str, Entry] = {}
    for key, value in zip(members[::2], members[1::2], strict=True):
        name = (isinstance(key, Scalar) and key.spelling) or text_of(key) or ""
        if name == "<<":
            sources = value.items if isinstance(value, Items) else [value]
            if all(isinstance(source, Entries) for source in sources):
                for entry in (each for source in sources for each in entries_of(source).values()):
                    merged.setdefault(entry.key, entry)
                continue
        own.append(Entry(name, key.span, value))
    for entry in own if merged else ():
        merged.pop(entry.key, None)
    return Entries((*merged.values(), *own), span)
