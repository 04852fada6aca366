"""Findings as the workflow commands that GitHub Actions turns into annotations."""

from __future__ import annotations

from snsfilter.base.text import printable
from snsfilter.linter import Finding, Findings, Severity
from snsfilter.report.checkout_paths import from_root
from snsfilter.report.lint_text import remarks, summary

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_A_PROPERTY = _IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(findings: Findings) -> str:
    return "\n".join([*(_annotation(each, findings) for each in findings), summary(findings)])


def _annotation(finding: Finding, findings: Findings) -> str:
    span = finding.span
    properties = {
        "file": printable(from_root(span.file).as_posix()),
        "line": finding.line,
        "col": finding.column,
    }
    # GitHub drops the columns of an annotation that covers several lines.
    if span.end_line == span.line and span.end_column:
        properties["endColumn"] = span.end_column
    properties["title"] = f"snsfilter {finding.rule}"
    head = ",".join(
        f"{k}={str(value).translate(_IN_A_PROPERTY)}" for k, value in properties.items()
    )
    message = "\n".join([printable(finding.message), *remarks(finding, findings)])
    return f"::{_COMMANDS[finding.severity]} {head}::{message.translate(_IN_A_MESSAGE)}"
