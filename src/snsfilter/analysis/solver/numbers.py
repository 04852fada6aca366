"""One number from each class that some ranges and literals cannot tell apart."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from math import ceil, floor, inf, isfinite, nextafter

from snsfilter.analysis.solver.value_sets import Listed
from snsfilter.base.budget import Budget
from snsfilter.policy.printer import plain_number

_FIRST_INTEGER_BEYOND_DOUBLES = 2**53 + 1


def is_double(number: int | float) -> bool:
    return abs(number) <= sys.float_info.max and float(number) == number


def candidates(sets: Sequence[Listed], budget: Budget) -> Iterator[int | float]:
    """Plainest first. Literals that no double holds are left to the caller."""
    literals = {key for listed in sets for key in listed.literals if isinstance(key, int | float)}
    bounds = {bound for listed in sets for r in listed.ranges for bound in (r.low, r.high)}
    budget.spend(5 * (len(literals) + len(bounds)))
    cuts = sorted({-inf, 0.0, inf, *bounds, *map(float, filter(is_double, literals))})
    doubles = filter(isfinite, [*cuts, *(_between(low, high) for low, high in pairwise(cuts))])
    yield from map(plain_number, sorted(doubles, key=lambda x: (x % 1 != 0, x < 0, abs(x))))
    # Every `numeric` fails on a 64-bit integer that no double holds.
    yield next(n for n in count(_FIRST_INTEGER_BEYOND_DOUBLES, 2) if n not in literals)


def _between(low: float, high: float) -> float:
    """A short double strictly between two cuts on one side of zero, or `high` if there is none."""
    whole = float(floor(low) + 1 if low >= 0 else ceil(high) - 1)
    if low < whole < high:
        return whole
    rounded = (round(low / 2 + high / 2, digits) for digits in range(1, 17))
    return next((x for x in rounded if low < x < high), nextafter(low, high))
