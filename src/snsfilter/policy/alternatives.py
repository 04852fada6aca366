"""Parse one alternative of a key: a literal, or an object with one operator."""

from __future__ import annotations

import re
from collections.abc import Callable

from snsfilter.base.addresses import parse_address
from snsfilter.base.errors import PolicyError
from snsfilter.base.spelling import nearest
from snsfilter.base.text import quoted
from snsfilter.policy.grammar import PLACEHOLDER, described, is_number, syntax_error
from snsfilter.policy.matchers import (
    AnythingBut,
    Equals,
    EqualsAddress,
    EqualsIgnoreCase,
    EqualsKeyword,
    EqualsNumber,
    Excludable,
    Exists,
    Matcher,
    Prefix,
    Suffix,
    Wildcard,
)
from snsfilter.policy.ranges import parse_cidr, parse_numeric
from snsfilter.policy.syntax import Placeholder

_ONE_KEY = "Only one key allowed in match expression"
_BAD_EXCLUSION = "Value of anything-but must be an array or single string/number value."
_MIXED_LIST = (
    "Inside anything but list, either all values are number or string, mixed type is not supported"
)
_WILDCARD_TOKEN = re.compile(r"\*\*?|\\.?|[^*\\]+", re.DOTALL)


def parse_alternative(value: object) -> Matcher:
    if isinstance(value, str):
        return _string_literal(value)
    if isinstance(value, dict):
        return _operator(value)
    if value is None or isinstance(value, bool):
        return EqualsKeyword(value)
    if isinstance(value, int | float):
        return _number_literal(value)
    if isinstance(value, Placeholder):
        return PLACEHOLDER
    raise syntax_error(
        "an alternative cannot be an array",
        "put its values straight into the outer array",
        "Match value must be String, number, true, false, or null",
    )


def _string_literal(text: str) -> Equals | EqualsAddress:
    address = parse_address(text) if ":" in text or text[:1].isdigit() else None
    return Equals(text) if address is None else EqualsAddress(text, address)


def _number_literal(number: int | float) -> EqualsNumber:
    # A message's integers beyond 64 bits are rounded, so a literal must be, to meet them.
    is_rounded = not -(2**63) <= number < 2**64 and abs(number) < 2**1024 - 2**970
    return EqualsNumber(float(number) if is_rounded else number)


def _operator(expression: dict[str, object]) -> Matcher:
    name, operand = _first_entry(expression, "Match")
    if name not in OPERATORS:
        raise syntax_error(
            f"{quoted(name)} is not an operator",
            _operator_hint(name, operand),
            f"Unrecognized match type {name}",
        )
    matcher = PLACEHOLDER if isinstance(operand, Placeholder) else OPERATORS[name](operand)
    reads_ahead = name in ("numeric", "anything-but")
    _require_one_key(
        expression, "Too many elements in numeric expression" if reads_ahead else _ONE_KEY
    )
    return matcher


def _operator_hint(name: str, operand: object) -> str:
    if close := nearest(name, OPERATORS):
        return f"did you mean `{close}`?"
    if name == "contains":
        return 'use `{"wildcard": "*text*"}`'
    if isinstance(operand, list | dict):
        return "to reach into an array of objects, nest the keys without the array"
    return "use one of " + ", ".join(map(quoted, OPERATORS))


def _first_entry(expression: dict[str, object], kind: str) -> tuple[str, object]:
    for entry in expression.items():
        return entry
    remedy = 'name an operator, as in `{"prefix": "eu-"}`'
    raise syntax_error("this object is empty", remedy, f"{kind} expression name not found")


def _require_one_key(expression: dict[str, object], aws_message: str = _ONE_KEY) -> None:
    if len(expression) > 1:
        first, second, *_ = map(quoted, expression)
        remedy = "give each its own object; a value then has to meet only one of them"
        raise syntax_error(f"{first} and {second} share one object", remedy, aws_message)


def _string(operand: object, name: str, aws_name: str | None = None) -> str:
    if isinstance(operand, Placeholder):
        return PLACEHOLDER.text
    if not isinstance(operand, str):
        raise _not_a_string(operand, name, f"{aws_name or name} match pattern must be a string")
    return operand


def _not_a_string(operand: object, name: str, aws_message: str) -> PolicyError:
    is_list = isinstance(operand, list)
    remedy = f"write one `{name}` object for each value" if is_list else "write the value in quotes"
    return syntax_error(f"`{name}` takes a string, not {described(operand)}", remedy, aws_message)


def _affix(operand: object, name: str) -> tuple[str, bool]:
    """The text of a prefix or suffix, and whether it ignores case."""
    if not isinstance(operand, dict):
        return _string(operand, name), False
    inner, text = _first_entry(operand, name.title())
    if inner != "equals-ignore-case":
        raise syntax_error(
            f"{quoted(inner)} cannot stand inside `{name}`",
            'give a string, or `{"equals-ignore-case": "text"}`',
            f"Unsupported {name} pattern: {inner}",
        )
    affix = _string(text, inner)
    _require_one_key(operand)
    return affix, True


