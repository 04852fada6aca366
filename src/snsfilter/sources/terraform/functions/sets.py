"""Functions that combine sets."""

from __future__ import annotations

from itertools import product
from math import prod

from snsfilter.base.errors import Span
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import as_set, elements_like, identity, items, unify
from snsfilter.sources.terraform.functions.registry import function
from snsfilter.sources.terraform.values import Series, Value, series, size_of


def _in_common_type(sets: tuple[Value, ...]) -> list[dict[object, Value]]:
    pooled = iter(unify([item for values in sets for item in items(values)], elements_like(*sets)))
    rows = [[next(pooled) for _ in items(values)] for values in sets]
    return [{identity(item): item for item in row} for row in rows]


@function
def _setunion(span: Span, first: Value, *others: Value) -> Value:
    like = elements_like(first, *others)
    return as_set((item for values in (first, *others) for item in items(values)), span, like)


@function
def _setintersection(span: Span, first: Value, *others: Value) -> Value:
    kept, *rest = _in_common_type((first, *others))
    return as_set([kept[key] for key in set(kept).intersection(*rest)], span)


@function
def _setsubtract(span: Span, first: Value, second: Value) -> Value:
    kept, removed = _in_common_type((first, second))
    return as_set([item for key, item in kept.items() if key not in removed], span)


@function
def _setproduct(span: Span, first: Value, second: Value, *others: Value) -> Value:
    factors = (first, second, *others)
    lists = [unify(items(factor)) for factor in factors]
    widest = sum(max(map(size_of, values), default=0) for values in lists)
    budget.handle(prod(map(len, lists)) * widest)
    rows = [series(row, span) for row in product(*lists)]
    is_set = any(isinstance(factor, Series) and factor.kind == "set" for factor in factors)
    return as_set(rows, span) if is_set else series(rows, span, "list")
