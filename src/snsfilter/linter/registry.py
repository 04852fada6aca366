"""The table of rules. A rule is a function that yields problems; its docstring describes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from inspect import cleandoc
from typing import TYPE_CHECKING, Generic, TypeVar

from msgspec import Struct

from snsfilter.base.errors import Span
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.spans import SourceLines
from snsfilter.sns import Subscription, Topic
from snsfilter.sources import Stack
from snsfilter.sources.problems import Problems

if TYPE_CHECKING:
    from snsfilter.linter.evidence import Samples
    from snsfilter.linter.evidence.known_values import KnownValues

Subject = TypeVar("Subject")
RuleFunction = Callable[[Subject], Iterable[Problem]]


class LintedSubscription(Struct, frozen=True):
    """With or without a filter. It is not `deployed` only if no environment deploys it."""

    subscription: Subscription
    stack: Stack

    def span_of(self, name: str | None = None) -> Span:
        """The key of the property that CloudFormation calls `name`, or else the subscription."""
        resource = self.stack.resource_of(self.subscription)
        if entry := resource.entry(name) if resource and name else None:
            return entry.key_span
        return self.subscription.span or Span(self.subscription.name)


class LintedTopic(Struct, frozen=True):
    """Its deployed subscriptions in every root, and the variants of those that have a policy."""

    topic: Topic
    subscriptions: Sequence[Subscription]
    variants: Sequence[PolicyVariant]
    stack: Stack


class LintedSource(Struct, frozen=True):
    """What reading found in all environments, and the `files` that hold subscriptions."""

    problems: Problems
    files: Sequence[str]
    lines: SourceLines


class Rule(Struct, frozen=True):
    name: str
    severity: Severity
    text: str
    """Markdown, for `snsfilter rule`, SARIF and the rule's page."""

    @property
    def summary(self) -> str:
        return self.text.partition("\n")[0]


RULES: dict[str, Rule] = {}


class RuleSet(Generic[Subject]):
    """A decorator that registers rules over one kind of subject."""

    def __init__(self) -> None:
        self.functions: list[tuple[str, RuleFunction[Subject]]] = []

    def __call__(
        self, name: str, severity: Severity
    ) -> Callable[[RuleFunction[Subject]], RuleFunction[Subject]]:
        def register(function: RuleFunction[Subject]) -> RuleFunction[Subject]:
            # Of the functions that share a name, the one with a docstring describes them all.
            if function.__doc__ or name not in RULES:
                RULES[name] = Rule(str(name), severity, cleandoc(function.__doc__ or name))
            self.functions.append((str(name), function))
            return function

        return register


rule = RuleSet[PolicyVariant]()
"""For a rule over one policy. It runs once for each arm of the policy's conditions."""

subscription_rule = RuleSet[LintedSubscription]()
topic_rule = RuleSet[LintedTopic]()
source_rule = RuleSet[LintedSource]()
sample_rule: RuleSet[Samples] = RuleSet()
known_values_rule: RuleSet[KnownValues] = RuleSet()