def _wildcard(pattern: str) -> Wildcard:
    parts: list[list[str]] = [[]]
    for found in _WILDCARD_TOKEN.finditer(pattern):
        piece = found[0]
        if piece == "*":
            parts.append([])
        elif piece in ("\\*", "\\\\"):
            parts[-1].append(piece[1])
        elif piece[0] in "*\\":
            raise _bad_wildcard(pattern, found.start())
        else:
            parts[-1].append(piece)
    return Wildcard(tuple(map("".join, parts)))


def _bad_wildcard(pattern: str, index: int) -> PolicyError:
    position = len(pattern[:index].encode(errors="surrogatepass")) + 1
    if pattern[index] == "*":
        return syntax_error(
            f"{quoted(pattern)} has two stars in a row",
            "one `*` matches any run of characters",
            f"Consecutive wildcard characters at pos {position}",
        )
    return syntax_error(
        f"{quoted(pattern)} has a backslash that escapes nothing",
        "a backslash may stand only before `*` or another backslash",
        f"Invalid escape character at pos {position}",
    )


def _exists(operand: object) -> Exists:
    if not isinstance(operand, bool):
        raise syntax_error(
            f"`exists` takes true or false, not {described(operand)}",
            "write `true` or `false` without quotes",
            "exists match pattern must be either true or false.",
            is_quoted=isinstance(operand, str),
        )
    return Exists(operand)


def _anything_but(operand: object) -> AnythingBut:
    if isinstance(operand, dict):
        return AnythingBut(_excluded_patterns(operand))
    if not isinstance(operand, list | str) and not is_number(operand):
        raise _bad_exclusion(f"`anything-but` cannot exclude {described(operand)}", _BAD_EXCLUSION)
    excluded: list[Excludable] = []
    for item in operand if isinstance(operand, list) else [operand]:
        if isinstance(item, str):
            excluded.append(Equals(item))
        elif isinstance(item, int | float) and not isinstance(item, bool):
            excluded.append(_number_literal(item))
        elif not isinstance(item, Placeholder):
            problem = f"an `anything-but` list cannot hold {described(item)}"
            raise _bad_exclusion(
                problem, "Inside anything but list, start|null|boolean is not supported."
            )
    if operand == []:
        raise _bad_exclusion("this `anything-but` list is empty", _MIXED_LIST)
    if len(set(map(type, excluded))) > 1:
        raise _bad_exclusion("this `anything-but` list mixes strings and numbers", _MIXED_LIST)
    return AnythingBut(tuple(excluded) or (PLACEHOLDER,))


def _excluded_patterns(expression: dict[str, object]) -> tuple[Excludable, ...]:
    name, operand = _first_entry(expression, "Anything-But")
    if name not in _EXCLUDABLE:
        close = nearest(name, _EXCLUDABLE)
        raise syntax_error(
            f"{quoted(name)} cannot stand inside `anything-but`",
            f"did you mean `{close}`?" if close else "use " + ", ".join(map(quoted, _EXCLUDABLE)),
            f"Unsupported anything-but pattern: {name}",
        )
    if operand is None or isinstance(operand, bool | dict):
        raise _not_a_string(operand, name, _BAD_EXCLUSION)
    if operand == []:
        raise _bad_exclusion(f"this `{name}` list is empty", _MIXED_LIST)
    build, aws_message = _EXCLUDABLE[name]
    excluded = []
    for item in operand if isinstance(operand, list) else [operand]:
        if not isinstance(item, str | Placeholder):
            raise _not_a_string(item, name, aws_message)
        if item == "" and name in ("prefix", "suffix"):
            remedy = f"every string has the empty {name}; give at least one character"
            raise syntax_error(
                f"this excluded {name} is empty", remedy, "Null prefix/suffix not allowed"
            )
        excluded.append(build(_string(item, name)))
    _require_one_key(expression)
    return tuple(excluded)


def _bad_exclusion(problem: str, aws_message: str) -> PolicyError:
    return syntax_error(problem, "exclude one or more strings, or one or more numbers", aws_message)


_EXCLUDABLE: dict[str, tuple[Callable[[str], Excludable], str]] = {
    "prefix": (Prefix, "prefix/suffix match pattern must be a string"),
    "suffix": (Suffix, "prefix/suffix match pattern must be a string"),
    "wildcard": (_wildcard, "wildcard match pattern must be a string"),
    "equals-ignore-case": (
        EqualsIgnoreCase,
        "Inside anything-but/equals-ignore-case list, number|start|null|boolean is not supported.",
    ),
}

OPERATORS: dict[str, Callable[[object], Matcher]] = {
    "prefix": lambda operand: Prefix(*_affix(operand, "prefix")),
    "suffix": lambda operand: Suffix(*_affix(operand, "suffix")),
    "equals-ignore-case": lambda operand: EqualsIgnoreCase(_string(operand, "equals-ignore-case")),
    "wildcard": lambda operand: _wildcard(_string(operand, "wildcard")),
    "anything-but": _anything_but,
    "numeric": parse_numeric,
    "cidr": lambda operand: parse_cidr(_string(operand, "cidr", aws_name="prefix")),
    "exists": _exists,
    "exactly": lambda operand: _string_literal(_string(operand, "exactly", aws_name="exact")),
}
