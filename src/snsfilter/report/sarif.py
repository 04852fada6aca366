"""Findings as SARIF 2.1.0."""

from __future__ import annotations

import os
from importlib.metadata import version
from urllib.parse import quote

from snsfilter.base.errors import Span
from snsfilter.linter import Finding, Findings
from snsfilter.linter.registry import Rule
from snsfilter.linter.rules import all_rules
from snsfilter.report.checkout_paths import from_root
from snsfilter.report.lint_text import remarks

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LONGEST_TEXT = 1024  # GitHub takes no more.


def document(findings: Findings) -> dict[str, object]:
    rules = list(map(_rule, all_rules().values()))
    run = {
        "tool": {"driver": {"name": "snsfilter", "version": version("snsfilter"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, findings) for each in findings],
        "properties": {"policies": findings.policies},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {
            "text": " ".join(rule.text.partition("```")[0].split())[:_LONGEST_TEXT]
        },
        "help": {"text": rule.text, "markdown": rule.text},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, findings: Findings) -> dict[str, object]:
    # Square brackets followed by round ones would make a link.
    text = "\n".join([finding.message, *remarks(finding, findings)]).replace("](", "\\](")
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [_location(finding.span)],
        "properties": {"environments": finding.environments},
    }
    if finding.also_at:
        result["relatedLocations"] = list(map(_location, finding.also_at))
    return result


def _location(span: Span) -> dict[str, object]:
    region = {"startLine": span.line or 1, "startColumn": span.column or 1}
    if span.end_line and span.end_column:
        region |= {"endLine": span.end_line, "endColumn": span.end_column}
    path = from_root(span.file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
