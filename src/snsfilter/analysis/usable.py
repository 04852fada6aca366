"""A subscription's policy, or why there is nothing to prove things about."""

from __future__ import annotations

from dataclasses import replace

from msgspec import Struct

from snsfilter.analysis.rewrite.parts import can_expand
from snsfilter.analysis.rewrite.shrinking import meaningless, reported_combinations
from snsfilter.base.errors import InputError
from snsfilter.policy import Checked, Policy
from snsfilter.sns import Subscription

# The reference, which replays every witness, recurses once for each condition of a clause.
_MOST_CONDITIONS = 100


class Unusable(Struct, frozen=True):
    """The policy is not fully known, or SNS would refuse it.

    `as_written` is its meaning, when its only fault is to be over the limits.
    """

    error: InputError
    is_refused: bool
    as_written: Policy | None = None


def usable_policy(subscription: Subscription) -> Policy | Unusable | None:
    try:
        return subscription.policy
    except InputError as error:
        checked = subscription.filter.checked
        return Unusable(error, True, _as_written(checked)) if checked else Unusable(error, False)


def _as_written(checked: Checked) -> Policy | None:
    if meaningless(checked) or not can_expand(checked.syntax):
        return None
    assert checked.text
    assert checked.scope
    policy = Policy.of(checked.text, checked.scope, checked.syntax)
    if not 0 < max(map(len, policy.clauses), default=0) <= _MOST_CONDITIONS:
        return None
    return replace(policy, combinations=reported_combinations(checked.syntax))
