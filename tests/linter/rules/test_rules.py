import json

import pytest

from snsfilter import InputError, lint
from tests.corpus import each_case
from tests.projects import rules, template, write

BODY = "MessageBody"
STARS = [{"wildcard": f"{i}*"} for i in range(10)]


@pytest.fixture
def lint_policy(tmp_path):
    def check(policy, scope=None):
        return lint(write(tmp_path, {"p.json": policy}) / "p.json", scope=scope)

    return check


@each_case("validate")
def test_errors_are_exactly_what_sns_refuses(tmp_path, case):
    policy = case["policy"] if isinstance(case["policy"], str) else json.dumps(case["policy"])
    listed = [{"Name": "s", "FilterPolicy": policy, "FilterPolicyScope": case["scope"]}]
    findings = lint(write(tmp_path, {"s.json": listed}) / "s.json")
    refusals = [finding.aws_message for finding in findings if finding.severity == "error"]
    assert bool(refusals) is not case["valid"]
    assert case["valid"] or any(case.get("error", "") in refusal for refusal in refusals)


def test_independent_faults_are_all_reported(lint_policy):
    policy = {
        "a": "x",
        "b": [{"prefx": "x"}],
        "c": {"d": [1]},
        "e": [*range(151)],
        "f": [1],
        "g": [1],
    }
    findings = lint_policy(policy)
    assert sorted(rules(findings)) == [
        *("invalid-syntax", "invalid-syntax", "nested-attribute-policy"),
        *("too-many-combinations", "too-many-keys"),
    ]
    assert "did you mean `prefix`?" in [finding.help for finding in findings]


@pytest.mark.parametrize(
    ("policy", "scope", "expected"),
    [
        ('{"k": ["a"],}', None, ["invalid-json"]),
        ({"a": {"prefix": ["x"]}}, BODY, ["operator-as-key"]),
        ({"a": {"prefix": ["x"], "bucket": ["y"]}}, BODY, []),
        ({"prefix": ["x"]}, None, []),
        ({"anything-but": ["x"]}, None, ["operator-as-key"]),
        ('{"k": ["a"], "k": ["b"]}', None, ["duplicate-key"]),
        ({"a.b": ["x"], "a": {"b": ["y"]}}, BODY, ["duplicate-key"]),
        ({"k": ["a"], "$or": [{"k": ["b"]}, {"j": ["c"]}]}, None, ["duplicate-key"]),
        ({"$or": [{"k": ["a"], "j": ["x"]}, {"k": ["b"]}]}, None, []),
        ({"event type": ["a"]}, None, ["never-matches", "unpublishable-key"]),
        ({"event type": ["a"]}, BODY, []),
        ({"k": [{"exists": False}]}, None, ["needs-an-attribute"]),
        ({"k": [{"exists": False}], "j": ["a"]}, None, []),
        ({"k": [{"exists": False}]}, BODY, []),
        ({"k": ["order.paid", "Order_Paid", "1.10", "11.0"]}, None, ["similar-spelling"]),
        ({"k": [{"anything-but": [*range(151)]}]}, None, ["unverified-behaviour"]),
        ({"a.b": [*range(76)]}, BODY, ["unverified-behaviour"]),
        ({"k": STARS}, None, []),
        ({"k": [*STARS, "x"]}, None, ["unverified-behaviour"]),
        ({"a": {"b": [1], "c": [{"exists": False}]}}, BODY, ["unverified-behaviour"]),
        ({"$or": [{"k": [1], "j": [1]}, {"k": [1, 2], "i": [1]}]}, None, ["unverified-behaviour"]),
        ('{"k": [1]} x', None, ["unverified-behaviour", "invalid-json"]),
    ],
    ids=lambda value: str(value)[:50],
)
def test_rule(lint_policy, policy, scope, expected):
    assert rules(lint_policy(policy, scope)) == expected


@pytest.mark.parametrize(
    ("value", "warns"),
    [
        *[(value, True) for value in ("on", "1.10", "12:30", "{numeric: ['>', 010]}")],
        *[(value, False) for value in ("'on'", "True", "1.5", "{numeric: ['>', 1.50]}")],
    ],
)
def test_yaml_retyped(tmp_path, value, warns):
    write(tmp_path, {"t.yaml": template(f"FilterPolicy:\n  k:\n    - {value}")})
    expected = ["keyword-in-attribute"] if value == "True" else ["yaml-retyped"] * warns
    assert rules(lint(tmp_path)) == expected


