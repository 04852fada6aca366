"""Values as a file writes them: JSON's shapes, each with its place, and what is not known yet."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar, assert_never

from msgspec import Struct

from snsfilter.base.errors import InputError, Span
from snsfilter.base.unknown import Unknown, merge_unknowns
from snsfilter.policy.decode import encode

MAX_DEPTH = 180
"""Of the nesting in a source file. The deepest policy that SNS accepts has 150 levels."""

MAX_TEXT_LENGTH = 4 * 2**20
"""Of a string that a template builds, in characters."""

_Member = TypeVar("_Member")


class Scalar(Struct, frozen=True):
    """`spelling` is the unquoted YAML, such as `NO` or `010`, where JSON would write another."""

    value: str | int | float | bool | None
    span: Span
    spelling: str | None = None
    is_bare_number: bool = False
    """An unquoted string of digits, such as `098`, that some readers of YAML take for a number."""


class Items(Struct, frozen=True):
    """An array."""

    items: Sequence[Node]
    span: Span


class Entry(Struct, frozen=True):
    key: str
    key_span: Span
    value: Node


class Entries(Struct, frozen=True):
    """An object. A repeated key keeps every entry, and its last value counts."""

    entries: Sequence[Entry]
    span: Span


class Text(Struct, frozen=True):
    """A string that is only partly known."""

    parts: tuple[str | Unknown, ...]
    span: Span


class Encoded(Struct, frozen=True):
    """A string with the JSON of `value`, as `jsonencode` makes. Its parts keep their places."""

    value: Node
    span: Span


class Choice(Struct, frozen=True):
    """A value that depends on a condition. Lint checks both arms; routing needs `holds`.

    Choices with the same `condition` are decided together. When that names something with several
    values, such as a stage, `cases` says for each value whether this choice takes `then`.
    """

    condition: str
    holds: bool | Unknown
    then: Node
    otherwise: Node
    span: Span
    cases: tuple[bool, ...] = (True, False)


class Omitted(Struct, frozen=True):
    """Takes its item or entry away, as `AWS::NoValue` does."""

    span: Span


Node = Scalar | Items | Entries | Unknown | Text | Encoded | Choice | Omitted


class Deferred(Sequence[_Member]):
    """Members that are all known, and that find their places only when someone looks at them."""

    __slots__ = ()

    @abstractmethod
    def written(self) -> str:
        """The JSON of the whole array or object."""


def deferred_json(node: Node) -> str | None:
    """The text of an array or object that was read from JSON."""
    members = _members(node)
    return members.written() if isinstance(members, Deferred) else None


def is_deferred(node: Node) -> bool:
    return isinstance(_members(node), Deferred)


def _members(node: Node) -> Sequence[object] | None:
    return node.entries if type(node) is Entries else node.items if type(node) is Items else None


def entries_of(node: Node | None) -> dict[str, Entry]:
    """The entries that count, by key. Anything but an object has none."""
    return {entry.key: entry for entry in node.entries} if isinstance(node, Entries) else {}


def fields_of(node: Node | None) -> dict[str, Node]:
    return {entry.key: entry.value for entry in node.entries} if isinstance(node, Entries) else {}


def items_of(node: Node | None) -> Sequence[Node]:
    return node.items if isinstance(node, Items) else ()


def child(node: Node | None, *keys: str) -> Node | None:
    """What `keys` lead to through nested objects."""
    for key in keys:
        entries, node = node.entries if isinstance(node, Entries) else (), None
        for entry in entries:
            if entry.key == key:
                node = entry.value
    return node


def chosen_arm(node: Node | None) -> Node | None:
    """The arm of a choice whose condition is known. Any other node is itself."""
    while type(node) is Choice and isinstance(node.holds, bool):
        node = node.then if node.holds else node.otherwise
    return node


def text_of(node: Node | None) -> str | None:
    """A known string, or a number or boolean as a template would print it."""
    if node is None:
        return None
    if isinstance(node, Scalar):
        return node.value if isinstance(node.value, str | None) else json.dumps(node.value)
    if isinstance(node, Encoded) and not any(unknowns_in(node)):
        return encode(to_python(node.value))
    return None if (arm := chosen_arm(node)) is node else text_of(arm)


def spelling_of(node: Node | None) -> str | None:
    """As `text_of`, for what is always a string: an unquoted `010` or `NO` stays as it is."""
    return (isinstance(node, Scalar) and node.value is not None and node.spelling) or text_of(node)


def unknowns_in(node: Node) -> Iterator[Unknown]:
    """All that keeps `plain` from giving the node's value."""
    match node:
        case Scalar():
            return
        case Items() | Entries() if is_deferred(node):
            return
        case Unknown():
            yield node
        case Text():
            yield from (part for part in node.parts if isinstance(part, Unknown))
        case Items():
            for item in node.items:
                yield from unknowns_in(item)
        case Entries():
            for value in fields_of(node).values():
                yield from unknowns_in(value)
        case Encoded():
            yield from unknowns_in(node.value)
        case Choice(holds=Unknown() as undecided):
            yield undecided
        case Choice():
            yield from unknowns_in(node.then if node.holds else node.otherwise)


