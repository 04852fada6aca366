"""Count a policy against SNS's limits, by arithmetic on its syntax and with no expansion."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from math import prod
from typing import assert_never

from snsfilter.base.errors import PolicyError, Refusal
from snsfilter.base.text import printable, quoted
from snsfilter.policy.matchers import Wildcard, operands
from snsfilter.policy.syntax import SCOPE_OPTION, AllOf, AnyOf, Leaf, Scope, Syntax, leaves

MAX_KEYS = 5
MAX_COMBINATIONS = 150
MAX_STARS = 3
MAX_WILDCARD_POINTS = 100
MAX_POLICIES_PER_TOPIC = 200

_TERMS_SHOWN = 8
_LARGEST_SHOWN = 10**15


def count_keys(syntax: Syntax) -> int:
    """Leaves count, parents do not, and a name counts again in each branch that repeats it."""
    return len(list(leaves(syntax)))


def _leaf_combinations(leaf: Leaf) -> int:
    return len(leaf.matchers) * leaf.depth


def count_combinations(syntax: Syntax, worth: Callable[[Leaf], int] = _leaf_combinations) -> int:
    match syntax:
        case Leaf():
            return worth(syntax)
        case AllOf():
            return prod(map(count_combinations, syntax.members, repeat(worth)))
        case AnyOf():
            return sum(map(count_combinations, syntax.branches, repeat(worth))) or 1
        case _:
            assert_never(syntax)


def pattern_points(pattern: Wildcard) -> int:
    return pattern.stars if pattern.stars < 2 else 3 * pattern.stars


def limit_faults(syntax: AllOf, scope: Scope) -> Iterator[PolicyError]:
    """Every limit that the policy breaks, in the order that SNS reports them."""
    keys = list(leaves(syntax))
    if scope is Scope.ATTRIBUTES and (nested := next((k for k in keys if k.depth > 1), None)):
        yield _nesting_fault(nested)
    if len(keys) > MAX_KEYS:
        yield _keys_fault(keys)
    if (combinations := count_combinations(syntax)) > MAX_COMBINATIONS:
        yield _combinations_fault(syntax, combinations, keys)
    yield from _wildcard_faults(keys)


def nesting_remedy(scope_option: str) -> str:
    return f"set `{scope_option}` to `MessageBody`, or give the key an array of values or operators"


def _nesting_fault(leaf: Leaf) -> PolicyError:
    from_top = (i for i, step in enumerate(leaf.pointer) if isinstance(step, str) and step != "$or")
    parent = leaf.pointer[: next(from_top) + 1]
    return PolicyError(
        Refusal.NESTING,
        f"{quoted(str(parent[-1]))} holds an object, and only `MessageBody` scope allows nesting",
        nesting_remedy(SCOPE_OPTION),
        "Filter policy scope MessageAttributes does not support nested filter policy",
        parent,
    )


def _keys_fault(keys: list[Leaf]) -> PolicyError:
    paths = [leaf.path for leaf in keys]
    remedy = "drop a key, or have the publisher combine two fields into one"
    if len(set(paths)) < len(paths):
        remedy = "a name counts again in each `$or` branch, so merge the branches that share a key"
    return PolicyError(
        Refusal.KEYS,
        f"policy has {len(keys)} keys ({_joined(', ', [quoted(path) for path in paths])}); "
        f"SNS allows {MAX_KEYS}",
        remedy,
        f"Filter policy can not have more than {MAX_KEYS} keys",
    )


def _combinations_fault(syntax: AllOf, combinations: int, keys: list[Leaf]) -> PolicyError:
    total = str(combinations) if combinations <= _LARGEST_SHOWN else f"over {_LARGEST_SHOWN:,}"
    widest = max(keys, key=lambda leaf: len(leaf.matchers), default=None)
    if widest and len(widest.matchers) > 1:
        remedy = f"split the values of {quoted(widest.path)} across two subscriptions"
    else:
        remedy = "each level of nesting multiplies the count, so use fewer nested keys"
    return PolicyError(
        Refusal.COMBINATIONS,
        f"policy has {total} combinations and SNS allows {MAX_COMBINATIONS}: "
        f"{_arithmetic(syntax)} = {total}",
        remedy,
        "Filter policy is too complex",
    )


def _arithmetic(syntax: Syntax) -> str:
    match syntax:
        case Leaf():
            depth = f" x depth {syntax.depth}" if syntax.depth > 1 else ""
            return f"{printable(syntax.path)} ({len(syntax.matchers)}{depth})"
        case AllOf():
            return _joined(" x ", list(map(_arithmetic, syntax.members))) or "1"
        case AnyOf():
            return f"[{_joined(' + ', list(map(_arithmetic, syntax.branches))) or 1}]"
        case _:
            assert_never(syntax)


def _wildcard_faults(keys: list[Leaf]) -> Iterator[PolicyError]:
    """Only the patterns that have stars score, which is the lowest reading of AWS's guide."""
    scores: list[tuple[Leaf, list[int]]] = []
    for leaf in keys:
        points = []
        for index, matcher in enumerate(leaf.matchers):
            for pattern in operands(matcher):
                if type(pattern) is not Wildcard:
                    continue
                if pattern.stars > MAX_STARS:
                    yield _stars_fault(pattern, leaf, index)
                elif pattern.stars and pattern is matcher:
                    points.append(pattern_points(pattern))
        if points:
            scores.append((leaf, points))
    total = sum(sum(points) * len(points) for _, points in scores)
    if total > MAX_WILDCARD_POINTS:
        terms = [f"{printable(k.path)} ({sum(p)} points x {len(p)} patterns)" for k, p in scores]
        yield PolicyError(
            Refusal.WILDCARDS,
            f"wildcards score {total} points and SNS allows {MAX_WILDCARD_POINTS}: "
            f"{_joined(' + ', terms)} = {total}",
            "use `prefix` or `suffix`, which score nothing, or split it across subscriptions",
            "Wildcard complexity too high",
        )


def _stars_fault(pattern: Wildcard, leaf: Leaf, index: int) -> PolicyError:
    return PolicyError(
        Refusal.WILDCARDS,
        f"this pattern has {pattern.stars} stars; SNS allows {MAX_STARS}",
        "let one star cover two of the gaps",
        "Wildcard complexity too high: pattern exceeds maximum allowed wildcards",
        (*leaf.pointer, index),
    )


def _joined(separator: str, terms: Sequence[str]) -> str:
    more = [f"{len(terms) - _TERMS_SHOWN} more"] if len(terms) > _TERMS_SHOWN else []
    return separator.join([*terms[:_TERMS_SHOWN], *more])
