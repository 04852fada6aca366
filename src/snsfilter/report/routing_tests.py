"""The results of routing tests as text, JSON and JUnit XML."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from textwrap import indent
from typing import Any
from xml.etree import ElementTree

from snsfilter.base.secrets import without_hidden
from snsfilter.base.text import printable, quoted
from snsfilter.report.explanation import explanations_json, explanations_text
from snsfilter.routing_tests import Result


def results_text(results: Sequence[Result]) -> str:
    lines = []
    for result in results:
        name, span = printable(result.test.name), result.test.span
        if result.failures:
            lines.append(f"FAIL  {name} ({printable(span.file)}:{span.line})")
            lines.append(indent(f"{_summary(result)}\n{explanations_text(result.failures)}", "  "))
        else:
            lines.append(f"ok    {name}")
    failed = _failed(results)
    return "\n".join([*lines, f"{len(results) - failed:,} passed, {failed:,} failed"])


def results_json(results: Sequence[Result]) -> dict[str, Any]:
    tests = [
        {
            "name": result.test.name,
            "file": result.test.span.file,
            "line": result.test.span.line,
            "passed": not result.failures,
            "failures": explanations_json(result.failures),
        }
        for result in results
    ]
    failed = _failed(results)
    return {"passed": len(results) - failed, "failed": failed, "tests": tests}


def results_junit(results: Sequence[Result]) -> str:
    """A suite for each file. `printable` escapes every character that XML forbids."""
    root = ElementTree.Element("testsuites", _totals("snsfilter", results))
    for file, group in groupby(results, lambda result: printable(result.test.span.file)):
        in_file = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _totals(file, in_file))
        for result in in_file:
            name, line = printable(without_hidden(result.test.name)), str(result.test.span.line)
            case = ElementTree.SubElement(
                suite, "testcase", name=name, classname=file, file=file, line=line
            )
            if result.failures:
                failure = ElementTree.SubElement(case, "failure", message=_summary(result))
                failure.text = without_hidden(explanations_text(result.failures))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _totals(name: str, results: Sequence[Result]) -> dict[str, str]:
    counts = {"tests": len(results), "failures": _failed(results), "errors": 0, "skipped": 0}
    return {"name": name} | {key: str(count) for key, count in counts.items()}


def _failed(results: Sequence[Result]) -> int:
    return sum(bool(result.failures) for result in results)


def _summary(result: Result) -> str:
    return "; ".join(
        f"{quoted(name)} must {'not ' if why.delivered else ''}receive the message"
        for name, why in result.failures.items()
    )
