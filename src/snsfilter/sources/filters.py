"""A subscription's filter, from the policy and scope as a file writes them."""

from __future__ import annotations

from dataclasses import dataclass

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.policy import Scope
from snsfilter.sns import Filter
from snsfilter.sources.documents.nodes import (
    Choice,
    Encoded,
    Entries,
    Node,
    Omitted,
    Text,
    chosen_arm,
    fields_of,
    json_text,
)
from snsfilter.sources.resources import Resource


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WrittenFilter(Filter):
    """Keeps the place of each part, and the arms of each condition, for lint."""

    written_policy: Node | str | None
    written_scope: Node | str | None


def written_filter(
    policy: Node | str | None,
    scope: Node | str | None = None,
    span: Span | None = None,
    scope_option: str = Filter.scope_option,
) -> WrittenFilter:
    """A policy is an object, or a string that holds JSON.

    None, null and the empty string mean no policy, or the default scope.
    """
    text = _text(policy)
    return WrittenFilter(
        text,
        _text(scope) or Scope.ATTRIBUTES,
        span=span,
        scope_option=scope_option,
        has_keys=isinstance(text, Unknown) and _has_keys(policy),
        written_policy=policy,
        written_scope=scope,
    )


def filter_of(subscription: Resource) -> WrittenFilter:
    policy, scope = map(subscription.entry, ("FilterPolicy", "FilterPolicyScope"))
    return written_filter(
        policy.value if policy else None,
        scope.value if scope else None,
        policy.key_span if policy else None,
        scope_option=subscription.text("ScopeOption") or Filter.scope_option,
    )


def _text(written: Node | str | None) -> str | Unknown | None:
    return (written or None) if isinstance(written, str) else json_text(written)


def _has_keys(policy: Node | str | None) -> bool:
    match None if isinstance(policy, str) else chosen_arm(policy):
        case Entries() as entries:
            return any(not isinstance(v, Choice | Omitted) for v in fields_of(entries).values())
        case Encoded(value):
            return _has_keys(value)
        case Choice() as choice:
            return _has_keys(choice.then) and _has_keys(choice.otherwise)
        case Text(parts):
            return any('"' in part for part in parts if isinstance(part, str))
        case _:
            return False


def as_written(given: Filter) -> tuple[Node | str | None, Node | str | None]:
    """The policy and the scope."""
    if isinstance(given, WrittenFilter):
        return given.written_policy, given.written_scope
    return given.text, given.scope
