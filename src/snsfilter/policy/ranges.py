"""Parse the operands of `numeric` and `cidr`."""

from __future__ import annotations

import re
from math import inf

from snsfilter.base.addresses import BITS, Address, looks_like_address, parse_address
from snsfilter.base.errors import PolicyError
from snsfilter.base.text import quoted
from snsfilter.policy.grammar import described, syntax_error, token
from snsfilter.policy.matchers import Cidr, Numeric
from snsfilter.policy.syntax import Placeholder

_COMPARISONS = ("=", "<", "<=", ">", ">=")
_NUMERIC_FORM = (
    'write one comparison, `[">=", 5]`, or a lower then an upper bound, `[">", 0, "<", 9]`'
)
_CIDR_FORM = "write an address and a mask length, as in `10.0.0.0/24`"


def parse_numeric(terms: object) -> Numeric:
    if not isinstance(terms, list):
        problem = f"`numeric` takes an array, not {described(terms)}"
        raise _bad_numeric(problem, "Value of numeric must be an array.")
    if any(isinstance(comparison, Placeholder) for comparison in terms[::2]):
        return Numeric()
    first = _first_comparison(terms)
    bound = _bound(first, terms[1:2])
    if first in (">", ">="):
        return _with_lower_bound(bound, first == ">=", terms[2:])
    if len(terms) > 2:
        raise _bad_numeric(
            f"nothing may follow `{first}`", "Too many elements in numeric expression"
        )
    if bound is None:
        return Numeric()
    if first == "=":
        return Numeric(bound, bound, includes_low=True, includes_high=True)
    return Numeric(high=bound, includes_high=first == "<=")


def _first_comparison(terms: list[object]) -> str:
    if not terms:
        raise _bad_numeric("`numeric` is empty", "Invalid member in numeric match: ]")
    first = terms[0]
    if not isinstance(first, str):
        problem = f"`numeric` starts with {described(first)}, not with a comparison"
        raise _bad_numeric(problem, f"Invalid member in numeric match: {token(first)}")
    if first not in _COMPARISONS:
        remedies = {
            "!=": "use `anything-but`",
            "==": "did you mean `=`?",
            "=>": "did you mean `>=`?",
            "=<": "did you mean `<=`?",
        }
        raise syntax_error(
            f"{quoted(first)} is not a comparison",
            remedies.get(first, "use one of " + ", ".join(map(quoted, _COMPARISONS))),
            f"Unrecognized numeric range operator: {first}",
        )
    return first


def _with_lower_bound(low: float | None, includes_low: bool, rest: list[object]) -> Numeric:
    low = -inf if low is None else low
    if not rest:
        return Numeric(low=low, includes_low=includes_low)
    second = rest[0]
    if second != "<" and second != "<=":
        problem = f"only `<` or `<=` may follow a lower bound, not {described(second)}"
        if isinstance(second, str):
            raise _bad_numeric(problem, f"Bad numeric range operator: {second}")
        raise _bad_numeric(problem, f"Bad value in numeric range: {token(second)}")
    high = _bound(str(second), rest[1:2])
    if len(rest) > 2:
        problem = "`numeric` has more than two comparisons"
        raise _bad_numeric(problem, "Too many terms in numeric range expression")
    if high is not None and low >= high:
        raise syntax_error(
            f"the lower bound {low:.15g} is not below the upper bound {high:.15g}",
            "use `=` for one number" if low == high else "swap the two numbers",
            "Bottom must be less than top",
        )
    return Numeric(low, inf if high is None else high, includes_low, second == "<=")


def _bound(comparison: str, operands: list[object]) -> float | None:
    """The number after a comparison, or None when it is unknown."""
    aws_message = f"Value of {'equals' if comparison == '=' else comparison} must be numeric"
    if not operands:
        raise _bad_numeric(f"`{comparison}` has no number after it", aws_message)
    operand = operands[0]
    if isinstance(operand, Placeholder):
        return None
    if operand in ("Infinity", "-Infinity"):
        problem = f"the number after `{comparison}` overflows a double"
        raise syntax_error(problem, "use a number within 1.8e308 of zero", aws_message)
    if isinstance(operand, bool) or not isinstance(operand, int | float):
        remedy = "write the number without quotes" if isinstance(operand, str) else _NUMERIC_FORM
        problem = f"`{comparison}` takes a number, not {described(operand)}"
        raise syntax_error(problem, remedy, aws_message, is_quoted=isinstance(operand, str))
    if abs(operand) >= 2**1024 - 2**970 or float(operand) != operand:
        raise syntax_error(
            f"a double cannot hold {quoted(str(operand))} exactly",
            "round the bound, or match the integer as a plain value",
            f"Cannot compare number : {operand}",
        )
    return float(operand)


def _bad_numeric(problem: str, aws_message: str) -> PolicyError:
    return syntax_error(problem, _NUMERIC_FORM, aws_message)


def parse_cidr(block: str) -> Cidr:
    pieces = block.rstrip("/").split("/")
    if len(pieces) != 2:
        problem = f"{quoted(block)} needs exactly one `/`"
        raise syntax_error(problem, _CIDR_FORM, "Malformed CIDR, one '/' required")
    host, mask = pieces
    if not re.fullmatch(r"[+-]?[0-9]{1,9}", mask):
        problem = f"the mask length {quoted(mask)} is not an integer"
        raise syntax_error(problem, _CIDR_FORM, "Malformed CIDR, mask bits must be an integer")
    mask_bits = int(mask)
    if mask_bits < 0:
        problem = f"the mask length {mask_bits} is negative"
        raise syntax_error(problem, _CIDR_FORM, "Malformed CIDR, mask bits must not be negative")
    address = parse_address(host)
    if address is None:
        kind = "Invalid" if looks_like_address(host) else "Nonstandard"
        problem = f"{quoted(host)} is not an IP address"
        raise syntax_error(problem, _CIDR_FORM, f"{kind} IP address: {host}")
    bits = BITS[address.version]
    if mask_bits >= bits:
        raise syntax_error(
            f"SNS takes IPv{address.version} masks up to /{bits - 1}, not /{mask_bits}",
            f'match one address as the plain string `"{host}"`',
            f"IPv{address.version} mask bits must be < {bits}",
        )
    host_bits = BITS[6] - mask_bits
    return Cidr(Address(address.version, address.number >> host_bits << host_bits), mask_bits)
