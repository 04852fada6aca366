"""Say why a condition accepts none of the values at its key."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import starmap

from snsfilter.addresses import parse_address
from snsfilter.explanation.kinds import Kind, either, kind_of, tested_kinds
from snsfilter.explanation.reading import decoded
from snsfilter.explanation.result import Cause, CauseKind, listed, shown
from snsfilter.explanation.slips import Slip, surest_slip
from snsfilter.policy import Condition
from snsfilter.policy import matchers as m
from snsfilter.policy.printer import print_matcher
from snsfilter.reference import Scalar, accepts
from snsfilter.text import quoted

MOST_EXAMINED = 200
"""How many values of a large array are searched for a near miss."""

_Diagnosis = tuple[CauseKind, str]


def mismatch_cause(condition: Condition, values: Sequence[Scalar]) -> Cause:
    """`values` is not empty, and the condition accepts none of them."""
    matchers, examined = condition.matchers, values[:MOST_EXAMINED]
    pairs = [(matcher, value) for value in examined for matcher in matchers]
    kind, text = (
        next(filter(None, starmap(_other_type, pairs)), None)
        or next(filter(None, starmap(_trap, pairs)), None)
        or _other_spelling(matchers, examined)
        or _plain_miss(matchers, values)
    )
    return Cause(kind, f"{quoted(condition.path)} {text}", condition.path)


def _other_type(matcher: m.Matcher, value: Scalar) -> _Diagnosis | None:
    """The value would pass if it had been sent as another type."""
    if value is None or isinstance(matcher, m.AnythingBut):
        return None
    other = decoded(value) if isinstance(value, str) else json.dumps(value)
    for element in other[:MOST_EXAMINED] if isinstance(other, list) else [other]:
        if isinstance(element, Scalar) and accepts(matcher, element):
            wanted = "an array" if isinstance(other, list) else _typed(element)
            return CauseKind.WRONG_TYPE, f"is {_typed(value)}, and would match as {wanted}"
    return None


def _other_spelling(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis | None:
    if (miss := surest_slip(matchers, values)) is None:
        return None
    kind = CauseKind.LETTER_CASE if miss.how is Slip.CASE else CauseKind.NEAR_SPELLING
    written = shown(print_matcher(miss.matcher))
    return kind, f"has {shown(miss.value)}; the policy has {written}, which {miss.how}"


def _trap(matcher: m.Matcher, value: Scalar) -> _Diagnosis | None:
    """The policy looks as if it took the value."""
    match matcher, value:
        case m.Equals(text), str() if accepts(m.Wildcard(tuple(text.split("*"))), value):
            trap = f"the `*` in {shown(text)} is a plain character outside a `wildcard`"
        case m.Numeric(), int() if accepts(matcher, float(value)) and not isinstance(value, bool):
            trap = "`numeric` takes no integer that a double cannot hold exactly"
        case _:
            return None
    return CauseKind.OTHER_VALUE, f"is {shown(value)}; {trap}"


def _plain_miss(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis:
    has = f"is {shown(values[0])}" if len(values) == 1 else f"holds {listed(values)}"
    tested = tested_kinds(matchers)
    if not tested:
        return CauseKind.PRESENT_KEY, f"{has}, and the policy wants it absent"
    if any(isinstance(matcher, m.AnythingBut) for matcher in matchers):
        return CauseKind.EXCLUDED_VALUE, f"{has}, which `anything-but` excludes"
    if tested.isdisjoint(map(kind_of, values)):
        has = f"is {_typed(values[0])}" if len(values) == 1 else has
        return CauseKind.WRONG_TYPE, f"{has}, and the policy wants {either(tested)}"
    if all(isinstance(matcher, m.Numeric) for matcher in matchers):
        return CauseKind.OTHER_VALUE, f"{has}, outside the policy's range"
    if all(isinstance(matcher, m.Cidr) for matcher in matchers) and not any(
        isinstance(value, str) and parse_address(value) for value in values
    ):
        return CauseKind.OTHER_VALUE, f"{has}, and `cidr` wants an IP address"
    return CauseKind.OTHER_VALUE, f"{has}, which the policy does not accept"


def _typed(value: Scalar) -> str:
    kind = kind_of(value)
    return kind if kind is Kind.NULL else f"the {kind} {shown(value)}"
