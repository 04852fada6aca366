"""Functions on lists, maps and objects."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal

from snsfilter.base.errors import Span
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import (
    as_list,
    as_map,
    as_set,
    as_string,
    boolean,
    elements_like,
    identity,
    integer,
    items,
    members,
    mismatch,
    number,
    ordered_items,
    require_known,
    string,
    unify,
)
from snsfilter.sources.terraform.functions.primitives import characters
from snsfilter.sources.terraform.functions.registry import function
from snsfilter.sources.terraform.values import (
    ARITHMETIC,
    InvalidError,
    Lazy,
    Member,
    Primitive,
    Series,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    is_null,
    series,
    size_of,
    table,
    unknowns_in,
    wrap,
)

_LONGEST_RANGE = 1024
"""Terraform's own limit."""


def _kind(value: Value) -> str | None:
    return value.kind if isinstance(value, Series | Table) else None


def _like(original: Value, values: list[Value], span: Span) -> Series:
    if _kind(original) in ("tuple", "object"):
        return series(values, span)
    return as_list(values, span, elements_like(original))


def _strings(values: Iterable[Value], span: Span) -> Series:
    return as_list(values, span, [wrap("", span)])


def _is_kept(value: Value) -> bool:
    """Conversions leave null and unknown values as they are."""
    return is_null(value) or isinstance(value, UnknownValue)


@function
def _tolist(span: Span, value: Value) -> Value:
    return value if _is_kept(value) else as_list(items(value), value.span, elements_like(value))


@function
def _toset(span: Span, value: Value) -> Value:
    return value if _is_kept(value) else as_set(items(value), value.span, elements_like(value))


@function
def _tomap(span: Span, value: Value) -> Value:
    return value if _is_kept(value) else as_map(members(value), value.span, elements_like(value))


@function
def _list(span: Span, *values: Value) -> Value:
    """This and `map` left Terraform in 0.15, and are still common in repositories."""
    return as_list(values, span)


@function
def _map(span: Span, *values: Value) -> Value:
    if len(values) % 2:
        raise InvalidError("`map` needs a value for each key")
    pairs = zip(values[::2], values[1::2], strict=True)
    return as_map([Member(string(key), key.span, value) for key, value in pairs], span)


@function
def _length(span: Span, value: Value) -> int:
    if isinstance(value, Primitive) and isinstance(value.value, str):
        return len(characters(value))
    return len(value.members if isinstance(value, Table) else items(value))


@function
def _lookup(span: Span, mapping: Value, key: Value, default: Value | None = None) -> Value:
    if isinstance(mapping, Lazy) and mapping.is_single:
        return mapping.attribute(string(key), span)
    if not isinstance(mapping, Table):
        mismatch(mapping, "a map")
    if member := mapping.members.get(string(key)):
        return member.value
    if default is None:
        raise InvalidError("`lookup` finds no such key and has no default")
    return unify([default], elements_like(mapping))[0]


@function
def _element(span: Span, values: Value, position: Value) -> Value:
    if not (listed := ordered_items(values)):
        raise InvalidError("`element` cannot take an empty list")
    return listed[integer(position) % len(listed)]


@function
def _one(span: Span, values: Value) -> Value | None:
    if len(listed := items(values)) > 1:
        raise InvalidError("`one` takes a list of at most one item")
    return listed[0] if listed else None


@function
def _concat(span: Span, first: Value, *others: Value) -> Value:
    joined = [item for values in (first, *others) for item in ordered_items(values)]
    are_lists = all(_kind(values) == "list" for values in (first, *others))
    try:
        return (
            as_list(joined, span, elements_like(first, *others))
            if are_lists
            else series(joined, span)
        )
    except InvalidError:
        return series(joined, span)


@function
def _merge(span: Span, *mappings: Value) -> Value:
    given = [mapping for mapping in mappings if not is_null(mapping)]
    merged = {member.key: member for mapping in given for member in members(mapping)}
    are_maps = given and all(_kind(mapping) == "map" for mapping in given)
    result = table(merged.values(), span, "map" if are_maps else "object")
    result.element_like = next(iter(elements_like(*given)), None) if are_maps else None
    return result


@function
def _flatten(span: Span, values: Value) -> Value:
    def leaves(nested: Value) -> Iterator[Value]:
        for item in items(nested):
            may_be_list = isinstance(item, UnknownValue) and not (item.is_filled or item.is_single)
            yield from leaves(item) if may_be_list or isinstance(item, Series) else [item]

    return series(leaves(values), span)


@function
def _keys(span: Span, mapping: Value) -> Value:
    keys = [wrap(member.key, member.key_span) for member in members(mapping)]
    return _strings(keys, span) if _kind(mapping) == "map" else series(keys, span)


