"""A tree as plain values, in the policies' own terms, for people to read."""

from __future__ import annotations

import json
from collections.abc import Sequence
from math import inf, isinf, nextafter
from typing import Any, TypedDict

from snsfilter.base.addresses import Address
from snsfilter.policy.printer import print_conditions
from snsfilter.tree.guards import Guard, Lookup, ValueKind, key_number
from snsfilter.tree.nodes import Node, Tree


class CheckOutline(TypedDict):
    subscriptions: list[str]
    conditions: dict[str, Any]
    same_element: bool


class SwitchOutline(TypedDict):
    path: str
    edges: dict[str, Outline]


class Outline(TypedDict):
    checks: list[CheckOutline]
    switches: list[SwitchOutline]


def outline(tree: Tree, names: Sequence[str]) -> Outline:
    def of_check(clause: int, unproved: int) -> CheckOutline:
        conditions = [tree.conditions[index] for index in tree.clauses[clause]]
        return CheckOutline(
            subscriptions=list(dict.fromkeys(names[index] for index in tree.subscribers[clause])),
            conditions=print_conditions(
                c for bit, c in enumerate(conditions) if unproved >> bit & 1
            ),
            same_element=tree.may_share_array[clause],
        )

    def of_node(node: Node) -> Outline:
        return Outline(
            checks=[of_check(*check) for check in node.checks],
            switches=[
                SwitchOutline(
                    path=switch.path,
                    edges={_label(guard): of_node(child) for guard, child in switch.edges.items()},
                )
                for switch in node.switches
            ],
        )

    return of_node(tree.root)


_WORDINGS = {
    Lookup.PREFIX: "starts with {}",
    Lookup.SUFFIX: "ends with {}",
    Lookup.FOLDED_PREFIX: "starts with {} in any case",
    Lookup.FOLDED_SUFFIX: "ends with {} in any case",
    Lookup.CONTAINS: "contains {}",
    Lookup.PRESENT: "is present",
    Lookup.ABSENT: "is absent",
}


def _label(guard: Guard) -> str:
    lookup, operand = guard
    if lookup is Lookup.EQUALS:
        kind, value = operand
        return "= " + (
            value if kind is ValueKind.KEYWORD else json.dumps(value, ensure_ascii=False)
        )
    if lookup is Lookup.NUMBER:
        return _number_range(*(key_number(key >> 64) for key in operand))
    if lookup is Lookup.ADDRESS:
        return _block(*operand)
    return _WORDINGS[lookup].format(json.dumps(operand, ensure_ascii=False))


def _number_range(first: float, last: float) -> str:
    if first == last:
        return f"= {_number(first)}"
    bounds = _bound(">", first, nextafter(first, -inf)), _bound("<", last, nextafter(last, inf))
    return " and ".join(filter(None, bounds))


def _bound(comparison: str, inside: float, outside: float) -> str:
    """Guards are closed, so an open bound shows as the neighbour that is shorter to write."""
    if isinf(outside):
        return ""
    closed, opened = _number(inside), _number(outside)
    return f"{comparison}= {closed}" if len(closed) <= len(opened) else f"{comparison} {opened}"


def _number(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def _block(first: int, last: int) -> str:
    mask_bits = 128 - (last - first).bit_length()
    # The two families share one index, so an IPv6 block with a short mask reads as IPv4 too.
    is_ipv4 = first % 2**96 == 0 and (mask_bits < 32 or first == last)
    address = Address(4 if is_ipv4 else 6, first)
    return f"is address {address}" if first == last else f"is in {address}/{mask_bits}"
