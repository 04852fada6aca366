"""Terraform's expressions, in one shape for the native and the JSON syntax."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from snsfilter.base.errors import Span
from snsfilter.sources.terraform.values import Value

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


class Template(NamedTuple):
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
    | Template
    | Index
    | Splat
    | Call
    | Operation
    | Conditional
    | For
)
