"""Who receives each event name that a topic's policies mention."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from snsfilter.analysis.budget import Budget, OutOfBudgetError
from snsfilter.analysis.queries import Prover
from snsfilter.analysis.sets import ValueSet
from snsfilter.policy import Policy, Scope
from snsfilter.policy.matchers import AnythingBut, Equals

_SOUNDS_LIKE_AN_EVENT = re.compile("event|type|action|kind|subject", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Receivers:
    """`sometimes` has those for which other keys decide, and those that could not be settled."""

    always: list[str] = field(default_factory=list)
    sometimes: list[str] = field(default_factory=list)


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
    gates = {subscriber: _gates(policy, key) for subscriber, policy in policies.items() if policy}
    found = {}
    for name in names:
        events = {scope: Policy.parse({key: [name]}, scope) for scope in Scope}
        found[name] = Receivers()
        for subscriber, policy in policies.items():
            if policy is None:
                found[name].always.append(subscriber)
            elif _may_pass(name, gates[subscriber], budget):
                event = events[policy.scope]
                if prover.find([event, policy], [], budget, arrays=False).is_impossible:
                    continue
                is_sure = prover.find([event], [policy], budget, arrays=False).is_impossible
                (found[name].always if is_sure else found[name].sometimes).append(subscriber)
    return found


def _gates(policy: Policy, key: str) -> list[ValueSet] | None:
    """What each clause accepts at the key. None when one of them does not look there."""
    gates = [ValueSet(c.matchers) for clause in policy.clauses for c in clause if c.path == key]
    return gates if len(gates) == len(policy.clauses) else None


def _may_pass(name: str, gates: list[ValueSet] | None, budget: Budget) -> bool:
    try:
        return gates is None or any(gate.has(name, budget) for gate in gates)
    except OutOfBudgetError:
        return True


def _strings(policy: Policy) -> Iterator[tuple[str, str]]:
    for clause in policy.clauses:
        for condition in clause:
            for matcher in condition.matchers:
                for named in matcher.excluded if isinstance(matcher, AnythingBut) else [matcher]:
                    if isinstance(named, Equals):
                        yield condition.path, named.text
