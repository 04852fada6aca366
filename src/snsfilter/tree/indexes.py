"""Lower the edges of a switch to the index that finds them: a table, a trie or an interval tree."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from operator import itemgetter
from typing import Any

from snsfilter.tree.guards import BACKWARDS, FOLDED, Lookup, folded_spellings
from snsfilter.tree.program import NONE, Program, halves, utf8

_Interval = tuple[tuple[int, int], int]
_Join = Callable[[int, int], int]

STEPS = {Lookup.NUMBER: Lookup.NUMBER_STEPS, Lookup.ADDRESS: Lookup.ADDRESS_STEPS}
# A table with a place for each symbol needs no hash, but may be mostly empty.
_LONGEST_RUN_BY_SYMBOL = 16
# A vector search for each of a few literals beats one pass that looks for them all.
_MOST_SEARCHED_ALONE = 6
# So many starts make the walk of a trie hard to predict, so one hash first turns most values away.
_FEWEST_SCREENED = 12
_PIECE_FACTOR = 0x9E3779B97F4A7C15  # as in `mix` of `_native/tables.pxd`


def lower_switch(
    program: Program,
    path: int,
    lookup: Lookup,
    edges: list[tuple[Any, int]],
    join: _Join | None = None,
) -> None:
    """`edges` pairs each guard's operand with its target.

    With `join`, each state of a trie of affixes gets one target for itself and the states before.
    """
    if lookup is Lookup.EQUALS:
        targets = {program.symbol_id(path, symbol): target for symbol, target in edges}
        if max(targets) - min(targets) < _LONGEST_RUN_BY_SYMBOL * len(targets):
            start, lookup = program.add_state(b"", NONE, targets), Lookup.EQUALS_IN_RUN
        else:
            start = program.add_transitions(targets.items())
        program.switches.extend((path, lookup, start))
    elif lookup is Lookup.CONTAINS and len(edges) <= _MOST_SEARCHED_ALONE:
        for text, target in edges:
            literal = program.add_literal(utf8(text), is_sought=True, target=target)
            program.switches.extend((path, Lookup.CONTAINS_ONE, literal))
    elif lookup in (Lookup.NUMBER, Lookup.ADDRESS):
        # A range between two neighbouring doubles is empty, so its edge is never followed.
        intervals = sorted(each for each in edges if each[0][0] <= each[0][1])
        program.switches.extend((path, lookup, _interval_tree(program, intervals)))
    elif lookup in (Lookup.PRESENT, Lookup.ABSENT):
        program.switches.extend((path, lookup, edges[0][1]))
    else:
        for literals in _spelled(lookup, edges):
            program.switches.extend((path, *_index(program, lookup, literals, join)))


def _spelled(lookup: Lookup, edges: list[tuple[str, int]]) -> list[dict[bytes, int]]:
    """The bytes that lead to each target. Literals that fold alike go to different tries."""
    step = -1 if lookup in BACKWARDS else 1
    if lookup not in FOLDED:
        return [{utf8(text)[::step]: target for text, target in edges}]
    tries: defaultdict[int, dict[bytes, int]] = defaultdict(dict)
    repeats: Counter[bytes] = Counter()
    for text, target in edges:
        for literal in folded_spellings(text):
            tries[repeats[literal]][literal[::step]] = target
            repeats[literal] += 1
    return list(tries.values())


def lower_steps(
    program: Program,
    path: int,
    lookup: Lookup,
    edges: list[_Interval],
    outcome_of: Callable[[Iterable[int]], int],
) -> None:
    """One outcome for each stretch between two bounds, from the targets that cover the stretch.

    Only the high words count. They hold all of a number, and of an exact guard on addresses.
    """
    changes: defaultdict[int, list[int]] = defaultdict(list, {0: []})
    for index, ((low, high), _) in enumerate(edges):
        if low <= high:
            changes[low >> 64].append(index)
            changes[(high >> 64) + 1].append(index)
    changes.pop(2**64, None)
    program.switches.extend((path, STEPS[lookup], len(program.steps) // 2))
    program.steps.extend((len(changes), 0))
    covering: dict[int, int] = {}
    for start in sorted(changes):
        for index in changes[start]:
            if covering.pop(index, None) is None:
                covering[index] = edges[index][1]
        program.steps.extend((start, outcome_of(covering.values())))
    program.steps.extend((2**64 - 1, 0))


def _index(
    program: Program, lookup: Lookup, targets: dict[bytes, int], join: _Join | None
) -> tuple[Lookup, int]:
    step = -1 if lookup in BACKWARDS else 1
    root = _trie(program, targets, step, None if lookup is Lookup.CONTAINS else join)
    shortest = min(map(len, targets))
    if lookup is Lookup.CONTAINS:
        size = min(shortest, max(4, shortest - 3), 8)
        stride = min(shortest - size + 1, 8)
        pieces = {(each[at : at + size], at) for each in targets for at in range(stride)}
        return lookup, _search(program, pieces, root, size, stride, lookup)
    if shortest > 1 and len(targets) >= _FEWEST_SCREENED:
        # Literals differ most at the far end of what they all have.
        size = min(shortest, 8)
        pieces = {(each[shortest - size : shortest][::step], 0) for each in targets}
        if len(pieces) >= _FEWEST_SCREENED:
            return Lookup.SCREEN, _search(program, pieces, root, size, shortest, lookup)
    return lookup, root


def _trie(program: Program, targets: dict[bytes, int], step: int, join: _Join | None) -> int:
    """A state for each place where literals end or part, with the bytes that lead to it."""

    def target_of(literal: bytes, before: int) -> int:
        return join(targets[literal], before) if join and before else targets[literal]

    root = len(program.states) // 6
    literals = sorted(targets)
    queue = [(0, len(literals), 0, 0 if join else NONE)]
    for start, end, depth, before in queue:
        first, last = literals[start], literals[end - 1]
        if first is last:
            program.add_leaf(first[depth:][::step], target_of(first, before))
            continue
        size = depth
        while size < len(first) and first[size] == last[size]:
            size += 1
        target = before
        if size == len(first):
            start += 1
            target = target_of(first, before)
        children, byte_at = {}, itemgetter(size)
        while start < end:
            byte = literals[start][size]
            children[byte] = root + len(queue)
            group_end = bisect_right(literals, byte, start, end, key=byte_at)
            queue.append((start, group_end, size, target if join else NONE))
            start = group_end
        program.add_state(first[depth:size][::step], target, children)
    return root


def _search(
    program: Program,
    pieces: Collection[tuple[bytes, int]],
    root: int,
    size: int,
    stride: int,
    lookup: Lookup,
) -> int:
    """A table that says, for a short piece of text, how far before it a literal may start.

    An inner literal has a piece at each offset below `stride`, so one place in so many is tried.
    """
    shift = 64 - min((128 * len(pieces)).bit_length(), 16)
    table = bytearray(1 << 64 - shift)
    for text, offset in pieces:
        piece = int.from_bytes(text, "little") << 64 - 8 * size
        table[piece * _PIECE_FACTOR % 2**64 >> shift] |= 1 << offset
    program.searches.extend((root, program.add_text(bytes(table))[0], shift, size, stride, lookup))
    return len(program.searches) // 6 - 1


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
