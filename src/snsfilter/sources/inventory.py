"""All that reading some sources finds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from snsfilter.errors import InputError, Span
from snsfilter.subscription import Subscription
from snsfilter.written import Node, entries_of

_POLICY_KEY = re.compile(r"filter[-_]?polic(?:y|ies)(?:[-_]?scope)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Misplaced:
    """A key for a policy or its scope, where the deploy tool does not read it."""

    key: str
    span: Span
    mend: str


@dataclass(slots=True)
class Inventory:
    subscriptions: list[Subscription] = field(default_factory=list)
    misplaced: list[Misplaced] = field(default_factory=list)
    broken: list[InputError] = field(default_factory=list)
    """Files that mention a filter policy and cannot be read."""
    skipped: list[InputError] = field(default_factory=list)
    """Files that may hold a policy, and are not read through no fault of theirs."""

    def __iadd__(self, other: Self) -> Self:
        self.subscriptions += other.subscriptions
        self.misplaced += other.misplaced
        self.broken += other.broken
        self.skipped += other.skipped
        return self


def misplaced_in(node: Node | None, mend: str) -> Iterator[Misplaced]:
    """The keys for a policy or scope, in an object that takes neither."""
    for key, entry in entries_of(node).items():
        if _POLICY_KEY.fullmatch(key):
            yield Misplaced(key, entry.key_span, mend)


def misspelled_in(node: Node | None, policy_key: str) -> Iterator[Misplaced]:
    """Other spellings, in an object that takes `policy_key` and the same with `Scope` added."""
    for found in misplaced_in(node, ""):
        right = policy_key + ("Scope" if found.key.lower().endswith("scope") else "")
        if found.key != right:
            yield Misplaced(found.key, found.span, f"did you mean `{right}`?")
