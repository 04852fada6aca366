"""Comments that were meant to switch a rule off."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.base.text import quoted
from snsfilter.linter import rules
from snsfilter.linter.comments import named_in_comments
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import LintedSource, source_rule


@source_rule("unknown-rule", Severity.NOTE)
def unknown_rule(source: LintedSource) -> Iterator[Problem]:
    """An ignore comment names no rule, so it switches nothing off."""
    for file in source.files:
        for span, names in named_in_comments(file, source.lines):
            if not names:
                remedy = "put the rules in brackets, as in `snsfilter: ignore[yaml-retyped]`"
                yield Problem(
                    span, "this comment names no rule, so it switches nothing off", remedy
                )
            for name in names:
                if not rules.is_rule(name):
                    text = (
                        f"no rule is called {quoted(name)}, so this comment does not switch it off"
                    )
                    yield Problem(span, text, rules.rule_hint(name))
