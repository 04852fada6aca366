"""Notes on verdicts that rest on behaviour which nobody has recorded on SNS."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import combinations

from snsfilter.base.errors import Refusal
from snsfilter.base.text import quoted
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import rule
from snsfilter.linter.rules.mistakes import in_rival_branches
from snsfilter.policy import Scope
from snsfilter.policy.decode import MAX_BYTES, decode, encode, size_fault
from snsfilter.policy.grammar import PLACEHOLDER
from snsfilter.policy.limits import (
    MAX_COMBINATIONS,
    MAX_WILDCARD_POINTS,
    count_combinations,
    pattern_points,
)
from snsfilter.policy.matchers import AnythingBut, Exists, Matcher, Wildcard, operands
from snsfilter.policy.syntax import Leaf

_TRY_IT = "try it on a test subscription before you rely on it"


@rule("unverified-behaviour", Severity.NOTE)
def unverified_behaviour(variant: PolicyVariant) -> Iterator[Problem]:
    """The verdict rests on behaviour of SNS that is neither documented nor recorded.

    Try the policy on a test subscription. The note is raised when:

    - it would pass 150 combinations if each value of an `anything-but` list counted, or each dot
      in a key counted as a level;
    - it would pass 100 wildcard points if `anything-but`, and values beside a wildcard, scored;
    - `$or` branches list overlapping values of one key;
    - `exists: false` stands beside another key under one parent, which may be an array;
    - it is refused only for being blank, for text after its object, or for its white space.
    """
    doubts = _doubted_refusals(variant) if variant.faults else _doubted_counts(variant)
    for doubt in doubts:
        yield Problem(variant.span, doubt, _TRY_IT)
    if not variant.faults:
        yield from _doubted_matches(variant)


def _doubted_refusals(variant: PolicyVariant) -> Iterator[str]:
    text = variant.text or ""
    for fault in variant.faults:
        cause = fault.__cause__
        if isinstance(cause, json.JSONDecodeError) and (
            text.isspace() or _is_json(text[: cause.pos])
        ):
            yield "SNS may accept a blank policy, or ignore text after the policy's object"
    only_size = [fault.rule for fault in variant.faults] == [Refusal.SIZE]
    if only_size and text and variant.syntax.members and not size_fault(encode(decode(text))):
        yield f"without its white space the policy fits in {MAX_BYTES:,} bytes, which may be enough"


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _doubted_counts(variant: PolicyVariant) -> Iterator[str]:
    ways_to_count: dict[str, Callable[[Leaf], int]] = {
        "each value of an `anything-but` list": lambda leaf: leaf.depth * _values(leaf),
        "each dot of a key as a level": lambda leaf: (
            len(leaf.matchers) * (leaf.path.count(".") + 1)
        ),
    }
    for what, worth in ways_to_count.items():
        if (total := count_combinations(variant.syntax, worth)) > MAX_COMBINATIONS:
            yield f"if SNS counts {what}, this is {total:,} combinations, past {MAX_COMBINATIONS}"
    keys = variant.leaves
    has_stars = any(_stars_points(matcher) for leaf in keys for matcher in leaf.matchers)
    if has_stars and (points := sum(map(_highest_points, keys))) > MAX_WILDCARD_POINTS:
        yield (
            "if SNS scores the alternatives beside a wildcard, and `anything-but`, "
            f"this is {points:,} wildcard points, past {MAX_WILDCARD_POINTS}"
        )


def _values(leaf: Leaf) -> int:
    return sum(len(operands(matcher)) for matcher in leaf.matchers)


def _stars_points(matcher: Matcher) -> int:
    return sum(pattern_points(each) for each in operands(matcher) if isinstance(each, Wildcard))


def _highest_points(leaf: Leaf) -> int:
    points = sum(_stars_points(m) + isinstance(m, AnythingBut) for m in leaf.matchers)
    return points * len(leaf.matchers)


def _doubted_matches(variant: PolicyVariant) -> Iterator[Problem]:
    for first, second in combinations(variant.leaves, 2):
        if in_rival_branches(first, second):
            if first.path == second.path and _overlap(first, second):
                yield Problem(
                    variant.span_of(second.pointer),
                    f"two `$or` branches list overlapping values of {quoted(first.path)}, "
                    "and EventBridge, which shares SNS's matcher, then loses some of them",
                    "merge the branches, or give each value to one branch",
                )
        elif variant.scope is Scope.BODY and (parent := _shared_parent(first, second)):
            for leaf in (first, second):
                if Exists(False) in leaf.matchers:
                    yield Problem(
                        variant.span_of(leaf.pointer),
                        f"if {quoted(parent)} is an array, SNS may judge this `exists: false` "
                        "for each element, where snsfilter judges it for the whole message",
                        _TRY_IT,
                    )


def _overlap(first: Leaf, second: Leaf) -> bool:
    """Equal lists lose nothing."""
    mine, theirs = (set(leaf.matchers) - {PLACEHOLDER} for leaf in (first, second))
    return mine != theirs and not mine.isdisjoint(theirs)


def _shared_parent(first: Leaf, second: Leaf) -> str | None:
    parent, dot, _ = first.path.partition(".")
    return parent if dot and second.path.startswith(parent + dot) else None
