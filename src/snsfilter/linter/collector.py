"""Run the rules that are switched on, and gather their problems as findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from snsfilter.base.errors import Span
from snsfilter.linter.finding import Finding, Problem
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import Check, Rule, Topic, rule, sample_rule, source_rule, topic_rule
from snsfilter.linter.rules import all_rules
from snsfilter.linter.settings import is_ignored_at
from snsfilter.linter.spans import SourceLines
from snsfilter.sources.problems import Problems

if TYPE_CHECKING:
    from snsfilter.linter.samples import Samples

_Subject = TypeVar("_Subject")


class Collector:
    """A problem that several arms or subscriptions share becomes one finding."""

    def __init__(self, ignored: Collection[str], sources: SourceLines) -> None:
        self._ignored = ignored
        self._sources = sources
        self._found: defaultdict[tuple[Rule, Problem], dict[str, None]] = defaultdict(dict)

    def check_sources(self, problems: Problems) -> None:
        for each, problem in self._problems(source_rule.checks, problems):
            self._add(each, problem, None)

    def check_policy(self, variant: PolicyVariant) -> None:
        for each, problem in self._problems(rule.checks, variant):
            self._add(each, problem, variant)

    def check_topic(self, topic: Topic) -> None:
        self._add_by_name(self._problems(topic_rule.checks, topic), topic.variants)

    def check_samples(self, samples: Samples) -> None:
        all_rules()  # Registers those over samples.
        self._add_by_name(self._problems(sample_rule.checks, samples), samples.variants)

    def _add_by_name(
        self, problems: Iterable[tuple[Rule, Problem]], variants: Iterable[PolicyVariant]
    ) -> None:
        by_name = {variant.subscription.name: variant for variant in variants}
        for each, problem in problems:
            self._add(each, problem, by_name.get(problem.subscription or ""))

    def findings(self) -> list[Finding]:
        findings = [
            Finding(r.name, r.severity, p.span, p.message, p.help, p.aws_message, tuple(names))
            for (r, p), names in self._found.items()
        ]
        return sorted(findings, key=lambda finding: (finding.file, finding.line, finding.column))

    def _problems(
        self, checks: Iterable[tuple[Rule, Check[_Subject]]], subject: _Subject
    ) -> Iterator[tuple[Rule, Problem]]:
        for each, check in checks:
            if each.name not in self._ignored:
                yield from ((each, problem) for problem in check(subject))

    def _add(self, each: Rule, problem: Problem, variant: PolicyVariant | None) -> None:
        places: list[Span | None] = [problem.span]
        if variant:
            subscription = variant.subscription
            places += [variant.span, subscription.filter.span, subscription.span]
        if not is_ignored_at(each.name, places, self._sources):
            names = self._found[each, problem]
            if variant:
                names[variant.subscription.name] = None
