"""Errors: what SNS would refuse."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from snsfilter.base.errors import PolicyError, Refusal, Span
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import rule
from snsfilter.linter.rules.mistakes import operators_used_as_keys
from snsfilter.linter.rules.proofs import with_rewrite

_REF = re.compile(r"""!Ref |\bRef["']? *:""")
_REF_IS_A_STRING = "`Ref` always gives a string; write the policy as JSON text in `Fn::Sub`"


def _refused(reading: PolicyVariant, refusal: Refusal) -> Iterator[Problem]:
    for fault in reading.faults:
        if fault.rule is refusal:
            yield Problem(_place(reading, fault), fault.problem, fault.mend, fault.api_message())


def _place(reading: PolicyVariant, fault: PolicyError) -> Span:
    if fault.rule is Refusal.SCOPE:
        return reading.written_scope.span
    if isinstance(cause := fault.__cause__, json.JSONDecodeError):
        return reading.locate(cause.pos, cause.pos + 1)
    return reading.span_of(fault.pointer)


@rule(Refusal.JSON, Severity.ERROR)
def invalid_json(reading: PolicyVariant) -> Iterator[Problem]:
    """The policy is not valid JSON."""
    for problem in _refused(reading, Refusal.JSON):
        # The decoder's position counts within the string, and the span has the one in the file.
        yield replace(problem, message=problem.message.partition(" (line ")[0].removesuffix(" at"))


@rule(Refusal.SYNTAX, Severity.ERROR)
def invalid_syntax(reading: PolicyVariant) -> Iterator[Problem]:
    """The policy breaks the grammar of filter policies."""
    for problem in _refused(reading, Refusal.SYNTAX):
        blames_quotes = (problem.help or "").endswith("without quotes")
        is_ref = blames_quotes and _REF.search(reading.sources.text(problem.span))
        yield replace(problem, help=_REF_IS_A_STRING) if is_ref else problem


@rule(Refusal.SCOPE, Severity.ERROR)
def invalid_scope(reading: PolicyVariant) -> Iterator[Problem]:
    """The scope is neither MessageAttributes nor MessageBody."""
    return _refused(reading, Refusal.SCOPE)


@rule(Refusal.NESTING, Severity.ERROR)
def nested_attribute_policy(reading: PolicyVariant) -> Iterator[Problem]:
    """The policy is nested, and its scope is not MessageBody."""
    for problem in _refused(reading, Refusal.NESTING):
        # Changing the scope would get an operator without its array accepted, to match nothing.
        slip = next(operators_used_as_keys(reading), None)
        yield replace(problem, help=slip.help) if slip else problem


@rule(Refusal.KEYS, Severity.ERROR)
def too_many_keys(reading: PolicyVariant) -> Iterator[Problem]:
    """The policy has more than 5 keys."""
    return (with_rewrite(reading, each) for each in _refused(reading, Refusal.KEYS))


@rule(Refusal.COMBINATIONS, Severity.ERROR)
def too_many_combinations(reading: PolicyVariant) -> Iterator[Problem]:
    """The policy has more than 150 combinations of values."""
    return (with_rewrite(reading, each) for each in _refused(reading, Refusal.COMBINATIONS))


@rule(Refusal.WILDCARDS, Severity.ERROR)
def wildcard_too_complex(reading: PolicyVariant) -> Iterator[Problem]:
    """A wildcard has more than 3 stars, or the wildcards score more than 100 points."""
    return _refused(reading, Refusal.WILDCARDS)


@rule(Refusal.SIZE, Severity.ERROR)
def policy_too_large(reading: PolicyVariant) -> Iterator[Problem]:
    """The policy is longer than 256 KiB."""
    return _refused(reading, Refusal.SIZE)
