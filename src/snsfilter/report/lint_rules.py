"""Lint's rules as text. `docs/lint-rules.md` ends with `page`."""

from __future__ import annotations

from collections.abc import Collection

from snsfilter.linter import Severity
from snsfilter.linter.registry import Rule


def description(rule: Rule) -> str:
    return f"{rule.name} ({rule.severity})\n\n{rule.text}"


def listing(rules: Collection[Rule]) -> str:
    width = max(len(rule.name) for rule in rules)
    ordered = (rule for severity in Severity for rule in _of(severity, rules))
    return "\n".join(f"{r.name:{width}}  {r.severity:7}  {r.summary}" for r in ordered)


def page(rules: Collection[Rule]) -> str:
    """In Markdown."""
    blocks = []
    for severity in Severity:
        blocks.append(f"## {severity.title()}s")
        blocks += (f"### `{rule.name}`\n\n{rule.text}" for rule in _of(severity, rules))
    return "\n\n".join(blocks)


def _of(severity: Severity, rules: Collection[Rule]) -> list[Rule]:
    return sorted((rule for rule in rules if rule.severity is severity), key=lambda r: r.name)
