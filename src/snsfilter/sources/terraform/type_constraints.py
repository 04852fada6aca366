"""Convert a value to the type that a variable declares."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from snsfilter.base.text import quoted
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import (
    as_list,
    as_map,
    as_set,
    as_string,
    boolean,
    members,
    mismatch,
    number,
    string,
)
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.expressions import Call, Constant, Expression, Name, Object, Tuple
from snsfilter.sources.terraform.values import (
    InvalidError,
    Member,
    Primitive,
    Series,
    Table,
    UnknownValue,
    Value,
    is_null,
    series,
    size_of,
    table,
    wrap,
)

_BLANKS = {"string": "", "number": 0, "bool": False, "list": [], "set": [], "map": {}}


def type_name(kind: Expression) -> str:
    if isinstance(kind, Constant):  # Before Terraform 0.12 a type was written in quotes.
        return string(kind.value)
    return kind.name if isinstance(kind, Name) else kind.function if isinstance(kind, Call) else ""


def converted(value: Value, kind: Expression | None) -> Value:
    """`value` in the type that `kind` spells, with the defaults of `optional` filled in."""
    if kind is None or type_name(kind) == "any":
        return value
    if isinstance(value, UnknownValue) or (isinstance(value, Primitive) and value.value is None):
        return replace(value, like=_example(kind))
    if size_of(value) < budget.LARGE:
        return _converted(value, kind)
    return budget.once((value, id(kind)), lambda: _converted(value, kind))


def _parameter(kind: Expression) -> Expression | None:
    return kind.arguments[0] if isinstance(kind, Call) and kind.arguments else None


def _example(kind: Expression | None) -> Value | None:
    """Some value of this type. There is none of `any`."""
    return budget.once(("example", id(kind)), lambda: _new_example(kind)) if kind else None


def _new_example(kind: Expression) -> Value | None:
    name, inner, span = type_name(kind), _parameter(kind), kind.span
    null = wrap(None, span)
    if name == "tuple" and isinstance(inner, Tuple):
        return series([converted(null, each) for each in inner.items], span)
    if name == "object" and isinstance(inner, Object):
        nulls = {string(Evaluator().evaluate(k)): converted(null, each) for k, each in inner.pairs}
        return wrap(nulls, span)
    if name == "optional":
        return _example(inner)
    return _converted(wrap(_BLANKS[name], span), kind) if name in _BLANKS else None


def _converted(value: Value, kind: Expression) -> Value:
    budget.spend()
    inner = _parameter(kind)
    like = [example] if (example := _example(inner)) else []
    match type_name(kind):
        case "string":
            return as_string(value)
        case "number":
            return Primitive(number(value), value.span)
        case "bool":
            return Primitive(boolean(value), value.span)
        case "list":
            return as_list([converted(item, inner) for item in _items(value)], value.span, like)
        case "set":
            return as_set([converted(item, inner) for item in _items(value)], value.span, like)
        case "map" if isinstance(value, Table):
            entries = [each._replace(value=converted(each.value, inner)) for each in members(value)]
            return as_map(entries, value.span, like, value.replaced)
        case "tuple" if isinstance(inner, Tuple) and len(inner.items) == len(_items(value)):
            return series(map(converted, _items(value), inner.items), value.span)
        case "object" if isinstance(inner, Object) and isinstance(value, Table):
            attributes = [_attribute(value, *pair) for pair in inner.pairs]
            keys = {attribute.key for attribute in attributes}
            return table([*(m for m in value.replaced if m.key in keys), *attributes], value.span)
    return mismatch(value, f"a value of type {quoted(type_name(kind))}")


def _items(value: Value) -> Sequence[Value]:
    return value.items if isinstance(value, Series) else mismatch(value, "a list")


def _attribute(value: Table, key: Expression, kind: Expression) -> Member:
    name = string(Evaluator().evaluate(key))
    member = value.members.get(name)
    if isinstance(kind, Call) and kind.function == "optional" and kind.arguments:
        kind, *default = kind.arguments
        if member is None or is_null(member.value):
            fallback = Evaluator().evaluate(default[0]) if default else wrap(None, value.span)
            member = Member(name, fallback.span, fallback)
    if member is None:
        raise InvalidError(f"the attribute {quoted(name)} is required", value.span)
    return member._replace(value=converted(member.value, kind))
