"""Terraform's expressions, in one shape for the native and the JSON syntax."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from snsfilter.base.errors import Span
from snsfilter.sources.terraform.values import Value, wrap

SPLAT_ITEM = "*"
"""The name that each item has within a splat."""


class Constant(NamedTuple):
    value: Value
    span: Span


class Name(NamedTuple):
    name: str
    span: Span


class Tuple(NamedTuple):
    items: Sequence[Expression]
    span: Span


class Object(NamedTuple):
    pairs: Sequence[tuple[Expression, Expression]]
    span: Span


class StringTemplate(NamedTuple):
    """A string made of the items of `parts`, which is a `Tuple` or a `For`."""

    parts: Expression
    span: Span


class Index(NamedTuple):
    """Also an attribute, whose key is its name."""

    collection: Expression
    key: Expression
    span: Span


class Splat(NamedTuple):
    collection: Expression
    each: Expression
    span: Span


class Call(NamedTuple):
    function: str
    arguments: Sequence[Expression]
    expands_last: bool
    span: Span


class Operation(NamedTuple):
    operator: str
    operands: Sequence[Expression]
    span: Span


class Conditional(NamedTuple):
    condition: Expression
    then: Expression
    otherwise: Expression
    span: Span


class For(NamedTuple):
    """Makes an object if it has a `key`. `names` are of the value, or of the key and value."""

    names: Sequence[str]
    collection: Expression
    value: Expression
    span: Span
    key: Expression | None = None
    condition: Expression | None = None
    groups: bool = False


Expression = (
    Constant
    | Name
    | Tuple
    | Object
    | StringTemplate
    | Index
    | Splat
    | Call
    | Operation
    | Conditional
    | For
)


def constant(value: str | bool | None, span: Span) -> Constant:
    return Constant(wrap(value, span), span)


def names_in(expression: Expression) -> Iterator[str]:
    """Each name that it uses and does not bind itself."""
    match expression:
        case Constant():
            return
        case Name():
            yield expression.name
        case For():
            yield from names_in(expression.collection)
            for part in filter(None, (expression.value, expression.key, expression.condition)):
                yield from (name for name in names_in(part) if name not in expression.names)
        case Splat():
            yield from names_in(expression.collection)
            yield from (name for name in names_in(expression.each) if name != SPLAT_ITEM)
        case _:
            for part in parts_of(expression):
                yield from names_in(part)


def parts_of(expression: Expression) -> Sequence[Expression]:
    match expression:
        case Constant() | Name():
            return ()
        case Tuple():
            return expression.items
        case Object():
            return [part for pair in expression.pairs for part in pair]
        case StringTemplate():
            return (expression.parts,)
        case Index():
            return expression.collection, expression.key
        case Splat():
            return expression.collection, expression.each
        case Call():
            return expression.arguments
        case Operation():
            return expression.operands
        case Conditional():
            return expression.condition, expression.then, expression.otherwise
        case For():
            parts = expression.collection, expression.value, expression.key, expression.condition
            return [part for part in parts if part]
        case _:
            assert_never(expression)
