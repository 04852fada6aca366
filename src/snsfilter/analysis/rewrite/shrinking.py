"""Rewrite a policy to fewer keys and combinations, by steps that each keep its meaning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from snsfilter.analysis.rewrite.branches import Branch, Term, drop_covered, merge
from snsfilter.analysis.rewrite.parts import Keys, PolicyPart, holds_just, spellings, split, write
from snsfilter.analysis.rewrite.value_lists import accepts_every_value, shorten
from snsfilter.analysis.solver.prover import DEFAULT_STEPS
from snsfilter.analysis.solver.search import root_of
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.base.errors import PolicyError, Refusal
from snsfilter.policy import LONGEST_PARSED, Checked, Policy, Scope, check
from snsfilter.policy import matchers as m
from snsfilter.policy.decode import decode, encode, size_fault
from snsfilter.policy.limits import count_combinations, count_keys, limit_faults
from snsfilter.policy.parser import parse
from snsfilter.policy.printer import print_syntax
from snsfilter.policy.syntax import AllOf, AnyOf, Leaf, Syntax, leaves

_LIMITS = (Refusal.SIZE, Refusal.KEYS, Refusal.COMBINATIONS, Refusal.WILDCARDS)

# Python refuses to print an integer of more than 4,300 digits.
_LARGEST_COUNT = 10**100

_Node = TypeVar("_Node", bound=Syntax)


@dataclass(frozen=True, slots=True)
class Shrunk:
    """A policy that matches the same messages, with the counts that the parser finds in it."""

    policy: dict[str, Any]
    keys: int
    combinations: int
    keys_before: int
    combinations_before: int
    refusal: str | None
    """Why SNS would still refuse it."""
    changed: bool = False
    uses_dots: bool = False
    """It fits only because nested keys were joined with dots."""
    cut_short: bool = False
    """The work budget ran out, so a smaller policy may have been missed."""

    @property
    def fits(self) -> bool:
        return self.refusal is None


def shrink(
    policy: Policy | Mapping[str, Any] | str,
    scope: str = Scope.ATTRIBUTES,
    *,
    budget: int = 3 * DEFAULT_STEPS,
) -> Shrunk:
    """Smaller, though not always smallest. The policy may be over SNS's limits.

    Raises `PolicyError` for any other fault. A parsed policy keeps its own scope.
    """
    if isinstance(policy, Policy):
        return shrink(policy.text, policy.scope, budget=budget)
    text = policy if isinstance(policy, str) else encode(policy)
    return shrink_checked(check(text, scope), budget)


def shrink_checked(checked: Checked, budget: int = 3 * DEFAULT_STEPS) -> Shrunk:
    """As `shrink`, for a policy that is fully known and already parsed."""
    if fault := meaningless(checked):
        raise fault
    assert checked.text is not None
    assert checked.scope
    rewriter = _Rewriter(checked.syntax, checked.scope, Budget(budget), Budget(budget))
    best = rewriter.best(cast("dict[str, Any]", decode(checked.text)))
    return replace(best, cut_short=rewriter.ran_out)


def meaningless(checked: Checked) -> PolicyError | None:
    """The fault that leaves a policy with no meaning. To be too large for SNS is not one."""
    if len(checked.text or "") > LONGEST_PARSED:
        return checked.faults[0]
    return next((fault for fault in checked.faults if fault.rule not in _LIMITS), None)


def reported_combinations(syntax: AllOf) -> int:
    return min(count_combinations(syntax), _LARGEST_COUNT)


class _Rewriter(Struct):
    """Merging has its own budget, since it matters most and must not starve for a hard proof."""

    syntax: AllOf
    scope: Scope
    proofs: Budget
    merges: Budget
    too_large: bool = False

    @property
    def ran_out(self) -> bool:
        return self.too_large or min(self.proofs.left, self.merges.left) < 0

    def best(self, document: dict[str, Any]) -> Shrunk:
        original = self._counted(document, self.syntax)
        tidy = self._with_short_lists(self.syntax)
        parts = split(tidy)
        self.too_large = parts is None
        stages = list(self._stages(parts)) if parts else []
        spelled = spellings(tidy)
        printed = print_syntax(tidy)
        rewrites = [self._counted(printed, parse(printed)[0]), *self._written(stages, spelled)]
        # These change how the policy reads, so they are kept only where they make it fit.
        if not any(rewrite.fits for rewrite in (original, *rewrites)):
            affixed = [_each_branch(stage, _with_affixes) for stage in stages]
            fitting = [each for each in self._written(affixed, spelled) if each.fits]
            rewrites += fitting or [x for x in self._written(stages + affixed, None) if x.fits]
        better = [rewrite for rewrite in rewrites if _improves(rewrite, original)]
        if not better:
            return original
        return replace(
            min(better, key=lambda x: (not x.fits, x.keys, x.combinations)), changed=True
        )

    def _with_short_lists(self, syntax: _Node) -> _Node:
        if isinstance(syntax, Leaf):
            return structs.replace(syntax, matchers=shorten(syntax.matchers, self.proofs))
        if isinstance(syntax, AnyOf):
            return structs.replace(
                syntax, branches=tuple(map(self._with_short_lists, syntax.branches))
            )
        assert isinstance(syntax, AllOf)
        taken = {member.pointer[-1] for member in syntax.members}
        members = (_as_one_key(member, taken) or member for member in syntax.members)
        return structs.replace(syntax, members=tuple(map(self._with_short_lists, members)))

    def _stages(self, parts: list[PolicyPart]) -> Iterator[list[PolicyPart]]:
        """Dropping single values can spoil a shared condition, so both results compete."""
        parts = [self._simplified(part, values=False) for part in parts]
        yield parts
        roots = Counter(map(root_of, {leaf.path for leaf in leaves(self.syntax)}))
        parts = _each_branch(
            parts, lambda branch: tuple(t for t in branch if not self._always_holds(t, roots))
        )
        # With no key left, messages that SNS cannot read would start to pass.
        if parts := [self._simplified(part, values=True) for part in parts if all(part.branches)]:
            yield parts

    def _simplified(self, part: PolicyPart, *, values: bool) -> PolicyPart:
        branches, count = part.branches, None
        while 1 < len(branches) != count:
            branches = merge(branches, self.merges, self.proofs)
            count = len(branches)
            fewer = drop_covered(branches, self.proofs, values=values)
            branches = merge(fewer, self.merges, self.proofs) if fewer != branches else branches
        return PolicyPart(branches, part.place)

    def _always_holds(self, term: Term, roots: Counter[str]) -> bool:
        """Beside another path of its root, even this asks for both to be in one element."""
        if m.Exists(False) in term.members and roots[root_of(term.path)] == 1:
            with suppress(OutOfBudgetError):
                return accepts_every_value(term.matchers, self.proofs)
        return False

    def _written(
        self, stages: Sequence[list[PolicyPart]], spelled: Mapping[str, Keys] | None
    ) -> Iterator[Shrunk]:
        for parts in stages:
            document = write(parts, spelled)
            syntax, faults = parse(document)
            if not faults and holds_just(syntax, parts):
                is_nested = any(leaf.depth > 1 for leaf in leaves(self.syntax))
                counted = self._counted(document, syntax)
                yield replace(counted, uses_dots=is_nested and spelled is None)

    def _counted(self, document: dict[str, Any], syntax: AllOf) -> Shrunk:
        fault: PolicyError | None = size_fault(encode(document))
        fault = fault or next(limit_faults(syntax, self.scope), None)
        return Shrunk(
            document,
            count_keys(syntax),
            reported_combinations(syntax),
            count_keys(self.syntax),
            reported_combinations(self.syntax),
            fault.problem if fault else None,
        )


def _as_one_key(member: Syntax, taken: Collection[str | int]) -> Leaf | None:
    """A `$or` over one key, merged before any part is multiplied out."""
    if not isinstance(member, AnyOf) or any(len(each.members) > 1 for each in member.branches):
        return None
    keys = [each.members[0] for each in member.branches if isinstance(each.members[0], Leaf)]
    first = next(leaves(member))
    if len(keys) < len(member.branches) or first.pointer[-1] in taken:
        return None
    if any(key.path != first.path for key in keys):
        return None
    return structs.replace(
        first, matchers=tuple(matcher for key in keys for matcher in key.matchers)
    )


def _improves(rewrite: Shrunk, original: Shrunk) -> bool:
    if rewrite.fits != original.fits:
        return rewrite.fits
    savings = (original.keys - rewrite.keys, original.combinations - rewrite.combinations)
    return min(savings) >= 0 and any(savings)


def _each_branch(parts: list[PolicyPart], change: Callable[[Branch], Branch]) -> list[PolicyPart]:
    return [PolicyPart(list(map(change, branches)), place) for branches, place in parts]


def _with_affixes(branch: Branch) -> Branch:
    """A prefix or suffix scores no wildcard points."""

    def affix(matcher: m.Matcher) -> m.Matcher:
        match matcher:
            case m.Wildcard((text, "")):
                return m.Prefix(text)
            case m.Wildcard(("", text)):
                return m.Suffix(text)
        return matcher

    return tuple(Term.of(term.path, map(affix, term.matchers)) for term in branch)
