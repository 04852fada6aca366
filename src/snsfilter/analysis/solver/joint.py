"""Single values that meet two policies at once, quickly enough to ask of every pair in a topic.

With no array and nothing to avoid, each path is a question of its own, and few of those differ.
"""

from __future__ import annotations

from enum import Enum

from snsfilter.analysis.solver.search import Compiler
from snsfilter.analysis.solver.value_sets import ValueSet
from snsfilter.analysis.solver.values import NO_VALUE, Missing, find_value
from snsfilter.analysis.solver.witness import Values, can_hold
from snsfilter.base.budget import Budget
from snsfilter.policy import Policy
from snsfilter.reference import Scalar


class _Absent(Enum):
    ABSENT = "absent"


_ABSENT = _Absent.ABSENT

Met = list[tuple[dict[str, ValueSet], Values]]
"""Each clause of a policy that can hold: what it asks of each path, and values that would do."""


class Joiner:
    """Its methods raise `OutOfBudgetError`."""

    def __init__(self) -> None:
        self._compiler = Compiler()
        self._common: dict[tuple[ValueSet, ...], Scalar | _Absent | Missing] = {}

    def alone(self, policy: Policy, budget: Budget) -> Met:
        met: Met = []
        for clause in policy.clauses:
            groups = self._compiler.tests(clause).values()
            asked = {path: values for group in groups for path, values in group.items()}
            barred = [asked.pop(path) for path in list(asked) if not can_hold(policy.scope, path)]
            found = {path: self._value((values,), budget) for path, values in asked.items()}
            if all(each.allows_absence for each in barred) and NO_VALUE not in found.values():
                met.append((asked, {p: v for p, v in found.items() if not isinstance(v, Enum)}))
        return met

    def together(self, first: Met, second: Met, budget: Budget) -> Values | None:
        """Of two policies of one scope. None is the proof that no single values meet both."""
        budget.spend(len(first) * len(second))
        for asked, values in first:
            for also_asked, other_values in second:
                shared = {}
                for path, accepted in asked.items():
                    if path in also_asked:
                        value = self._value((accepted, also_asked[path]), budget)
                        if value is NO_VALUE:
                            break
                        shared[path] = value
                else:
                    merged = {**values, **other_values, **shared}
                    return {path: value for path, value in merged.items() if value is not _ABSENT}
        return None

    def _value(self, sets: tuple[ValueSet, ...], budget: Budget) -> Scalar | _Absent | Missing:
        if sets not in self._common:
            may_be_absent = all(each.allows_absence for each in sets)
            self._common[sets] = _ABSENT if may_be_absent else find_value(sets, (), budget)
        return self._common[sets]
