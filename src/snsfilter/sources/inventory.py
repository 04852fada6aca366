"""All that reading some sources finds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import nearest
from snsfilter.sns import Subscription
from snsfilter.sources.documents.nodes import Entries, Items, Node, Scalar, entries_of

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
    switched_off: list[Span] = field(default_factory=list)
    """Policies that cannot be worked out, since their subscription has no instance."""
    unused_variables: list[str] = field(default_factory=list)
    """Those that were given, and that no subscription depends on."""

    def deployed(self) -> list[Subscription]:
        """Raises `InputError` if a file that mentions a filter policy could not be read."""
        if self.broken:
            raise self.broken[0]
        if self.skipped and not self.subscriptions:
            raise self.skipped[0]
        return [subscription for subscription in self.subscriptions if subscription.deployed]

    def __iadd__(self, other: Self) -> Self:
        self.subscriptions += other.subscriptions
        self.misplaced += other.misplaced
        self.broken += other.broken
        self.skipped += other.skipped
        self.switched_off += other.switched_off
        return self


def misplaced_in(node: Node | None, mend: str) -> Iterator[Misplaced]:
    """The keys for a policy or scope, in an object that takes neither."""
    for key, entry in entries_of(node).items():
        if _POLICY_KEY.fullmatch(key):
            yield Misplaced(key, entry.key_span, mend)


def meant_key(key: str, policy_key: str, scope_key: str) -> str | None:
    """Whichever of the two `key` is, or is close to."""
    # `delivery_policy` is as near as a misspelling is.
    return nearest(key, (policy_key, scope_key)) if key[:2].lower() == "fi" else None


def slips_in(node: Node | None, policy_key: str) -> Iterator[Misplaced]:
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
            mend = f"the one on line {last.key_span.line} replaces it; keep one of them"
            yield Misplaced(entry.key, entry.key_span, mend)
        elif meant == policy_key and is_blank and has_loose_lists:
            yield Misplaced(entry.key, entry.key_span, "indent the policy's keys under it")
