"""Lower a tree to the flat arrays that the engine runs."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from snsfilter.policy import Policy, Scope
from snsfilter.policy.limits import MAX_KEYS
from snsfilter.policy.matchers import Exists
from snsfilter.tree.build import build_trees
from snsfilter.tree.grids import lower_grids
from snsfilter.tree.guards import Lookup
from snsfilter.tree.indexes import STEPS, lower_steps, lower_switch
from snsfilter.tree.lower_matchers import lower_matchers
from snsfilter.tree.nodes import Node, Switch, Tree
from snsfilter.tree.program import NONE, Program
from snsfilter.tree.sieves import Sieves

_ABSENT = Exists(False)
_EVERY_CONDITION = (1 << MAX_KEYS) - 1
# Steps are found faster than intervals, but they list a range again at each bound within it.
_MOST_STEPPED = 128
_MOST_MEAN_OVERLAPS = 4
# Joining so few clauses one by one reads a long array about as fast as a sieve would.
_MOST_JOINED_ALONE = 2


def build_programs(policies: Iterable[Policy | None]) -> dict[Scope, Program]:
    """A program for each scope that is in use. Subscribers are indexes into `policies`."""
    return {scope: _lower(tree) for scope, tree in build_trees(policies, sieved=True).items()}


def _lower(tree: Tree) -> Program:
    program = Program()
    nodes = [tree.root]
    for node in nodes:
        for switch in node.switches:
            nodes += switch.edges.values()
    _lower_conditions(program, tree, nodes)
    lower_grids(program, tree.conditions)
    _lower_clauses(program, tree)
    _lower_nodes(program, tree, nodes)
    return program


def _lower_conditions(program: Program, tree: Tree, nodes: list[Node]) -> None:
    """Only a check reads the matchers, so the other conditions get none."""
    read = {
        each
        for node in nodes
        if not node.is_sieved
        for clause, unproved in node.checks
        if unproved or tree.may_share_array[clause]
        for each in tree.clauses[clause]
    }
    for index, condition in enumerate(tree.conditions):
        matchers = condition.matchers if index in read else ()
        path = program.path_id(condition.path)
        rows = lower_matchers(program, path, matchers)
        program.conditions.extend((path, *rows, _ABSENT in matchers))


def _lower_clauses(program: Program, tree: Tree) -> None:
    unused = (NONE,) * MAX_KEYS
    for index, subscribers in enumerate(tree.subscribers):
        clause = tree.clauses[index]
        if len(clause) > MAX_KEYS:
            raise ValueError(f"the engine takes only policies of up to {MAX_KEYS} keys")
        program.clauses.extend(clause + unused[len(clause) :])
        first = len(program.subscribers) if subscribers[1:] else subscribers[0]
        program.audiences.append((first, len(subscribers)))
        program.subscribers.extend(subscribers if subscribers[1:] else ())


def _lower_nodes(program: Program, tree: Tree, nodes: list[Node]) -> None:
    """Nodes are numbered breadth first, and each one's rows end where the next one's start."""
    listed = [*nodes, Node([], [])]
    starts = []
    numbered = 1
    for node in listed:
        starts.append((len(program.switches) // 3, len(program.checks) // 8))
        for clause, unproved in () if node.is_sieved else node.checks:
            program.checks.extend(_first_unproved(program, tree.clauses[clause], unproved))
            left = unproved & (unproved - 1) | tree.may_share_array[clause] << MAX_KEYS
            program.checks.extend((clause, left, *program.audiences[clause]))
        for switch in node.switches:
            _lower_edges(program, switch, numbered)
            numbered += len(switch.edges)
    sieves = Sieves(program, tree)
    is_covered = sum(tree.may_share_array) > _MOST_JOINED_ALONE
    if is_covered:  # by these, and by the root's own, which come next
        at_root = {clause for clause, _ in tree.root.checks if tree.root.is_sieved}
        sieves.add((c, _EVERY_CONDITION) for c in range(len(tree.clauses)) if c not in at_root)
    for node, start in zip(listed, starts, strict=True):
        program.nodes.extend((*start, len(program.sieves) // 4))
        if node.is_sieved:
            sieves.add(node.checks)
    program.covering_sieves = program.nodes[5] if is_covered else 0


def _lower_edges(program: Program, switch: Switch, first_node: int) -> None:
    path = program.path_id(switch.path)
    by_lookup: defaultdict[Lookup, list[tuple[Any, int]]] = defaultdict(list)
    for node, (lookup, operand) in enumerate(switch.edges, first_node):
        by_lookup[lookup].append((operand, node))
    for lookup, edges in by_lookup.items():
        if lookup in STEPS and _suit_steps([ends for ends, _ in edges]):
            lower_steps(program, path, lookup, edges, program.add_targets)
        else:
            lower_switch(program, path, lookup, edges)


def _suit_steps(ranges: list[tuple[int, int]]) -> bool:
    if len(ranges) <= _MOST_STEPPED:
        return True
    # Steps read only the high words, so small IPv6 blocks may all share one.
    lows = sorted([low >> 64 for low, _ in ranges])
    met = sum(
        [bisect_right(lows, high >> 64) - bisect_left(lows, low >> 64) for low, high in ranges]
    )
    return met <= _MOST_MEAN_OVERLAPS * len(ranges)


def _first_unproved(program: Program, clause: tuple[int, ...], unproved: int) -> Sequence[int]:
    """The row of the condition at the lowest bit, or a row with no matchers."""
    if not unproved:
        return (0, 0, 0, 0)
    start = 4 * clause[(unproved & -unproved).bit_length() - 1]
    return program.conditions[start : start + 4]
