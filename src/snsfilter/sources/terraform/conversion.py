"""Terraform's conversions between types, and its equality.

Each reader, such as `string`, raises `UnknownError` for an unknown and `InvalidError` for a value
that does not convert.
"""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NoReturn, TypeVar

from snsfilter.base.errors import Span
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.values import (
    ARITHMETIC,
    InvalidError,
    Member,
    PartialText,
    Primitive,
    Series,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    awaited,
    in_order,
    is_null,
    series,
    shortened,
    size_of,
    spelled,
    table,
    unknowns_in,
    wrap,
)

_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}

_Collection = TypeVar("_Collection", Series, Table)


def mismatch(value: Value, wanted: str) -> NoReturn:
    if isinstance(value, UnknownValue):
        raise UnknownError(value)
    if isinstance(value, Primitive):
        names = {str: "a string", Decimal: "a number", bool: "a boolean"}
        found = names.get(type(value.value), "null")
    else:
        found = "an object" if value.kind == "object" else f"a {value.kind}"
    raise InvalidError(f"{wanted} is needed, not {found}")


def string(value: Value) -> str:
    if not isinstance(value, Primitive) or value.value is None:
        mismatch(value, "a string")
    if isinstance(value.value, Decimal):
        return format(value.value.normalize(ARITHMETIC), "f")
    if isinstance(value.value, bool):
        return str(value.value).lower()
    budget.skim(len(value.value))
    return value.value


def number(value: Value) -> Decimal:
    if isinstance(value, Primitive):
        if isinstance(value.value, Decimal):
            return value.value
        if isinstance(value.value, str) and _NUMBER.fullmatch(string(value)):
            return ARITHMETIC.create_decimal(value.value)
    mismatch(value, "a number")


def integer(value: Value) -> int:
    exact = number(value)
    return int(exact) if exact == int(exact) else mismatch(value, "a whole number")


def boolean(value: Value) -> bool:
    if isinstance(value, Primitive):
        if isinstance(value.value, bool):
            return value.value
        if isinstance(value.value, str) and value.value in _BOOLEANS:
            return _BOOLEANS[value.value]
    mismatch(value, "a boolean")


def items(value: Value) -> Sequence[Value]:
    if not isinstance(value, Series):
        mismatch(value, "a list")
    if value.kind == "set" and len(value.items) > 1:
        require_known(value)  # An unknown member has no place in the order, and may be a repeat.
    return value.items


def ordered_items(value: Value) -> Sequence[Value]:
    is_set = isinstance(value, Series) and value.kind == "set"
    return mismatch(value, "a list") if is_set else items(value)


def members(value: Value) -> list[Member]:
    return in_order(value) if isinstance(value, Table) else mismatch(value, "a map")


def require_known(value: Value) -> None:
    for unknown in unknowns_in(value):
        raise UnknownError(unknown)


def identity(value: Value) -> Hashable:
    """Equal for known values that `==` finds equal."""
    if isinstance(value, Primitive):
        return isinstance(value.value, bool), value.value
    if isinstance(value, Series):
        return value.kind, tuple([identity(item) for item in value.items])
    if isinstance(value, Table):
        return value.kind, tuple([(each.key, identity(each.value)) for each in in_order(value)])
    raise UnknownError(value)


def are_equal(left: Value, right: Value) -> bool:
    for one, other in ((left, right), (right, left)):
        is_blank = isinstance(other, Primitive) and other.value in (None, "")
        if is_blank and (
            one.is_filled if isinstance(one, UnknownValue) else type(one) is not Primitive
        ):
            return False
    budget.handle(max(size_of(left), size_of(right)))
    return identity(left) == identity(right)


def concatenate(pieces: Iterable[Value], span: Span) -> Value:
    """One string, which keeps its known parts if others are not known."""
    pieces = [piece for piece in pieces if isinstance(piece, UnknownValue) or string(piece)]
    size = sum(map(size_of, pieces))
    budget.handle(size)
    texts = [piece for piece in pieces if isinstance(piece, UnknownValue) or string(piece).strip()]
    if len(texts) == 1 and (len(pieces) == 1 or _is_json(texts[0])):
        # White space does not change JSON, so the encoded value can keep its places.
        return _padded(texts[0], pieces, span)
    parts: list[str | UnknownValue] = []
    for piece in pieces:
        if isinstance(piece, PartialText):
            parts += piece.parts
        else:
            parts.append(piece if isinstance(piece, UnknownValue) else string(piece))
    holes = [part for part in parts if isinstance(part, UnknownValue)]
    if not holes:
        return wrap("".join(map(str, parts)), span)
    is_filled = any(isinstance(part, str) or part.is_filled for part in parts)
    spelling = "".join(p if isinstance(p, str) else f"${{{spelled(p)}}}" for p in parts)
    described = holes[0].reason, span, awaited(holes), shortened(json.dumps(spelling))
    return PartialText(*described, parts=parts, size=size, is_filled=is_filled)


def _is_json(value: Value) -> bool:
    return getattr(value, "encodes", None) is not None


def _padded(text: Value, pieces: Sequence[Value], span: Span) -> Value:
    if isinstance(text, UnknownValue):
        return text
    encodes = text.encodes if isinstance(text, Primitive) else None
    return Primitive("".join(map(string, pieces)), span if len(pieces) > 1 else text.span, encodes)


