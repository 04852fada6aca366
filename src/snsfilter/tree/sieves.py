"""Lower checks to sieves, which test up to 256 clauses at once, with a bit for each.

A sieve has a column for each path. Looking a value up in it gives the mask of the rows whose
condition accepts that value. An `anything-but` is indexed by what it excludes, and then flipped.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import product
from operator import or_
from struct import Struct
from typing import Any, NamedTuple

from snsfilter.policy import matchers as m
from snsfilter.tree.guards import Guard, Lookup, guard_of
from snsfilter.tree.indexes import STEPS, lower_steps, lower_switch
from snsfilter.tree.lower_matchers import lower_matchers
from snsfilter.tree.nodes import MOST_SIEVED, Check, Tree
from snsfilter.tree.program import NONE, Program

_MOST_COLUMNS = 64  # the engine keeps a set of them in one word
_WORDS = Struct("<4Q")


class _Part(NamedTuple):
    """Alternatives that one bit can stand for: an `anything-but`, or all the others."""

    path: str
    guards: list[tuple[Guard, int]]
    """Each with the matcher that must confirm it, or NONE."""
    is_flipped: bool
    holds_if_absent: bool


_Row = tuple[int, tuple[int, ...]]
"""A clause, and one part of each of its conditions."""


class Sieves:
    def __init__(self, program: Program, tree: Tree) -> None:
        self._program, self._tree = program, tree
        self._parts: list[_Part] = []
        self._parts_by_condition: dict[int, range] = {}
        self._guards: dict[m.Matcher, tuple[Guard, int]] = {}
        self._masks: dict[int, int] = {}
        self._hits: dict[tuple[int, int, int], int] = {}
        self._chains: list[tuple[int, int, int]] = []
        self._hit(0, NONE, 0)

    def add(self, checks: Iterable[Check]) -> None:
        rows: list[_Row] = []
        columns: defaultdict[str, defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
        for row in self._rows(checks):
            if len(rows) == MOST_SIEVED or len(columns) + len(row[1]) > _MOST_COLUMNS:
                self._sieve(rows, columns)
                rows = []
                columns.clear()
            for part in row[1]:
                columns[self._parts[part].path][part] |= 1 << len(rows)
            rows.append(row)
        if rows:
            self._sieve(rows, columns)

    def _rows(self, checks: Iterable[Check]) -> Iterator[_Row]:
        """Clauses with the same most selective condition are adjacent, so most sieves end early."""
        tree = self._tree
        for clause, unproved in sorted(checks, key=lambda check: tree.clauses[check[0]]):
            conditions = tree.clauses[clause]
            # A join must know which elements meet each condition, proved or not.
            if not tree.may_share_array[clause]:
                conditions = tuple([c for bit, c in enumerate(conditions) if unproved >> bit & 1])
            for parts in product(*map(self._parts_of, conditions)):
                yield clause, parts

    def _parts_of(self, index: int) -> range:
        if index not in self._parts_by_condition:
            condition, first = self._tree.conditions[index], len(self._parts)
            plain: list[m.Matcher] = []
            excluded: list[Iterable[m.Matcher]] = []
            holds_if_absent = False
            for matcher in condition.matchers:
                if isinstance(matcher, m.AnythingBut):
                    excluded.append(matcher.excluded)
                elif not isinstance(matcher, m.Exists):
                    plain.append(matcher)
                elif matcher.present:
                    excluded.append(())
                else:
                    holds_if_absent = True
            for matchers in [*excluded, plain] if plain or not excluded else excluded:
                guards = list(map(self._guard, matchers))
                is_flipped = matchers is not plain
                self._parts.append(_Part(condition.path, guards, is_flipped, holds_if_absent))
            self._parts_by_condition[index] = range(first, len(self._parts))
        return self._parts_by_condition[index]

    def _guard(self, matcher: m.Matcher) -> tuple[Guard, int]:
        if (known := self._guards.get(matcher)) is None:
            guard, is_exact = guard_of(matcher, self._tree.shared_literals)
            # Only a literal's row depends on its path, and a literal's guard is exact.
            confirmer = NONE if is_exact else lower_matchers(self._program, 0, [matcher])[0]
            known = self._guards[matcher] = guard, confirmer
        return known

    def _sieve(self, rows: list[_Row], columns: dict[str, defaultdict[int, int]]) -> None:
        program, first = self._program, len(self._program.columns) // 7
        joined = sum(self._tree.may_share_array[row[0]] << bit for bit, row in enumerate(rows))
        users = {path: sum(masks.values()) for path, masks in columns.items()}
        every = (1 << len(rows)) - 1
        for path in sorted(columns, key=lambda path: -users[path].bit_count()):
            flipped = if_absent = others = every ^ users[path]
            hits: defaultdict[tuple[Guard, int], int] = defaultdict(int)
            for index, mask in columns[path].items():
                part = self._parts[index]
                flipped |= mask if part.is_flipped else 0
                if_absent |= mask if part.holds_if_absent else 0
                for guard in part.guards:
                    hits[guard] |= mask
            path_id, first_switch = program.path_id(path), len(program.switches) // 3
            self._switches(path_id, hits)
            program.columns.extend((path_id, first_switch, len(program.switches) // 3))
            program.columns.extend(map(self._mask, (others, flipped, if_absent)))
            program.columns.append(bool(users[path] & joined))
        program.sieves.extend((first, len(columns), len(program.rows) // 2, self._mask(every)))
        for clause, _ in rows:
            program.rows.extend(program.audiences[clause])

    def _switches(self, path: int, hits: dict[tuple[Guard, int], int]) -> None:
        """An edge leads to a chain of hits, since several matchers may share its guard."""
        program = self._program
        edges: defaultdict[Lookup, dict[Any, int]] = defaultdict(dict)
        ranges: defaultdict[Lookup, list[tuple[tuple[int, int], int]]] = defaultdict(list)
        equals = Lookup.EQUALS
        for ((lookup, operand), confirmer), mask in hits.items():
            if lookup is equals:
                edges[lookup][operand] = self._mask(mask)
            elif lookup in STEPS and confirmer == NONE:
                ranges[lookup].append((operand, mask))
            else:
                targets = edges[lookup]
                targets[operand] = self._hit(mask, confirmer, targets.get(operand, 0))
        for lookup, targets in edges.items():
            lower_switch(program, path, lookup, list(targets.items()), self._joined)
        for lookup, masked in ranges.items():
            lower_steps(program, path, lookup, masked, self._mask_of_any)

    def _hit(self, mask: int, confirmer: int, rest: int) -> int:
        """The chain of one hit and then the `rest`."""
        if confirmer == NONE and rest and self._chains[rest][1] == NONE:
            more, _, rest = self._chains[rest]
            mask |= more
        hit = mask, confirmer, rest
        if hit not in self._hits:
            self._hits[hit] = len(self._chains)
            self._chains.append(hit)
            self._program.hits.extend((self._mask(mask), confirmer, rest))
        return self._hits[hit]

    def _joined(self, chain: int, rest: int) -> int:
        while chain:
            mask, confirmer, chain = self._chains[chain]
            rest = self._hit(mask, confirmer, rest)
        return rest

    def _mask_of_any(self, masks: Iterable[int]) -> int:
        return self._mask(reduce(or_, masks, 0))

    def _mask(self, bits: int) -> int:
        if bits not in self._masks:
            self._masks[bits] = len(self._masks)
            self._program.masks.extend(_WORDS.unpack(bits.to_bytes(_WORDS.size, "little")))
        return self._masks[bits]
