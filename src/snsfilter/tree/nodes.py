"""The decision-tree IR."""

from __future__ import annotations

from msgspec import Struct

from snsfilter.policy import Condition
from snsfilter.tree.guards import Guard

MOST_SIEVED = 256
"""The checks that one sieve has bits for."""

Check = tuple[int, int]
"""A clause's index, and a bit for each of its conditions that the edges above have not proved."""


class Node(Struct):
    """A message that gets here is put to every check, and follows every edge that it satisfies."""

    switches: list[Switch]
    checks: list[Check]
    is_sieved: bool = False
    """Whether the checks are made all at once, by `sieves`."""


class Switch(Struct):
    path: str
    edges: dict[Guard, Node]


class Tree(Struct):
    """Equal conditions are stored once, and so are equal clauses, with all their subscribers."""

    conditions: list[Condition]
    clauses: list[tuple[int, ...]]
    subscribers: list[list[int]]
    may_share_array: list[bool]
    """For each clause, whether two of its paths start alike, and so can pass through one array."""
    shared_literals: dict[str, int]
    root: Node
