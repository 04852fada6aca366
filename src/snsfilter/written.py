"""Values as a file writes them: JSON's shapes, each with its place, and what is not known yet."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, assert_never

from snsfilter.errors import InputError, Span
from snsfilter.policy.decode import encode

MAX_DEPTH = 180
"""Of the nesting in a source file. The deepest policy that SNS accepts has 150 levels."""

MAX_TEXT_LENGTH = 4 * 2**20
"""Of a string that a template builds, in characters."""

_Member = TypeVar("_Member")


@dataclass(frozen=True, slots=True)
class Scalar:
    """`spelling` is the unquoted YAML, such as `NO` or `010`, where JSON would write another."""

    value: str | int | float | bool | None
    span: Span
    spelling: str | None = None


@dataclass(frozen=True, slots=True)
class Items:
    """An array."""

    items: Sequence[Node]
    span: Span


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    key_span: Span
    value: Node


@dataclass(frozen=True, slots=True)
class Entries:
    """An object. A repeated key keeps every entry, and its last value counts."""

    entries: Sequence[Entry]
    span: Span


@dataclass(frozen=True, slots=True)
class Unresolved:
    """A value that cannot be worked out. `variables` names each `--var` that would settle it."""

    reason: str
    span: Span
    variables: tuple[str, ...] = ()

    @property
    def mend(self) -> str | None:
        options = " ".join(f"--var {name}=VALUE" for name in self.variables)
        return f"give `{options}`" if options else None

    def __str__(self) -> str:
        return f"{self.reason}; {self.mend}" if self.mend else self.reason


@dataclass(frozen=True, slots=True)
class Text:
    """A string that is only partly known."""

    parts: tuple[str | Unresolved, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Encoded:
    """A string with the JSON of `value`, as `jsonencode` makes. Its parts keep their places."""

    value: Node
    span: Span


@dataclass(frozen=True, slots=True)
class Choice:
    """A value that depends on a condition. Lint checks both arms; routing needs `holds`.

    Choices with the same `condition` are decided together. When that names something with several
    values, such as a stage, `cases` says for each value whether this choice takes `then`.
    """

    condition: str
    holds: bool | Unresolved
    then: Node
    otherwise: Node
    span: Span
    cases: tuple[bool, ...] = (True, False)


@dataclass(frozen=True, slots=True)
class Omitted:
    """Takes its item or entry away, as `AWS::NoValue` does."""

    span: Span


Node = Scalar | Items | Entries | Unresolved | Text | Encoded | Choice | Omitted


class Deferred(Sequence[_Member]):
    """Members that are all known, and that find their places only when someone looks at them."""

    __slots__ = ()

    @abstractmethod
    def plain(self) -> Any:
        """The whole array or object as plain values."""


def is_deferred(node: Node) -> bool:
    return _deferred(node) is not None


def _deferred(node: Node) -> Deferred[Any] | None:
    members = getattr(node, "entries" if isinstance(node, Entries) else "items", None)
    return members if isinstance(members, Deferred) else None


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
        node = fields_of(node).get(key)
    return node


def taken(node: Node | None) -> Node | None:
    """The arm of a choice whose condition is known. Any other node is itself."""
    while isinstance(node, Choice) and isinstance(node.holds, bool):
        node = node.then if node.holds else node.otherwise
    return node


def text_of(node: Node | None) -> str | None:
    """A known string, or a number or boolean as a template would print it."""
    node = taken(node)
    if isinstance(node, Encoded) and not any(unresolved_in(node)):
        return encode(plain(node.value))
    if not isinstance(node, Scalar) or node.value is None:
        return None
    return node.value if isinstance(node.value, str) else json.dumps(node.value)


def spelling_of(node: Node | None) -> str | None:
    """As `text_of`, for what is always a string: an unquoted `010` or `NO` stays as it is."""
    return (isinstance(node, Scalar) and node.value is not None and node.spelling) or text_of(node)


def unresolved_in(node: Node) -> Iterator[Unresolved]:
    """All that keeps `plain` from giving the node's value."""
    if is_deferred(node):
        return
    match node:
        case Unresolved():
            yield node
        case Text():
            yield from (part for part in node.parts if isinstance(part, Unresolved))
        case Items():
            for item in node.items:
                yield from unresolved_in(item)
        case Entries():
            for value in fields_of(node).values():
                yield from unresolved_in(value)
        case Encoded():
            yield from unresolved_in(node.value)
        case Choice(holds=Unresolved() as undecided):
            yield undecided
        case Choice():
            yield from unresolved_in(node.then if node.holds else node.otherwise)


def joined(unknowns: Iterable[Unresolved]) -> Unresolved | None:
    """The first reason, with the variables of them all."""
    every = list(unknowns)
    variables = tuple(dict.fromkeys(name for each in every for name in each.variables))
    return Unresolved(every[0].reason, every[0].span, variables) if every else None


def plain(node: Node) -> Any:
    """A known node as dicts, lists and scalars. Raises `InputError` if it is not known."""
    if (deferred := _deferred(node)) is not None:
        return deferred.plain()
    match node:
        case Scalar():
            return node.value
        case Items():
            return [plain(item) for item in node.items if not _is_omitted(item)]
        case Entries():
            return {k: plain(v) for k, v in fields_of(node).items() if not _is_omitted(v)}
        case Encoded():
            return encode(plain(node.value))
        case Omitted():
            return None
        case Choice(holds=bool()):
            return plain(node.then if node.holds else node.otherwise)
        case Choice() | Text() | Unresolved():
            unresolved = next(unresolved_in(node))
            raise InputError(str(unresolved), unresolved.span)
        case _:
            assert_never(node)


def _is_omitted(node: Node) -> bool:
    return isinstance(taken(node), Omitted)


def concatenate(pieces: Iterable[Node | str], span: Span) -> Scalar | Text | Unresolved:
    """One string from literal text and values. `span` covers the template that they come from."""
    parts: list[str | Unresolved] = []
    length = 0
    for piece in pieces:
        for part in _parts(piece):
            length += len(part) if isinstance(part, str) else 100  # so that holes count too
            if length > MAX_TEXT_LENGTH:
                return Unresolved(f"a string grows past {MAX_TEXT_LENGTH:,} characters", span)
            parts.append(part)
    known = [part for part in parts if isinstance(part, str)]
    return Scalar("".join(known), span) if len(known) == len(parts) else Text(tuple(parts), span)


def _parts(piece: Node | str) -> Sequence[str | Unresolved]:
    if isinstance(piece, str):
        return (piece,)
    if isinstance(arm := taken(piece), Text):
        return arm.parts
    if (text := text_of(piece)) is not None:
        return (text,)
    return (next(unresolved_in(piece), Unresolved("this value is not a string", piece.span)),)
