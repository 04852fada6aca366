"""Shorten one key's list of alternatives, keeping exactly the values that it accepts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, collapse_addresses
from math import inf

from msgspec.structs import replace

from snsfilter.analysis.solver.numbers import is_double
from snsfilter.analysis.solver.value_sets import ValueSet
from snsfilter.analysis.solver.values import NO_VALUE, covers, find_value
from snsfilter.base.addresses import BITS, Address
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.policy import matchers as m

Matchers = tuple[m.Matcher, ...]

_LITERALS = (m.Equals, m.EqualsNumber, m.EqualsKeyword, m.EqualsAddress)


def shorten(matchers: Matchers, budget: Budget) -> Matchers:
    """What the budget does not suffice to prove is left as it is."""
    if len(matchers) == 1:
        return matchers
    matchers = _join_blocks(_join_ranges(matchers))
    covered = set()
    with suppress(OutOfBudgetError):
        matchers = min(matchers, _join_exclusions(matchers, budget), key=len)
        for index in covered_indexes(matchers, budget):
            covered.add(index)
    return tuple(matcher for index, matcher in enumerate(matchers) if index not in covered)


def accepts_every_value(matchers: Matchers, budget: Budget) -> bool:
    values = ValueSet(matchers)
    return bool(values.exclusions) and find_value([], [values], budget) is NO_VALUE


def covered_indexes(matchers: Matchers, budget: Budget) -> Iterator[int]:
    """Alternatives that add nothing to the rest. They can all be dropped together."""
    first: dict[object, int] = {}
    for index, matcher in enumerate(matchers):
        meaning = matcher.address if isinstance(matcher, m.EqualsAddress) else matcher
        if first.setdefault(meaning, index) != index:
            yield index
    operators = [i for i in first.values() if not isinstance(matchers[i], _LITERALS)]
    if not operators or len(first) == 1:
        return
    all_operators = ValueSet(matchers[i] for i in operators)
    literals = []
    for index in (i for i in first.values() if isinstance(matchers[i], _LITERALS)):
        if covers([all_operators], ValueSet([matchers[index]]), budget):
            yield index
        else:
            literals.append(matchers[index])
    # The shortest tend to cover the others, and trying them first keeps `kept` small.
    operators.sort(key=lambda i: len(repr(matchers[i])))
    kept = {-1: ValueSet(literals)} if literals else {}
    for index in operators:
        values = ValueSet([matchers[index]])
        if kept and covers(list(kept.values()), values, budget):
            yield index
        else:
            kept[index] = values
    for index in (i for i in operators if i in kept):
        rest = [values for i, values in kept.items() if i != index]
        if rest and covers(rest, kept[index], budget):
            del kept[index]
            yield index


def joined_ranges(matchers: Matchers) -> list[tuple[m.Numeric, list[m.Matcher]]]:
    """Each run of numbers without a gap, with the ranges and literals that make it up."""
    pieces = [(numeric, matcher) for matcher in matchers if (numeric := _as_range(matcher))]
    runs: list[tuple[m.Numeric, list[m.Matcher]]] = []
    for piece, matcher in sorted(pieces, key=lambda p: (p[0].low, not p[0].includes_low)):
        if runs and _touches(runs[-1][0], piece):
            run, members = runs.pop()
            high, includes_high = max((r.high, r.includes_high) for r in (run, piece))
            members.append(matcher)
            runs.append((replace(run, high=high, includes_high=includes_high), members))
        else:
            runs.append((piece, [matcher]))
    return runs


def _as_range(matcher: m.Matcher) -> m.Numeric | None:
    if isinstance(matcher, m.EqualsNumber) and is_double(matcher.number):
        number = float(matcher.number)
        return m.Numeric(number, number, includes_low=True, includes_high=True)
    return matcher if isinstance(matcher, m.Numeric) else None


def _touches(lower: m.Numeric, upper: m.Numeric) -> bool:
    meet = upper.low == lower.high and (lower.includes_high or upper.includes_low)
    return meet or upper.low < lower.high


def _join_ranges(matchers: Matchers) -> Matchers:
    joined: dict[m.Matcher, Sequence[m.Matcher]] = {}
    for run, members in joined_ranges(matchers):
        if run == m.Numeric():
            # A policy cannot write a range with no bound.
            halves = [m.Numeric(high=0.0), m.Numeric(0.0, inf, includes_low=True)]
            joined |= dict.fromkeys(members, halves) if len(members) > len(halves) else {}
        elif any(isinstance(member, m.Numeric) for member in members):
            joined |= dict.fromkeys(members, (run,))
    return tuple(dict.fromkeys(new for old in matchers for new in joined.get(old, (old,))))


def _join_blocks(matchers: Matchers) -> Matchers:
    for version, network in ((4, IPv4Network), (6, IPv6Network)):
        unused = BITS[6] - BITS[version]
        blocks = {x for x in matchers if isinstance(x, m.Cidr) and x.network.version == version}
        networks = [network((x.network.number >> unused, x.mask_bits)) for x in blocks]
        joined = [
            m.Cidr(Address(version, int(each[0]) << unused), each.prefixlen)
            for each in collapse_addresses(networks)  # type: ignore[type-var]
        ]
        if len(joined) < len(blocks):
            matchers = (*(matcher for matcher in matchers if matcher not in blocks), *joined)
    return matchers


def _join_exclusions(matchers: Matchers, budget: Budget) -> Matchers:
    """A list that refuses only a few literals, or nothing, needs one operator."""
    absence = (m.Exists(False),) if m.Exists(False) in matchers else ()
    if accepts_every_value(matchers, budget):
        return (m.Exists(True), *absence)
    for matcher in matchers:
        if isinstance(matcher, m.AnythingBut) and isinstance(matcher.excluded[0], _LITERALS):
            whole = [ValueSet(matchers)]
            refused = (x for x in matcher.excluded if not covers(whole, ValueSet([x]), budget))
            return (m.AnythingBut(tuple(refused)), *absence)
    return matchers
