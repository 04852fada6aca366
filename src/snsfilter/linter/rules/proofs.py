"""Warnings that rest on a proof. What cannot be proved within the budget is not reported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from snsfilter import analysis
from snsfilter.analysis.rewrite.value_lists import (
    Matchers,
    accepts_every_value,
    covered_indexes,
    joined_ranges,
)
from snsfilter.analysis.solver.prover import DEFAULT_STEPS, Prover
from snsfilter.analysis.solver.value_sets import ValueSet
from snsfilter.analysis.solver.values import covers
from snsfilter.analysis.solver.witness import can_hold
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.base.errors import PolicyError
from snsfilter.base.text import counted, json_line, quoted
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import rule
from snsfilter.policy.matchers import AnythingBut, Exists, Matcher, Numeric
from snsfilter.policy.printer import print_matcher
from snsfilter.policy.syntax import Leaf

# Lint asks about every policy of a repository, so each question gets less than `diff` gives it.
_STEPS = DEFAULT_STEPS // 4
_LONGEST_REWRITE = 10_000


@rule("never-matches", Severity.WARNING)
def never_matches(variant: PolicyVariant) -> Iterator[Problem]:
    """It is proved that no message which Publish accepts can match.

    The help names the key at fault, when one key is.

    ```yaml
    # Before
    FilterPolicy: {order/source: [shop]}
    # After
    FilterPolicy: {order.source: [shop]}
    ```
    """
    policy = variant.policy
    if policy and Prover().matches_nothing(policy, Budget(_STEPS)):
        message = "no message can match this policy, so the subscription receives nothing"
        yield Problem(variant.span, message, next(_dead_keys(variant), None))


def _dead_keys(variant: PolicyVariant) -> Iterator[str]:
    for leaf in variant.leaves:
        with suppress(OutOfBudgetError):
            if variant.scope and not can_hold(variant.scope, leaf.path):
                yield f"no message can hold {quoted(leaf.path)}; rename the key"
            elif covers([], ValueSet(leaf.matchers), Budget(_STEPS)):
                yield f"no value meets the alternatives of {quoted(leaf.path)}; widen them"


@rule("excludes-nothing", Severity.WARNING)
def excludes_nothing(variant: PolicyVariant) -> Iterator[Problem]:
    """A list lets through what it seems to exclude, because any one alternative is enough.

    Write one `anything-but` list, or one range.

    ```yaml
    # Before
    FilterPolicy: {tier: [{anything-but: guest}, {anything-but: staff}]}
    # After
    FilterPolicy: {tier: [{anything-but: [guest, staff]}]}
    ```
    """
    for leaf in _lists(variant):
        if complaint := _failed_exclusion(leaf):
            yield Problem(variant.span_of(leaf.pointer), *complaint)


def _failed_exclusion(leaf: Leaf) -> tuple[str, str] | None:
    """The message and the help."""
    key, budget = quoted(leaf.path), Budget(_STEPS)
    if any(run == Numeric() for run, _ in joined_ranges(leaf.matchers)):
        return (
            f"the ranges of {key} are alternatives, and together they cover every number",
            'for a number between two bounds write one range, as in `[">=", 1, "<", 9]`',
        )
    exclusions = [each for each in dict.fromkeys(leaf.matchers) if isinstance(each, AnythingBut)]
    remedy = (
        "put all that is to be excluded in one `anything-but` list"
        if len(exclusions) > 1
        else "any one alternative is enough, so remove those that name the excluded values"
    )
    with suppress(OutOfBudgetError):
        if exclusions and Exists(True) not in leaf.matchers:
            if accepts_every_value(leaf.matchers, budget):
                return f"every value of {key} passes one of its alternatives", remedy
            either = [ValueSet(exclusions)] if len(exclusions) > 1 else []
            for named in (named for each in exclusions if either for named in each.excluded):
                if covers(either, ValueSet([named]), budget):
                    return f"{_shown(named)} passes {key} through another `anything-but`", remedy
    return None


@rule("redundant-value", Severity.WARNING)
def redundant_value(variant: PolicyVariant) -> Iterator[Problem]:
    """A value is repeated, or the rest of its list already accepts it.

    It still counts towards the 150 combinations.

    ```yaml
    # Before
    FilterPolicy: {event: [{prefix: order.}, order.paid]}
    # After
    FilterPolicy: {event: [{prefix: order.}]}
    ```
    """
    for leaf in _lists(variant):
        if _failed_exclusion(leaf):
            continue
        with suppress(OutOfBudgetError):
            for index in covered_indexes(leaf.matchers, Budget(_STEPS)):
                yield Problem(
                    variant.span_of((*leaf.pointer, index)),
                    f"{_shown(leaf.matchers[index])} {_why_redundant(leaf.matchers, index)}",
                    "remove it, since it counts towards the limit on combinations",
                )


def _why_redundant(matchers: Matchers, index: int) -> str:
    if matchers.index(matchers[index]) < index:
        return "is listed twice"
    return "accepts nothing that the rest of its list does not"


def _lists(variant: PolicyVariant) -> list[Leaf]:
    """Only those of a valid and fully known policy, since others may hold placeholders."""
    return [leaf for leaf in variant.leaves if len(leaf.matchers) > 1 and variant.policy]


def _shown(matcher: Matcher) -> str:
    return quoted(json_line(print_matcher(matcher)))


def with_rewrite(variant: PolicyVariant, problem: Problem) -> Problem:
    """A problem of size, with a rewrite as its help when one is found that fits."""
    if variant.text is None or variant.scope is None:
        return problem
    try:
        shrunk = analysis.shrink(variant.text, variant.scope, budget=_STEPS)
    except PolicyError:
        return problem
    if not shrunk.fits:
        return problem
    counts = f"{counted(shrunk.keys, 'key')} and {counted(shrunk.combinations, 'combination')}"
    if shrunk.uses_dots:
        counts += " (if dots add no depth, which AWS does not say)"
    text = json_line(shrunk.policy)
    if len(text) > _LONGEST_REWRITE:
        return replace(problem, help=f"`snsfilter shrink` prints the same policy with {counts}")
    return replace(problem, help=f"this matches the same messages with {counts}: {text}")
