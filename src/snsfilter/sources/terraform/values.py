"""Terraform's values, each with the place where it is written, and what is known of the unknown."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Context, Decimal
from typing import Any, Literal, NamedTuple, TypeGuard

from msgspec import Struct

from snsfilter.base.errors import InputError, Span
from snsfilter.base.unknown import Unknown
from snsfilter.sources.documents.nodes import MAX_DEPTH
from snsfilter.sources.resources import By
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.budget import MEMBER_SIZE

ARITHMETIC = Context(prec=150, Emax=999, Emin=-999)
"""About the 512 bits that Terraform's numbers have."""

_LONGEST_SPELLING = 200


class Primitive(Struct, eq=False):
    """A string, number, boolean or null."""

    value: str | Decimal | bool | None
    span: Span
    encodes: Value | None = None
    """The argument of the `jsonencode` that made it."""
    spelling: str | None = None
    """The YAML that `yamldecode` retyped, such as `NO`."""
    is_file: bool = False
    """It is a file's whole text, so its lines are the file's."""
    has_bom: bool = False
    """Its file starts with a byte order mark, which Terraform keeps and `value` leaves out."""
    like: Value | None = None
    """Of a null: some value of its type, to which Terraform converts the values beside it."""


class Series(Struct, eq=False):
    """A tuple, list or set. Made by `series`."""

    items: Sequence[Value]
    span: Span
    kind: Literal["tuple", "list", "set"]
    size: int
    depth: int
    is_known: bool
    """All the way down."""
    element_like: Value | None = None
    """Of an empty list or set: some value of its elements' type."""


class Member(NamedTuple):
    key: str
    key_span: Span
    value: Value


class Table(Struct, eq=False):
    """An object or map. Made by `table`. `replaced` lost to a later member with the same key."""

    members: Mapping[str, Member]
    span: Span
    kind: Literal["object", "map"]
    size: int
    depth: int
    is_known: bool
    replaced: Sequence[Member]
    element_like: Value | None = None


class Referent(NamedTuple):
    """What an ARN or the like stands for."""

    by: By
    name: str
    attribute: str = "Arn"


class UnknownValue(Unknown, frozen=True, eq=False):
    """An `Unknown`, with what evaluation can still use. Two are equal only if they are one."""

    referent: Referent | None = None
    label: str = ""
    """A short name, by which its topic may also be chosen."""
    is_filled: bool = False
    """It is certainly a string that is not empty, as an ARN is."""
    is_single: bool = False
    """It is certainly one resource or module, and no list of them."""
    like: Value | None = None
    """Some value of its type, where that is declared."""
    element: Value | None = None
    """Of a collection: what each of its values is like."""
    on_use: Callable[[str, Sequence[Value]], None] | None = None
    """Is told the pattern and operands of each operation that it keeps from being worked out."""


class PartialText(UnknownValue, frozen=True, eq=False, kw_only=True):
    parts: Sequence[str | UnknownValue]
    size: int


class PartialJson(UnknownValue, frozen=True, eq=False, kw_only=True):
    encodes: Value


class Either(UnknownValue, frozen=True, eq=False, kw_only=True):
    """One of `arms`, by a condition that is not known."""

    arms: Sequence[Value]


class Candidates(UnknownValue, frozen=True, eq=False, kw_only=True):
    """An object from `for`, with these keys and values, though some may be filtered out."""

    pairs: Sequence[tuple[Value, Value]]


class Lazy(UnknownValue, frozen=True, eq=False, kw_only=True):
    """A namespace, resource or module, whose attributes are worked out when they are asked for."""

    attribute: Callable[[str, Span], Value]


Value = Primitive | Series | Table | UnknownValue


class InvalidError(InputError):
    """Terraform itself would fail here, which `try` and `can` catch."""


class UnknownError(Exception):
    """Leaves an operation that needs a value which is not known."""

    def __init__(self, unknown: UnknownValue) -> None:
        self.unknown = unknown


def size_of(value: Value) -> int:
    if isinstance(value, Primitive):
        return MEMBER_SIZE + (len(value.value) if isinstance(value.value, str) else 0)
    if isinstance(value, Series | Table | PartialText):
        return value.size
    return size_of(value.encodes) if isinstance(value, PartialJson) else MEMBER_SIZE


def _measure(values: Iterable[Value], size: int) -> tuple[int, int, bool]:
    depth, is_known = 1, True
    for value in values:
        size += size_of(value)
        if isinstance(value, Series | Table):
            depth = max(depth, value.depth + 1)
            is_known &= value.is_known
        elif isinstance(value, UnknownValue):
            is_known = False
        budget.require_size(size)
    if depth > MAX_DEPTH:
        raise InputError(f"nesting is deeper than the limit of {MAX_DEPTH} levels")
    return size, depth, is_known


def series(
    items: Iterable[Value], span: Span, kind: Literal["tuple", "list", "set"] = "tuple"
) -> Series:
    items = tuple(items)
    return Series(items, span, kind, *_measure(items, MEMBER_SIZE))


def table(
    members: Iterable[Member], span: Span, kind: Literal["object", "map"] = "object"
) -> Table:
    members = tuple(members)
    by_key = {member.key: member for member in members}
    replaced = [member for member in members if by_key[member.key] is not member]
    own_size = MEMBER_SIZE + sum(map(len, by_key))
    size, depth, is_known = _measure((member.value for member in members), own_size)
    return Table(by_key, span, kind, size, depth, is_known, replaced)


