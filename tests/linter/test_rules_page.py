"""`docs/lint-rules.md` names every rule, and its examples do what it says."""

import re

import pytest

from snsfilter import lint
from snsfilter.linter.rules import all_rules
from tests.corpus import ROOT
from tests.projects import rules, template, write

PAGE = (ROOT / "docs" / "lint-rules.md").read_text()
EXAMPLES = re.findall(r"### `([a-z-]+)`\n[^#]*# Before\n(.*?)# After\n(.*?)```", PAGE, re.DOTALL)


def test_every_rule_is_named():
    assert [name for name in all_rules() if f"`{name}`" not in PAGE] == []
    assert len(EXAMPLES) == PAGE.count("# Before")


@pytest.mark.parametrize(("rule", "before", "after"), EXAMPLES, ids=[each[0] for each in EXAMPLES])
def test_example(tmp_path, rule, before, after):
    assert rule in rules(lint(write(tmp_path, {"t.yaml": template(before)})))
    assert lint(write(tmp_path, {"t.yaml": template(after)})) == []
