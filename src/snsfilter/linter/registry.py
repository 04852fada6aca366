"""The table of rules. A rule is a function that yields problems; its docstring describes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.sns import Subscription
from snsfilter.sources.inventory import Inventory

if TYPE_CHECKING:
    from snsfilter.linter.samples import Samples

_Subject = TypeVar("_Subject")
Check = Callable[[_Subject], Iterable[Problem]]


@dataclass(frozen=True, slots=True)
class Topic:
    """The deployed subscriptions of one topic, and the readings of those that have a policy."""

    name: str | None
    subscriptions: list[Subscription]
    readings: list[PolicyVariant]


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    severity: Severity
    summary: str


RULES: dict[str, Rule] = {}


class _Checks(Generic[_Subject]):
    """A decorator that registers rules over one kind of subject."""

    def __init__(self) -> None:
        self.checks: list[tuple[Rule, Check[_Subject]]] = []

    def __call__(
        self, name: str, severity: Severity
    ) -> Callable[[Check[_Subject]], Check[_Subject]]:
        def register(check: Check[_Subject]) -> Check[_Subject]:
            summary = (check.__doc__ or name).partition("\n")[0]
            RULES[name] = Rule(str(name), severity, summary)
            self.checks.append((RULES[name], check))
            return check

        return register


rule = _Checks[PolicyVariant]()
"""For a rule over one policy. It runs once for each arm of the policy's conditions."""

topic_rule = _Checks[Topic]()
"""For a rule over the subscriptions of one topic."""

sample_rule: _Checks[Samples] = _Checks()
"""For a rule over sample messages or known values. It runs only when some are given."""

source_rule = _Checks[Inventory]()
"""For a rule over what reading the files found, apart from subscriptions."""
