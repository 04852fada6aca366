"""Lower a tree to the flat arrays that the engine runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from snsfilter.policy.limits import MAX_KEYS
from snsfilter.policy.matchers import Exists
from snsfilter.tree.guards import Lookup
from snsfilter.tree.indexes import lower_index
from snsfilter.tree.lower_matchers import lower_matchers
from snsfilter.tree.nodes import Tree
from snsfilter.tree.program import NONE, Program

_ABSENT = Exists(False)


def lower(tree: Tree) -> Program:
    program = Program()
    for condition in tree.conditions:
        rows = lower_matchers(program, condition.matchers)
        program.conditions.extend(
            (program.path_id(condition.path), *rows, _ABSENT in condition.matchers)
        )
    _lower_clauses(program, tree)
    _lower_nodes(program, tree)
    return program


def _lower_clauses(program: Program, tree: Tree) -> None:
    unused = (NONE,) * MAX_KEYS
    for index, subscribers in enumerate(tree.subscribers):
        clause = tree.clauses[index]
        if len(clause) > MAX_KEYS:
            raise ValueError(f"the engine takes only policies of up to {MAX_KEYS} keys")
        program.clauses.extend(clause + unused[len(clause) :])
        first = len(program.subscribers)
        program.clauses.extend((tree.may_share_array(index), first, len(subscribers)))
        program.subscribers.extend(subscribers)


def _lower_nodes(program: Program, tree: Tree) -> None:
    """Nodes are numbered breadth first, and each one's rows end where the next one's start."""
    queue = [tree.root]
    for node in queue:
        program.nodes.extend((len(program.switches) // 3, len(program.checks) // 6))
        for clause, unproved in node.checks:
            program.checks.extend(_first_unproved(program, tree.clauses[clause], unproved))
            program.checks.extend((clause, unproved & (unproved - 1)))
        for switch in node.switches:
            by_lookup: defaultdict[Lookup, list[tuple[Any, int]]] = defaultdict(list)
            for (lookup, operand), child in switch.edges.items():
                by_lookup[lookup].append((operand, len(queue)))
                queue.append(child)
            for lookup, edges in by_lookup.items():
                start = lower_index(program, lookup, edges)
                program.switches.extend((program.path_id(switch.path), lookup, start))
    program.nodes.extend((len(program.switches) // 3, len(program.checks) // 6))


def _first_unproved(program: Program, clause: tuple[int, ...], unproved: int) -> Sequence[int]:
    """The row of the condition at the lowest bit, or a row with no matchers."""
    if not unproved:
        return (0, 0, 0, 0)
    start = 4 * clause[(unproved & -unproved).bit_length() - 1]
    return program.conditions[start : start + 4]
