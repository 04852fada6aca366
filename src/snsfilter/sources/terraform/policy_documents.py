"""Access policies as people write them: JSON text with holes, or `aws_iam_policy_document`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from snsfilter.base.errors import Span
from snsfilter.sources.terraform import budget, functions
from snsfilter.sources.terraform.conversion import concatenate, string
from snsfilter.sources.terraform.instances import Instance
from snsfilter.sources.terraform.values import (
    InvalidError,
    PartialJson,
    PartialText,
    Primitive,
    Series,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    derived_unknown,
    is_given,
    known_text,
    member_of,
    size_of,
    wrap,
)

# No string of Terraform's holds a lone surrogate.
_HOLE = re.compile("\ud800([0-9]+)([\ud801\ud802])")
_AS_TEXT, _AS_VALUE = "\ud801", "\ud802"
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_LISTS = {
    "actions": "Action",
    "not_actions": "NotAction",
    "resources": "Resource",
    "not_resources": "NotResource",
}


def decoded(value: Value) -> Value:
    """The data in JSON text, even if parts of that are unknown. Unknown if it is not JSON."""
    if isinstance(value, Primitive | PartialJson) and value.encodes:
        return value.encodes
    if not isinstance(value, Primitive | PartialText):
        return value
    budget.handle(size_of(value))
    parts = value.parts if isinstance(value, PartialText) else [known_text(value) or ""]
    try:
        return _filled(json.loads("".join(_marked(parts)), strict=False), parts, value.span)
    except (ValueError, RecursionError):
        cause = UnknownValue("this is not JSON, as far as it is known", value.span)
        return derived_unknown(cause, "jsondecode({})", value)


def _marked(parts: Sequence[str | UnknownValue]) -> Iterator[str]:
    is_in_string = False
    for at, part in enumerate(parts):
        if isinstance(part, str):
            is_in_string ^= bool(_ESCAPE.sub("", part).count('"') % 2)
            yield part
        else:
            yield f"\ud800{at}{_AS_TEXT}" if is_in_string else f'"\ud800{at}{_AS_VALUE}"'


def _filled(data: Any, parts: Sequence[str | UnknownValue], span: Span) -> Value:
    if isinstance(data, dict):
        if any(map(_HOLE.search, data)):
            raise ValueError("a key is not known")
        return wrap({key: _filled(each, parts, span) for key, each in data.items()}, span)
    if isinstance(data, list):
        return wrap([_filled(each, parts, span) for each in data], span)
    if not isinstance(data, str) or "\ud800" not in data:
        return wrap(data, span)
    pieces, end = [], 0
    for hole in _HOLE.finditer(data):
        part = parts[int(hole[1])] if int(hole[1]) < len(parts) else None
        if not isinstance(part, UnknownValue):
            raise ValueError("a string holds a lone surrogate")
        if hole[2] == _AS_VALUE:
            is_json = isinstance(part, PartialJson)
            return decoded(part) if is_json else derived_unknown(part, "jsondecode({})", part)
        pieces += [wrap(data[end : hole.start()], span), part]
        end = hole.end()
    return concatenate([*pieces, wrap(data[end:], span)], span)


def policy_document(source: Instance) -> Value:
    """The `json` of an `aws_iam_policy_document`."""

    def documents(*names: str) -> list[Value]:
        return [each for name in names for each in _each(source.argument(name))]

    span = source.block.span
    try:
        document = merged_document(
            documents("source_json", "source_policy_documents"),
            [statement(each) for each in _each(source.blocks("statement"))],
            documents("override_json", "override_policy_documents"),
            span,
        )
    except UnknownError as stop:
        return derived_unknown(stop.unknown, "aws_iam_policy_document({})", source.inputs())
    return functions.call("jsonencode", [document], span)


def merged_document(
    sources: Sequence[Value], statements: Sequence[Value], overrides: Sequence[Value], span: Span
) -> Value:
    """A statement replaces an earlier one with its `Sid`. Raises `UnknownError` if that is open."""
    kept: list[Value] = []
    for layer in (*map(_statements, sources), statements, *map(_statements, overrides)):
        if kept and (sids := {_sid(each) for each in layer} - {""}):
            kept = [each for each in kept if _sid(each) not in sids]
        kept += layer
    return wrap({"Version": "2012-10-17", "Statement": kept}, span)


def _statements(document: Value) -> Sequence[Value]:
    return _each(member_of(decoded(document), "Statement")) if is_given(document) else ()


def _sid(statement: Value) -> str:
    return string(sid) if is_given(sid := member_of(statement, "Sid")) else ""


def _each(value: Value | None) -> Sequence[Value]:
    """One value may stand for a list of one. Raises `UnknownError` for what may be a list."""
    if isinstance(value, Series):
        return value.items
    if isinstance(value, UnknownValue) and not value.is_filled:
        raise UnknownError(value)
    return [value] if is_given(value) else []


def statement(block: Value, resource: Value | None = None) -> Value:
    """From a `statement` block, or an object of its shape. `resource` is for one that has none."""
    if not isinstance(block, Table):
        return block
    if "dynamic" in block.members:
        return UnknownValue("`dynamic` is not read in the JSON syntax", block.span)
    made: dict[str, object] = {"Effect": "Allow", **({"Resource": resource} if resource else {})}
    try:
        for name, element in {"sid": "Sid", "effect": "Effect", **_LISTS}.items():
            value = member_of(block, name)
            if is_given(value) and (not isinstance(value, Series) or value.items):
                made[element] = _with_variables(value)
        for name, element in (("principals", "Principal"), ("not_principals", "NotPrincipal")):
            if principals := _each(member_of(block, name)):
                made[element] = _principal(principals)
        conditions = [
            e for key in ("condition", "conditions") for e in _each(member_of(block, key))
        ]
        if conditions:
            made["Condition"] = _condition(conditions)
    except UnknownError as stop:
        return derived_unknown(stop.unknown, "statement({})", block)
    return wrap(made, block.span)


def _required(block: Value, name: str) -> Value:
    if (value := member_of(block, name)) is None:
        raise InvalidError(f"`{name}` is required", block.span)
    return value


def _values(block: Value, name: str) -> Sequence[Value]:
    """An unknown list stands as one unknown item, of which nothing is assumed."""
    value = _with_variables(_required(block, name))
    return value.items if isinstance(value, Series) else [value]


def _principal(blocks: Sequence[Value]) -> object:
    by_type: dict[str, list[Value]] = {}
    for each in blocks:
        kind = string(_required(each, "type"))
        by_type.setdefault("AWS" if kind == "*" else kind, []).extend(_values(each, "identifiers"))
    is_anyone = len(blocks) == 1 and string(_required(blocks[0], "type")) == "*"
    return "*" if is_anyone and list(map(known_text, by_type["AWS"])) == ["*"] else by_type


def _condition(blocks: Sequence[Value]) -> object:
    tests: dict[str, dict[str, list[Value]]] = {}
    for each in blocks:
        keys = tests.setdefault(string(_required(each, "test")), {})
        keys.setdefault(string(_required(each, "variable")), []).extend(_values(each, "values"))
    return tests


def _with_variables(value: Value) -> Value:
    """The provider writes `&{aws:username}` as `${aws:username}`."""
    if isinstance(value, Series):
        return wrap([_with_variables(item) for item in value.items], value.span)
    parts = value.parts if isinstance(value, PartialText) else [known_text(value) or ""]
    if not any(isinstance(part, str) and "&{" in part for part in parts):
        return value
    changed = (part.replace("&{", "${") if isinstance(part, str) else part for part in parts)
    return concatenate([wrap(part, value.span) for part in changed], value.span)
