"""Write matchers, conditions and syntax as the JSON values that parse back to them."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import Any, assert_never

from snsfilter.base.text import shown
from snsfilter.policy import matchers as m
from snsfilter.policy.clauses import Condition
from snsfilter.policy.syntax import AllOf, AnyOf, Leaf

# Past this a double prints shorter with an exponent than as an integer.
_LARGEST_PLAIN_INTEGER = 1e16


def print_syntax(syntax: AllOf) -> dict[str, Any]:
    """A parsed policy, with its nesting and `$or`. Each key is the last step of a pointer."""
    document: dict[str, Any] = {}
    for member in syntax.members:
        key = str(member.pointer[-1])
        match member:
            case Leaf():
                document[key] = print_matchers(member.matchers)
            case AllOf():
                document[key] = print_syntax(member)
            case AnyOf():
                document[key] = list(map(print_syntax, member.branches))
            case _:
                assert_never(member)
    return document


def print_conditions(conditions: Iterable[Condition]) -> dict[str, Any]:
    """A clause, or a part of one, with dotted keys."""
    return {condition.path: print_matchers(condition.matchers) for condition in conditions}


def print_matchers(matchers: Iterable[m.Matcher]) -> list[Any]:
    return list(map(print_matcher, matchers))


def print_matcher(matcher: m.Matcher) -> Any:
    """One alternative: a literal, or an object with one operator."""
    match matcher:
        case m.Equals(text) | m.EqualsAddress(text):
            return text
        case m.EqualsNumber(number):
            return number
        case m.EqualsKeyword(keyword):
            return keyword
        case m.EqualsIgnoreCase(text):
            return {"equals-ignore-case": text}
        case m.Prefix(text, ignore_case):
            return {"prefix": {"equals-ignore-case": text} if ignore_case else text}
        case m.Suffix(text, ignore_case):
            return {"suffix": {"equals-ignore-case": text} if ignore_case else text}
        case m.Wildcard(parts):
            escaped = (part.replace("\\", "\\\\").replace("*", "\\*") for part in parts)
            return {"wildcard": "*".join(escaped)}
        case m.Numeric():
            return {"numeric": _comparisons(matcher)}
        case m.Cidr(network, mask_bits):
            return {"cidr": f"{network}/{mask_bits}"}
        case m.Exists(present):
            return {"exists": present}
        case m.AnythingBut(excluded):
            return {"anything-but": _exclusion(print_matchers(excluded))}
        case _:
            assert_never(matcher)


def plain_number(number: float) -> int | float:
    """`5` for `5.0`."""
    return int(number) if abs(number) < _LARGEST_PLAIN_INTEGER and number % 1 == 0 else number


def _comparisons(numeric: m.Numeric) -> list[str | int | float]:
    """A range with no bound has no spelling in a policy, and gives an empty list."""
    if numeric.low == numeric.high:
        return ["=", plain_number(numeric.low)]
    terms: list[str | int | float] = []
    if numeric.low > -inf:
        terms += [">=" if numeric.includes_low else ">", plain_number(numeric.low)]
    if numeric.high < inf:
        terms += ["<=" if numeric.includes_high else "<", plain_number(numeric.high)]
    return terms


def _exclusion(printed: list[Any]) -> Any:
    if not isinstance(printed[0], dict):
        return _one_or_list(printed)
    (operator,) = printed[0]
    return {operator: _one_or_list([pattern[operator] for pattern in printed])}


def _one_or_list(operands: list[Any]) -> Any:
    return operands[0] if len(operands) == 1 else operands


def shown_matcher(matcher: m.Matcher) -> str:
    """As a message quotes it."""
    return shown(print_matcher(matcher))