@function
def _values(span: Span, mapping: Value) -> Value:
    return _like(mapping, [member.value for member in members(mapping)], span)


@function
def _zipmap(span: Span, keys: Value, values: Value) -> Value:
    if len(items(keys)) != len(ordered_items(values)):
        raise InvalidError("`zipmap` needs as many keys as values")
    pairs = zip(items(keys), items(values), strict=True)
    zipped = {string(key): Member(string(key), key.span, value) for key, value in pairs}
    return table(zipped.values(), span, "map" if _kind(values) == "list" else "object")


@function
def _transpose(span: Span, mapping: Value) -> Value:
    keys: dict[str, list[Value]] = {}
    for member in members(mapping):
        for item in items(member.value):
            keys.setdefault(string(item), []).append(wrap(member.key, member.key_span))
    return as_map((Member(key, span, as_list(found, span)) for key, found in keys.items()), span)


def _positions(values: Value) -> dict[Hashable, int]:
    """Where each known item first stands."""

    def indexed() -> dict[Hashable, int]:
        budget.handle(size_of(values))
        listed = reversed(list(enumerate(items(values))))
        return {identity(item): at for at, item in listed if not any(unknowns_in(item))}

    return budget.once(("positions", values), indexed)


def _sought(wanted: Value) -> Hashable:
    budget.handle(size_of(wanted))
    return identity(wanted)


@function
def _contains(span: Span, values: Value, wanted: Value) -> bool:
    if _sought(wanted) in _positions(values):
        return True
    require_known(values)
    return False


@function
def _index(span: Span, values: Value, wanted: Value) -> int:
    listed, position = ordered_items(values), _positions(values).get(_sought(wanted))
    if any(unknowns_in(values)):
        require_known(series(listed[:position], span))
    if position is None:
        raise InvalidError("`index` does not find the item")
    return position


@function
def _distinct(span: Span, values: Value) -> Value:
    kept = {identity(item): item for item in unify(items(values))}
    return as_list(kept.values(), span, elements_like(values))


@function
def _compact(span: Span, values: Value) -> Value:
    kept = [item for item in items(values) if not _is_blank(item)]
    return _strings(map(as_string, kept), span)


def _is_blank(value: Value) -> bool:
    if isinstance(value, UnknownValue) and not value.is_filled:
        raise UnknownError(value)
    return isinstance(value, Primitive) and value.value in (None, "")


@function
def _coalesce(span: Span, *values: Value) -> Value:
    for value in unify(values):
        if not _is_blank(value):
            return value
    raise InvalidError("every argument of `coalesce` is null or empty")


@function
def _coalescelist(span: Span, *lists: Value) -> Value:
    for values in lists:
        if not is_null(values) and ordered_items(values):
            return values
    raise InvalidError("every argument of `coalescelist` is empty")


@function
def _sort(span: Span, values: Value) -> Value:
    return _strings(sorted(map(as_string, items(values)), key=string), span)


@function
def _reverse(span: Span, values: Value) -> Value:
    return _like(values, list(reversed(items(values))), span)


@function
def _slice(span: Span, values: Value, start: Value, end: Value) -> Value:
    listed = ordered_items(values)
    if not 0 <= integer(start) <= integer(end) <= len(listed):
        raise InvalidError("the indexes of `slice` are outside the list")
    return _like(values, list(listed[integer(start) : integer(end)]), span)


@function
def _chunklist(span: Span, values: Value, size: Value) -> Value:
    if integer(size) < 0:
        raise InvalidError("the size of a chunk cannot be negative")
    listed = unify(items(values))
    step = integer(size) or len(listed) or 1
    chunks = [series(listed[at : at + step], span, "list") for at in range(0, len(listed), step)]
    return series(chunks, span, "list")


@function
def _range(span: Span, first: Value, end: Value | None = None, by: Value | None = None) -> Value:
    current, limit = (number(first), number(end)) if end else (Decimal(0), number(first))
    step = number(by) if by else Decimal(-1 if limit < current else 1)
    if limit != current and (limit < current) != (step < 0):
        raise InvalidError("the step of `range` leads away from its end")
    numbers: list[Value] = []
    while current > limit if step < 0 else current < limit:
        if len(numbers) == _LONGEST_RANGE:
            raise InvalidError(f"`range` gives more than its limit of {_LONGEST_RANGE:,} numbers")
        budget.spend()
        numbers.append(Primitive(current, span))
        current = ARITHMETIC.add(current, step)
    return series(numbers, span, "list")


@function
def _alltrue(span: Span, values: Value) -> bool:
    return all(not is_null(item) and boolean(item) for item in items(values))


@function
def _anytrue(span: Span, values: Value) -> bool:
    return any(not is_null(item) and boolean(item) for item in items(values))
