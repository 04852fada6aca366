"""Convert between Terraform's values and the written nodes that every source shares."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.policy.decode import MAX_BYTES
from snsfilter.sources.documents.nodes import (
    Choice,
    Encoded,
    Entries,
    Entry,
    Items,
    Node,
    Scalar,
    Text,
)
from snsfilter.sources.resources import By, Reference, UnknownList
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.values import (
    Either,
    Member,
    PartialJson,
    PartialText,
    Primitive,
    Series,
    Table,
    UnknownValue,
    Value,
    series,
    size_of,
    table,
    wrap,
)

# Unquoted scalars that YAML readers disagree on: `y`, `010`, `1_000`, `1:30`, `1e3`, dates.
_DISPUTED_YAML = re.compile(
    r"[yYnN]|[-+]?(0[0-9box]\w*|[0-9]+[_:][0-9_:.]*|[0-9.]+[eE][-+]?[0-9]+|\.(inf|Inf|INF|nan|NaN))"
    r"|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt ].*)?"
)


def policy_node(value: Value) -> Node:
    """Only a choice of whole policies keeps its arms: one inside may hang on another condition."""
    if isinstance(value, Either):
        return _choice(value, value.arms)
    budget.handle(size_of(value))
    if not isinstance(value, Primitive | PartialJson) or value.encodes is None:
        return to_node(value)
    # SNS measures the text, which the nodes do not spell as `jsonencode` does.
    if isinstance(value, Primitive) and len(str(value.value).encode(errors="replace")) > MAX_BYTES:
        return to_node(value)
    convert = policy_node if isinstance(value.encodes, Either) else to_node
    return Encoded(convert(value.encodes), value.span)


def _choice(either: Either, arms: Sequence[Value]) -> Node:
    first, *rest = arms
    if not rest:
        return policy_node(first)
    condition = f"{either.span}, {len(rest)} more"
    return Choice(
        condition, unresolved(either), policy_node(first), _choice(either, rest), either.span
    )


def to_node(value: Value) -> Node:
    if isinstance(value, Series):
        return Items([to_node(item) for item in value.items], value.span)
    if isinstance(value, Table):
        listed = sorted([*value.replaced, *value.members.values()], key=lambda member: member.key)
        return Entries([Entry(m.key, m.key_span, to_node(m.value)) for m in listed], value.span)
    if isinstance(value, PartialText):
        parts = [part if isinstance(part, str) else unresolved(part) for part in value.parts]
        return Text(tuple(parts), value.span)
    if isinstance(value, UnknownValue):
        return unresolved(value)
    if isinstance(scalar := value.value, Decimal):
        return Scalar(int(scalar) if scalar == int(scalar) else float(scalar), value.span)
    return Scalar(scalar, value.span, value.spelling)


def unresolved(value: UnknownValue) -> Unknown:
    """Without what only evaluation can use."""
    described = value.reason, value.span, value.variables, value.expression
    if isinstance(value.element, UnknownValue) and not value.referent:
        return UnknownList(*described, item=value.element.expression)
    if not (referent := value.referent):
        return Unknown(*described)
    by, name, attribute = referent
    label = name if by is By.ADDRESS else value.label
    return Reference(*described, by=by, name=name, attribute=attribute, label=label)


def from_node(node: Node, place: Span | None = None, *, is_yaml: bool = False) -> Value:
    """Data that a JSON or YAML reader gave. `place` stands for every place in it."""
    budget.spend()
    span = place or node.span
    if isinstance(node, Items):
        return series([from_node(item, place, is_yaml=is_yaml) for item in node.items], span)
    if isinstance(node, Entries):
        members = [
            Member(
                entry.key, place or entry.key_span, from_node(entry.value, place, is_yaml=is_yaml)
            )
            for entry in node.entries
        ]
        return table(members, span)
    if not isinstance(node, Scalar):
        return UnknownValue("this value is not known", span)
    if is_yaml and _DISPUTED_YAML.fullmatch(spelled := _unquoted(node)):
        return UnknownValue(f"`yamldecode` may retype the unquoted {quoted(spelled)}", span)
    value = wrap(node.value, span)
    return replace(value, spelling=node.spelling) if isinstance(value, Primitive) else value


def _unquoted(scalar: Scalar) -> str:
    width = (scalar.span.end_column or 0) - (scalar.span.column or 0)
    is_bare = isinstance(scalar.value, str) and len(scalar.value) == width
    return scalar.spelling or (str(scalar.value) if is_bare else "")
