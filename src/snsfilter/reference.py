"""The specification: how SNS matches a message, in plain Python with no index or shortcut."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TypeGuard, assert_never

import orjson
from msgspec import Struct

from snsfilter.base.addresses import parse_address
from snsfilter.base.attributes import Attributes, typed_texts
from snsfilter.policy import Clause, Policy, Scope
from snsfilter.policy import matchers as m
from snsfilter.sns import FilteredOut

Scalar = str | int | float | bool | None
Position = dict[int, int]
"""For each array around a value, by its identity, the index of the element that holds the value."""


class Field(Struct, frozen=True):
    path: str
    value: Scalar
    position: Position


def matches(policy: Policy, body: str | bytes, attributes: Attributes | None = None) -> bool:
    """Whether SNS delivers this message to a subscription with this policy."""
    return filtered_out(policy, body, attributes) is None


def filtered_out(
    policy: Policy, body: str | bytes, attributes: Attributes | None = None
) -> FilteredOut | None:
    """The metric that counts the message when it is not delivered."""
    fields = read(policy.scope, body, attributes)
    if not policy.filters:
        return None
    if isinstance(fields, FilteredOut):
        return fields
    if any(holds(clause, fields) for clause in policy.clauses):
        return None
    return (
        FilteredOut.MESSAGE_BODY if policy.scope is Scope.BODY else FilteredOut.MESSAGE_ATTRIBUTES
    )


def read(
    scope: Scope, body: str | bytes, attributes: Attributes | None
) -> list[Field] | FilteredOut:
    """What a policy of this scope sees, or why no such policy can match."""
    if not isinstance(body, str | bytes | bytearray | memoryview):
        raise TypeError(f"a body is the message's text, as str or bytes, not {type(body).__name__}")
    visible = typed_texts(attributes)
    if scope is Scope.BODY:
        try:
            document = orjson.loads(
                str.__str__(body) if isinstance(body, str) else memoryview(body)
            )
        except orjson.JSONDecodeError:
            return FilteredOut.INVALID_MESSAGE_BODY
        return (
            list(flatten(document))
            if isinstance(document, dict)
            else FilteredOut.INVALID_MESSAGE_BODY
        )
    if not visible:
        return FilteredOut.NO_MESSAGE_ATTRIBUTES
    try:
        return list(flatten({name: attribute_value(kind, text) for name, kind, text in visible}))
    except ValueError:
        return FilteredOut.INVALID_ATTRIBUTES


def attribute_value(data_type: str, text: str) -> object:
    """SNS pastes the text, unescaped, into JSON. Raises `ValueError` when that does not parse."""
    if data_type in ("String.Array", "Number.Array"):
        return orjson.loads(text)
    base_type = data_type.partition(".")[0]
    if base_type == "String":
        return orjson.loads(f'"{text}"')
    if base_type == "Number" and _is_number(number := orjson.loads(text)):
        return number
    raise ValueError(f"not a value of type {data_type}")


def flatten(document: dict[str, object]) -> Iterator[Field]:
    """Every scalar with its dot-joined path, in text order. Arrays add nothing to a path."""
    pending: list[tuple[str, object, Position]] = [
        (k, v, {}) for k, v in reversed(document.items())
    ]
    while pending:
        path, value, position = pending.pop()
        if isinstance(value, dict):
            pending += [
                (f"{path}.{key}", inner, position) for key, inner in reversed(value.items())
            ]
        elif isinstance(value, list):
            for index, element in reversed(list(enumerate(value))):
                # A path ends at an array of scalars; it passes through only the other elements.
                passes_through = isinstance(element, dict | list)
                inner = position | {id(value): index} if passes_through else position
                pending.append((path, element, inner))
        else:
            assert value is None or isinstance(value, str | int | float)
            yield Field(path, value, position)


def holds(clause: Clause, fields: list[Field]) -> bool:
    """Every condition is met, and those that pass through one array are met in one element."""
    # Conditions under different top-level keys share no array, so they are judged apart.
    choices: defaultdict[str, list[list[Position]]] = defaultdict(list)
    for condition in clause:
        found = [field for field in fields if field.path == condition.path]
        if found or m.Exists(False) not in condition.matchers:
            met = [f for f in found if any(accepts(x, f.value) for x in condition.matchers)]
            distinct = {tuple(field.position.items()): field.position for field in met}
            choices[condition.path.partition(".")[0]].append(list(distinct.values()))
    return all(all(group) and _can_agree(group, {}) for group in choices.values())


def _can_agree(choices: list[list[Position]], chosen: Position) -> bool:
    return not choices or any(
        _can_agree(choices[1:], chosen | position)
        for position in choices[0]
        if all(chosen.get(array, index) == index for array, index in position.items())
    )


def accepts(matcher: m.Matcher, value: Scalar) -> bool:
    """Whether one value that is present satisfies one alternative."""
    match matcher:
        case m.Equals(text):
            return value == text
        case m.EqualsNumber(number):
            return _is_number(value) and value == number
        case m.EqualsKeyword(keyword):
            return value is keyword
        case m.EqualsAddress(_, address):
            return isinstance(value, str) and parse_address(value) == address
        case m.EqualsIgnoreCase(text):
            return _spells(value, _any_case(text))
        case m.Prefix(text, ignore_case):
            if ignore_case:
                return _spells(value, _any_case(text) + ".*")
            return isinstance(value, str) and value.startswith(text)
        case m.Suffix(text, ignore_case):
            if ignore_case:
                return _spells(value, ".*" + _any_case(text))
            return isinstance(value, str) and value.endswith(text)
        case m.Wildcard(parts):
            return isinstance(value, str) and fnmatchcase(
                value, "*".join(map(_literal_glob, parts))
            )
        case m.Numeric(low, high, includes_low, includes_high):
            return (
                _is_number(value)
                and float(value) == value
                and (low <= value if includes_low else low < value)
                and (value <= high if includes_high else value < high)
            )
        case m.Cidr(network):
            found = parse_address(value) if isinstance(value, str) else None
            return (
                found is not None
                and network.version in (4, found.version)
                and network.number <= found.number <= matcher.last
            )
        case m.Exists(present):
            return present
        case m.AnythingBut(excluded):
            return not any(accepts(inner, value) for inner in excluded)
        case _:
            assert_never(matcher)


def _is_number(value: object) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _spells(value: Scalar, pattern: str) -> bool:
    return isinstance(value, str) and re.fullmatch(pattern, value, re.DOTALL) is not None


def _any_case(text: str) -> str:
    """Each character in its lower or its upper form, which is less than full case folding."""
    return "".join(f"(?:{'|'.join(map(re.escape, {c.lower(), c.upper()}))})" for c in text)


def _literal_glob(text: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", text)
