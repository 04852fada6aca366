"""The table of rules. A rule is a function that yields problems; its docstring describes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import cleandoc
from typing import TYPE_CHECKING, Generic, TypeVar

from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.sns import Subscription
from snsfilter.sources.problems import Problems

if TYPE_CHECKING:
    from snsfilter.linter.samples import Samples

_Subject = TypeVar("_Subject")
Check = Callable[[_Subject], Iterable[Problem]]


@dataclass(frozen=True, slots=True)
class Topic:
    """The deployed subscriptions of one topic, and the variants of those that have a policy."""

    name: str | None
    subscriptions: list[Subscription]
    variants: list[PolicyVariant]


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    severity: Severity
    text: str
    """Markdown, for `snsfilter rule`, SARIF and the rule's page."""

    @property
    def summary(self) -> str:
        return self.text.partition("\n")[0]


RULES: dict[str, Rule] = {}


class _Checks(Generic[_Subject]):
    """A decorator that registers rules over one kind of subject."""

    def __init__(self) -> None:
        self.checks: list[tuple[Rule, Check[_Subject]]] = []

    def __call__(
        self, name: str, severity: Severity
    ) -> Callable[[Check[_Subject]], Check[_Subject]]:
        def register(check: Check[_Subject]) -> Check[_Subject]:
            # Of the functions that share a name, the one with a docstring describes them all.
            if check.__doc__ or name not in RULES:
                RULES[name] = Rule(str(name), severity, cleandoc(check.__doc__ or name))
            self.checks.append((RULES[name], check))
            return check

        return register


rule = _Checks[PolicyVariant]()
"""For a rule over one policy. It runs once for each arm of the policy's conditions."""

topic_rule = _Checks[Topic]()
"""For a rule over the subscriptions of one topic."""

sample_rule: _Checks[Samples] = _Checks()
"""For a rule over sample messages or known values. It runs only when some are given."""

source_rule = _Checks[Problems]()
"""For a rule over what reading the files found, apart from subscriptions."""