def in_order(value: Table) -> list[Member]:
    """Terraform goes through an object or map by key."""
    return [value.members[key] for key in sorted(value.members)]


def wrap(value: Any, span: Span) -> Value:
    """A value from plain data, which may hold values."""
    if isinstance(value, str):
        return Primitive(unicodedata.normalize("NFC", value), span)
    if value is None or isinstance(value, bool):
        return Primitive(value, span)
    if isinstance(value, Primitive | Series | Table | UnknownValue):
        return value
    if isinstance(value, dict):
        return table([Member(key, span, wrap(item, span)) for key, item in value.items()], span)
    if isinstance(value, list | tuple):
        return series([wrap(item, span) for item in value], span)
    return decimal(str(value), span)


def decimal(digits: str, span: Span) -> Value:
    with suppress(ArithmeticError):
        if (number := ARITHMETIC.create_decimal(digits)).is_finite():
            return Primitive(number, span)
    return UnknownValue("a number is out of range", span)


def is_null(value: Value) -> bool:
    return isinstance(value, Primitive) and value.value is None


def is_file(value: Value) -> bool:
    return isinstance(value, Primitive) and value.is_file


def unknowns_in(value: Value) -> Iterator[UnknownValue]:
    if isinstance(value, UnknownValue):
        yield value
    elif not isinstance(value, Primitive) and not value.is_known:
        inner = value.items if isinstance(value, Series) else [m.value for m in in_order(value)]
        budget.spend(1 + len(inner) // 8)
        for each in inner:
            yield from unknowns_in(each)


def texts_in(value: Value) -> Iterator[str]:
    """Its strings and numbers, as far as they are known."""
    if isinstance(value, Series | Table):
        budget.handle(value.size)
        inner = value.items if isinstance(value, Series) else [m.value for m in in_order(value)]
        yield from (text for each in inner for text in texts_in(each))
    elif isinstance(value, PartialText):
        yield from (part for part in value.parts if isinstance(part, str))
    elif isinstance(value, Primitive) and isinstance(value.value, str | Decimal):
        yield str(value.value)


def known_text(value: Value | None) -> str | None:
    return value.value if isinstance(value, Primitive) and isinstance(value.value, str) else None


def is_on(flag: Value | None) -> bool:
    return isinstance(flag, Primitive) and flag.value in (True, "true", "1")


def is_off(flag: Value | None) -> bool:
    return isinstance(flag, Primitive) and flag.value in (False, "false", "0")


def is_given(value: Value | None) -> TypeGuard[Value]:
    return value is not None and not is_null(value) and known_text(value) != ""


def member_of(value: Value | None, *keys: str) -> Value | None:
    """What `keys` lead to. Each member of an unknown value is unknown."""
    for key in keys:
        if isinstance(value, Lazy):
            value = value.attribute(key, value.span)
        elif isinstance(value, UnknownValue):
            value = derived_unknown(value, "{}[{}]", value, wrap(key, value.span))
        else:
            value = (
                found.value
                if isinstance(value, Table) and (found := value.members.get(key))
                else None
            )
    return value


def awaited(values: Iterable[Value]) -> tuple[str, ...]:
    """Each `--var` that they wait for."""
    waiting = (value for value in values if isinstance(value, UnknownValue))
    variables = tuple(dict.fromkeys(name for value in waiting for name in value.variables))
    budget.spend(len(variables) // 16)
    return variables


def derived_unknown(cause: UnknownValue, pattern: str, *operands: Value) -> UnknownValue:
    """The result of an operation that `cause` keeps from being worked out.

    `pattern` spells the operation, with a `{}` for each operand.
    """
    for operand in operands:
        for part in operand.parts if isinstance(operand, PartialText) else (operand,):
            if isinstance(part, UnknownValue) and part.on_use:
                part.on_use(pattern, operands)
    variables = awaited((cause, *operands))
    return UnknownValue(cause.reason, cause.span, variables, spelled_as(pattern, *operands))


def call_pattern(name: str, count: int) -> str:
    return f"{name}({', '.join(['{}'] * count)})"


def failed(error: InputError, span: Span, written: str) -> UnknownValue:
    budget.note_failure()
    expression = f"failed({digest(written)})"
    return UnknownValue(f"Terraform would fail: {error.cause}", error.span or span, (), expression)


def spelled_as(pattern: str, *operands: Value) -> str:
    """A short text that changes whenever an operand does, wherever that is written."""
    return shortened(pattern.format(*map(spelled, operands)))


def spelled(value: Value) -> str:
    if isinstance(value, UnknownValue):
        return value.expression or value.reason
    if size_of(value) < budget.LARGE:
        return _spelled(value)
    return budget.once(("spelled", value), lambda: _spelled(value))


def _spelled(value: Primitive | Series | Table) -> str:
    if isinstance(value, Primitive):
        budget.handle(size_of(value))
        scalar = value.value
        return shortened(str(scalar) if isinstance(scalar, Decimal) else json.dumps(scalar))
    if isinstance(value, Series):
        budget.spend(len(value.items) // 4)
        return shortened(f"[{', '.join(map(spelled, value.items))}]")
    budget.spend(len(value.members) // 4)
    pairs = (f"{json.dumps(each.key)} = {spelled(each.value)}" for each in in_order(value))
    return shortened(f"{{{', '.join(pairs)}}}")


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SPELLING else digest(text)


def digest(text: str) -> str:
    from hashlib import blake2s  # Few sources need it, and it is slow to import.

    return "#" + blake2s(text.encode(errors="replace"), digest_size=8).hexdigest()
