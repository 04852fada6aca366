"""How each pair of a topic's policies stand: identical, one inside the other, overlapping or apart.

The solver is too slow for every pair. But each message found is routed through all the policies,
and then shows that those that pass it overlap, and that none of them is inside one that does not.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from snsfilter.analysis.solver.joint import Joiner, Met
from snsfilter.analysis.solver.prover import DEFAULT_STEPS, Prover
from snsfilter.analysis.solver.witness import PlainWriter, Values
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.filters import FilterSet
from snsfilter.policy import Policy, Scope
from snsfilter.sns import Message

_STEPS_FOR_A_QUESTION = DEFAULT_STEPS // 3
_STEPS_FOR_ALL_PAIRS = 40 * DEFAULT_STEPS


class Overlap(NamedTuple):
    """Both receive `message`, which has single values, and neither receives all the other does."""

    first: str
    second: str
    message: Message


@dataclass(slots=True)
class Relations:
    never_match: list[str] = field(default_factory=list)
    identical: list[list[str]] = field(default_factory=list)
    contains: list[tuple[str, str]] = field(default_factory=list)
    """The first receives all that the second does, and more."""
    overlaps: list[Overlap] = field(default_factory=list)
    undecided: list[tuple[str, str]] = field(default_factory=list)


class _OpenQuestionError(Exception):
    """A question has no proof either way."""


class Comparison:
    """Policies go by their index, and a set of them is a bit mask."""

    def __init__(self, policies: Mapping[str, Policy | None], prover: Prover) -> None:
        self._names, self._policies = list(policies), list(policies.values())
        self._prover, self._joiner = prover, Joiner()
        self._filters = FilterSet(policies)
        self._writer = PlainWriter({c.path for p in self._policies if p for c in p.conditions})
        self._steps_left = _STEPS_FOR_ALL_PAIRS
        self._met: dict[int, Met] = {}
        self._overlapping = [0] * len(policies)
        self._maybe_inside = [-1] * len(policies)
        self._messages: list[list[tuple[int, Message]]] = [[] for _ in policies]

    def fill(self, relations: Relations) -> None:
        """Compares each policy with one from each group of identical ones."""
        live = [index for index in range(len(self._names)) if self._may_match(index)]
        relations.never_match += (self._names[i] for i in range(len(self._names)) if i not in live)
        groups: dict[int, list[str]] = {}
        # What is left to prove is least once every overlap has been routed.
        met = {index: list(self._meeting(index, live)) for index in live}
        pairs: list[tuple[int, int, Message | None, bool | None, bool | None]] = []
        for index in live:
            found = []
            for leader, message in met[index]:
                if leader in groups:
                    inside = self._is_inside(leader, index), self._is_inside(index, leader)
                    if all(inside):
                        groups[leader].append(self._names[index])
                        break
                    found.append((leader, index, message, *inside))
            else:
                groups[index] = [self._names[index]]
                pairs += found
        relations.identical += (group for group in groups.values() if len(group) > 1)
        for first, second, message, first_is_inside, second_is_inside in pairs:
            names = product(groups[first], groups[second])
            if message is None or first_is_inside is None or second_is_inside is None:
                relations.undecided += names
            elif second_is_inside:
                relations.contains += names
            elif first_is_inside:
                relations.contains += product(groups[second], groups[first])
            else:
                relations.overlaps += [Overlap(a, b, message) for a, b in names]

    def _may_match(self, index: int) -> bool:
        policy, budget = self._policies[index], self._budget()
        try:
            met = self._joiner.alone(policy, budget) if policy else [({}, {})]
        except OutOfBudgetError:
            return True
        finally:
            self._charge(budget)
        self._met[index] = met
        for _, values in met:
            self._route({policy.scope: values} if policy else {})
        return bool(met)

    def _meeting(self, index: int, live: list[int]) -> Iterator[tuple[int, Message | None]]:
        """Earlier policies that are not proved apart from it, with a message that both pass."""
        for other in live[: live.index(index)]:
            try:
                if not self._overlapping[index] >> other & 1 and not self._join(other, index):
                    continue
            except (OutOfBudgetError, _OpenQuestionError):
                yield other, None
            else:
                yield other, next(m for mask, m in self._messages[index] if mask >> other & 1)

    def _join(self, first: int, second: int) -> bool:
        if first not in self._met or second not in self._met:
            raise _OpenQuestionError
        one, other = self._policies[first], self._policies[second]
        if one and other and one.scope is other.scope:
            budget = self._budget()
            try:
                values = self._joiner.together(self._met[first], self._met[second], budget)
            finally:
                self._charge(budget)
            if values is None:
                return False
            self._route({one.scope: values})
        else:
            sides = ((one, first), (other, second))
            self._route({policy.scope: self._met[at][0][1] for policy, at in sides if policy})
        if not self._overlapping[second] >> first & 1:
            raise _OpenQuestionError
        return True

    def _route(self, values: Mapping[Scope, Values]) -> None:
        if message := self._writer.message(values):
            passing = self._filters.passing(message.body, message.attributes)[0]
            mask = sum([1 << index for index in passing])
            for index in passing:
                self._maybe_inside[index] &= mask
                if mask & ~self._overlapping[index]:
                    self._overlapping[index] |= mask
                    self._messages[index].append((mask, message))

    def _is_inside(self, inner: int, outer: int) -> bool | None:
        """Arrays included. None when there is no proof."""
        if not self._maybe_inside[inner] >> outer & 1:
            return False
        budget = self._budget()
        answer = self._prover.find([self._policies[inner]], [self._policies[outer]], budget)
        self._charge(budget)
        if found := answer.witness:
            passing = self._filters.passing(found.body, found.attributes)[0]
            mask = sum(1 << index for index in passing)
            for index in passing:
                self._maybe_inside[index] &= mask
        return None if answer.is_unknown else answer.is_impossible

    def _budget(self) -> Budget:
        return Budget(min(_STEPS_FOR_A_QUESTION, self._steps_left))

    def _charge(self, budget: Budget) -> None:
        self._steps_left -= budget.steps - budget.left
