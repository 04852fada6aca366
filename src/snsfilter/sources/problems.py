"""What a reader could not read, and what it found written where it has no effect."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple, Self

from msgspec import Struct, field
from msgspec.structs import astuple

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import nearest
from snsfilter.sources.documents.nodes import Entries, Items, Node, Scalar, entries_of

_POLICY_KEY = re.compile(r"filter[-_]?polic(?:y|ies)(?:[-_]?scope)?", re.IGNORECASE)


class Why(Enum):
    SKIPPED = auto()
    """Through no fault of its own: no reader takes its form, or it is past a limit."""
    BROKEN = auto()
    """It mentions a filter policy and is not valid."""
    DENIED = auto()
    """The system refused to open it."""


class Unread(Struct, frozen=True):
    """A file, or a part of one, that may hold subscriptions."""

    cause: str
    span: Span
    why: Why = Why.SKIPPED
    remedy: str | None = None
    content: str | None = None
    """For a part: a text that changes whenever it does. If None, the file's bytes tell."""

    @classmethod
    def of(cls, error: InputError, why: Why = Why.SKIPPED) -> Self:
        is_denied = isinstance(error.__context__, PermissionError)
        return cls(error.cause, error.span or Span("."), Why.DENIED if is_denied else why)

    @property
    def error(self) -> InputError:
        return InputError(f"{self.cause}; {self.remedy}" if self.remedy else self.cause, self.span)

    def __str__(self) -> str:
        return str(self.error)


class Misplaced(NamedTuple):
    """A key for a policy or its scope, where the deploy tool does not read it."""

    key: str
    span: Span
    remedy: str


class Merged(NamedTuple):
    """A Serverless event that the framework merges into an earlier one, at `first`."""

    span: Span
    first: Span


class Refused(NamedTuple):
    """A setting that the deploy tool refuses before SNS sees it."""

    cause: str
    span: Span
    remedy: str


class Problems(Struct):
    unread: list[Unread] = field(default_factory=list)
    misplaced: list[Misplaced] = field(default_factory=list)
    merged: list[Merged] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    switched_off: list[Span] = field(default_factory=list)
    """Policies that cannot be worked out, since their subscription has no instance."""

    def __iadd__(self, other: Self) -> Self:
        self.unread += other.unread
        self.misplaced += other.misplaced
        self.merged += other.merged
        self.refused += other.refused
        self.switched_off += other.switched_off
        return self

    def distinct(self) -> Problems:
        return Problems(*(list(dict.fromkeys(each)) for each in astuple(self)))


def misplaced_in(node: Node | None, remedy: str) -> Iterator[Misplaced]:
    """The keys for a policy or scope, in an object that takes neither."""
    for key, entry in entries_of(node).items():
        if _POLICY_KEY.fullmatch(key):
            yield Misplaced(key, entry.key_span, remedy)


def meant_key(key: str, policy_key: str, scope_key: str) -> str | None:
    """Whichever of the two `key` is, or is close to."""
    if key in (policy_key, scope_key):
        return key
    # `delivery_policy` is as near as a misspelling is.
    return nearest(key, (policy_key, scope_key)) if key[:2].lower() == "fi" else None


def mistakes_in(node: Node | None, policy_key: str) -> Iterator[Misplaced]:
    """What keeps a policy or scope from being read, in the object that takes them."""
    counting = entries_of(node)
    has_loose_lists = any(isinstance(entry.value, Items) for entry in counting.values())
    for entry in node.entries if isinstance(node, Entries) else ():
        if not (meant := meant_key(entry.key, policy_key, f"{policy_key}Scope")):
            continue
        is_blank = isinstance(entry.value, Scalar) and entry.value.spelling == ""
        if entry.key != meant:
            yield Misplaced(entry.key, entry.key_span, f"did you mean `{meant}`?")
        elif (last := counting[meant]) is not entry:
            remedy = f"the one on line {last.key_span.line} replaces it; keep one of them"
            yield Misplaced(entry.key, entry.key_span, remedy)
        elif meant == policy_key and is_blank and has_loose_lists:
            yield Misplaced(entry.key, entry.key_span, "indent the policy's keys under it")
