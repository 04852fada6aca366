"""Lower the edges of a switch to the index that finds them: a table, a trie or an interval tree."""

from __future__ import annotations

from typing import Any

from snsfilter.tree.guards import Lookup
from snsfilter.tree.program import NONE, Program, halves, utf8

_Interval = tuple[tuple[int, int], int]


def lower_index(program: Program, lookup: Lookup, edges: list[tuple[Any, int]]) -> int:
    """`edges` pairs each guard's operand with its node. Returns where the lookup starts."""
    if lookup is Lookup.EQUALS:
        state = program.add_state()
        for symbol, node in edges:
            program.transitions.extend((state, program.symbol_id(symbol), node))
        return state
    if lookup in (Lookup.NUMBER, Lookup.ADDRESS):
        return _interval_tree(program, sorted(edges))
    if lookup in (Lookup.PRESENT, Lookup.ABSENT):
        return edges[0][1]
    return _trie(program, lookup, edges)


def _trie(program: Program, lookup: Lookup, edges: list[tuple[str, int]]) -> int:
    step = -1 if lookup in (Lookup.SUFFIX, Lookup.FOLDED_SUFFIX) else 1
    root = program.add_state()
    children: dict[int, dict[int, int]] = {root: {}}
    for literal, node in edges:
        state = root
        for byte in utf8(literal)[::step]:
            if byte not in children[state]:
                child = children[state][byte] = program.add_state()
                children[child] = {}
                program.transitions.extend((state, byte, child))
            state = children[state][byte]
        program.states[3 * state] = node
    if lookup is Lookup.CONTAINS:
        _link_suffixes(program, root, children)
    return root


def _link_suffixes(program: Program, root: int, children: dict[int, dict[int, int]]) -> None:
    """Aho-Corasick: each state's longest suffix in the trie, and longest that ends a literal."""
    states = program.states
    queue = [root]
    for state in queue:
        for byte, child in children[state].items():
            shorter = states[3 * state + 1]
            while shorter != NONE and byte not in children[shorter]:
                shorter = states[3 * shorter + 1]
            suffix = root if shorter == NONE else children[shorter][byte]
            states[3 * child + 1] = suffix
            states[3 * child + 2] = suffix if states[3 * suffix] != NONE else states[3 * suffix + 2]
            queue.append(child)


def _interval_tree(program: Program, intervals: list[_Interval]) -> int:
    """A centred tree: each interval is stored at one pivot that it contains, once by each end."""
    if not intervals:
        return NONE
    (pivot, _), _ = intervals[len(intervals) // 2]
    below, here, above = list[_Interval](), list[_Interval](), list[_Interval]()
    for interval in intervals:
        (low, high), _ = interval
        (below if high < pivot else above if low > pivot else here).append(interval)
    children = _interval_tree(program, below), _interval_tree(program, above)
    program.pivots.extend((*halves(pivot), *children, len(program.bounds) // 3, len(here)))
    for (low, _), node in here:
        program.bounds.extend((*halves(low), node))
    for high, node in sorted([(high, node) for (_, high), node in here], reverse=True):
        program.bounds.extend((*halves(high), node))
    return len(program.pivots) // 6 - 1
