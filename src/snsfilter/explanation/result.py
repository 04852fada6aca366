"""What an explanation holds, and its plain text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from snsfilter.base.text import printable, shown_list
from snsfilter.policy import Condition, Scope
from snsfilter.policy.printer import print_matchers
from snsfilter.reference import Scalar
from snsfilter.sns import DropReason, FilteredOut


class CauseKind(StrEnum):
    NO_ATTRIBUTES = "no-attributes"
    INVALID_ATTRIBUTE = "invalid-attribute"
    INVALID_BODY = "invalid-body"
    ENCODED_TWICE = "encoded-twice"
    ABSENT_KEY = "absent-key"
    PRESENT_KEY = "present-key"
    WRONG_TYPE = "wrong-type"
    LETTER_CASE = "letter-case"
    NEAR_SPELLING = "near-spelling"
    EXCLUDED_VALUE = "excluded-value"
    OTHER_VALUE = "other-value"
    OTHER_ELEMENT = "other-element"
    OTHER_SCOPE = "other-scope"
    LOST_TYPE = "lost-type"
    RAW_DELIVERY = "raw-delivery"
    UNCONFIRMED = "unconfirmed"
    UNREACHABLE = "unreachable"
    REFUSED = "refused"


_NOT_OF_THE_FILTER = {CauseKind(reason) for reason in DropReason}


@dataclass(frozen=True, slots=True)
class Cause:
    """One reason for a miss. `key` is the policy key or the attribute that it concerns."""

    kind: CauseKind
    text: str
    key: str | None = None


@dataclass(frozen=True, slots=True)
class Check:
    """One condition, taken alone, and the distinct values that it saw."""

    condition: Condition
    seen: tuple[Scalar, ...]
    holds: bool
    saw_object: bool = False

    def __str__(self) -> str:
        mark = "ok  " if self.holds else "MISS"
        wanted = shown_list(print_matchers(self.condition.matchers))
        seen = shown_list(self.seen) or (
            "an object, which counts as absent" if self.saw_object else "nothing"
        )
        return f"{mark}  {printable(self.condition.path)}: wants [{wanted}], saw {seen}"


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why one policy passes or stops one message. `str()` gives it in plain words.

    `checks` are those of the clause that matched or came nearest, which is number `clause` of
    `clauses`, counted from 1. `scope` is None when there is no policy.
    """

    metric: FilteredOut | None = None
    scope: Scope | None = None
    checks: tuple[Check, ...] = ()
    causes: tuple[Cause, ...] = ()
    clause: int | None = None
    clauses: int = 0
    unchecked: tuple[str, ...] = field(default=(), compare=False)
    """What else a subscription needs, for a message that is delivered to arrive."""

    @property
    def matched(self) -> bool:
        return self.metric is None and all(
            cause.kind in _NOT_OF_THE_FILTER for cause in self.causes
        )

    @property
    def delivered(self) -> bool:
        """SNS can still lose a message that has matched."""
        return not self.causes

    def __str__(self) -> str:
        return "\n  ".join(self._lines())

    def _lines(self) -> Iterator[str]:
        if self.causes and self.causes[0].kind is CauseKind.REFUSED:
            yield self.causes[0].text
            return
        verdict = "delivered" if self.delivered else "filtered out" if self.metric else "dropped"
        context = f"scope {self.scope}" if self.scope else "no filter policy"
        if self.clause and self.clauses > 1:
            nearest = "" if self.matched else "nearest is "
            context += f"; {nearest}clause {self.clause} of {self.clauses}"
        yield f"{verdict} ({context})"
        yield from map(str, self.checks)
        yield from (f"cause: {cause.text}" for cause in self.causes)
        if self.metric:
            yield f"metric: {self.metric}"