def as_string(value: Value) -> Value:
    is_kept = not isinstance(value, Primitive) or not isinstance(value.value, Decimal | bool)
    if isinstance(value, Series | Table):
        mismatch(value, "a string")
    return value if is_kept else Primitive(string(value), value.span)


def elements_like(*collections: Value) -> list[Value]:
    """What shows the type of the elements of these lists, sets and maps."""
    found = []
    for each in collections:
        if isinstance(each, Series | Table) and each.kind in ("list", "set", "map"):
            inner = (
                each.items if isinstance(each, Series) else (m.value for m in each.members.values())
            )
            found.append(next(iter(inner), each.element_like))
    return [value for value in found if value]


def _typed(collection: _Collection, like: Sequence[Value]) -> _Collection:
    collection.element_like = next(iter(like), None)
    return collection


def as_list(values: Iterable[Value], span: Span, like: Sequence[Value] = ()) -> Series:
    """Its elements are brought to one type with each other and with those in `like`."""
    return _typed(series(unify(list(values), like), span, "list"), like)


def as_set(values: Iterable[Value], span: Span, like: Sequence[Value] = ()) -> Series:
    distinct: dict[Hashable, Value] = {}
    unknown: list[Value] = []
    for value in unify(list(values), like):
        try:
            distinct.setdefault(identity(value), value)
        except UnknownError:
            unknown.append(value)
    return _typed(series([*sorted(distinct.values(), key=_set_order), *unknown], span, "set"), like)


def _set_order(value: Value) -> tuple[bool, Any]:
    return is_null(value), value.value if isinstance(value, Primitive) else repr(identity(value))


def as_map(
    entries: Iterable[Member],
    span: Span,
    like: Sequence[Value] = (),
    replaced: Iterable[Member] = (),
) -> Table:
    entries = list(entries)
    unified = unify([member.value for member in entries], like)
    return _typed(table([*replaced, *map(_with_value, entries, unified)], span, "map"), like)


def _with_value(member: Member, value: Value) -> Member:
    return Member(member.key, member.key_span, value)


def type_shown_by(value: Value) -> Value | None:
    """A value of its type that is neither null nor unknown, if there is one."""
    if isinstance(value, UnknownValue) or (isinstance(value, Primitive) and value.value is None):
        return value.like
    return value


def unify(values: Sequence[Value], like: Sequence[Value] = ()) -> Sequence[Value]:
    """The values in one type, as the elements of a list or the arms of a conditional must be."""
    budget.spend(len(values) // 2)
    typed = [shown for value in (*values, *like) if (shown := type_shown_by(value))]
    if not typed:
        return values
    converted = dict(zip(typed, _unify_typed(typed) if len(typed) > 1 else typed, strict=True))
    shown = converted[typed[0]]
    return [
        Primitive(None, value.span, like=shown) if is_null(value) else converted.get(value, value)
        for value in values
    ]


def _unify_typed(typed: Sequence[Value]) -> Iterable[Value]:
    primitives = [value for value in typed if isinstance(value, Primitive)]
    sequences = [value for value in typed if isinstance(value, Series)]
    tables = [value for value in typed if isinstance(value, Table)]
    types = {type(value.value) for value in primitives}
    if len(primitives) == len(typed) and (len(types) == 1 or str in types):
        return map(as_string, typed) if len(types) > 1 else typed
    if len(sequences) == len(typed):
        return _unify_series(sequences)
    if len(tables) == len(typed):
        return _unify_tables(tables)
    raise InvalidError("these values must all have the same type")


def _unify_series(values: Sequence[Series]) -> list[Series]:
    kinds = {value.kind for value in values}
    if kinds == {"tuple"} and len({len(value.items) for value in values}) == 1:
        columns = [unify(column) for column in zip(*(v.items for v in values), strict=True)]
        return [series([c[row] for c in columns], value.span) for row, value in enumerate(values)]
    unified = unify([*(item for value in values for item in value.items), *elements_like(*values)])
    pooled = iter(unified)
    rows = [([next(pooled) for _ in value.items], value.span) for value in values]
    is_set = "set" in kinds and "list" not in kinds
    return [_typed(as_set(*row) if is_set else series(*row, "list"), unified) for row in rows]


def _unify_tables(values: Sequence[Table]) -> list[Table]:
    keys = values[0].members.keys()
    if all(value.kind == "object" and value.members.keys() == keys for value in values):
        columns = {key: unify([value.members[key].value for value in values]) for key in keys}
        return [
            _with_values(value, [columns[key][row] for key in value.members])
            for row, value in enumerate(values)
        ]
    inner = [each.value for value in values for each in value.members.values()]
    unified = unify([*inner, *elements_like(*values)])
    pooled = iter(unified)
    maps = [_with_values(v, [next(pooled) for _ in v.members], is_map=True) for v in values]
    return [_typed(each, unified) for each in maps]


def _with_values(old: Table, values: Iterable[Value], *, is_map: bool = False) -> Table:
    entries = [*old.replaced, *map(_with_value, old.members.values(), values)]
    return table(entries, old.span, "map" if is_map else "object")
