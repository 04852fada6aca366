"""Findings as annotated source."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterator

from click import style

from snsfilter.base.errors import Span
from snsfilter.base.secrets import masked
from snsfilter.base.text import counted, listed, printable
from snsfilter.linter import Finding, Findings, Severity
from snsfilter.linter.spans import SourceLines

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_WIDEST_LINE = 140
_LEAD_IN = 40
_NAMES_SHOWN = 3
_PLACES_SHOWN = 8


def render(findings: Findings) -> str:
    sources = SourceLines()
    blocks = ["\n".join(_annotated(finding, findings, sources)) for finding in findings]
    return "\n\n".join([*blocks, summary(findings)])


def summary(findings: Findings) -> str:
    policies = findings.policies
    severities = Counter(finding.severity for finding in findings)
    names = findings.environments
    heading = f"{len(names):,} environments: {listed(names, _PLACES_SHOWN)}\n" * (len(names) > 1)
    return heading + (
        f"{counted(policies['checked'], 'policy', 'policies')} checked, "
        f"{policies['partial']:,} partly checked, {policies['unresolved']:,} unresolved; "
        + ", ".join(counted(severities[severity], severity) for severity in Severity)
    )


def remarks(finding: Finding, findings: Findings) -> Iterator[str]:
    """What follows a finding's message."""
    if names := finding.subscriptions:
        label = "subscription" if len(names) == 1 else "subscriptions"
        yield f"{label}: {listed(names, _NAMES_SHOWN)}"
    if 0 < len(finding.environments) < len(findings.environments):
        label = "environment" if len(finding.environments) == 1 else "environments"
        yield f"{label}: {listed(finding.environments, _PLACES_SHOWN)}"
    if finding.also_at:
        yield f"also at: {listed(list(map(str, finding.also_at)), _PLACES_SHOWN)}"
    if finding.aws_message:
        yield f"SNS says: {printable(finding.aws_message)}"
    if finding.help:
        yield f"help: {printable(finding.help)}"


def _annotated(finding: Finding, findings: Findings, sources: SourceLines) -> Iterator[str]:
    span, colour = finding.span, _COLOURS[finding.severity]
    margin = " " * len(str(finding.line))
    heading = style(f"{finding.severity}[{finding.rule}]", fg=colour, bold=True)
    yield f"{heading}: {style(printable(finding.message), bold=True)}"
    yield f"{margin}--> {printable(str(span))}"
    if span.line and (line := sources.line(span.file, span.line)):
        before, marked, after = map(_shown, _excerpt(line, span))
        yield f"{margin} |"
        yield f"{span.line} | {before}{marked}{after}".rstrip()
        yield f"{margin} | {' ' * _width(before)}{style('^' * (_width(marked) or 1), fg=colour)}"
    yield from (f"{margin} = {remark}" for remark in remarks(finding, findings))


def _excerpt(line: str, span: Span) -> tuple[str, str, str]:
    """The text before, in and after the span. A minified file's one line is cut down."""
    start = (span.column or 1) - 1
    end = span.end_column - 1 if span.end_column and span.end_line == span.line else len(line)
    # Once it is cut or marked, a secret would no longer be recognised.
    if (safe := masked(line)) != line:
        line, start, end = safe, len(masked(line[:start])), len(masked(line[:end]))
    first = max(start - _LEAD_IN, 0) if min(end, start + _LEAD_IN) > _WIDEST_LINE else 0
    last = first + _WIDEST_LINE
    end = min(end, last)
    before = ("..." if first else "") + line[first:start]
    return before, line[start:end].rstrip(), line[end:last] + ("..." if len(line) > last else "")


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    """In a terminal's cells."""
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)
