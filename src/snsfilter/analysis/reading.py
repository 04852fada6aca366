"""A subscription's policy, or why there is nothing to prove things about."""

from __future__ import annotations

from dataclasses import dataclass

from snsfilter.analysis.rewrite.parts import can_expand
from snsfilter.analysis.rewrite.shrinking import parse_over_limits, reported_combinations
from snsfilter.base.errors import InputError, PolicyError
from snsfilter.policy import Policy, parse_scope
from snsfilter.policy.clauses import expand
from snsfilter.policy.limits import count_keys
from snsfilter.sns import Subscription

# The reference, which replays every witness, recurses once for each condition of a clause.
_MOST_CONDITIONS = 100


@dataclass(frozen=True, slots=True)
class Unusable:
    """The policy is not fully known, or SNS would refuse it.

    `as_written` is its meaning, when its only fault is to be over the limits.
    """

    error: InputError
    is_refused: bool
    as_written: Policy | None = None


def read_policy(subscription: Subscription) -> Policy | Unusable | None:
    try:
        return subscription.policy
    except InputError as error:
        if not isinstance(error.__cause__, PolicyError):
            return Unusable(error, is_refused=False)
        return Unusable(
            error, True, _as_written(subscription.policy_text or "", subscription.scope)
        )


def _as_written(text: str, scope: str) -> Policy | None:
    try:
        known_scope = parse_scope(scope)
        syntax = parse_over_limits(text, known_scope)
    except PolicyError:
        return None
    clauses = expand(syntax) if can_expand(syntax) else ()
    if not 0 < max(map(len, clauses), default=0) <= _MOST_CONDITIONS:
        return None
    return Policy(text, known_scope, count_keys(syntax), reported_combinations(syntax), clauses)
