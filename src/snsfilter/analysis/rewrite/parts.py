"""Cut a policy into parts that share no path, and write such parts as a policy again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from snsfilter.analysis.rewrite.branches import Branch, Factored, as_branches, factor
from snsfilter.base.errors import Pointer
from snsfilter.policy.clauses import expand
from snsfilter.policy.printer import print_matchers
from snsfilter.policy.syntax import AllOf, AnyOf, Leaf, Syntax, leaves

MAX_EXPANDED_CONDITIONS = 50_000

Keys = tuple[str, ...]
"""The keys that lead through nested objects."""


class PolicyPart(NamedTuple):
    """An object holds only one `$or`, so each part keeps the `place` that its own came from."""

    branches: list[Branch]
    place: Keys = ()


def can_expand(*pieces: Syntax) -> bool:
    return sum(_expanded_size(piece)[1] for piece in pieces) <= MAX_EXPANDED_CONDITIONS


def _expanded_size(syntax: Syntax) -> tuple[int, int]:
    """How many clauses there would be, and how many conditions in all of them."""
    if isinstance(syntax, Leaf):
        return 1, 1
    if isinstance(syntax, AnyOf):
        sizes = list(map(_expanded_size, syntax.branches))
        return sum(clauses for clauses, _ in sizes), sum(total for _, total in sizes)
    sizes = list(map(_expanded_size, syntax.members))
    product = prod(clauses for clauses, _ in sizes)
    return product, sum(product // clauses * total for clauses, total in sizes)


def split(syntax: AllOf) -> list[PolicyPart] | None:
    """None when even the parts are too large to multiply out."""
    groups = _groups(list(_members(syntax)))
    if not can_expand(*groups):
        return None
    parts = []
    for group in groups:
        places = [_keys(each.pointer) for each in group.members if isinstance(each, AnyOf)]
        outermost = min(places, key=lambda keys: len(_prefix(keys)), default=())
        parts.append(PolicyPart(as_branches(expand(group)), outermost))
    return parts


def _members(syntax: AllOf) -> Iterator[Leaf | AnyOf]:
    for member in syntax.members:
        yield from _members(member) if isinstance(member, AllOf) else [member]


def _groups(members: Sequence[Leaf | AnyOf]) -> list[AllOf]:
    """Members that share a path stay together and in order: the later replaces the earlier."""
    leaders = list(range(len(members)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[str, int] = {}
    for index, member in enumerate(members):
        for leaf in leaves(member):
            leaders[leader(index)] = leader(first_with.setdefault(leaf.path, index))
    groups: dict[int, list[Syntax]] = {}
    for index, member in enumerate(members):
        groups.setdefault(leader(index), []).append(member)
    return [AllOf(tuple(group)) for group in groups.values()]


def spellings(syntax: AllOf) -> dict[str, Keys]:
    """For each path, the least nested way that the policy writes it."""
    deepest_first = sorted(leaves(syntax), key=lambda leaf: -leaf.depth)
    return {leaf.path: _keys(leaf.pointer) for leaf in deepest_first}


def write(parts: Sequence[PolicyPart], spelled: Mapping[str, Keys] | None) -> dict[str, Any]:
    """Without `spelled`, keys are joined with dots. Keys may collide, so ask `holds_just`."""
    document: dict[str, Any] = {}
    has_one_choice = sum(len(part.branches) > 1 for part in parts) == 1
    for branches, place in parts:
        if spelled is None and place:
            place = () if has_one_choice else (".".join(place),)
        _write(factor(branches), document, (), place, spelled or {})
    return document


def _write(
    factored: Factored, into: dict[str, Any], at: Keys, place: Keys, spelled: Mapping[str, Keys]
) -> dict[str, Any]:
    for term in factored.terms:
        keys = spelled.get(term.path, ())
        is_below = len(keys) > len(at) and keys[: len(at)] == at
        keys = keys[len(at) :] if is_below else (term.path.removeprefix(_prefix(at)),)
        _put(into, keys, print_matchers(term.matchers))
    if factored.choice:
        branches = [_write(branch, {}, place, place, spelled) for branch in factored.choice]
        _put(into, (*place[len(at) :], "$or"), branches)
    return into


def _put(document: dict[str, Any], keys: Keys, value: object) -> None:
    for key in keys[:-1]:
        if not isinstance(document.get(key), dict):
            document[key] = {}
        document = document[key]
    document[keys[-1]] = value


def holds_just(syntax: AllOf, parts: Sequence[PolicyPart]) -> bool:
    """Whether a policy, read back by the parser, expands to exactly the branches of the parts."""
    owners = {t.path: i for i, part in enumerate(parts) for branch in part.branches for t in branch}
    groups: dict[int | None, list[Syntax]] = {index: [] for index in range(len(parts))}
    for member in _members(syntax):
        groups.setdefault(owners.get(next(leaves(member)).path), []).append(member)
    return None not in groups and all(
        set(map(frozenset, as_branches(expand(AllOf(tuple(groups[index]))))))
        == set(map(frozenset, part.branches))
        for index, part in enumerate(parts)
    )


def _keys(pointer: Pointer) -> Keys:
    return tuple(step for step in pointer if isinstance(step, str) and step != "$or")


def _prefix(keys: Keys) -> str:
    return "".join(f"{key}." for key in keys)
