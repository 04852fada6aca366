"""Build the decision tree. Its shape affects only speed: checks settle what guards do not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import repeat
from operator import itemgetter

from snsfilter.policy import Condition, Policy, Scope
from snsfilter.policy.matchers import Equals, EqualsNumber, operands
from snsfilter.tree.guards import Guard, guard_of, shared_literals
from snsfilter.tree.nodes import MOST_SIEVED, Node, Switch, Tree
from snsfilter.tree.selectivity import Selectivity

# A few checks cost less than a lookup.
_MOST_PLAIN_CHECKS = 4
_FEWEST_VOTES = 3
# A clause votes for every path that is nearly as selective as its best, so clauses share switches.
_VOTING_RANGE = 4
# A value list copies its clause under several edges. Capping that keeps the tree linear.
MOST_COPIES = 16
# A sieve pays when it holds so many clauses, and so many for each path,
_FEWEST_SIEVED = 12
_SIEVED_BY_PATH = 3
# or when a check would compare a value with more operands than this.
_MOST_COMPARED = 12

_Option = tuple[float, int, str, tuple[Guard, ...], bool]
"""A condition to switch on: its pass rate, bit in the clause, path and guards, and if exact."""

_Pending = tuple[int, int, tuple[_Option, ...], int]
"""A clause on its way down: its index, unproved bits, options left (best first) and copies."""

_Choice = Callable[[Collection[_Pending]], bool]


def build_trees(policies: Iterable[Policy | None], *, sieved: bool = False) -> dict[Scope, Tree]:
    """A tree for each scope that is in use. Subscribers are indexes into `policies`.

    With `sieved`, a subtree is left as one node wherever a sieve would be faster than its switches.
    """
    by_scope: defaultdict[Scope, list[tuple[int, Policy]]] = defaultdict(list)
    for index, policy in enumerate(policies):
        if policy and policy.filters:
            by_scope[policy.scope].append((index, policy))
    return {scope: _tree(members, sieved) for scope, members in by_scope.items()}


def _tree(policies: list[tuple[int, Policy]], sieved: bool) -> Tree:
    condition_ids: dict[Condition, int] = {}
    subscribers: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for subscriber, policy in policies:
        for clause in policy.clauses:
            ids = [condition_ids.setdefault(each, len(condition_ids)) for each in clause]
            subscribers[tuple(sorted(ids))].append(subscriber)
    conditions = list(condition_ids)
    shared = shared_literals(conditions)
    rated = _rated(conditions, shared)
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
    starts = [condition.path.partition(".")[0] for condition in conditions]
    may_share_array = [len({starts[each] for each in ids}) < len(ids) for ids in clauses]
    suits_sieve = _SieveChoice(conditions, clauses) if sieved else lambda _: False
    root = _node(pending, suits_sieve)
    return Tree(conditions, clauses, list(subscribers.values()), may_share_array, shared, root)


class _SieveChoice:
    """Whether clauses are better sieved than checked one by one, or than switched on."""

    def __init__(self, conditions: list[Condition], clauses: list[tuple[int, ...]]) -> None:
        self._paths, self._clauses = [each.path for each in conditions], clauses
        slow = {index for index, each in enumerate(conditions) if _is_slow_to_check(each)}
        self._slow_bits = {
            index: sum((each in slow) << bit for bit, each in enumerate(clause))
            for index, clause in enumerate(clauses if slow else ())
        }

    def __call__(self, pending: Collection[_Pending]) -> bool:
        if self._slow_bits and any(self._slow_bits[item[0]] & item[1] for item in pending):
            return True
        if len(pending) < _FEWEST_SIEVED:
            return False
        unproved = [self._clauses[clause] for clause, bits, _, _ in pending if bits]
        paths = {self._paths[each] for clause in unproved for each in clause}
        # Each copy of a clause is indexed anew, which takes time to build.
        copies = sum([item[3] for item in pending]) / len(pending)
        return copies <= 4 and len(unproved) >= max(_FEWEST_SIEVED, _SIEVED_BY_PATH * len(paths))


def _is_slow_to_check(condition: Condition) -> bool:
    """A check finds literals by their hash, but compares other operands one by one."""
    listed = [each for matcher in condition.matchers for each in operands(matcher)]
    return len(listed) > _MOST_COMPARED and (
        sum([not isinstance(each, Equals | EqualsNumber) for each in listed]) > _MOST_COMPARED
    )


def _rated(
    conditions: list[Condition], shared: dict[str, int]
) -> list[tuple[float, str, tuple[Guard, ...], bool]]:
    guarded = []
    for condition in conditions:
        guards, exact = zip(*map(guard_of, condition.matchers, repeat(shared)), strict=True)
        guarded.append((condition.path, tuple(dict.fromkeys(guards)), all(exact)))
    selectivity = Selectivity((path, guards) for path, guards, _ in guarded)
    return [
        (selectivity.pass_rate(path, guards, exact), path, guards, exact)
        for path, guards, exact in guarded
    ]


def _node(pending: list[_Pending], suits_sieve: _Choice) -> Node:
    if len(pending) <= MOST_SIEVED and suits_sieve(pending):
        return Node([], list(map(_as_check, pending)), is_sieved=True)
    if len(pending) <= _MOST_PLAIN_CHECKS:
        return Node([], list(map(_as_check, pending)))
    left = {item[0]: item for item in pending}
    switches = []
    for votes in sorted(_votes(pending), key=len, reverse=True):
        voters = [(clause, option) for clause, option in votes if clause in left]
        if len(voters) >= _FEWEST_VOTES and len(left) > _MOST_PLAIN_CHECKS:
            chosen = [(left.pop(clause), option) for clause, option in voters]
            switches.append(_switch(chosen, suits_sieve))
    return Node(switches, list(map(_as_check, left.values())), suits_sieve(left.values()))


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


def _switch(voters: list[tuple[_Pending, _Option]], suits_sieve: _Choice) -> Switch:
    below: defaultdict[Guard, list[_Pending]] = defaultdict(list)
    for (clause, unproved, options, copies), chosen in voters:
        _, bit, path, guards, exact = chosen
        copies *= len(guards)
        room = max(1, MOST_COPIES // copies)
        others = tuple([each for each in options if each is not chosen and len(each[3]) <= room])
        item = (clause, unproved & ~bit if exact else unproved, others, copies)
        for guard in guards:
            below[guard].append(item)
    return Switch(path, {guard: _node(items, suits_sieve) for guard, items in below.items()})
