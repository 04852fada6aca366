"""Put what the samples say of each condition together, for a whole policy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import prod

from snsfilter.explanation.scopes import OTHER_SCOPE
from snsfilter.linter.evidence.conditions import ConditionEvidence
from snsfilter.policy import Clause, Condition, Policy
from snsfilter.policy import matchers as m
from snsfilter.policy.traps import absence_trap
from snsfilter.samples.census import Census, allowing_absence


class PolicyEvidence:
    """What the samples say of one policy."""

    def __init__(
        self,
        census: Census,
        policy: Policy,
        conditions: dict[Condition, ConditionEvidence],
        needed: float,
    ) -> None:
        self.policy, self.conditions, self._needed = policy, conditions, needed
        self.samples = census.messages
        self.seen = census.scopes[policy.scope]
        self.delivered = self.seen.matching(policy.clauses)
        other = census.scopes[OTHER_SCOPE[policy.scope]]
        self.in_other_scope = None if census.is_lossy else other.matching(policy.clauses)

    @property
    def is_unchecked(self) -> bool:
        return any(each.is_unchecked for each in self.conditions.values())

    @cached_property
    def misplaced_keys(self) -> list[ConditionEvidence]:
        """Absent keys that a change of scope would find, without losing any other."""
        for clause in () if self.delivered or self.seen.lost else self.policy.clauses:
            needs_value = [self.conditions[c] for c in clause if m.Exists(False) not in c.matchers]
            missing = [each for each in needs_value if each.is_absent]
            if missing and all(each.in_other_scope for each in needs_value):
                return missing
        return []

    def unseen_keys(self) -> Iterator[ConditionEvidence]:
        for condition, each in self.conditions.items():
            if each not in self.misplaced_keys and (
                each.is_mistaken_key or (each.is_never_sent and not self._is_excused(condition))
            ):
                yield each

    def lost_to_absence(self, condition: Condition) -> int:
        """The samples that fail only for lack of a key which the condition seems not to need."""
        if self.is_unchecked or not absence_trap(condition.matchers):
            return 0
        return self.seen.matching(allowing_absence(self.policy, condition)) - self.delivered

    def _is_excused(self, condition: Condition) -> bool:
        """The key may come only with a kind of event that the samples lack."""
        clauses = (clause for clause in self.policy.clauses if condition in clause)
        return all(any(self.conditions[c].may_be_rare for c in clause) for clause in clauses)

    @cached_property
    def receives_nothing(self) -> bool:
        """It gets no sample, and the samples are enough for that to mean something."""
        if self.delivered or self.is_unchecked:
            return False
        return (
            0 < self.seen.invalid == self.samples
            or bool(self.misplaced_keys)
            or all(map(self._is_hopeless, self.policy.clauses))
        )

    def _is_hopeless(self, clause: Clause) -> bool:
        parts = {condition: self.conditions[condition] for condition in clause}
        if any(
            each.is_hopeless and (each.profile.messages or not self._is_excused(condition))
            for condition, each in parts.items()
        ):
            return True
        samples = self.seen.readable
        # Were the conditions independent, this many samples would meet them all.
        expected = samples and samples * prod(each.met / samples for each in parts.values())
        return expected >= self._needed
