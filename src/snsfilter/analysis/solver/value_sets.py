"""The values that a list of alternatives accepts, in a form that is quick to ask about."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from string import hexdigits
from typing import assert_never

from snsfilter import reference
from snsfilter.analysis.solver import automata
from snsfilter.base.addresses import BITS, parse_address
from snsfilter.base.budget import Budget
from snsfilter.policy import matchers as m
from snsfilter.reference import Scalar

Block = tuple[int, int, int]
"""An IP version, and the first and last of a run of its addresses in that version's width."""

_IN_AN_ADDRESS = frozenset(hexdigits + ".:")


class Listed:
    """The values that alternatives name outright, so with no `anything-but` or `exists`."""

    def __init__(self) -> None:
        self.literals: dict[object, Scalar] = {}
        self.patterns: dict[automata.Pattern, None] = {}
        self.ranges: list[m.Numeric] = []
        self.blocks: list[Block] = []

    @property
    def is_empty(self) -> bool:
        return self.is_finite and not self.literals

    @property
    def is_finite(self) -> bool:
        return not (self.patterns or self.ranges or self.blocks)

    @cached_property
    def automaton(self) -> automata.State:
        return automata.start(self.patterns)

    @cached_property
    def may_spell_address(self) -> bool:
        return any(automata.can_spell_with(each, _IN_AN_ADDRESS) for each in self.patterns)

    def has(self, value: Scalar, budget: Budget) -> bool:
        budget.spend(1)
        if _key(value) in self.literals:
            return True
        if not isinstance(value, str):
            budget.spend(2 * len(self.ranges))
            return any(reference.accepts(numeric, value) for numeric in self.ranges)
        if self.blocks and (address := parse_address(value)):
            number = address.number >> BITS[6] - BITS[address.version]
            if self.has_address(address.version, number, budget):
                return True
        return bool(self.patterns) and self._has_pattern_for(value, budget)

    def has_address(self, version: int, number: int, budget: Budget) -> bool:
        budget.spend(1 + len(self.blocks) // 10)
        return any(v == version and first <= number <= last for v, first, last in self.blocks)

    def _has_pattern_for(self, text: str, budget: Budget) -> bool:
        prefixes, suffixes = self._affixes
        if len(prefixes) + len(suffixes) < len(self.patterns):
            return automata.accepts(self.automaton, text, budget)
        budget.spend(len(self.patterns) // 50)
        return text.startswith(prefixes) or text.endswith(suffixes)

    @cached_property
    def _affixes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Long lists of patterns are mostly plain prefixes or suffixes, and need no automaton."""
        return (
            tuple(p.text for p in self.patterns if isinstance(p, m.Prefix) and not p.ignore_case),
            tuple(p.text for p in self.patterns if isinstance(p, m.Suffix) and not p.ignore_case),
        )


class ValueSet:
    """A value belongs when it is `listed`, or is missing from one of the `exclusions`."""

    def __init__(self, matchers: Iterable[m.Matcher]) -> None:
        self.listed = Listed()
        self.exclusions: list[Listed] = []
        self.allows_absence = False
        for matcher in matchers:
            self._add(matcher)

    def has(self, value: Scalar, budget: Budget) -> bool:
        return self.listed.has(value, budget) or not all(
            excluded.has(value, budget) for excluded in self.exclusions
        )

    def _add(self, matcher: m.Matcher) -> None:
        listed = self.listed
        match matcher:
            case m.Equals(value) | m.EqualsNumber(value) | m.EqualsKeyword(value):
                listed.literals[_key(value)] = value
            case m.EqualsIgnoreCase() | m.Prefix() | m.Suffix() | m.Wildcard():
                listed.patterns[matcher] = None
            case m.Numeric():
                listed.ranges.append(matcher)
            case m.EqualsAddress(text, address):
                listed.literals[text] = text
                listed.blocks.append(_block(address.version, address.number, address.number))
            case m.Cidr(network):
                # An IPv4 range also tests the first 32 bits of an IPv6 value.
                for version in {network.version, 6}:
                    listed.blocks.append(_block(version, network.number, matcher.last))
            case m.Exists(present):
                if present:
                    self.exclusions.append(Listed())
                else:
                    self.allows_absence = True
            case m.AnythingBut(excluded):
                self.exclusions.append(ValueSet(excluded).listed)
            case _:
                assert_never(matcher)


def _block(version: int, first: int, last: int) -> Block:
    unused = BITS[6] - BITS[version]
    return version, first >> unused, last >> unused


def _key(value: Scalar) -> object:
    """Python takes `True` for 1, and SNS does not."""
    return (value,) if isinstance(value, bool) else value
