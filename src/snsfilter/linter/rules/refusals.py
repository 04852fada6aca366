"""Errors: what SNS would refuse."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from msgspec.structs import replace

from snsfilter.base.errors import PolicyError, QuotedLiteralError, Refusal
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import rule
from snsfilter.linter.rules.mistakes import operators_used_as_keys
from snsfilter.linter.rules.proofs import with_rewrite
from snsfilter.policy.decode import unplaced_problem
from snsfilter.policy.limits import nesting_remedy

_REF = re.compile(r"""!Ref |\bRef["']? *:""")
_REF_IS_A_STRING = "`Ref` always gives a string; write the policy as JSON text in `Fn::Sub`"


def _refused(variant: PolicyVariant, refusal: Refusal) -> Iterator[Problem]:
    return (_problem(variant, fault) for fault in variant.faults if fault.rule is refusal)


def _problem(variant: PolicyVariant, fault: PolicyError) -> Problem:
    span, text, remedy = variant.span_of(fault.pointer), fault.problem, fault.mend
    if fault.rule is Refusal.SCOPE:
        span = variant.written_scope.span
    elif isinstance(cause := fault.__cause__, json.JSONDecodeError):
        # The decoder's position counts within the string, and the span has the one in the file.
        span, text = variant.locate(cause.pos, cause.pos + 1), unplaced_problem(cause)
    elif isinstance(fault, QuotedLiteralError) and _REF.search(variant.sources.text(span)):
        remedy = _REF_IS_A_STRING
    return Problem(span, text, remedy, fault.api_message())


@rule(Refusal.JSON, Severity.ERROR)
def invalid_json(variant: PolicyVariant) -> Iterator[Problem]:
    """A policy that is given as a string is not JSON.

    Use double quotes, with no trailing comma or comment.

    ```yaml
    # Before
    FilterPolicy: '{"event": ["paid",]}'
    # After
    FilterPolicy: '{"event": ["paid"]}'
    ```
    """
    return _refused(variant, Refusal.JSON)


@rule(Refusal.SYNTAX, Severity.ERROR)
def invalid_syntax(variant: PolicyVariant) -> Iterator[Problem]:
    """The policy breaks the grammar of filter policies.

    For example: a value without its array, an empty array, an unknown operator, a quoted number, a
    reversed range, a `/32` block, or a `$or` with one branch.

    ```yaml
    # Before
    FilterPolicy: {event: paid, sku: [{starts-with: garden/}]}
    # After
    FilterPolicy: {event: [paid], sku: [{prefix: garden/}]}
    ```
    """
    return _refused(variant, Refusal.SYNTAX)


@rule(Refusal.SCOPE, Severity.ERROR)
def invalid_scope(variant: PolicyVariant) -> Iterator[Problem]:
    """The scope is not `MessageAttributes` or `MessageBody`, in that letter case.

    ```yaml
    # Before
    FilterPolicyScope: Payload
    # After
    FilterPolicyScope: MessageBody
    ```
    """
    return _refused(variant, Refusal.SCOPE)


@rule(Refusal.NESTING, Severity.ERROR)
def nested_attribute_policy(variant: PolicyVariant) -> Iterator[Problem]:
    """The policy is nested, which only body scope allows. The default scope is attributes.

    Set the scope. If the inner key is an operator, put it in an array instead.

    ```yaml
    # Before
    FilterPolicy: {customer: {tier: [gold]}}
    # After
    FilterPolicy: {customer: {tier: [gold]}}
    FilterPolicyScope: MessageBody
    ```
    """
    for problem in _refused(variant, Refusal.NESTING):
        # Changing the scope would get an operator without its array accepted, to match nothing.
        operator = next(operators_used_as_keys(variant), None)
        option = variant.subscription.filter.scope_option
        yield replace(problem, help=operator.help if operator else nesting_remedy(option))


@rule(Refusal.KEYS, Severity.ERROR)
def too_many_keys(variant: PolicyVariant) -> Iterator[Problem]:
    """The policy has more than 5 keys that hold values.

    A name counts again in each `$or` branch, so move what the branches share out of it. The help
    shows an equivalent policy that fits, when it finds one.

    ```yaml
    # Before
    FilterPolicy: {$or: [{shop: [a], x: [1]}, {shop: [a], y: [1]}, {shop: [a], z: [1]}]}
    # After
    FilterPolicy: {shop: [a], $or: [{x: [1]}, {y: [1]}, {z: [1]}]}
    ```
    """
    return (with_rewrite(variant, each) for each in _refused(variant, Refusal.KEYS))


@rule(Refusal.COMBINATIONS, Severity.ERROR)
def too_many_combinations(variant: PolicyVariant) -> Iterator[Problem]:
    """The policy has more than 150 combinations of values.

    A key is worth its number of values times its depth. Keys multiply, and `$or` branches add.
    Replace values by a range or a prefix, or split the subscription.

    ```yaml
    # Before
    FilterPolicy: {aisle: [1, 2, 3, 4, 5, 6], bay: [1, 2, 3, 4, 5, 6], shelf: [1, 2, 3, 4, 5]}
    # After
    FilterPolicy: {aisle: [{numeric: ["<=", 6]}], bay: [1, 2, 3, 4, 5, 6], shelf: [1, 2, 3, 4, 5]}
    ```
    """
    return (with_rewrite(variant, each) for each in _refused(variant, Refusal.COMBINATIONS))


@rule(Refusal.WILDCARDS, Severity.ERROR)
def wildcard_too_complex(variant: PolicyVariant) -> Iterator[Problem]:
    """A pattern has more than 3 stars, or the patterns score more than 100 points.

    Ten one-star patterns on one key score 100. `prefix` and `suffix` score nothing.

    ```yaml
    # Before
    FilterPolicy: {path: [{wildcard: "*/*/*/*.pdf"}]}
    # After
    FilterPolicy: {path: [{suffix: .pdf}]}
    ```
    """
    return _refused(variant, Refusal.WILDCARDS)


@rule(Refusal.SIZE, Severity.ERROR)
def policy_too_large(variant: PolicyVariant) -> Iterator[Problem]:
    """The policy's text is longer than 262,144 bytes, white space included.

    Write it compactly, or split its values across subscriptions.
    """
    return _refused(variant, Refusal.SIZE)
