"""The decision-tree IR."""

from __future__ import annotations

from dataclasses import dataclass

from snsfilter.policy import Condition
from snsfilter.tree.guards import Guard

Check = tuple[int, int]
"""A clause's index, and a bit for each of its conditions that the edges above have not proved."""


@dataclass(slots=True)
class Node:
    """A message that gets here is put to every check, and follows every edge that it satisfies."""

    switches: list[Switch]
    checks: list[Check]


@dataclass(slots=True)
class Switch:
    path: str
    edges: dict[Guard, Node]


@dataclass(slots=True)
class Tree:
    """Equal conditions are stored once, and so are equal clauses, with all their subscribers."""

    conditions: list[Condition]
    clauses: list[tuple[int, ...]]
    subscribers: list[list[int]]
    root: Node

    def may_share_array(self, clause: int) -> bool:
        """Only paths that start alike can pass through one array."""
        members = self.clauses[clause]
        return len({self.conditions[i].path.partition(".")[0] for i in members}) < len(members)
