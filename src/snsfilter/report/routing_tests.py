"""The outcomes of routing tests as text, JSON and JUnit XML."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from textwrap import indent
from typing import Any
from xml.etree import ElementTree

from snsfilter.base.text import printable, quoted
from snsfilter.report.explanation import explanations_json, explanations_text
from snsfilter.routing_tests import Result


def outcomes_text(outcomes: Sequence[Result]) -> str:
    lines = []
    for outcome in outcomes:
        name, span = printable(outcome.test.name), outcome.test.span
        if outcome.failures:
            lines.append(f"FAIL  {name} ({printable(span.file)}:{span.line})")
            lines.append(
                indent(f"{_summary(outcome)}\n{explanations_text(outcome.failures)}", "  ")
            )
        else:
            lines.append(f"ok    {name}")
    failed = _failed(outcomes)
    return "\n".join([*lines, f"{len(outcomes) - failed:,} passed, {failed:,} failed"])


def outcomes_json(outcomes: Sequence[Result]) -> dict[str, Any]:
    tests = [
        {
            "name": outcome.test.name,
            "file": outcome.test.span.file,
            "line": outcome.test.span.line,
            "passed": not outcome.failures,
            "failures": explanations_json(outcome.failures),
        }
        for outcome in outcomes
    ]
    failed = _failed(outcomes)
    return {"passed": len(outcomes) - failed, "failed": failed, "tests": tests}


def outcomes_junit(outcomes: Sequence[Result]) -> str:
    """A suite for each file. `printable` escapes every character that XML forbids."""
    root = ElementTree.Element("testsuites", _totals("snsfilter", outcomes))
    for file, group in groupby(outcomes, lambda outcome: printable(outcome.test.span.file)):
        in_file = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _totals(file, in_file))
        for outcome in in_file:
            name, line = printable(outcome.test.name), str(outcome.test.span.line)
            case = ElementTree.SubElement(
                suite, "testcase", name=name, classname=file, file=file, line=line
            )
            if outcome.failures:
                failure = ElementTree.SubElement(case, "failure", message=_summary(outcome))
                failure.text = explanations_text(outcome.failures)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _totals(name: str, outcomes: Sequence[Result]) -> dict[str, str]:
    counts = {"tests": len(outcomes), "failures": _failed(outcomes), "errors": 0, "skipped": 0}
    return {"name": name} | {key: str(count) for key, count in counts.items()}


def _failed(outcomes: Sequence[Result]) -> int:
    return sum(bool(outcome.failures) for outcome in outcomes)


def _summary(outcome: Result) -> str:
    return "; ".join(
        f"{quoted(name)} must {'not ' if result.delivered else ''}receive the message"
        for name, result in outcome.failures.items()
    )