def to_python(node: Node) -> Any:
    """A known node as dicts, lists and scalars. Raises `InputError` if it is not known."""
    match node:
        case Scalar():
            return node.value
        case Items() | Entries() if text := deferred_json(node):
            return json.loads(text)
        case Items():
            return [to_python(item) for item in node.items if not _is_omitted(item)]
        case Entries():
            return {k: to_python(v) for k, v in fields_of(node).items() if not _is_omitted(v)}
        case Encoded():
            return encode(to_python(node.value))
        case Omitted():
            return None
        case Choice(holds=bool()):
            return to_python(node.then if node.holds else node.otherwise)
        case Choice() | Text() | Unknown():
            unresolved = next(unknowns_in(node))
            raise InputError(str(unresolved), unresolved.span)
        case _:
            assert_never(node)


def _is_omitted(node: Node) -> bool:
    return type(chosen_arm(node)) is Omitted


def concatenate(pieces: Iterable[Node | str], span: Span) -> Scalar | Text | Unknown:
    """One string from literal text and values. `span` covers the template that they come from."""
    parts: list[str | Unknown] = []
    length = 0
    for piece in pieces:
        for part in _parts(piece):
            length += len(part) if isinstance(part, str) else 100  # so that holes count too
            if length > MAX_TEXT_LENGTH:
                return Unknown(f"a string grows past {MAX_TEXT_LENGTH:,} characters", span)
            parts.append(part)
    known = [part for part in parts if isinstance(part, str)]
    return Scalar("".join(known), span) if len(known) == len(parts) else Text(tuple(parts), span)


def _parts(piece: Node | str) -> Sequence[str | Unknown]:
    if isinstance(piece, str):
        return (piece,)
    if isinstance(arm := chosen_arm(piece), Text):
        return arm.parts
    if (text := text_of(piece)) is not None:
        return (text,)
    return (next(unknowns_in(piece), Unknown("this value is not a string", piece.span)),)


def outline(node: Node | None) -> str:
    """A value on one line, with `${expression}` for what is not known, and without its place."""
    match node := chosen_arm(node):
        case None | Omitted():
            return "null"
        case Scalar():
            return encode(node.value)
        case Unknown():
            return f"${{{node.expression or node.reason}}}"
        case Text():
            return "".join(p if isinstance(p, str) else outline(p) for p in node.parts)
        case Items():
            return f"[{', '.join(outline(item) for item in node.items if not _is_omitted(item))}]"
        case Entries():
            kept = ((k, v) for k, v in fields_of(node).items() if not _is_omitted(v))
            return "{" + ", ".join(f"{json.dumps(k)}: {outline(v)}" for k, v in kept) + "}"
        case Encoded():
            return f"json({outline(node.value)})"
        case Choice():
            test = outline(node.holds) if isinstance(node.holds, Unknown) else node.holds
            return f"if({test}, {outline(node.then)}, {outline(node.otherwise)})"
        case _:
            assert_never(node)


def json_text(node: Node | None) -> str | Unknown | None:
    """Of JSON that is written as an object or as a string. None for null or the empty string."""
    if node is None:
        return None
    if unknown := merge_unknowns(unknowns_in(node)):
        return unknown
    value = to_python(node)
    return (value or None) if isinstance(value, str | None) else encode(value)


def made(value: object, span: Span) -> Node:
    """A node from plain values, which may hold nodes and entries. A key with None is left out."""
    if isinstance(value, dict):
        entries = [
            Entry(key, each.key_span, each.value)
            if isinstance(each, Entry)
            else Entry(key, span, made(each, span))
            for key, each in value.items()
            if each is not None
        ]
        return Entries(entries, span)
    if isinstance(value, list):
        return Items([made(each, span) for each in value], span)
    if isinstance(value, Node):
        return value
    assert isinstance(value, str | int | float)
    return Scalar(value, span)
