"""Say why a condition accepts none of the values at its key."""

from __future__ import annotations

import json
from collections.abc import Sequence

from snsfilter.base.addresses import parse_address
from snsfilter.base.spelling import Difference
from snsfilter.base.text import quoted
from snsfilter.explanation.kinds import Kind, either, kind_of, tested_kinds
from snsfilter.explanation.message_view import decoded
from snsfilter.explanation.near_misses import Candidates
from snsfilter.explanation.probes import acceptor
from snsfilter.explanation.result import Cause, CauseKind, shown, shown_list
from snsfilter.policy import Condition
from snsfilter.policy import matchers as m
from snsfilter.policy.limits import MAX_STARS
from snsfilter.policy.printer import print_matcher
from snsfilter.reference import Scalar

MOST_EXAMINED = 200
"""How many values of a large array are searched for a near miss."""

_Diagnosis = tuple[CauseKind, str]


def mismatch_cause(condition: Condition, values: Sequence[Scalar]) -> Cause:
    """`values` is not empty, and the condition accepts none of them."""
    matchers, examined = condition.matchers, values[:MOST_EXAMINED]
    kind, text = (
        _other_type(matchers, examined)
        or _plain_star(matchers, examined)
        or _too_precise(matchers, examined)
        or _other_spelling(matchers, examined)
        or _plain_miss(matchers, values)
    )
    return Cause(kind, f"{quoted(condition.path)} {text}", condition.path)


def _other_type(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis | None:
    """A value would pass if it had been sent as another type."""
    if any(isinstance(matcher, m.AnythingBut) for matcher in matchers):
        return None
    accepts = acceptor(matcher for matcher in matchers if not isinstance(matcher, m.Exists))
    for value in values:
        other = decoded(value) if isinstance(value, str) else json.dumps(value)
        scalars = [
            x for x in (other if isinstance(other, list) else [other]) if isinstance(x, Scalar)
        ]
        if value is not None and accepts(scalars):
            if isinstance(value, str) and isinstance(other, str):
                return CauseKind.ENCODED_TWICE, f"is {shown(value)}, which is encoded twice"
            wanted = "an array" if isinstance(other, list) else _typed(scalars[0])
            return CauseKind.WRONG_TYPE, f"is {_typed(value)}, and would match as {wanted}"
    return None


def _other_spelling(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis | None:
    if (miss := Candidates(values).surest_miss(*matchers)) is None:
        return None
    kind = CauseKind.LETTER_CASE if miss.how is Difference.CASE else CauseKind.NEAR_SPELLING
    written = shown(print_matcher(miss.matcher))
    return kind, f"has {shown(miss.value)}; the policy has {written}, which {miss.how}"


def _plain_star(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis | None:
    for text in (matcher.text for matcher in matchers if isinstance(matcher, m.Equals)):
        is_pattern = 0 < text.count("*") <= MAX_STARS and "**" not in text
        if is_pattern and acceptor([m.Wildcard(tuple(text.split("*")))])(values):
            trap = f"the `*` in {shown(text)} is a plain character outside a `wildcard`"
            return CauseKind.OTHER_VALUE, f"{_has(values)}; {trap}"
    return None


def _too_precise(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis | None:
    ranges = [matcher for matcher in matchers if isinstance(matcher, m.Numeric)]
    for value in values:
        if isinstance(value, int) and float(value) != value and acceptor(ranges)(float(value)):
            trap = "`numeric` takes no integer that a double cannot hold exactly"
            return CauseKind.OTHER_VALUE, f"has {value}; {trap}"
    return None


def _plain_miss(matchers: Sequence[m.Matcher], values: Sequence[Scalar]) -> _Diagnosis:
    has, tested = _has(values), tested_kinds(matchers)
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


def _has(values: Sequence[Scalar]) -> str:
    return f"is {shown(values[0])}" if len(values) == 1 else f"holds {shown_list(values)}"


def _typed(value: Scalar) -> str:
    kind = kind_of(value)
    return kind if kind is Kind.NULL else f"the {kind} {shown(value)}"