@pytest.mark.parametrize(("count", "expected"), [(200, []), (201, ["too-many-policies"])])
def test_too_many_policies(lint_policy, count, expected):
    filtering = [{"Name": f"s{i}", "FilterPolicy": {"k": [i]}} for i in range(count)]
    others = [{"Name": "all"}, {"Name": "far", "TopicArn": "t", "FilterPolicy": {"k": [1]}}]
    assert rules(lint_policy(filtering + others)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"k": ${X}, "j": []}', {"invalid-syntax", "partly-checked"}),
        ('{"k": "${X}"}', {"invalid-syntax", "partly-checked"}),
        ('{"k": ["${X}"],}', {"invalid-json", "partly-checked"}),
        ('{"k": [{"${X}": "a"}], "${Y}": ["a"]}', {"partly-checked"}),
        ('{"k": ["a"]${X}}', {"unresolved-policy"}),
    ],
)
def test_gaps_in_json_text_leave_only_certain_errors(tmp_path, text, expected):
    write(tmp_path, {"t.yaml": template(f"FilterPolicy: !Sub '{text}'")})
    assert set(rules(lint(tmp_path))) == expected


def test_unknown_scope_allows_nesting(tmp_path):
    write(tmp_path, {"t.yaml": template("FilterPolicy: {a: {b: [1]}}\nFilterPolicyScope: !Ref S")})
    assert rules(lint(tmp_path)) == ["partly-checked"]


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ('|\n  {"é": ["a"],\n   "bad": []}', (7, 10)),
        ('"{\\"a\\": [1], \\"bad\\": []}"', (5, 35)),
        ("""!Sub '{"a": ["${X}"], "bad": []}'""", (5, 43)),
    ],
)
def test_place_inside_a_string(tmp_path, written, place):
    write(tmp_path, {"t.yaml": template(f"FilterPolicy: {written}\nFilterPolicyScope: {BODY}")})
    [error] = [finding for finding in lint(tmp_path) if finding.severity == "error"]
    assert (error.line, error.column) == place


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ("FilterPolicy:\n  k: [NO]  # snsfilter: ignore[yaml-retyped]", []),
        ("# snsfilter: ignore[duplicate-key, yaml-retyped]\n# why\nFilterPolicy:\n  k: [NO]", []),
        ("FilterPolicy:  # snsfilter: ignore\n  k: [NO]", []),
        ("FilterPolicy:\n  k: [NO]  # snsfilter: ignore[duplicate-key]", ["yaml-retyped"]),
        ("FilterPolicy:\n  j: [NO]  # snsfilter: ignore\n  k: [NO]", ["yaml-retyped"]),
    ],
)
def test_comment_switches_a_rule_off(tmp_path, properties, expected):
    assert rules(lint(write(tmp_path, {"t.yaml": template(properties)}))) == expected


@pytest.mark.parametrize("written", [str, json.dumps], ids=["object", "string"])
def test_key_that_a_listing_repeats_deep_in_a_policy(tmp_path, written):
    policy = written('{"a": {"k": ["x"], "\\u006b": ["y"]}, "b": {"k": ["z"]}}')
    listing = f'[{{"Name": "s", "FilterPolicyScope": "MessageBody", "FilterPolicy": {policy}}}]'
    found = lint(write(tmp_path, {"s.json": listing}))
    assert [(each.rule, each.message[:3]) for each in found] == [("duplicate-key", "`k`")]


@pytest.mark.parametrize(
    "config",
    [
        {".snsfilter.toml": 'ignore = ["yaml-retyped"]'},
        {"pyproject.toml": '[tool.snsfilter]\nignore = ["yaml-retyped"]'},
        {".snsfilter.toml": 'exclude = ["infra/old/"]', "infra/pyproject.toml": "[project]"},
        {"snsfilter.toml": 'exclude = ["*.yaml"]'},
    ],
)
def test_config_file(tmp_path, config):
    write(tmp_path, {"infra/old/t.yaml": template("FilterPolicy: {k: [NO]}")})
    assert rules(lint(tmp_path / "infra")) == ["yaml-retyped"]
    assert lint(write(tmp_path, config) / "infra") == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('ignore = ["yaml-retype"]', "did you mean `yaml-retyped`"),
        ('ignore = "x"', "takes a list"),
        ("skip = []", "not a setting"),
        ("[", "not valid TOML"),
    ],
)
def test_bad_config_file(tmp_path, config, message):
    with pytest.raises(InputError, match=message):
        lint(write(tmp_path, {".snsfilter.toml": config}))
