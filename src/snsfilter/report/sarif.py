"""Findings as SARIF 2.1.0."""

from __future__ import annotations

import os
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from snsfilter.linter import Finding, Findings
from snsfilter.linter.registry import Rule
from snsfilter.linter.rules import all_rules
from snsfilter.report.lint_text import remarks

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def document(findings: Findings) -> dict[str, object]:
    rules = list(map(_rule, all_rules().values()))
    run = {
        "tool": {"driver": {"name": "snsfilter", "version": version("snsfilter"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
        "properties": {"policies": findings.policies},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding) -> dict[str, object]:
    span = finding.span
    region = {"startLine": finding.line, "startColumn": finding.column}
    if span.end_line and span.end_column:
        region |= {"endLine": span.end_line, "endColumn": span.end_column}
    location = {"artifactLocation": {"uri": _uri(Path(span.file))}, "region": region}
    # Square brackets followed by round ones would make a link.
    text = "\n".join([finding.message, *remarks(finding)]).replace("](", "\\](")
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }


def _uri(path: Path) -> str:
    """Relative where possible, since code scanning looks for files under the checkout."""
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
