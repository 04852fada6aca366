"""Say why a condition accepts none of the values at its key."""

from __future__ import annotations

import json
from collections.abc import Sequence

from snsfilter.base.addresses import parse_address
from snsfilter.base.spelling import Difference
from snsfilter.base.text import quoted, shown, shown_list
from snsfilter.explanation.message_view import decoded
from snsfilter.explanation.near_misses import Misreading, SeenValues
from snsfilter.explanation.probes import acceptor
from snsfilter.explanation.result import Cause, CauseKind
from snsfilter.explanation.value_types import ValueType, either, tested_types, type_of
from snsfilter.policy import Condition, Scope, traps
from snsfilter.policy import matchers as m
from snsfilter.policy.printer import shown_matcher
from snsfilter.reference import Scalar

MOST_EXAMINED = 200
"""How many values of a large array are searched for a near miss."""

_Diagnosis = tuple[CauseKind, str]


def mismatch_cause(condition: Condition, values: Sequence[Scalar], scope: Scope) -> Cause:
    """`values` is not empty, and the condition accepts none of them."""
    matchers, examined = condition.matchers, values[:MOST_EXAMINED]
    kind, text = (
        _other_type(matchers, examined, scope)
        or _unsplit_list(matchers, examined, scope)
        or _too_precise(matchers, examined)
        or _near_miss(matchers, examined)
        or _plain_miss(matchers, values, scope)
    )
    return Cause(kind, f"{quoted(condition.path)} {text}", condition.path)


def _other_type(
    matchers: Sequence[m.Matcher], values: Sequence[Scalar], scope: Scope
) -> _Diagnosis | None:
    """A value would pass if it had been sent as another type."""
    if any(isinstance(matcher, m.AnythingBut) for matcher in matchers):
        return None
    accepts = acceptor(matcher for matcher in matchers if not isinstance(matcher, m.Exists))
    for value in values:
        other = decoded(value) if isinstance(value, str) else json.dumps(value)
        scalars = [
            x for x in (other if isinstance(other, list) else [other]) if isinstance(x, Scalar)
        ]
        if value is None or not accepts(scalars):
            continue
        if isinstance(value, str) and isinstance(other, str):
            return CauseKind.ENCODED_TWICE, f"is {shown(value)}, which is encoded twice"
        if scope is Scope.ATTRIBUTES and isinstance(other, bool | None):
            remedy = traps.boolean_remedy([m.EqualsKeyword(other)]) or (
                'attributes have no null type: write "null" in the policy'
            )
            return CauseKind.WRONG_TYPE, f"is {_typed(value)}; {remedy}"
        array = "an array" if scope is Scope.BODY else "a String.Array"
        wanted = array if isinstance(other, list) else _typed(scalars[0])
        return CauseKind.WRONG_TYPE, f"is {_typed(value)}, and would match as {wanted}"
    return None


def _unsplit_list(
    matchers: Sequence[m.Matcher], values: Sequence[Scalar], scope: Scope
) -> _Diagnosis | None:
    """A comma list, in the message or in the policy, is one string to SNS."""
    accepts = acceptor(x for x in matchers if not isinstance(x, m.AnythingBut | m.Exists))
    for value in values:
        if (items := traps.listed_items(value)) and accepts(items):
            return CauseKind.WRONG_TYPE, f"is {_typed(value)}; {traps.SEND_AN_ARRAY[scope]}"
    if trap := traps.joined_values(matchers, values):
        return CauseKind.OTHER_VALUE, f"{_has(values)}; {trap[0]}: {trap[1]}"
    return None


def _near_miss(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis | None:
    suspects = (each for each in matchers if not traps.is_broadcast(each, matchers))
    if (miss := SeenValues(values).surest_miss(*suspects)) is None:
        return None
    kind = CauseKind.LETTER_CASE if miss.how is Difference.CASE else CauseKind.NEAR_SPELLING
    written = shown_matcher(miss.matcher)
    text = f"has {shown(miss.value)}; the policy has {written}, which {miss.how}"
    if miss.meant != m.Equals(miss.value) or isinstance(miss.how, Misreading):
        text += f": write {shown_matcher(miss.meant)}"
    return CauseKind.OTHER_VALUE if isinstance(miss.how, Misreading) else kind, text


def _too_precise(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis | None:
    ranges = [matcher for matcher in matchers if isinstance(matcher, m.Numeric)]
    for value in values:
        if isinstance(value, int) and float(value) != value and acceptor(ranges)(float(value)):
            trap = "`numeric` takes no integer that a double cannot hold exactly"
            return CauseKind.OTHER_VALUE, f"has {value}; {trap}"
    return None


def _plain_miss(
    matchers: Sequence[m.Matcher], values: Sequence[Scalar], scope: Scope
) -> _Diagnosis:
    has, tested = _has(values), tested_types(matchers)
    if not tested:
        return CauseKind.PRESENT_KEY, f"{has}, and the policy wants it absent"
    if any(isinstance(matcher, m.AnythingBut) for matcher in matchers):
        return CauseKind.EXCLUDED_VALUE, f"{has}, which `anything-but` excludes"
    if tested.isdisjoint(map(type_of, values)):
        has = f"is {_typed(values[0])}" if len(values) == 1 else has
        text = f"{has}, and the policy wants {either(tested)}"
        remedy = traps.boolean_remedy(matchers, values) if scope is Scope.ATTRIBUTES else None
        return CauseKind.WRONG_TYPE, f"{text}; {remedy}" if remedy else text
    if all(isinstance(matcher, m.Numeric) for matcher in matchers):
        return CauseKind.OTHER_VALUE, f"{has}, outside the policy's range"
    if all(isinstance(matcher, m.Cidr) for matcher in matchers) and not any(
        isinstance(value, str) and parse_address(value) for value in values
    ):
        return CauseKind.OTHER_VALUE, f"{has}, and `cidr` wants an IP address"
    return CauseKind.OTHER_VALUE, f"{has}, which the policy does not accept"


def _has(values: Sequence[Scalar]) -> str:
    return f"is {shown(values[0])}" if len(values) == 1 else f"holds {shown_list(values)}"


def _typed(value: Scalar) -> str:
    return ValueType.NULL if value is None else f"the {type_of(value)} {shown(value)}"
