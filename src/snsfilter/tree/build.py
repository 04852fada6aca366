"""Build the decision tree. Its shape affects only speed: checks settle what guards do not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from snsfilter.policy import Condition, Policy, Scope
from snsfilter.tree.guards import Guard, guard_of
from snsfilter.tree.nodes import Node, Switch, Tree
from snsfilter.tree.selectivity import Selectivity

# A few checks cost less than a lookup.
_MOST_PLAIN_CHECKS = 4
_FEWEST_VOTES = 3
# A clause votes for every path that is nearly as selective as its best, so clauses share switches.
_VOTING_RANGE = 4
# A value list copies its clause under several edges. Capping that keeps the tree linear.
MOST_COPIES = 16

_Option = tuple[float, int, str, tuple[Guard, ...], bool]
"""A condition to switch on: its pass rate, bit in the clause, path and guards, and if exact."""

_Pending = tuple[int, int, tuple[_Option, ...], int]
"""A clause on its way down: its index, unproved bits, options left (best first) and copies."""


def build_trees(policies: Iterable[Policy | None]) -> dict[Scope, Tree]:
    """A tree for each scope that is in use. Subscribers are indexes into `policies`."""
    by_scope: defaultdict[Scope, list[tuple[int, Policy]]] = defaultdict(list)
    for index, policy in enumerate(policies):
        if policy and policy.filters:
            by_scope[policy.scope].append((index, policy))
    return {scope: _tree(members) for scope, members in by_scope.items()}


def _tree(policies: list[tuple[int, Policy]]) -> Tree:
    condition_ids: dict[Condition, int] = {}
    subscribers: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for subscriber, policy in policies:
        for clause in policy.clauses:
            ids = [condition_ids.setdefault(each, len(condition_ids)) for each in clause]
            subscribers[tuple(sorted(ids))].append(subscriber)
    conditions = list(condition_ids)
    rated = _rated(conditions)
    # A check tries a clause's conditions in order, so the one likeliest to fail goes first.
    rates = [rate for rate, *_ in rated]
    clauses = [tuple(sorted(ids, key=rates.__getitem__)) for ids in subscribers]
    pending: list[_Pending] = []
    for index, condition_list in enumerate(clauses):
        options = [
            (rate, 1 << place, path, guards, exact)
            for place, (rate, path, guards, exact) in enumerate(
                map(rated.__getitem__, condition_list)
            )
            if rate < 1
        ]
        pending.append((index, (1 << len(condition_list)) - 1, tuple(sorted(options)), 1))
    return Tree(conditions, clauses, list(subscribers.values()), _node(pending))


def _rated(conditions: list[Condition]) -> list[tuple[float, str, tuple[Guard, ...], bool]]:
    guarded = []
    for condition in conditions:
        guards, exact = zip(*map(guard_of, condition.matchers), strict=True)
        guarded.append((condition.path, tuple(dict.fromkeys(guards)), all(exact)))
    selectivity = Selectivity((path, guards) for path, guards, _ in guarded)
    return [
        (selectivity.pass_rate(path, guards, exact), path, guards, exact)
        for path, guards, exact in guarded
    ]


def _node(pending: list[_Pending]) -> Node:
    if len(pending) <= _MOST_PLAIN_CHECKS:
        return Node([], list(map(_as_check, pending)))
    left = {item[0]: item for item in pending}
    switches = []
    for votes in sorted(_votes(pending), key=len, reverse=True):
        voters = [(clause, option) for clause, option in votes if clause in left]
        if len(voters) >= _FEWEST_VOTES and len(left) > _MOST_PLAIN_CHECKS:
            switches.append(_switch([(left.pop(clause), option) for clause, option in voters]))
    return Node(switches, list(map(_as_check, left.values())))


_as_check = itemgetter(0, 1)


def _votes(pending: list[_Pending]) -> Iterable[list[tuple[int, _Option]]]:
    """For each path, the clauses that would be well placed under a switch on it."""
    votes: defaultdict[str, list[tuple[int, _Option]]] = defaultdict(list)
    for clause, _, options, _ in pending:
        for option in options:
            if option[0] > _VOTING_RANGE * options[0][0]:
                break
            votes[option[2]].append((clause, option))
    return votes.values()


def _switch(voters: list[tuple[_Pending, _Option]]) -> Switch:
    below: defaultdict[Guard, list[_Pending]] = defaultdict(list)
    for (clause, unproved, options, copies), chosen in voters:
        _, bit, path, guards, exact = chosen
        copies *= len(guards)
        room = max(1, MOST_COPIES // copies)
        others = tuple([each for each in options if each is not chosen and len(each[3]) <= room])
        item = (clause, unproved & ~bit if exact else unproved, others, copies)
        for guard in guards:
            below[guard].append(item)
    return Switch(path, {guard: _node(items) for guard, items in below.items()})
