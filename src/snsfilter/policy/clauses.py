"""A policy's meaning: an OR of clauses, with `$or` expanded and value lists kept."""

from __future__ import annotations

from typing import assert_never

from msgspec import Struct

from snsfilter.policy.matchers import Matcher
from snsfilter.policy.syntax import AllOf, AnyOf, Leaf, Syntax


class Condition(Struct, frozen=True):
    """Holds when any matcher accepts a value at the dot-joined `path`."""

    path: str
    matchers: tuple[Matcher, ...]


Clause = tuple[Condition, ...]
"""Holds when all its conditions do. No two of them have the same path."""


def expand(syntax: AllOf) -> tuple[Clause, ...]:
    """One clause for each choice of `$or` branches, so no more than the policy's combinations."""
    return tuple([tuple(clause.values()) for clause in _extend([{}], syntax)])


def _extend(clauses: list[dict[str, Condition]], syntax: Syntax) -> list[dict[str, Condition]]:
    match syntax:
        case Leaf():
            # A path that is given twice keeps its later values: the two are not ANDed.
            condition = Condition(syntax.path, syntax.matchers)
            for clause in clauses:
                clause[syntax.path] = condition
            return clauses
        case AllOf():
            for member in syntax.members:
                clauses = _extend(clauses, member)
            return clauses
        case AnyOf():
            return [
                extended
                for branch in syntax.branches
                for extended in _extend([dict(clause) for clause in clauses], branch)
            ]
        case _:
            assert_never(syntax)
