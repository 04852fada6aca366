"""Simplify an OR of branches: merge them, drop what is covered, factor out what is shared.

Every step holds whatever other conditions stand beside the branches, so the parts of a policy that
share no path can be simplified one at a time, without multiplying them out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from snsfilter.analysis.rewrite.value_lists import Matchers, shorten
from snsfilter.analysis.solver.search import Compiler, Search, Tests
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.policy import Clause, Condition
from snsfilter.policy.matchers import Matcher


@dataclass(frozen=True, slots=True)
class Term:
    """A condition that equals another with the same alternatives in any order."""

    path: str
    members: frozenset[Matcher]
    matchers: Matchers = field(compare=False)

    @classmethod
    def of(cls, path: str, matchers: Iterable[Matcher]) -> Self:
        ordered = tuple(matchers)
        return cls(path, frozenset(ordered), ordered)


Branch = tuple[Term, ...]


class Factored(NamedTuple):
    """All of `terms`, and one of `choice` unless that is empty."""

    terms: Sequence[Term]
    choice: Sequence[Factored] = ()


def as_branches(clauses: Sequence[Clause]) -> list[Branch]:
    # Clauses share their conditions, and hashing a long list once for each would be quadratic.
    conditions = {id(condition): condition for clause in clauses for condition in clause}
    terms = {key: Term.of(each.path, each.matchers) for key, each in conditions.items()}
    return [tuple(terms[id(condition)] for condition in clause) for clause in clauses]


def as_clause(branch: Branch) -> Clause:
    return tuple(Condition(term.path, term.matchers) for term in branch)


def merge(branches: list[Branch], budget: Budget, proofs: Budget) -> list[Branch]:
    """By the distributive law, branches that differ at one path are one with both lists."""
    with suppress(OutOfBudgetError):
        while len(branches) > 1:
            merged = _merge_once(branches, budget, proofs)
            if len(merged) == len(branches):
                break
            branches = merged
    return branches


def _merge_once(branches: list[Branch], budget: Budget, proofs: Budget) -> list[Branch]:
    groups: dict[tuple[str, frozenset[Term]], dict[int, Term]] = defaultdict(dict)
    for index, branch in enumerate(branches):
        budget.spend(len(branch) ** 2)
        whole = frozenset(branch)
        for term in branch:
            groups[term.path, whole - {term}][index] = term
    untouched = dict(enumerate(branches))
    merged = {}
    for (path, _), group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0][0])):
        indexes = [index for index in group if index in untouched]
        if len(indexes) > 1:
            both = tuple(matcher for index in indexes for matcher in group[index].matchers)
            first, *_ = [untouched.pop(index) for index in indexes]
            merged[indexes[0]] = _with_term(first, Term.of(path, shorten(both, proofs)))
    return [branch for _, branch in sorted((untouched | merged).items())]


def _with_term(branch: Branch, new: Term) -> Branch:
    return tuple(new if term.path == new.path else term for term in branch)


def drop_covered(branches: list[Branch], budget: Budget, *, values: bool) -> list[Branch]:
    """Drop each branch that the others cover, and with `values` each such value of a branch."""
    kept = dict(enumerate(branches))
    with suppress(OutOfBudgetError):
        compiler = Compiler()

        def tests(branch: Branch) -> Tests:
            budget.spend(sum(len(term.matchers) for term in branch))
            return compiler.tests(as_clause(branch))

        def is_covered(branch: Branch, others: list[Tests]) -> bool:
            return Search([[tests(branch)]], others, budget).run() is None

        compiled = {index: tests(branch) for index, branch in kept.items()}
        paths = [{term.path for term in branch} for branch in branches]
        for index in reversed(range(len(branches))):
            budget.spend(len(kept) // 5)
            # A branch with a further path may fail by having it in another element of an array.
            others = [compiled[i] for i in kept if i != index and paths[i] <= paths[index]]
            if others and is_covered(kept[index], others):
                del kept[index]
            elif others and values:
                for term in (term for term in branches[index] if len(term.matchers) > 1):
                    alone = (
                        _with_term(kept[index], Term.of(term.path, [x])) for x in term.matchers
                    )
                    pairs = zip(term.matchers, alone, strict=True)
                    needed = (x for x, branch in pairs if not is_covered(branch, others))
                    kept[index] = _with_term(kept[index], Term.of(term.path, needed))
                compiled[index] = tests(kept[index])
    return list(kept.values())


def factor(branches: Sequence[Branch]) -> Factored:
    """Write each condition that several branches share once, the most shared first."""
    holders: dict[Term, list[int]] = defaultdict(list)
    for index, branch in enumerate(branches):
        for term in branch:
            holders[term].append(index)
    common = [term for term in branches[0] if len(holders[term]) == len(branches)]
    if len(branches) == 1:
        return Factored(common)
    for term in common:
        del holders[term]
    rests = {i: tuple(t for t in branch if t in holders) for i, branch in enumerate(branches)}
    groups = {}
    for indexes in sorted(holders.values(), key=len, reverse=True):
        if len(free := [index for index in indexes if index in rests]) > 1:
            groups[free[0]] = factor([rests.pop(index) for index in free])
    groups |= {index: Factored(rest) for index, rest in rests.items()}
    return Factored(common, [groups[index] for index in sorted(groups)])
