"""Check each clause of a policy against one message, and pick the one that says most."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from itertools import islice

from snsfilter.base.attributes import Attributes, typed_texts
from snsfilter.base.text import quoted
from snsfilter.explanation.absences import absence_cause
from snsfilter.explanation.fields import find
from snsfilter.explanation.message_view import MessageView, Unreadable, read
from snsfilter.explanation.mismatches import MOST_EXAMINED, mismatch_cause
from snsfilter.explanation.probes import acceptor
from snsfilter.explanation.result import Cause, CauseKind, Check, Explanation
from snsfilter.explanation.scopes import OTHER_SCOPE, scope_remedy
from snsfilter.policy import Clause, Condition, Policy, Scope
from snsfilter.router import reason

_NEAR_MISSES = {
    CauseKind.ENCODED_TWICE,
    CauseKind.LETTER_CASE,
    CauseKind.NEAR_SPELLING,
    CauseKind.OTHER_ELEMENT,
    CauseKind.WRONG_TYPE,
}


class Explainer:
    """Explains one message to any number of policies, which share what is learnt of it."""

    def __init__(self, body: str | bytes, attributes: Attributes | None) -> None:
        # A wrong shape is an error whatever the policy, as it is when routing.
        typed_texts(attributes)
        if not isinstance(body, str | bytes | bytearray | memoryview):
            raise TypeError(f"a body is text, as str or bytes, not {type(body).__name__}")
        self._read = cache(lambda scope: read(scope, body, attributes))
        self._checks: dict[tuple[Scope, Condition], tuple[Check, Cause | None]] = {}

    def explain(self, policy: Policy | None) -> Explanation:
        if policy is None or not policy.filters:
            return Explanation()
        reading = self._read(policy.scope)
        if isinstance(reading, Unreadable):
            result = Explanation(reading.metric, policy.scope, causes=reading.causes)
        else:
            results = (self._explain_clause(clause, reading) for clause in policy.clauses)
            number, result = min(enumerate(results, 1), key=lambda pair: _distance(pair[1]))
            result = replace(result, clause=number)
        if not result.matched and self._suits_other_scope(policy, result):
            result = replace(result, causes=(*result.causes, _other_scope_cause(policy)))
        return replace(result, clauses=len(policy.clauses))

    def _explain_clause(self, clause: Clause, reading: MessageView) -> Explanation:
        outcomes = [self._check(condition, reading) for condition in clause]
        checks = tuple(check for check, _ in outcomes)
        causes = tuple(cause for _, cause in outcomes if cause)
        if not causes and len(clause) > 1 and not reading.meets(clause):
            causes = (_other_element_cause(clause, reading),)
        metric = reason(reading.scope, faults=0) if causes else None
        return Explanation(metric, reading.scope, checks, causes)

    def _check(self, condition: Condition, reading: MessageView) -> tuple[Check, Cause | None]:
        key = reading.scope, condition
        if key not in self._checks:
            values = reading.values(condition.path)
            if reading.meets((condition,)):
                cause = None
            elif values:
                cause = mismatch_cause(condition, values)
            else:
                other = self._read(OTHER_SCOPE[reading.scope])
                is_there = isinstance(other, MessageView) and bool(other.values(condition.path))
                cause = absence_cause(condition, reading, is_there)
            self._checks[key] = Check(condition, values, holds=cause is None), cause
        return self._checks[key]

    def _suits_other_scope(self, policy: Policy, miss: Explanation) -> bool:
        """The other scope has values that match, and not just fewer keys for `exists: false`."""
        other = self._read(OTHER_SCOPE[policy.scope])
        if isinstance(other, Unreadable):
            return False
        held = {check.condition for check in miss.checks if check.holds}
        return any(
            any(other.values(condition.path) for condition in clause if condition not in held)
            and other.meets(clause)
            for clause in policy.clauses
        )


def _distance(result: Explanation) -> tuple[int, ...]:
    """A clause is near when it takes only the mending of slips to make it match."""
    outright = sum(cause.kind not in _NEAR_MISSES for cause in result.causes)
    held = sum(check.holds for check in result.checks)
    present = sum(bool(check.seen) for check in result.checks)
    return outright, len(result.causes), -held, -present


def _other_element_cause(clause: Clause, reading: MessageView) -> Cause:
    """Each condition holds alone. Name only those that cannot hold together."""
    for condition in clause:
        rest = tuple(other for other in clause if other is not condition)
        if not reading.meets(rest):
            clause = rest
    keys = " and ".join(quoted(condition.path) for condition in clause)
    places = [_first_place(condition, reading) for condition in clause]
    at = f" (at {', '.join(places)})" if all(places) else ""
    text = f"{keys} match only in different elements of an array{at}; one element must meet all"
    return Cause(CauseKind.OTHER_ELEMENT, text)


def _first_place(condition: Condition, reading: MessageView) -> str:
    accepts = acceptor(condition.matchers)
    for found in islice(find(reading.document, condition.path), MOST_EXAMINED):
        if found.is_scalar and accepts(found.value):
            return quoted(found.place)
    return ""


def _other_scope_cause(policy: Policy) -> Cause:
    text = f"the policy would match in the other scope: {scope_remedy(policy)}"
    return Cause(CauseKind.OTHER_SCOPE, text)
