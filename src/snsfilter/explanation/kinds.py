"""The types of value that SNS tells apart, and never converts."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum

from snsfilter.policy import matchers as m


class Kind(StrEnum):
    STRING = "String"
    NUMBER = "Number"
    BOOLEAN = "Boolean"
    NULL = "null"


_KINDS = {str: Kind.STRING, int: Kind.NUMBER, float: Kind.NUMBER, bool: Kind.BOOLEAN}


def kind_of(value: object) -> Kind:
    return _KINDS.get(type(value), Kind.NULL)


def tested_kinds(matchers: Iterable[m.Matcher]) -> set[Kind]:
    """The kinds that the matchers compare values with. `exists` compares none."""
    kinds = set()
    for matcher in matchers:
        match matcher:
            case m.AnythingBut(excluded):
                kinds |= tested_kinds(excluded[:1])
            case m.EqualsKeyword(keyword):
                kinds.add(kind_of(keyword))
            case m.EqualsNumber() | m.Numeric():
                kinds.add(Kind.NUMBER)
            case m.Exists():
                pass
            case _:
                kinds.add(Kind.STRING)
    return kinds


def either(kinds: Iterable[Kind]) -> str:
    """`a Number or null`."""
    return " or ".join(kind if kind is Kind.NULL else f"a {kind}" for kind in sorted(kinds))
