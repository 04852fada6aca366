"""One way to read a subscription's policy, with all that rules ask about it."""

from __future__ import annotations

from functools import cached_property

from snsfilter.errors import InputError, Pointer, PolicyError, Span
from snsfilter.linter.arms import MAX_OUTCOMES, Outcome, outcomes
from snsfilter.linter.document import json_text, known_text, partial_document
from snsfilter.linter.finding import Coverage
from snsfilter.linter.places import SourceLines, string_locator
from snsfilter.policy import Policy, Scope, parse_scope
from snsfilter.policy.decode import MAX_BYTES, decode, encode, size_fault
from snsfilter.policy.limits import limit_faults
from snsfilter.policy.parser import parse
from snsfilter.policy.syntax import AllOf, Unknown
from snsfilter.sources.json_reader import Locate, read_located_json
from snsfilter.subscription import Subscription
from snsfilter.written import (
    Encoded,
    Entry,
    Items,
    Node,
    Scalar,
    Text,
    Unresolved,
    entries_of,
    plain,
    text_of,
    unresolved_in,
)

_NONE = (None, "")
# Far past the size limit, finding a policy's other faults is not worth the memory.
_LONGEST_PARSED = 4 * MAX_BYTES


class Reading:
    """A policy with one arm of each condition chosen.

    - `syntax` has placeholders where the policy is faulty or not known, and is empty if it is
      not JSON. `faults` is all that SNS would certainly refuse.
    - `text` and `scope` are None unless they are known. `policy` is None unless both are, SNS
      accepts them, and the policy filters.
    - `current` says that known values lead to this arm, so that it is what would be deployed.
    """

    def __init__(self, subscription: Subscription, outcome: Outcome, sources: SourceLines) -> None:
        self.subscription = subscription
        self.written_policy = outcome.policy
        self.written_scope = outcome.scope
        self.current = outcome.current
        self.has_policy = not (isinstance(outcome.policy, Scalar) and outcome.policy.value in _NONE)
        self.unresolved = list(unresolved_in(outcome.policy))
        self.text: str | None = None
        self.scope: Scope | None = None
        self.syntax = AllOf(())
        self.faults: list[PolicyError] = []
        self.sources = sources
        self._entries: dict[int, dict[str, Entry]] = {}
        self._shape_is_known = True
        self._read_scope()
        if self.has_policy:
            self._read_policy()

    def _read_scope(self) -> None:
        if any(unresolved_in(self.written_scope)):
            return
        spelled = plain(self.written_scope)
        try:
            self.scope = parse_scope(Scope.ATTRIBUTES if spelled in _NONE else str(spelled))
        except PolicyError as fault:
            self.faults.append(fault)

    def _read_policy(self) -> None:
        try:
            document = self._decode_partly() if self.unresolved else self._decode()
        except PolicyError as fault:
            self.faults.append(fault)
            return
        self.unresolved += unresolved_in(self.written_scope)
        if isinstance(document, Unknown):
            self._shape_is_known = False
            return
        self.syntax, faults = parse(document)
        # Body scope refuses the least, so it stands in for a scope that is not known.
        self.faults += [*faults, *limit_faults(self.syntax, self.scope or Scope.BODY)]

    def _decode_partly(self) -> object:
        if fault := size_fault(known_text(self.written_policy)):
            self.faults.append(fault)
        return partial_document(self.written_policy)

    def _decode(self) -> object:
        value = plain(self.written_policy)
        self.text = value if isinstance(value, str) else encode(value)
        if fault := size_fault(self.text):
            self.faults.append(fault)
        return decode(self.text if len(self.text) <= _LONGEST_PARSED else "")

    @property
    def coverage(self) -> Coverage:
        if not self._shape_is_known:
            return Coverage.UNRESOLVED
        return Coverage.PARTIAL if self.unresolved else Coverage.CHECKED

    @cached_property
    def policy(self) -> Policy | None:
        if self.text is None or self.scope is None or self.faults:
            return None
        policy = Policy.parse(self.text, self.scope)
        return policy if policy.filters else None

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
        key, value = self.subscription.policy_span, self.root.span
        if key and key.file == value.file and 0 <= (value.line or 0) - (key.line or 0) <= 1:
            return key
        return value

    def span_of(self, pointer: Pointer) -> Span:
        """The key or array item at `pointer`, or the nearest part above it that has a place."""
        node, span = self.root, self.span
        for step in pointer:
            if isinstance(step, int) and isinstance(node, Items) and step < len(node.items):
                node = node.items[step]
                span = node.span
            elif entry := self._entries_of(node).get(str(step)):
                node, span = entry.value, entry.key_span
            else:
                break
        return span

    def _entries_of(self, node: Node) -> dict[str, Entry]:
        """Cached, since an object with many keys may have a fault in each."""
        if id(node) not in self._entries:
            self._entries[id(node)] = entries_of(node)
        return self._entries[id(node)]


def readings(subscription: Subscription, sources: SourceLines) -> list[Reading]:
    """One reading for each way that the subscription's conditions can turn out."""
    span = subscription.policy_span or subscription.span or Span(subscription.name)
    policy, scope = (
        Scalar(written, span) if isinstance(written, str | None) else written
        for written in (subscription.written_policy, subscription.written_scope)
    )
    found, complete = outcomes(policy, scope)
    every = [Reading(subscription, outcome, sources) for outcome in found]
    if not complete:
        reason = f"only {MAX_OUTCOMES} combinations of its conditions were checked"
        every[0].unresolved.append(Unresolved(reason, span))
    return every
