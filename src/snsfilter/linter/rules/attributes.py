"""Warnings about what message attributes can and cannot be."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.base.text import quoted
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.placeholders import HOLE
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import rule
from snsfilter.policy import Scope
from snsfilter.policy.matchers import Exists
from snsfilter.policy.syntax import AllOf, Leaf, Syntax, leaves
from snsfilter.sns.publish import name_refusal

_ABSENT = Exists(False)


@rule("unpublishable-key", Severity.WARNING)
def unpublishable_key(reading: PolicyVariant) -> Iterator[Problem]:
    """Publish refuses an attribute of this name, so no message has it."""
    if reading.scope is not Scope.ATTRIBUTES:
        return
    for leaf in leaves(reading.syntax):
        if leaf.depth == 1 and (refusal := name_refusal(leaf.path.replace(HOLE, "x"))):
            yield Problem(
                reading.span_of(leaf.pointer),
                f"no message attribute can be called {quoted(leaf.path)}",
                "rename the key, or set the scope to `MessageBody` if it is a field of the body",
                refusal,
            )


@rule("needs-an-attribute", Severity.WARNING)
def needs_an_attribute(reading: PolicyVariant) -> Iterator[Problem]:
    """The policy asks only for absence, yet a message with no attributes does not match."""
    if reading.scope is not Scope.ATTRIBUTES or reading.faults:
        return
    leaf = next((leaf for leaf in leaves(reading.syntax) if _ABSENT in leaf.matchers), None)
    if leaf and _is_met_by_absence(reading.syntax):
        yield Problem(
            reading.span_of((*leaf.pointer, leaf.matchers.index(_ABSENT))),
            "`exists: false` does not match a message that has no attributes at all",
            "have the publisher always send at least one attribute",
        )


def _is_met_by_absence(syntax: Syntax) -> bool:
    if isinstance(syntax, Leaf):
        return _ABSENT in syntax.matchers
    if isinstance(syntax, AllOf):
        return all(map(_is_met_by_absence, syntax.members))
    return any(map(_is_met_by_absence, syntax.branches))
