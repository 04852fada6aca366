"""`docs/lint-rules.md` is made from the rules, and its examples do what it says."""

import re

import pytest

from snsfilter import lint
from snsfilter.linter.rules import all_rules
from tests.corpus import ROOT
from tests.projects import rules, template, write

PAGE = (ROOT / "docs" / "lint-rules.md").read_text()
EXAMPLES = re.findall(r"### `([a-z0-9-]+)`\n[^#]*# Before\n(.*?)# After\n(.*?)```", PAGE, re.DOTALL)


def test_page_ends_with_the_rules_own_text(run):
    """After a change to a rule's docstring, replace the page's end with `snsfilter rule --all`."""
    assert PAGE[PAGE.index("## Errors") :] == run("rule", "--all").stdout
    assert len(EXAMPLES) == PAGE.count("# Before")


def test_each_rule_is_described_and_listed(run):
    listing = run("rule").stdout.splitlines()
    assert sorted(line.split()[0] for line in listing) == sorted(all_rules())
    for name, rule in all_rules().items():
        heading, _, text = run("rule", name).stdout.partition("\n\n")
        assert heading == f"{name} ({rule.severity})"
        assert f"### `{name}`\n\n{text}" in PAGE


def test_unknown_rule_gets_a_suggestion(run):
    result = run("rule", "never-match")
    assert (result.exit_code, "did you mean `never-matches`?" in result.stderr) == (2, True)


@pytest.mark.parametrize(("rule", "before", "after"), EXAMPLES, ids=[each[0] for each in EXAMPLES])
def test_example(tmp_path, rule, before, after):
    assert rule in rules(lint(write(tmp_path, {"t.yaml": template(before)})))
    assert lint(write(tmp_path, {"t.yaml": template(after)})) == []
