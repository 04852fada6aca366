"""The types of value that SNS tells apart, and never converts."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum

from snsfilter.policy import matchers as m


class ValueType(StrEnum):
    STRING = "String"
    NUMBER = "Number"
    BOOLEAN = "Boolean"
    NULL = "null"


_TYPES = {
    str: ValueType.STRING,
    int: ValueType.NUMBER,
    float: ValueType.NUMBER,
    bool: ValueType.BOOLEAN,
}


def type_of(value: object) -> ValueType:
    return _TYPES.get(type(value), ValueType.NULL)


def tested_types(matchers: Iterable[m.Matcher]) -> set[ValueType]:
    """The types that the matchers compare values with. `exists` compares none."""
    types = set()
    for matcher in matchers:
        match matcher:
            case m.AnythingBut(excluded):
                types |= tested_types(excluded[:1])
            case m.EqualsKeyword(keyword):
                types.add(type_of(keyword))
            case m.EqualsNumber() | m.Numeric():
                types.add(ValueType.NUMBER)
            case m.Exists():
                pass
            case _:
                types.add(ValueType.STRING)
    return types


def either(types: Iterable[ValueType]) -> str:
    """`a Number or null`."""
    return " or ".join(each if each is ValueType.NULL else f"a {each}" for each in sorted(types))
