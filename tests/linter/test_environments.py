"""Lint checks every environment, and each thing where it is real."""

import json

import pytest

from snsfilter import InputError, Message, attributes, lint
from tests.projects import rules, service, template, write

STAGES = """
Parameters:
  Env: {Type: String, Default: dev, AllowedValues: [dev, prod]}
Conditions:
  IsProd: !Equals [!Ref Env, prod]
  Never: !Equals [a, b]
Mappings:
  Events: {dev: {List: DEV}, prod: {List: PROD}}
"""
MAPPED = "FilterPolicy: {event: !FindInMap [Events, !Ref Env, List]}"


def staged(folder, properties=MAPPED, dev="[paid]", prod="[paid]"):
    head = STAGES.replace("DEV", dev).replace("PROD", prod)
    return write(folder, {"t.yaml": template(properties, head)})


def test_fault_of_one_environment_is_found_and_named(tmp_path, run):
    staged(tmp_path, prod="paid")
    report = json.loads(run("lint", tmp_path, "--format", "json").stdout)
    (finding,) = report["findings"]
    assert (finding["rule"], finding["environment"]) == ("invalid-syntax", "prod")
    assert report["policies"] == {"checked": 1, "partial": 0, "unresolved": 0}
    assert "= environment: `prod`" in run("lint", tmp_path).stdout
    assert [run("lint", tmp_path, "--env", env).exit_code for env in ("dev", "prod", "x")] == [
        0,
        1,
        2,
    ]


def test_fault_of_all_is_reported_once(tmp_path):
    found = lint(staged(tmp_path, f"{MAPPED}\nFilterPolicyScope: Body"))
    assert [(f.rule, list(f.environments)) for f in found] == [
        ("invalid-scope", found.environments)
    ]
    assert len(found.environments) == 2


def test_arm_is_checked_with_the_values_of_the_environment_that_takes_it(tmp_path):
    policy = "FilterPolicy: {event: !If [IsProd, !FindInMap [Events, !Ref Env, List], [all]]}"
    assert lint(staged(tmp_path, policy, dev="[]")) == []
    (finding,) = lint(staged(tmp_path, policy, prod="[]"))
    assert finding.environments == ("prod",)
    assert lint(tmp_path, environment="dev") == []


def test_arm_that_no_environment_takes_is_still_checked(tmp_path):
    (finding,) = lint(staged(tmp_path, "FilterPolicy: {event: !If [Never, paid, [paid]]}"))
    assert (finding.rule, finding.environment) == ("invalid-syntax", None)


@pytest.mark.parametrize(("condition", "expected"), [("IsProd", []), ("Never", ["invalid-syntax"])])
def test_subscription_is_checked_where_it_is_deployed_or_else_once(tmp_path, condition, expected):
    file = staged(tmp_path, dev="[]") / "t.yaml"
    file.write_text(f"{file.read_text()}    Condition: {condition}\n")
    assert rules(lint(file)) == expected


def two_subscriptions(first, second, condition=None):
    def one(value):
        written = {
            "TopicArn": "arn:aws:sns:us-east-1:111122223333:t",
            "FilterPolicy": {"k": [value]},
        }
        return {"Type": "AWS::SNS::Subscription", "Properties": written}

    resources = {
        "A": one(first),
        "B": one(second) | ({"Condition": condition} if condition else {}),
    }
    conditions = {"On": {"Fn::Equals": ["a", "a"]}, "Off": {"Fn::Equals": ["a", "b"]}}
    return {"Conditions": conditions, "Resources": resources}


@pytest.mark.parametrize(("condition", "expected"), [("On", ["similar-spelling"]), ("Off", [])])
def test_topic_rules_leave_out_what_is_not_deployed(tmp_path, condition, expected):
    write(tmp_path, {"t.json": two_subscriptions("order.paid", "OrderPaid", condition)})
    assert rules(lint(tmp_path)) == expected


def test_topic_rules_see_every_root(tmp_path):
    write(
        tmp_path,
        {"a/t.json": two_subscriptions("a.b", "x"), "b/t.json": two_subscriptions("A_B", "x")},
    )
    assert rules(lint(tmp_path)) == ["similar-spelling"]


def test_samples_say_which_environments_they_left_out(tmp_path):
    samples = [Message("{}", attributes({"event": "paid"}))]
    assert lint(staged(tmp_path), samples=samples) == []
    (note,) = lint(staged(tmp_path, prod="[payd]"), samples=samples)
    assert (note.rule, "`prod`" in note.message) == ("unchecked-samples", True)
    assert "unseen-value" in rules(lint(tmp_path, samples=samples, environment="prod"))
    (finding,) = lint(tmp_path, known_values={"event": ["paid"]})
    assert finding.environments == ("prod",)


def test_notes_with_one_cause_are_grouped(tmp_path, run):
    unknown = template("FilterPolicy: !ImportValue policy")
    write(tmp_path, {f"{name}/t.yaml": unknown for name in "abc"})
    (note,) = found = lint(tmp_path)
    assert (len(note.also_at), len(note.subscriptions), found.policies["unresolved"]) == (2, 3, 3)
    assert "b/t.yaml:5" in run("lint", tmp_path).stdout


