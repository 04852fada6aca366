"""Warnings about what message attributes can and cannot be."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.base.text import quoted
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.placeholders import HOLE
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import rule
from snsfilter.policy import Scope
from snsfilter.policy.syntax import AllOf, Leaf, Syntax
from snsfilter.policy.traps import ABSENT
from snsfilter.sns.publish import name_refusal


@rule("unpublishable-key", Severity.WARNING)
def unpublishable_key(variant: PolicyVariant) -> Iterator[Problem]:
    """Publish refuses an attribute of this name, so no message has it.

    A name has only letters, digits, `-`, `_` and single inner dots, and does not start with `AWS.`
    or `Amazon.`. Rename the key, or filter on the body.

    ```yaml
    # Before
    FilterPolicy: {event type: [paid]}
    # After
    FilterPolicy: {event_type: [paid]}
    ```
    """
    if variant.scope is not Scope.ATTRIBUTES:
        return
    option = variant.subscription.filter.scope_option
    for leaf in variant.leaves:
        if leaf.depth == 1 and (refusal := name_refusal(leaf.path.replace(HOLE, "x"))):
            yield Problem(
                variant.span_of(leaf.pointer),
                f"no message attribute can be called {quoted(leaf.path)}",
                f"rename the key, or set `{option}` to `MessageBody` if it is a field of the body",
                refusal,
            )


@rule("needs-an-attribute", Severity.WARNING)
def needs_an_attribute(variant: PolicyVariant) -> Iterator[Problem]:
    """The policy asks only for absence, yet a message with no attributes matches no policy.

    Have the publisher always send one, and name it in the policy.

    ```yaml
    # Before
    FilterPolicy: {trial: [{exists: false}]}
    # After
    FilterPolicy: {trial: [{exists: false}], event: [{exists: true}]}
    ```
    """
    if variant.scope is not Scope.ATTRIBUTES or variant.faults:
        return
    leaf = next((leaf for leaf in variant.leaves if ABSENT in leaf.matchers), None)
    if leaf and _is_met_by_absence(variant.syntax):
        yield Problem(
            variant.span_of((*leaf.pointer, leaf.matchers.index(ABSENT))),
            "`exists: false` does not match a message that has no attributes at all",
            "have the publisher always send at least one attribute",
        )


def _is_met_by_absence(syntax: Syntax) -> bool:
    if isinstance(syntax, Leaf):
        return ABSENT in syntax.matchers
    if isinstance(syntax, AllOf):
        return all(map(_is_met_by_absence, syntax.members))
    return any(map(_is_met_by_absence, syntax.branches))
