"""Warnings: SNS accepts the policy, but it does not say what its writer meant."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from snsfilter.base.errors import Pointer
from snsfilter.base.text import quoted
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.placeholders import HOLE
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import LintedSource, rule, source_rule
from snsfilter.policy import Scope
from snsfilter.policy.alternatives import OPERATORS
from snsfilter.policy.syntax import Leaf
from snsfilter.sources.documents.json_reader import repeats_a_key
from snsfilter.sources.documents.nodes import Entries, Node, Scalar, fields_of, items_of

_NEVER_FIELDS = ("anything-but", "equals-ignore-case")
_OTHER_BASE = re.compile(r"[-+]?0[0-9]|.*:")


def operators_used_as_keys(variant: PolicyVariant) -> Iterator[Problem]:
    """A message may well have a field called `prefix`, so a key among real fields is let be."""
    keys = [leaf for leaf in variant.leaves if leaf.pointer[-1] in OPERATORS]
    fields = {leaf.pointer[:-1] for leaf in variant.leaves if leaf.pointer[-1] not in OPERATORS}
    for leaf in keys:
        name = str(leaf.pointer[-1])
        stands_alone = leaf.depth > 1 and leaf.pointer[:-1] not in fields
        if name in _NEVER_FIELDS or stands_alone:
            owner = (step for step in leaf.pointer[::-1] if step not in OPERATORS)
            example = f'"{next(owner, "key")}": [{{"{name}": ...}}]'
            yield Problem(
                variant.span_of(leaf.pointer),
                f"`{name}` is read as a key, so the policy asks for a field {quoted(leaf.path)}",
                f"put the operator in an array: {quoted(example)}",
            )


@rule("operator-as-key", Severity.WARNING)
def operator_as_key(variant: PolicyVariant) -> Iterator[Problem]:
    """An operator lacks its array, so SNS takes it for the name of a field.

    ```yaml
    # Before
    FilterPolicy: {tier: {anything-but: [guest]}}
    FilterPolicyScope: MessageBody
    # After
    FilterPolicy: {tier: [{anything-but: [guest]}]}
    FilterPolicyScope: MessageBody
    ```
    """
    for problem in operators_used_as_keys(variant):
        # In attribute scope the nesting is an error already, and that error has this help.
        if variant.scope is not Scope.ATTRIBUTES or not variant.faults:
            yield problem


@rule("duplicate-key", Severity.WARNING)
def duplicate_key(variant: PolicyVariant) -> Iterator[Problem]:
    """A key is given twice. The later one wins; they are not ANDed.

    That includes `a.b` beside `a: {b: ...}`, and a key both beside and inside a `$or`.

    ```yaml
    # Before
    FilterPolicy: {event: [paid], event: [refunded]}
    # After
    FilterPolicy: {event: [paid, refunded]}
    ```
    """
    remedy = "keep one of them; list all the values under it to accept any of them"
    may_repeat = variant.syntax.members and (not variant.json or repeats_a_key(variant.json))
    for _, node in _parts(variant.root) if may_repeat else ():
        seen = set()
        for entry in node.entries if isinstance(node, Entries) else ():
            if entry.key in seen and HOLE not in entry.key:
                message = f"{quoted(entry.key)} is given twice, and only this one counts"
                yield Problem(entry.key_span, message, remedy)
            seen.add(entry.key)
    latest: dict[str, Leaf] = {}
    for leaf in variant.leaves:
        earlier = latest.get(leaf.path)
        if earlier and HOLE not in leaf.path and not in_rival_branches(earlier, leaf):
            line = variant.span_of(earlier.pointer).line
            yield Problem(
                variant.span_of(leaf.pointer),
                f"this {quoted(leaf.path)} replaces the one on line {line}; the two are not ANDed",
                remedy,
            )
        latest[leaf.path] = leaf


def in_rival_branches(first: Leaf, second: Leaf) -> bool:
    """Whether no clause has both, because they are in different branches of one `$or`."""
    fork = next(a for a, b in zip(first.pointer, second.pointer, strict=False) if a != b)
    return isinstance(fork, int)


@rule("yaml-retyped", Severity.WARNING)
def yaml_retyped(variant: PolicyVariant) -> Iterator[Problem]:
    """YAML reads an unquoted value as something else: `NO` as false, `010` as 8, `1.10` as 1.1.

    Quote it. The Serverless Framework reads YAML 1.2, where only numbers and dates change.

    ```yaml
    # Before
    FilterPolicy: {country: [SE, NO]}
    # After
    FilterPolicy: {country: [SE, "NO"]}
    ```
    """
    for pointer, node in (
        _parts(variant.root) if variant.syntax.members and not variant.json else ()
    ):
        if not isinstance(node, Scalar) or not node.spelling:
            continue
        spelling, meaning = node.spelling, json.dumps(node.value)
        type_is_meant = (
            spelling.lower() in ("true", "false", "null", "~")
            or pointer[-1:] == ("exists",)
            or (pointer[-2:-1] == ("numeric",) and not _OTHER_BASE.match(spelling))
        )
        if not type_is_meant:
            yield Problem(
                node.span,
                f"YAML reads {quoted(spelling)} as {quoted(meaning)}",
                f'write `"{spelling}"` for the string, or `{meaning}` if that is meant',
            )


def _parts(node: Node, pointer: Pointer = ()) -> Iterator[tuple[Pointer, Node]]:
    yield pointer, node
    if not isinstance(node, Scalar):
        for step, inner in fields_of(node).items() or enumerate(items_of(node)):
            yield from _parts(inner, (*pointer, step))


@source_rule("misplaced-policy", Severity.WARNING)
def misplaced_policy(source: LintedSource) -> Iterator[Problem]:
    """A policy or scope is written where the deploy tool does not read it.

    It is one level off, misspelled, given twice, on a queue or an SQS event, or in a topic's inline
    subscription. The deploy fails, or the subscriber gets the wrong messages.

    ```yaml
    # Before
    filterPolicy: {event: [paid]}
    # After
    FilterPolicy: {event: [paid]}
    ```
    """
    for misplaced in source.problems.misplaced:
        message = f"{quoted(misplaced.key)} is not read here, so it filters nothing"
        yield Problem(misplaced.span, message, misplaced.remedy)
