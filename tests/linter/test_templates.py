"""Every project in `corpus/templates` gives the result that `expected.json` records."""

import json
from pathlib import Path

import pytest

import snsfilter
from tests.corpus import CORPUS

TEMPLATES = CORPUS / "templates"
CASES = json.loads((TEMPLATES / "expected.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_project(case):
    folder = TEMPLATES / case["case"]
    findings = snsfilter.lint(folder / case.get("target", ""), scope=case.get("scope"))
    # Most of these small projects leave their queues' policies out.
    findings[:] = [each for each in findings if not each.message.startswith("no policy was found")]

    assert findings.policies == {kind: case[kind] for kind in ("checked", "partial", "unresolved")}
    for severity in ("error", "warning"):
        found = [finding for finding in findings if finding.severity == severity]
        expected = case[f"{severity}s"]
        assert [finding.rule for finding in found] == [each["rule"] for each in expected]
        for finding, each in zip(found, expected, strict=True):
            assert Path(finding.file) == folder / each["file"]
            assert each["lines"][0] <= finding.line <= each["lines"][1]
    reasons = [f for f in findings if f.rule in ("partly-checked", "unresolved-policy")]
    assert len(reasons) == case["partial"] + case["unresolved"]
