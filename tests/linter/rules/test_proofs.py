import json

import pytest

from snsfilter import lint

PROVED = ("never-matches", "excludes-nothing", "redundant-value")


@pytest.fixture
def findings(tmp_path):
    def lint_policy(policy):
        source = tmp_path / "policy.json"
        source.write_text(json.dumps(policy, indent=1))
        return lint(source)

    return lint_policy


def but(excluded):
    return {"anything-but": excluded}


def numeric(*terms):
    return {"numeric": list(terms)}


@pytest.mark.parametrize(
    ("values", "rules"),
    [
        ([numeric(">", 1, "<", 1.0000000000000002)], ["never-matches"]),
        ([but("a"), but("b")], ["excludes-nothing"]),
        ([but(["a", "b"]), but(["b", "c"])], ["excludes-nothing"]),
        ([but({"prefix": "a"}), but({"prefix": "b"})], ["excludes-nothing"]),
        ([but("a"), "a"], ["excludes-nothing"]),
        ([numeric(">", 1), numeric("<", 9)], ["excludes-nothing"]),
        (["a", "b", "a"], ["redundant-value"]),
        (["eu-1", {"prefix": "eu-"}], ["redundant-value"]),
        ([but("a"), "b"], ["redundant-value"]),
        ([but("a"), but("a")], ["redundant-value"]),
        ([numeric("<", 1), numeric(">", 1)], []),
        ([but("a"), {"exists": False}], []),
        ([but({"prefix": "a"}), "ab"], []),
        ([{"exists": True}, {"exists": False}], []),
        ([1, True, "1"], []),
        ([""], []),
    ],
)
def test_only_what_is_proved_is_reported(findings, values, rules):
    assert [each.rule for each in findings({"k": values}) if each.rule in PROVED] == rules


def test_a_redundant_value_is_pointed_at(findings):
    (finding,) = findings({"k": ["a", "b", "a"]})
    assert (finding.line, finding.message) == (5, '`"a"` is listed twice')


def test_unknown_values_are_not_taken_for_repeats(tmp_path):
    (tmp_path / "main.tf").write_text("""
variable "a" {}
variable "b" {}
resource "aws_sns_topic_subscription" "s" {
  filter_policy = jsonencode({ k = [var.a, var.b], "$or" = [for n in range(6) : { j = [n] }] })
}""")
    found = lint(tmp_path)
    assert not [each for each in found if each.rule in PROVED]
    assert [each.help.count("{") for each in found if each.rule == "too-many-keys"] == [0]


@pytest.mark.parametrize(
    ("policy", "rule", "rewrite"),
    [
        ({"$or": [{"k": [n]} for n in range(6)]}, "too-many-keys", {"k": list(range(6))}),
        ({"k": [1] * 151}, "too-many-combinations", {"k": [1]}),
    ],
)
def test_help_has_a_rewrite_that_fits(findings, policy, rule, rewrite):
    (finding,) = (each for each in findings(policy) if each.rule == rule)
    assert finding.help.endswith(json.dumps(rewrite))
