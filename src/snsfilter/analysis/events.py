"""Who receives each event name that a topic's policies mention."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from snsfilter.analysis.budget import Budget, OutOfBudgetError
from snsfilter.analysis.queries import Answer, Prover
from snsfilter.analysis.sets import ValueSet
from snsfilter.policy import Policy, Scope
from snsfilter.policy.matchers import AnythingBut, Equals

_SOUNDS_LIKE_AN_EVENT = re.compile("event|type|action|kind|subject", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Receivers:
    """`sometimes` has those for which other keys decide."""

    always: list[str] = field(default_factory=list)
    sometimes: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)


def likeliest_key(policies: Iterable[Policy]) -> str | None:
    """The key that most policies give strings for, unless a common one sounds more like it."""
    users = Counter(path for policy in policies for path in dict(_strings(policy)))
    most = max(users.values(), default=0)

    def rank(path: str) -> tuple[bool, int]:
        return bool(_SOUNDS_LIKE_AN_EVENT.search(path)) and 4 * users[path] >= most, users[path]

    return max(users, key=rank, default=None)


def receivers(
    key: str, policies: Mapping[str, Policy | None], prover: Prover, budget: Budget
) -> dict[str, Receivers]:
    """The name is the key's single value, in whichever scope a subscription reads."""
    filters = filter(None, policies.values())
    names = sorted({text for each in filters for path, text in _strings(each) if path == key})
    found = {name: Receivers() for name in names}
    for subscriber, policy in policies.items():
        clauses = policy.clauses if policy else ((),)
        gates = [ValueSet(c.matchers) for clause in clauses for c in clause if c.path == key]
        answers: tuple[Answer, Answer] | None = None
        for name, each in found.items():
            if len(gates) == len(clauses) and not _may_pass(name, gates, budget):
                continue
            # A policy that never looks at the key treats all names alike.
            if gates or answers is None:
                event = Policy.parse({key: [name]}, policy.scope if policy else Scope.BODY)
                answers = (
                    prover.find([event, policy], [], budget, arrays=False),
                    prover.find([event], [policy], budget, arrays=False),
                )
            passes, fails = answers
            if passes.is_unknown or fails.is_unknown:
                each.undecided.append(subscriber)
            elif passes.witness:
                (each.sometimes if fails.witness else each.always).append(subscriber)
    return found


def _may_pass(name: str, gates: list[ValueSet], budget: Budget) -> bool:
    """A quick test that spares most questions."""
    try:
        return any(gate.has(name, budget) for gate in gates)
    except OutOfBudgetError:
        return True


def _strings(policy: Policy) -> Iterator[tuple[str, str]]:
    for clause in policy.clauses:
        for condition in clause:
            for matcher in condition.matchers:
                for named in matcher.excluded if isinstance(matcher, AnythingBut) else [matcher]:
                    if isinstance(named, Equals):
                        yield condition.path, named.text
