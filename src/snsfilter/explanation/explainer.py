"""Check each clause of a policy against one message, and pick the one that says most."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

from snsfilter.base.attributes import Attributes, typed_texts
from snsfilter.base.text import quoted
from snsfilter.explanation.absences import OutOfScope, absence_cause
from snsfilter.explanation.fields import find
from snsfilter.explanation.message_view import MessageView, Unreadable, read
from snsfilter.explanation.mismatches import MOST_EXAMINED, mismatch_cause
from snsfilter.explanation.probes import acceptor
from snsfilter.explanation.result import Cause, CauseKind, Check, Explanation
from snsfilter.explanation.scopes import OTHER_SCOPE, PARTS, scope_remedy
from snsfilter.policy import Clause, Condition, Policy, Scope
from snsfilter.policy.syntax import SCOPE_OPTION
from snsfilter.policy.traps import ABSENT, absence_trap
from snsfilter.router import reason
from snsfilter.sns import FilteredOut

_NEAR_MISSES = {
    CauseKind.ENCODED_TWICE,
    CauseKind.LETTER_CASE,
    CauseKind.NEAR_SPELLING,
    CauseKind.OTHER_ELEMENT,
    CauseKind.WRONG_TYPE,
}
_NOTHING_TO_READ = (FilteredOut.NO_MESSAGE_ATTRIBUTES, FilteredOut.INVALID_MESSAGE_BODY)


class Explainer:
    """Explains one message to any number of policies, which share what is learnt of it."""

    def __init__(
        self, body: str | bytes, attributes: Attributes | None, subject: str | None = None
    ) -> None:
        # A wrong shape is an error whatever the policy, as it is when routing.
        typed_texts(attributes)
        if not isinstance(body, str | bytes | bytearray | memoryview):
            raise TypeError(f"a body is text, as str or bytes, not {type(body).__name__}")
        self._read = cache(lambda scope: read(scope, body, attributes))
        self._subject = subject
        self._checks: dict[tuple[Scope, Condition, str], tuple[Check, Cause | None]] = {}

    def explain(self, policy: Policy | None, scope_option: str = SCOPE_OPTION) -> Explanation:
        """`scope_option` is how the policy's source spells that setting."""
        if policy is None or not policy.filters:
            return Explanation()
        view, other = self._read(policy.scope), self._read(OTHER_SCOPE[policy.scope])
        other_view = other if isinstance(other, MessageView) else None
        outside = OutOfScope(other_view, self._subject, scope_option)
        if isinstance(view, Unreadable):
            result = Explanation(view.metric, policy.scope, causes=view.causes)
        else:
            results = (self._explain_clause(clause, view, outside) for clause in policy.clauses)
            number, result = min(enumerate(results, 1), key=lambda pair: _distance(pair[1]))
            result = replace(result, clause=number)
        further: list[Cause] = []
        if not result.matched and self._suits_other_scope(policy, result):
            text = (
                f"the policy would match in the other scope: {scope_remedy(policy, scope_option)}"
            )
            further.append(Cause(CauseKind.OTHER_SCOPE, text))
        elif result.metric in _NOTHING_TO_READ:
            further += _absent_keys(policy, outside)
        return replace(result, causes=(*result.causes, *further), clauses=len(policy.clauses))

    def _explain_clause(
        self, clause: Clause, view: MessageView, outside: OutOfScope
    ) -> Explanation:
        judged = [self._check(condition, view, outside) for condition in clause]
        checks = tuple(check for check, _ in judged)
        causes = tuple(cause for _, cause in judged if cause)
        if not causes and len(clause) > 1 and not view.meets(clause):
            causes = (_other_element_cause(clause, view),)
        metric = reason(view.scope, faults=0) if causes else None
        return Explanation(metric, view.scope, checks, causes)

    def _check(
        self, condition: Condition, view: MessageView, outside: OutOfScope
    ) -> tuple[Check, Cause | None]:
        key = view.scope, condition, outside.scope_option
        if key not in self._checks:
            values = view.values(condition.path)
            if view.meets((condition,)):
                cause = None
            elif values:
                cause = mismatch_cause(condition, values, view.scope)
            else:
                cause = absence_cause(condition, view, outside)
            found = () if values else find(view.document, condition.path)
            is_object = any(isinstance(each.value, dict) for each in found)
            self._checks[key] = Check(condition, values, cause is None, is_object), cause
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
    """A clause is near when only typos keep it from matching."""
    outright = sum(cause.kind not in _NEAR_MISSES for cause in result.causes)
    held = sum(check.holds for check in result.checks)
    present = sum(bool(check.seen) for check in result.checks)
    return outright, len(result.causes), -held, -present


def _other_element_cause(clause: Clause, view: MessageView) -> Cause:
    """Each condition holds alone. Name only those that cannot hold together."""
    for condition in clause:
        rest = tuple(other for other in clause if other is not condition)
        if not view.meets(rest):
            clause = rest
    keys = " and ".join(quoted(condition.path) for condition in clause)
    places = [_first_place(condition, view) for condition in clause]
    at = f" (at {', '.join(places)})" if all(places) else ""
    text = f"{keys} match only in different elements of an array{at}; one element must meet all"
    return Cause(CauseKind.OTHER_ELEMENT, text)


def _first_place(condition: Condition, view: MessageView) -> str:
    accepts = acceptor(condition.matchers)
    for found in islice(find(view.document, condition.path), MOST_EXAMINED):
        if found.is_scalar and accepts(found.value):
            return quoted(found.place)
    return ""


def _absent_keys(policy: Policy, outside: OutOfScope) -> Iterator[Cause]:
    """Those that are elsewhere, or that the policy seems to do without."""
    for path, condition in {each.path: each for each in policy.conditions}.items():
        trap = policy.scope is Scope.ATTRIBUTES and absence_trap(condition.matchers)
        more = outside.holding(condition, policy.scope) or (trap and trap[0])
        if more and ABSENT not in condition.matchers:
            text = f"{quoted(path)} is absent from the {PARTS[policy.scope]}; {more}"
            yield Cause(CauseKind.ABSENT_KEY, text, path)
