"""Guess what share of messages passes each condition, from the policies' own literals."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

from snsfilter.tree.guards import PRESENT, Guard, Lookup

_INTERVALS = (Lookup.NUMBER, Lookup.ADDRESS)


class Selectivity:
    """Takes a path's literals as equally likely, and its values as spread like its bounds."""

    def __init__(self, guards: Iterable[tuple[str, Iterable[Guard]]]) -> None:
        self._operands: defaultdict[tuple[str, Lookup], set[object]] = defaultdict(set)
        bounds: defaultdict[tuple[str, Lookup], set[int]] = defaultdict(set)
        for path, path_guards in guards:
            for lookup, operand in path_guards:
                if lookup in _INTERVALS:
                    bounds[path, lookup].update(operand)
                else:
                    self._operands[path, lookup].add(operand)
        self._bounds = {key: sorted(found) for key, found in bounds.items()}

    def pass_rate(self, path: str, guards: tuple[Guard, ...], exact: bool) -> float:
        """1 or more for a condition that is not worth a switch, such as `anything-but`."""
        if not exact and PRESENT in guards:
            return 1.0
        return sum([self._guard_rate(path, guard) for guard in guards])

    def _guard_rate(self, path: str, guard: Guard) -> float:
        if guard.operand == "":
            return 1.0
        if guard.lookup not in _INTERVALS:
            return 1 / (len(self._operands[path, guard.lookup]) + 1)
        bounds, (low, high) = self._bounds[path, guard.lookup], guard.operand
        return (bisect_right(bounds, high) - bisect_left(bounds, low)) / (len(bounds) + 1)
