"""Who receives each event name that a topic's policies mention."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from snsfilter.analysis.solver.automata import is_sendable
from snsfilter.analysis.solver.prover import Prover
from snsfilter.analysis.solver.value_sets import ValueSet
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.base.text import json_line
from snsfilter.policy import Condition, Policy, Scope
from snsfilter.policy.matchers import (
    Equals,
    EqualsIgnoreCase,
    Matcher,
    Prefix,
    Suffix,
    Wildcard,
    operands,
)
from snsfilter.policy.printer import print_matcher

_Pattern = Prefix | Suffix | Wildcard | EqualsIgnoreCase
_SOUNDS_LIKE_AN_EVENT = re.compile("event|type|action|kind|subject", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Receivers:
    """`sometimes` has those for which other keys decide."""

    always: list[str] = field(default_factory=list)
    sometimes: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)


def likeliest_key(policies: Iterable[Policy]) -> str | None:
    """The key that most policies give strings for, unless a common one sounds more like it."""
    users = Counter(path for policy in policies for path in dict(_string_tests(policy)))
    most = max(users.values(), default=0)

    def rank(path: str) -> tuple[bool, int]:
        return bool(_SOUNDS_LIKE_AN_EVENT.search(path)) and 4 * users[path] >= most, users[path]

    return max(users, key=rank, default=None)


def event_names(key: str, policies: Iterable[Policy | None]) -> list[str]:
    named = (x for each in policies if each for path, x in _string_tests(each) if path == key)
    return sorted({x.text for x in named if isinstance(x, Equals) and is_sendable(x.text)})


def event_patterns(key: str, policies: Mapping[str, Policy | None]) -> dict[str, list[str]]:
    """They take in names that no policy spells out."""
    users = defaultdict(list)
    for name, policy in policies.items():
        tests = [c.matchers for c in policy.conditions if c.path == key] if policy else []
        for pattern in dict.fromkeys(x for each in tests for x in each if isinstance(x, _Pattern)):
            users[json_line(print_matcher(pattern))].append(name)
    return dict(sorted(users.items()))


def receivers(
    key: str,
    names: Sequence[str],
    policies: Mapping[str, Policy | None],
    prover: Prover,
    budget: Budget,
) -> dict[str, Receivers]:
    """The name is the key's single value, in whichever scope a subscription reads."""
    found = {name: Receivers() for name in names}
    for subscriber, policy in policies.items():
        for alike in _alike(list(found), key, policy, budget):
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
        return [names] if names else []
    return groups.values()


def _string_tests(policy: Policy) -> Iterator[tuple[str, Matcher]]:
    for condition in policy.conditions:
        for matcher in condition.matchers:
            for named in operands(matcher):
                if isinstance(named, Equals | _Pattern):
                    yield condition.path, named
