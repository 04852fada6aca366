"""Every value that an edit takes from a policy's lists, where one example would show only one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from snsfilter.analysis.solver.prover import Prover
from snsfilter.base.budget import Budget
from snsfilter.policy import Clause, Condition, Policy
from snsfilter.policy.matchers import AnythingBut, Matcher
from snsfilter.policy.printer import print_matcher


class ListValue(NamedTuple):
    """The alternative at `item` of a condition, or one `operand` of that `anything-but`.

    An operand is written in the policy that does not pass it, and any other in the one that does.
    """

    condition: Condition
    item: int
    operand: int | None = None

    @property
    def matcher(self) -> Matcher:
        matcher = self.condition.matchers[self.item]
        if isinstance(matcher, AnythingBut) and self.operand is not None:
            return matcher.excluded[self.operand]
        return matcher

    @property
    def key(self) -> str:
        return self.condition.path

    @property
    def value(self) -> Any:
        """As a policy spells it."""
        return print_matcher(self.matcher)


def values_only_in(
    passing: Policy | None, other: Policy | None, prover: Prover, budget: Budget
) -> tuple[ListValue, ...]:
    """Each is in a message that `passing` passes and `other` does not, or was not proved not to be.

    An `other` of None is a subscription that receives nothing.
    """
    if passing is None or (other and other.scope is not passing.scope):
        return ()
    found: dict[tuple[str, Matcher], ListValue] = {}
    rivals = [(clause, _facts(clause)) for clause in other.clauses] if other else []
    for clause in passing.clauses:
        facts = _facts(clause)
        nearest, _ = max(rivals, key=lambda each: -len(facts ^ each[1]), default=((), None))
        for value in _candidates(clause, nearest):
            if (value.key, value.matcher) not in found and not (
                other
                and prover.find([_narrowed(passing, clause, value)], [other], budget).is_impossible
            ):
                found[value.key, value.matcher] = value
    return tuple(found.values())


def _facts(clause: Clause) -> set[tuple[str, Matcher]]:
    return {(condition.path, matcher) for condition in clause for matcher in condition.matchers}


def _candidates(clause: Clause, rival: Clause) -> Iterator[ListValue]:
    rivals = {condition.path: condition for condition in rival}
    for condition in clause:
        theirs = rivals.get(condition.path, Condition(condition.path, ()))
        exclusions = [
            {i: x for i, x in enumerate(each.matchers) if isinstance(x, AnythingBut)}
            for each in (condition, theirs)
        ]
        kept = set(theirs.matchers)
        for index, matcher in enumerate(condition.matchers):
            if matcher not in kept and not (index in exclusions[0] and exclusions[1]):
                yield ListValue(condition, index)
        if exclusions[0]:
            excluded = {x for each in exclusions[0].values() for x in each.excluded}
            for index, exclusion in exclusions[1].items():
                operands = enumerate(exclusion.excluded)
                yield from (ListValue(theirs, index, at) for at, x in operands if x not in excluded)


def _narrowed(policy: Policy, clause: Clause, value: ListValue) -> Policy:
    """It is never sent, so any text that tells it apart will do."""
    only = Condition(value.key, (value.matcher,))
    narrowed = tuple(only if each.path == value.key else each for each in clause)
    return Policy(f"{id(policy)} {id(clause)} {only}", policy.scope, 1, 1, (narrowed,))
