"""Values that rest on a common false belief. A sample or known value that matches clears one."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.base.errors import Span
from snsfilter.base.spelling import without_repeat
from snsfilter.base.text import quoted, shown
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.placeholders import has_hole
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import rule
from snsfilter.linter.rules.mistakes import in_rival_branches
from snsfilter.policy import Scope, traps
from snsfilter.policy import matchers as m
from snsfilter.policy.printer import shown_matcher
from snsfilter.policy.syntax import Leaf, leaves

_S3_KEY = "Records.s3.object.key"


def _values(variant: PolicyVariant) -> Iterator[tuple[Leaf, m.Matcher, int]]:
    """Each value that is taken or excluded, with the index of its alternative."""
    for leaf in () if variant.faults else leaves(variant.syntax):
        for index, alternative in enumerate(leaf.matchers):
            for value in m.operands(alternative):
                if (leaf.path, value) not in variant.settled:
                    yield leaf, value, index


def _span(variant: PolicyVariant, leaf: Leaf, index: int) -> Span:
    return variant.span_of((*leaf.pointer, index))


@rule("keyword-in-attribute", Severity.WARNING)
def keyword_in_attribute(variant: PolicyVariant) -> Iterator[Problem]:
    """An attribute is compared with `true`, `false` or `null`, which only a String.Array holds.

    Attributes have no Boolean type, so write `"true"`. `null` does not match an absent key:
    `exists: false` does.

    ```yaml
    # Before
    FilterPolicy: {urgent: [true], branch: [null]}
    # After
    FilterPolicy: {urgent: ["true"], branch: [{exists: false}]}
    ```
    """
    for leaf, value, index in _values(variant) if variant.scope is Scope.ATTRIBUTES else ():
        if (
            not isinstance(value, m.EqualsKeyword)
            or m.Equals(shown_matcher(value)) in leaf.matchers
        ):
            continue
        span = _span(variant, leaf, index)
        text = f"`{shown_matcher(value)}` matches {quoted(leaf.path)} only inside a String.Array"
        if value == traps.NULL:
            if traps.ABSENT not in leaf.matchers:
                yield Problem(span, f"{text}, and does not match an absent key", traps.USE_ABSENT)
        elif not variant.is_retyped((*leaf.pointer, index)):
            yield Problem(span, text, traps.boolean_remedy([value]))


@rule("unencoded-s3-key", Severity.WARNING)
def unencoded_s3_key(variant: PolicyVariant) -> Iterator[Problem]:
    """An S3 event's key is compared with a character that S3 URL-encodes.

    Write the key as the event does: `=` is `%3D`, and a space is `+`.

    ```yaml
    # Before
    FilterPolicy: {Records.s3.object.key: [{prefix: year=2026/}]}
    FilterPolicyScope: MessageBody
    # After
    FilterPolicy: {Records.s3.object.key: [{prefix: year%3D2026/}]}
    FilterPolicyScope: MessageBody
    ```
    """
    for leaf, value, index in _values(variant) if variant.scope is Scope.BODY else ():
        meant = leaf.path == _S3_KEY and not has_hole(value) and traps.url_encoded(value, "+%")
        if meant and not any(meant in m.operands(each) for each in leaf.matchers):
            text = f"S3 URL-encodes keys, so {shown_matcher(value)} matches none"
            yield Problem(_span(variant, leaf, index), text, f"write {shown_matcher(meant)}")


@rule("exists-on-object", Severity.WARNING)
def exists_on_object(variant: PolicyVariant) -> Iterator[Problem]:
    """`exists: true` tests a key that the policy itself takes for an object.

    Conditions see only leaves, so an object never exists. Test a key inside it.

    ```yaml
    # Before
    FilterPolicy: {customer: [{exists: true}], customer.tier: [gold]}
    FilterPolicyScope: MessageBody
    # After
    FilterPolicy: {customer.tier: [gold]}
    FilterPolicyScope: MessageBody
    ```
    """
    for leaf, value, index in _values(variant) if variant.scope is Scope.BODY else ():
        for inner in leaves(variant.syntax) if value == m.Exists(True) else ():
            is_inside = (
                inner.path.startswith(f"{leaf.path}.") and traps.ABSENT not in inner.matchers
            )
            if is_inside and not in_rival_branches(leaf, inner):
                text = f"{quoted(leaf.path)} is an object here, so `exists: true` does not hold"
                yield Problem(_span(variant, leaf, index), text, traps.object_remedy(inner.path))
                break


@rule("plain-star", Severity.NOTE)
def plain_star(variant: PolicyVariant) -> Iterator[Problem]:
    """A string, prefix or suffix has a `*`, which stands for any text only in a `wildcard`.

    ```yaml
    # Before
    FilterPolicy: {event: ["ObjectCreated:*"]}
    # After
    FilterPolicy: {event: [{prefix: "ObjectCreated:"}]}
    ```
    """
    for leaf, value, index in _values(variant):
        if (meant := traps.as_pattern(value)) and not traps.is_broadcast(value, leaf.matchers):
            yield Problem(
                _span(variant, leaf, index),
                f"the `*` in {shown_matcher(value)} is a plain character outside a `wildcard`",
                f"to match any text there, write {shown_matcher(meant)}",
            )


@rule("repeated-segment", Severity.NOTE)
def repeated_segment(variant: PolicyVariant) -> Iterator[Problem]:
    """One value has a segment twice, between `.`, `/`, `:` or `_`, as a careless paste leaves it.

    ```yaml
    # Before
    FilterPolicy: {event: [loan.due, member.member.moved]}
    # After
    FilterPolicy: {event: [loan.due, member.moved]}
    ```
    """
    repeats: dict[str, list[tuple[Leaf, m.Equals, int, str]]] = {}
    for leaf, value, index in _values(variant):
        # With no sample to show otherwise, a repeat around `-` is a word, such as `win-win`.
        if not isinstance(value, m.Equals) or not (meant := without_repeat(value.text, "./:_")):
            continue
        if not has_hole(value) and not traps.holds_secret(value.text):
            repeats.setdefault(leaf.path, []).append((leaf, value, index, meant))
    # Several under one key are a way of naming, as in `order.order.paid`.
    for (leaf, value, index, meant), *others in repeats.values():
        if all(other[1] == value for other in others) and m.Equals(meant) not in leaf.matchers:
            text = f"{shown_matcher(value)} has a segment twice"
            yield Problem(_span(variant, leaf, index), text, f"did you mean {shown(meant)}?")


@rule("subject-as-key", Severity.NOTE)
def subject_as_key(variant: PolicyVariant) -> Iterator[Problem]:
    """A key is called `Subject`, and a policy cannot see the Subject of a message.

    Have the publisher send the text as an attribute too.

    ```yaml
    # Before
    FilterPolicy: {Subject: [Loan due]}
    # After
    FilterPolicy: {kind: [Loan due]}
    ```
    """
    for leaf in () if variant.faults else leaves(variant.syntax):
        if leaf.path == "Subject" and variant.scope and (leaf.path, None) not in variant.settled:
            what = "an attribute" if variant.scope is Scope.ATTRIBUTES else "a field of the body"
            text = f"{traps.SUBJECT_IS_UNSEEN}, so this tests {what} called `Subject`"
            yield Problem(variant.span_of(leaf.pointer), text, traps.subject_remedy(variant.scope))
