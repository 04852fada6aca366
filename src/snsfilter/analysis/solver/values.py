"""Find one value that is in every wanted set and in no forbidden one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import chain, product

from snsfilter.analysis.solver import numbers, strings
from snsfilter.analysis.solver.automata import is_sendable
from snsfilter.analysis.solver.value_sets import Listed, ValueSet
from snsfilter.base.budget import Budget
from snsfilter.reference import Scalar


class Missing(Enum):
    """Apart from None, which is JSON's null."""

    NO_VALUE = "no value"


NO_VALUE = Missing.NO_VALUE
# Tried last, because an attribute can hold them only inside an array.
_AWKWARD: tuple[Scalar, ...] = ("", True, False, None)


def find_value(
    wanted: Sequence[ValueSet], forbidden: Sequence[ValueSet], budget: Budget
) -> Scalar | Missing:
    for required, banned in _cases(wanted, forbidden):
        budget.spend(10 + len(required) + len(banned))
        for value in chain(_candidates(required, banned, budget), _AWKWARD):
            if (
                _can_be_sent(value)
                and all(listed.has(value, budget) for listed in required)
                and not any(listed.has(value, budget) for listed in banned)
            ):
                return value
    return NO_VALUE


def covers(cover: Sequence[ValueSet], covered: ValueSet, budget: Budget) -> bool:
    """Whether one of `cover` accepts whatever `covered` does, absence included."""
    if covered.allows_absence and not any(other.allows_absence for other in cover):
        return False
    return find_value([covered], cover, budget) is NO_VALUE


def _cases(
    wanted: Sequence[ValueSet], forbidden: Sequence[ValueSet]
) -> Iterator[tuple[list[Listed], list[Listed]]]:
    """Remove negation: a value is in a wanted set by being listed, or by evading an exclusion."""
    required = [excluded for values in forbidden for excluded in values.exclusions]
    banned = [values.listed for values in forbidden]
    ways = [
        ([] if values.listed.is_empty else [(True, values.listed)])
        + [(False, excluded) for excluded in values.exclusions]
        for values in wanted
    ]
    for chosen in product(*ways):
        yield (
            [listed for is_inside, listed in chosen if is_inside] + required,
            [listed for is_inside, listed in chosen if not is_inside] + banned,
        )


def _candidates(required: list[Listed], banned: list[Listed], budget: Budget) -> Iterator[Scalar]:
    finite = next((listed for listed in required if listed.is_finite), None)
    for listed in required if finite is None else [finite]:
        for value in listed.literals.values():
            if value != "" and value is not None and not isinstance(value, bool):
                yield value
    if finite is not None:
        return
    kinds: list[Iterator[Scalar]] = [strings.candidates(required, banned, budget)]
    if all(listed.ranges for listed in required):
        kinds.append(numbers.candidates(required + banned, budget))
    if any(map(_names_numbers, required + banned)):
        kinds.reverse()
    yield from chain(*kinds)


def _names_numbers(listed: Listed) -> bool:
    return bool(listed.ranges) or isinstance(next(iter(listed.literals), None), int | float)


def _can_be_sent(value: Scalar) -> bool:
    if isinstance(value, str):
        return is_sendable(value)
    return value is None or abs(value) < 2**64 or numbers.is_double(value)
