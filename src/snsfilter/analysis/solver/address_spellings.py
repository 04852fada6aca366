"""Search every spelling of a run of IP addresses for one that string patterns accept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from ipaddress import IPv6Address, summarize_address_range

from snsfilter.analysis.solver.automata import Product, advance, is_accepting
from snsfilter.analysis.solver.value_sets import Block
from snsfilter.base.budget import Budget

Reached = dict[Product, str]
"""Each state that some start of a spelling leads to, with one such start."""


def find_spelling(block: Block, first: Product, budget: Budget) -> str | None:
    version, low, high = block
    spell = _spell_v4 if version == 4 else _spell_v6

    def in_network(low: int, high: int) -> str | None:
        """Within an aligned network each digit ranges on its own, whatever the others are."""
        spelled = spell({first: ""}, low, high, budget)
        return next((text for product, text in spelled.items() if is_accepting(product)), None)

    # A run can be hundreds of networks, and the one around them all often settles it.
    host_mask = (1 << (low ^ high).bit_length()) - 1
    if in_network(low & ~host_mask, low | host_mask) is None:
        return None
    networks = summarize_address_range(IPv6Address(low), IPv6Address(high))
    return next(filter(None, (in_network(int(each[0]), int(each[-1])) for each in networks)), None)


def _spell_v4(reached: Reached, low: int, high: int, budget: Budget) -> Reached:
    for index, octet in enumerate(_digits(low, high, bits=8, length=4)):
        dot = "." if index else ""
        padded = (f"{dot}{number:0{width}}" for width in (1, 2, 3) for number in octet)
        reached = _extend(reached, dict.fromkeys(padded), budget) if reached else {}
    return reached


def _spell_v6(reached: Reached, low: int, high: int, budget: Budget) -> Reached:
    """Follows three kinds of start: before the `::`, inside the zeros it hides, and after it."""
    nibbles = list(_digits(low, high, bits=4, length=32))
    before: Reached = reached
    inside: Reached = {}
    after: Reached = {}
    for index in range(0, len(nibbles), 4):
        group = nibbles[index : index + 4]
        colon = ":" if index else ""
        is_zero = all(0 in nibble for nibble in group)
        before, inside, after = (
            _spell_group(_extend(before, [colon], budget), group, budget),
            _extend(before, ["::"], budget) | inside if is_zero else {},
            _spell_group(_extend(after, [colon], budget) | inside, group, budget),
        )
    return before | after | inside


def _spell_group(reached: Reached, group: list[range], budget: Budget) -> Reached:
    """Leading zeros may be left out, but not the last digit."""
    written: Reached = {}
    for nibble in group:
        digits = dict.fromkeys(f"{digit:{case}}" for case in "xX" for digit in nibble)
        written = _extend(written | reached, digits, budget)
        if 0 not in nibble:
            reached = {}
    return written


def _digits(low: int, high: int, *, bits: int, length: int) -> Iterator[range]:
    mask = (1 << bits) - 1
    for shift in range(bits * (length - 1), -1, -bits):
        yield range(low >> shift & mask, (high >> shift & mask) + 1)


def _extend(reached: Reached, pieces: Iterable[str], budget: Budget) -> Reached:
    extended: Reached = {}
    budget.spend(5)
    for piece in pieces:
        for product, text in reached.items():
            if after := advance(product, piece, budget):
                extended.setdefault(after, text + piece)
    return extended
