"""Findings as JSON."""

from __future__ import annotations

from snsfilter.linter import Finding, Findings


def document(findings: Findings) -> dict[str, object]:
    return {
        "version": 1,
        "policies": findings.policies,
        "environments": findings.environments,
        "findings": list(map(_fields, findings)),
    }


def _fields(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "file": finding.file,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.span.end_line,
        "end_column": finding.span.end_column,
        "message": finding.message,
        "help": finding.help,
        "aws_message": finding.aws_message,
        "subscriptions": finding.subscriptions,
        "environment": finding.environment,
        "environments": finding.environments,
        "also_at": [
            {"file": s.file, "line": s.line or 1, "column": s.column or 1} for s in finding.also_at
        ],
    }
