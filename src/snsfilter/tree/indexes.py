"""Lower the edges of a switch to the index that finds them: a table, a trie or an interval tree."""

from __future__ import annotations

from dataclasses import dataclass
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
        # A range between two neighbouring doubles is empty, so its edge is never followed.
        return _interval_tree(program, sorted(each for each in edges if each[0][0] <= each[0][1]))
    if lookup in (Lookup.PRESENT, Lookup.ABSENT):
        return edges[0][1]
    return _trie(program, lookup, edges)


@dataclass(slots=True)
class _State:
    number: int
    children: dict[int, _State]
    node: int = NONE
    suffix: _State | None = None
    shorter_match: int = NONE


def _trie(program: Program, lookup: Lookup, edges: list[tuple[str, int]]) -> int:
    step = -1 if lookup in (Lookup.SUFFIX, Lookup.FOLDED_SUFFIX) else 1
    first = len(program.states) // 5
    states = [_State(first, {})]
    for literal, node in edges:
        state = states[0]
        for byte in utf8(literal)[::step]:
            if byte not in state.children:
                state.children[byte] = _State(first + len(states), {})
                states.append(state.children[byte])
            state = state.children[byte]
        state.node = node
    if lookup is Lookup.CONTAINS:
        _link_suffixes(states[0])
    for state in states:
        # Most states have one child, which comes next in memory and so needs no table.
        next_byte, has_transitions = NONE, False
        for byte, child in state.children.items():
            if child.number == state.number + 1:
                next_byte = byte
            else:
                program.transitions.extend((state.number, byte, child.number))
                has_transitions = True
        suffix = (state.suffix or states[0]).number
        program.states.extend((state.node, suffix, state.shorter_match, next_byte, has_transitions))
    return first


def _link_suffixes(root: _State) -> None:
    """Aho-Corasick: each state's longest suffix in the trie, and longest that ends a literal."""
    queue = [root]
    for state in queue:
        for byte, child in state.children.items():
            shorter = state.suffix
            while shorter and byte not in shorter.children:
                shorter = shorter.suffix
            suffix = child.suffix = shorter.children[byte] if shorter else root
            child.shorter_match = suffix.shorter_match if suffix.node == NONE else suffix.number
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
