"""Who receives each event name that a topic's policies mention."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from snsfilter.analysis.solver.automata import is_sendable
from snsfilter.analysis.solver.prover import Prover
from snsfilter.analysis.solver.value_sets import ValueSet
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.policy import Condition, Policy, Scope
from snsfilter.policy.matchers import Equals, Matcher, operands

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
        for alike in _alike(names, key, policy, budget):
            event = requiring(key, Equals(alike[0]), policy.scope if policy else Scope.BODY)
            passes = prover.find([event, policy], [], budget, arrays=False)
            if passes.is_impossible:
                continue
            fails = prover.find([event], [policy], budget, arrays=False)
            for each in map(found.__getitem__, alike):
                if passes.is_unknown or fails.is_unknown:
                    each.undecided.append(subscriber)
                else:
                    (each.sometimes if fails.witness else each.always).append(subscriber)
    return found


def requiring(key: str, matcher: Matcher, scope: Scope) -> Policy:
    """A policy of one condition. It is never sent, so no limit applies and any text names it."""
    condition = Condition(key, (matcher,))
    return Policy(repr(condition), scope, 1, 1, ((condition,),))


def _alike(
    names: list[str], key: str, policy: Policy | None, budget: Budget
) -> Iterable[list[str]]:
    """Names that pass the same lists of a policy have one answer, and so need one question."""
    clauses = policy.clauses if policy else ()
    conditions = dict.fromkeys(each for clause in clauses for each in clause if each.path == key)
    gates = [ValueSet(each.matchers) for each in conditions]
    groups = defaultdict(list)
    try:
        for name in names:
            groups[tuple([gate.has(name, budget) for gate in gates])].append(name)
    except OutOfBudgetError:
        # With nothing left to spend, the one question about them all stays undecided.
        return [names]
    return groups.values()


def _strings(policy: Policy) -> Iterator[tuple[str, str]]:
    for clause in policy.clauses:
        for condition in clause:
            for matcher in condition.matchers:
                for named in operands(matcher):
                    if isinstance(named, Equals) and is_sendable(named.text):
                        yield condition.path, named.text
