"""Functions that write values as text or read them back: JSON, YAML, CSV, Base64 and `format`."""

from __future__ import annotations

import base64
import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from snsfilter.errors import InputError, Span
from snsfilter.sources.json_reader import line_locator, read_located_json
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import (
    as_list,
    boolean,
    concatenate,
    integer,
    items,
    number,
    string,
)
from snsfilter.sources.terraform.functions.primitives import characters
from snsfilter.sources.terraform.functions.registry import function, give_up
from snsfilter.sources.terraform.nodes import from_node
from snsfilter.sources.terraform.values import (
    InvalidError,
    PartialJson,
    Primitive,
    Series,
    Table,
    Unknown,
    UnknownError,
    Value,
    following,
    in_order,
    is_null,
    unknowns_in,
    wrap,
)

_HTML_SAFE = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}
_VERB = re.compile(r"%([-+ #0]*)([0-9]{0,9})(?:\.([0-9]{0,9}))?(?:\[([1-9][0-9]{0,8})\])?(.?)")


def _json(value: Value) -> str:
    if isinstance(value, Series):
        return f"[{','.join(map(_json, value.items))}]"
    if isinstance(value, Table):
        pairs = [f"{_json_string(each.key)}:{_json(each.value)}" for each in in_order(value)]
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, Primitive) and isinstance(value.value, str):
        return _json_string(value.value)
    return "null" if is_null(value) else string(value)


def _json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).translate(_HTML_SAFE)


@function
def _jsonencode(span: Span, value: Value) -> Value:
    if holes := list(unknowns_in(value)):
        variables = following(*holes).variables
        return PartialJson(holes[0].reason, span, value, variables=variables, is_filled=True)
    return Primitive(_json(value), span, value)


def _is_file(value: Value) -> bool:
    return isinstance(value, Primitive) and value.is_file


@function
def _jsondecode(span: Span, value: Value) -> Value:
    if isinstance(value, PartialJson):
        return value.encodes
    text, place = string(value), value.span
    budget.spend(len(text) // 16)
    locate = line_locator(text, place.file) if _is_file(value) else lambda *_: place
    try:
        node = read_located_json(text, locate)
    except InputError as error:
        raise InvalidError(error.cause, error.span) from None
    return from_node(node)


@function
def _yamldecode(span: Span, value: Value) -> Value:
    from snsfilter.sources.yaml_reader import read_yaml

    text, place = string(value), value.span
    budget.spend(len(text) // 4)
    try:
        node = read_yaml(text, place.file)
    except InputError as error:
        give_up(error.cause, error.span if error.span and _is_file(value) else place)
    return from_node(node, None if _is_file(value) else place, is_yaml=True)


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


@function
def _base64encode(span: Span, value: Value) -> str:
    return base64.b64encode(string(value).encode(errors="replace")).decode()


@function
def _base64decode(span: Span, value: Value) -> str:
    text = re.sub("[\r\n]", "", string(value))
    try:
        return base64.b64decode(text, validate=True).decode()
    except ValueError:
        raise InvalidError("`base64decode` needs UTF-8 text in Base64") from None


@function
def _format(span: Span, pattern: Value, *arguments: Value) -> Value:
    return concatenate(_formatted(pattern, arguments), pattern.span)


@function
def _formatlist(span: Span, pattern: Value, *arguments: Value) -> Value:
    for argument in arguments:
        if isinstance(argument, Unknown) and not argument.is_filled:
            raise UnknownError(argument)
    lists = {at: items(each) for at, each in enumerate(arguments) if isinstance(each, Series)}
    count, *others = {len(values) for values in lists.values()} or {1}
    if others:
        raise InvalidError("the lists of `formatlist` must be equally long")
    budget.spend(count * len(arguments))
    rows = (
        [lists[at][row] if at in lists else each for at, each in enumerate(arguments)]
        for row in range(count)
    )
    return as_list([_format(span, pattern, *row) for row in rows], span)


def _formatted(pattern: Value, arguments: Sequence[Value]) -> Iterator[Value]:
    text, span = string(pattern), pattern.span
    end = position = highest = 0
    for found in _VERB.finditer(text):
        budget.spend()
        yield wrap(text[end : found.start()], span)
        end = found.end()
        if found[0] == "%%":
            yield wrap("%", span)
            continue
        position = int(found[4] or position + 1)
        highest = max(highest, position)
        if position > len(arguments):
            raise InvalidError("`format` has too few arguments")
        yield _converted(found, arguments[position - 1], span)
    if highest < len(arguments):
        raise InvalidError("`format` has too many arguments")
    yield wrap(text[end:], span)


def _converted(verb: re.Match[str], value: Value, span: Span) -> Value:
    flags, width, precision, _, letter = verb.groups()
    if isinstance(value, Unknown):
        return value if verb[0] == "%s" else following(value)
    budget.handle(int(width or 0) + int(precision or 0))
    if letter == "d" and precision is None and "#" not in flags:
        return wrap(f"%{flags}{width}d" % integer(value), span)
    if letter == "f" and "#" not in flags:
        return wrap(
            f"%{flags}{width}.{precision or ('0' if precision == '' else '6')}f" % number(value),
            span,
        )
    text = None if precision is not None else _plain(flags, letter, value)
    if text is None:
        give_up(f"`format` with `{verb[0]}` is not evaluated", span)
    if width and len(characters(wrap(text, span))) < int(width):
        pad = text.ljust if "-" in flags else text.rjust
        text = pad(int(width), "0" if "0" in flags else " ")
    budget.handle(len(text))
    return wrap(text, span)


def _plain(flags: str, letter: str, value: Value) -> str | None:
    scalar = value.value if isinstance(value, Primitive) else None
    match letter:
        case "s":
            return string(value)
        case "q":
            return _json_string(string(value))
        case "t":
            return str(boolean(value)).lower()
        case "v" if "#" in flags or not isinstance(scalar, str | Decimal):
            return _json(value)
        # Terraform writes other numbers with an exponent.
        case "v" if not isinstance(scalar, Decimal) or not scalar or -4 <= scalar.adjusted() < 6:
            return string(value)
    return None
