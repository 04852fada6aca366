"""One way to read a subscription's policy, with all that rules ask about it."""

from __future__ import annotations

from collections.abc import Container
from functools import cached_property

from snsfilter.base.errors import InputError, Pointer, PolicyError, Span
from snsfilter.base.unknown import Unknown
from snsfilter.linter.finding import Coverage
from snsfilter.linter.placeholders import json_text, known_text, partial_document
from snsfilter.linter.spans import SourceLines, string_locator
from snsfilter.linter.variants import MAX_VARIANTS, Arms, chosen_arms
from snsfilter.policy import Checked, Policy, check_document, check_once
from snsfilter.policy.decode import size_fault
from snsfilter.policy.matchers import Matcher
from snsfilter.policy.syntax import Placeholder, leaves
from snsfilter.sns import Subscription
from snsfilter.sources.documents.json_reader import Locate, read_located_json
from snsfilter.sources.documents.nodes import (
    Encoded,
    Entry,
    Items,
    Node,
    Scalar,
    Text,
    deferred_json,
    entries_of,
    text_of,
    unknowns_in,
)
from snsfilter.sources.filters import as_written, written_filter

_NONE = (None, "")

Settled = tuple[str, Matcher | None]
"""A key, or one of its values, on which samples or known values have the last word."""


class PolicyVariant:
    """A policy with one arm of each condition chosen.

    - `syntax` has placeholders where the policy is faulty or not known, and is empty if it is
      not JSON. `faults` is all that SNS would certainly refuse.
    - `text` and `scope` are None unless they are known. `policy` is None unless both are, SNS
      accepts them, and the policy filters.
    - `current` says that known values lead to this arm, so that it is what would be deployed.
    """

    def __init__(self, subscription: Subscription, arms: Arms, sources: SourceLines) -> None:
        self.subscription = subscription
        self.arms = arms
        self.written_policy = arms.policy
        self.written_scope = arms.scope
        self.current = arms.current
        self.has_policy = not (isinstance(arms.policy, Scalar) and arms.policy.value in _NONE)
        self.unresolved = list(unknowns_in(arms.policy))
        self.sources = sources
        self.settled: Container[Settled] = ()
        self._entries: dict[int, dict[str, Entry]] = {}
        self._shape_is_known = True
        self._checked = self._check()
        self.text, self.scope = self._checked.text, self._checked.scope
        self.syntax, self.faults = self._checked.syntax, self._checked.faults
        self.leaves = list(leaves(self.syntax))

    def _check(self) -> Checked:
        own = self.subscription.filter
        if self.current and own.checked:
            return own.checked
        chosen = written_filter(self.written_policy, self.written_scope)
        scope = None if isinstance(chosen.scope, Unknown) else chosen.scope
        if chosen.text is None:
            return check_document({}, scope)
        self.unresolved += unknowns_in(self.written_scope)
        if isinstance(chosen.text, str):
            return check_once(chosen.text, scope)
        faults = [fault] if (fault := size_fault(known_text(self.written_policy))) else []
        try:
            document = partial_document(self.written_policy)
        except PolicyError as not_json:
            return check_document({}, scope, [*faults, not_json])
        self._shape_is_known = not isinstance(document, Placeholder)
        return check_document(document if self._shape_is_known else {}, scope, faults)

    @property
    def coverage(self) -> Coverage:
        if not self._shape_is_known:
            return Coverage.UNRESOLVED
        return Coverage.PARTIAL if self.unresolved else Coverage.CHECKED

    @property
    def policy(self) -> Policy | None:
        policy = self._checked.policy
        return policy if policy and policy.filters else None

    @cached_property
    def root(self) -> Node:
        """The policy's object with its places, also when it is written inside a string."""
        written = self.written_policy
        if isinstance(written, Encoded):
            return written.value
        if self._json is None or not self.syntax.members:
            return written
        try:
            return read_located_json(self._json, self.locate)
        except InputError:
            return written

    @property
    def file(self) -> str:
        """Of `root`, without the work of placing it."""
        written = self.written_policy
        return (written.value if isinstance(written, Encoded) else written).span.file

    @cached_property
    def json(self) -> str | None:
        """Its text, if it is written in JSON: in a string, or in a listing."""
        return self._json or deferred_json(self.written_policy)

    @cached_property
    def _json(self) -> str | None:
        written = self.written_policy
        if isinstance(written, Text):
            return json_text(written)
        return text_of(written) if isinstance(written, Scalar) else None

    @cached_property
    def locate(self) -> Locate:
        """Places by offset, in a policy that is written as a string."""
        return string_locator(self._json or "", self.written_policy.span, self.sources)

    @cached_property
    def span(self) -> Span:
        """The policy as a whole: its key if it is written there, or else where it is written."""
        key, value = self.subscription.filter.span, self.root.span
        if key and key.file == value.file and 0 <= (value.line or 0) - (key.line or 0) <= 1:
            return key
        return value

    def span_of(self, pointer: Pointer) -> Span:
        """The key or array item at `pointer`, or the nearest part above it that has a place."""
        return self._part(pointer)[1]

    def is_retyped(self, pointer: Pointer) -> bool:
        """Whether YAML made a Boolean of a word such as `NO`."""
        node = self._part(pointer)[0]
        spelling = node.spelling if isinstance(node, Scalar) else None
        return (spelling or "true").lower() not in ("true", "false")

    def _part(self, pointer: Pointer) -> tuple[Node, Span]:
        node, span = self.root, self.span
        for step in pointer:
            if isinstance(step, int) and isinstance(node, Items) and step < len(node.items):
                node = node.items[step]
                span = node.span
            elif entry := self._entries_of(node).get(str(step)):
                node, span = entry.value, entry.key_span
            else:
                break
        return node, span

    def _entries_of(self, node: Node) -> dict[str, Entry]:
        """Cached, since an object with many keys may have a fault in each."""
        if id(node) not in self._entries:
            self._entries[id(node)] = entries_of(node)
        return self._entries[id(node)]


def variants_of(subscription: Subscription, sources: SourceLines) -> list[PolicyVariant]:
    """One variant for each way that the subscription's conditions can turn out."""
    span = subscription.filter.span or subscription.span or Span(subscription.name)
    policy, scope = (
        Scalar(written, span) if isinstance(written, str | None) else written
        for written in as_written(subscription.filter)
    )
    found, complete = chosen_arms(policy, scope)
    every = [PolicyVariant(subscription, arms, sources) for arms in found]
    if not complete:
        reason = f"only {MAX_VARIANTS} combinations of its conditions were checked"
        every[0].unresolved.append(Unknown(reason, span))
    return every
