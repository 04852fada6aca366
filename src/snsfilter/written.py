"""Values as a file writes them: JSON's shapes, each with its place, and what is not known yet."""

from __future__ import annotations

from dataclasses import dataclass

from snsfilter.errors import Span


@dataclass(frozen=True, slots=True)
class Scalar:
    value: str | int | float | bool | None
    span: Span


@dataclass(frozen=True, slots=True)
class Items:
    """An array."""

    items: tuple[Node, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    key_span: Span
    value: Node


@dataclass(frozen=True, slots=True)
class Entries:
    """An object. A repeated key keeps every entry, and its last value counts."""

    entries: tuple[Entry, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Unresolved:
    """A value that cannot be worked out. `variables` names each `--var` that would settle it."""

    reason: str
    span: Span
    variables: tuple[str, ...] = ()


Node = Scalar | Items | Entries | Unresolved