GOOD = template("FilterPolicy: {k: [a]}")


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"t.yaml": GOOD}, 0),
        ({"t.yaml": template("Protocol: sqs")}, 1),
        ({"t.yaml": GOOD, "u.yaml": template("FilterPolicy: !ImportValue p")}, 1),
        ({"t.yaml": GOOD, "u.yaml": template("FilterPolicy: {k: [!ImportValue p]}")}, 1),
        ({"t.yaml": GOOD, "serverless.ts": "export default {sns: {filterPolicy: {k: ['a']}}}"}, 1),
    ],
)
def test_require_checked_holds_whatever_is_ignored(tmp_path, run, files, status):
    ignored = "skipped-file,unresolved-policy,partly-checked"
    result = run("lint", write(tmp_path, files), "--require-checked", "--ignore", ignored)
    assert (result.exit_code, "--require-checked" in result.stderr) == (status, bool(status))
    assert run("lint", tmp_path).exit_code == 0


def test_two_events_of_a_function_on_one_topic(tmp_path):
    second = "      - sns: {topicName: orders, filterPolicy: {region: [eu]}}\n"
    write(tmp_path, {"serverless.yml": service("filterPolicy: {kind: [paid]}") + second})
    assert rules(lint(tmp_path)) == ["merged-events"]


TERRAFORM = """
resource "aws_sns_topic_subscription" "s" {
  topic_arn     = "arn:aws:sns:us-east-1:111122223333:t"
  filter_policy = jsonencode({ a = { b = ["c"] } })
}
"""


@pytest.mark.parametrize(
    ("name", "text", "option"),
    [
        ("serverless.yml", service("filterPolicy: {a: {b: [c]}}"), "filterPolicyScope"),
        ("t.yaml", template("FilterPolicy: {a: {b: [c]}}"), "FilterPolicyScope"),
        ("main.tf", TERRAFORM, "filter_policy_scope"),
    ],
)
def test_help_spells_the_scope_as_the_tool_does(tmp_path, run, name, text, option):
    (finding,) = lint(write(tmp_path, {name: text}))
    assert f"`{option}`" in finding.help
    flat = text.replace("{a: {b: [c]}}", "{b: [c]}").replace(
        '{ a = { b = ["c"] } }', '{ b = ["c"] }'
    )
    write(tmp_path, {name: flat})
    assert f"set {option} to" in run("explain", tmp_path, "-m", '{"b": "c"}').stdout


def test_unconfirmed_subscription_gets_a_warning_that_a_comment_can_silence(tmp_path):
    listing = "- Name: hook\n  Protocol: https\n  PendingConfirmation: 'true'\n"
    file = write(tmp_path, {"subs.yaml": listing}) / "subs.yaml"
    assert [(f.rule, f.line, f.subscriptions) for f in lint(file)] == [
        ("unconfirmed-subscription", 3, ("hook",))
    ]
    file.write_text(f"# snsfilter: ignore[unconfirmed-subscription]\n{listing}")
    assert lint(file) == []


@pytest.mark.parametrize(
    ("comment", "hint"),
    [
        ("ignore[yaml-retype]", "did you mean `yaml-retyped`?"),
        ("ignore[]", "in brackets"),
        ("ignore yaml-retyped", "in brackets"),
    ],
)
def test_comment_that_names_no_rule(tmp_path, comment, hint):
    write(tmp_path, {"t.yaml": template(f"FilterPolicy: {{k: [NO]}}  # snsfilter: {comment}")})
    warning, note = lint(tmp_path)
    assert (warning.rule, note.rule, note.line) == ("yaml-retyped", "unknown-rule", 5)
    assert hint in note.help


def test_dict_is_a_bare_policy():
    assert rules(lint({"event": "paid"})) == ["invalid-syntax"]
    assert lint({"a": {"b": ["c"]}}, scope="MessageBody").policies["checked"] == 1
    with pytest.raises(InputError, match="no environment"):
        lint({"a": ["b"]}, environment="prod")


def test_paths_for_github_start_at_the_root_of_the_repository(tmp_path, run, monkeypatch):
    write(
        tmp_path, {".git/HEAD": "", "envs/x": "", "stacks/t.yaml": template("FilterPolicy: {k: a}")}
    )
    monkeypatch.chdir(tmp_path / "envs")
    assert "file=stacks/t.yaml," in run("lint", "../stacks", "--format", "github").stdout
    (sarif,) = json.loads(run("lint", "../stacks", "--format", "sarif").stdout)["runs"]
    place = sarif["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "stacks/t.yaml"
    for rule in sarif["tool"]["driver"]["rules"]:
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))


def test_topic_that_one_environment_has_is_checked_there(tmp_path):
    topic = "TopicArn: !If [IsProd, 'ARN:orders-prod', 'ARN:orders-dev']"
    topic = topic.replace("ARN", "arn:aws:sns:us-east-1:111122223333")
    staged(tmp_path, f"{topic}\n{MAPPED}", prod="paid")
    assert rules(lint(tmp_path, topics=["orders-prod"])) == ["invalid-syntax"]
    assert lint(tmp_path, topics=["orders-dev"]) == []
    with pytest.raises(InputError, match="no topic is called"):
        lint(tmp_path, topics=["orders"])
