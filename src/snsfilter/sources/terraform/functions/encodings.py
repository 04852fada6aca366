"""Functions that write values as JSON, or read them from JSON, YAML or CSV."""

from __future__ import annotations

import csv
import io
import json

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.json_reader import line_locator, read_located_json
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import (
    as_list,
    string,
)
from snsfilter.sources.terraform.functions.registry import function, give_up
from snsfilter.sources.terraform.nodes import from_node
from snsfilter.sources.terraform.values import (
    InvalidError,
    PartialJson,
    Primitive,
    Series,
    Table,
    Value,
    awaited,
    in_order,
    is_file,
    is_null,
    spelled_as,
    unknowns_in,
    wrap,
)

_HTML_SAFE = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}


def to_json(value: Value) -> str:
    if isinstance(value, Series):
        return f"[{','.join(map(to_json, value.items))}]"
    if isinstance(value, Table):
        pairs = [f"{_json_string(each.key)}:{to_json(each.value)}" for each in in_order(value)]
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, Primitive) and isinstance(value.value, str):
        return _json_string(value.value)
    return "null" if is_null(value) else string(value)


def _json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).translate(_HTML_SAFE)


@function
def _jsonencode(span: Span, value: Value) -> Value:
    if holes := list(unknowns_in(value)):
        expression = spelled_as("jsonencode({})", value)
        return PartialJson(
            holes[0].reason, span, awaited(holes), expression, encodes=value, is_filled=True
        )
    return Primitive(to_json(value), span, value)


@function
def _jsondecode(span: Span, value: Value) -> Value:
    if isinstance(value, PartialJson):
        return value.encodes
    if isinstance(value, Primitive) and value.has_bom:
        raise InvalidError("`jsondecode` refuses a byte order mark; save the file as plain UTF-8")
    text, place = string(value), value.span
    budget.spend(len(text) // 16)
    locate = line_locator(text, place.file) if is_file(value) else lambda *_: place
    try:
        node = read_located_json(text, locate)
    except InputError as error:
        raise InvalidError(error.cause, error.span) from None
    return from_node(node)


@function
def _yamldecode(span: Span, value: Value) -> Value:
    from snsfilter.sources.documents.yaml_reader import read_yaml

    text, place = string(value), value.span
    budget.spend(len(text) // 4)
    try:
        node = read_yaml(text, place.file)
    except InputError as error:
        give_up(error.cause, error.span if error.span and is_file(value) else place)
    return from_node(node, None if is_file(value) else place, is_yaml=True)


@function
def _csvdecode(span: Span, value: Value) -> Value:
    text = string(value)
    budget.handle((text.count(",") + text.count("\n")) * budget.MEMBER_SIZE)
    try:
        header, *rows = filter(None, csv.reader(io.StringIO(text), strict=True))
        records = [dict(zip(header, row, strict=True)) for row in rows]
    except (csv.Error, ValueError):
        raise InvalidError("`csvdecode` needs a header and rows of the same length") from None
    return as_list([wrap(record, value.span) for record in records], span)
