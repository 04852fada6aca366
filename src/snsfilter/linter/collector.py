"""Run the rules that are switched on, and gather their problems as findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.linter.comments import is_ignored_at
from snsfilter.linter.environments import LintedStack
from snsfilter.linter.finding import Finding, Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import RULES, LintedSubscription, Rule, RuleSet, Subject
from snsfilter.linter.spans import SourceLines

_ANYWHERE = Span("")


class _Occurrences(Struct):
    """Each is a set that keeps its order."""

    spans: dict[Span, None] = field(default_factory=dict)
    subscriptions: dict[tuple[str, str], str] = field(default_factory=dict)
    environments: dict[str, None] = field(default_factory=dict)


class Collector:
    """What arms, subscriptions or environments share is one finding, as are notes of one cause."""

    def __init__(self, ignored: Collection[str], lines: SourceLines) -> None:
        self._ignored = ignored
        self._lines = lines
        self._found: defaultdict[tuple[Rule, Problem], _Occurrences] = defaultdict(_Occurrences)

    def run(
        self, rules: RuleSet[Subject], subject: Subject, linted: LintedStack | None = None
    ) -> None:
        for name, function in rules.functions:
            for problem in () if name in self._ignored else function(subject):
                self._add(RULES[name], problem, subject, linted)

    def _add(
        self, rule: Rule, problem: Problem, subject: object, linted: LintedStack | None
    ) -> None:
        subscription = linted.by_name.get(problem.subscription or "") if linted else None
        if isinstance(subject, PolicyVariant | LintedSubscription):
            subscription = subject.subscription
        places: list[Span | None] = [problem.span]
        if subscription and linted:
            variants = (
                [subject] if isinstance(subject, PolicyVariant) else linted.variants(subscription)
            )
            places += [
                *(each.span for each in variants),
                subscription.filter.span,
                subscription.span,
            ]
        if is_ignored_at(rule.name, places, self._lines):
            return
        place = _ANYWHERE if rule.severity is Severity.NOTE else problem.span
        found = self._found[rule, replace(problem, span=place, subscription=None)]
        found.spans[problem.span] = None
        if subscription:
            found.subscriptions.setdefault(
                (subscription.root, subscription.address), subscription.name
            )
        is_spare = linted and isinstance(subject, PolicyVariant) and subject in linted.spare_arms
        if linted and not is_spare and (subscription is None or subscription.deployed):
            found.environments[linted.name] = None

    def findings(self) -> list[Finding]:
        findings = []
        for (rule, problem), found in self._found.items():
            span, *others = _in_order(found.spans)
            texts = problem.message, problem.help, problem.aws_message
            names, environments = tuple(found.subscriptions.values()), tuple(found.environments)
            findings.append(
                Finding(rule.name, rule.severity, span, *texts, names, environments, tuple(others))
            )
        return sorted(findings, key=lambda finding: (finding.file, finding.line, finding.column))


def _in_order(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: (span.file, span.line or 1, span.column or 1))
