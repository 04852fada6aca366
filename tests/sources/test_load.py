import json
import os

import pytest

from snsfilter import InputError, Subscription, lint, load
from snsfilter.cli.source_options import SourceOptions
from snsfilter.sns import Filter
from tests.projects import policies, rules, service, template, write

ARN = "arn:aws:sns:eu-west-1:111122223333:orders"
LISTED = {"SubscriptionArn": f"{ARN}:1", "Owner": "1", "Protocol": "sqs", "TopicArn": ARN}
GOOD = template("TopicArn: !Ref Topic\nFilterPolicy: {k: [a]}")
BAD = template("FilterPolicy: {k: a}")
TERRAFORM = """
    resource "aws_sns_topic_subscription" "s" {
      filter_policy = jsonencode(local.policy)
    }
"""
LOCALS = 'locals {\n  policy = { k = ["a"] }\n}\n'


def test_subscription_from_text():
    assert Subscription("s", Filter('{"a": {"b": [1]}}', "MessageBody")).policy.combinations == 2
    assert Subscription("s").policy is Subscription("s", Filter("{}")).policy is None
    with pytest.raises(InputError, match="SNS would refuse the policy of `s`"):
        _ = Subscription("s", Filter('{"a": 1}')).policy


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("s.json", [{"Name": "a", "FilterPolicy": '{"k": [1]}'}], {"a": {"k": [1]}}),
        ("s.json", [{"Name": "a"}, {"Name": "a"}], {"a": None, "a#2": None}),
        ("S.YML", "- Name: a\n  FilterPolicy: {k: [1]}", {"a": {"k": [1]}}),
        ("p.yaml", "k: [1]", {"p": {"k": [1]}}),
        (
            "p.txt",
            {"service": ["a"], "provider": ["b"]},
            {"p": {"service": ["a"], "provider": ["b"]}},
        ),
        ("p.json", {"Resources": {"Type": ["a"]}}, {"p": {"Resources": {"Type": ["a"]}}}),
        ("p.json", {"Subscriptions": ["a"]}, {"p": {"Subscriptions": ["a"]}}),
        ("a.json", {"AttributeName": "FilterPolicy", "AttributeValue": "{}"}, {"a": {}}),
    ],
)
def test_named_file(tmp_path, name, content, expected):
    assert policies(load(str(write(tmp_path, {name: content}) / name))) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "file is empty"),
        ([{"FilterPolicy": {}}], "2:2: a subscription is an object with `Name`"),
        ([{"Name": "a", "filter_policy": {}}], "did you mean `FilterPolicy`"),
        ([{"Name": "a", "Scope": "MessageBody"}], "did you mean `FilterPolicyScope`"),
        ({"name": "app", "scripts": {"test": "x"}}, "no source of subscriptions"),
    ],
)
def test_named_file_that_is_no_source(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(write(tmp_path, {"s.json": content}) / "s.json")


@pytest.mark.parametrize("content", [{"Subscriptions": [LISTED]}, [LISTED]])
def test_listed_subscription_is_unresolved_until_its_attributes_are_there(tmp_path, content):
    write(tmp_path, {"list.json": content})
    assert rules(lint(tmp_path)) == ["unresolved-policy"]
    with pytest.raises(InputError, match="get-subscription-attributes"):
        _ = load(tmp_path)[0].policy
    write(tmp_path, {"one.json": {"Attributes": {**LISTED, "FilterPolicy": '{"k": [1]}'}}})
    assert policies(load(tmp_path)) == {f"{ARN}:1": {"k": [1]}}


def test_walk_passes_over_what_is_not_the_projects_own(tmp_path):
    copies = [".git", ".terraform/modules", "node_modules/x", "env", ".aws-sam/build"]
    files = {f"{folder}/t.yaml": BAD for folder in [*copies, "cdk.out/asset.1"]}
    files |= {"env/pyvenv.cfg": "", "cdk.out/cdk.out": "", "cdk.out/manifest.json": "{}"}
    files |= {"broken.json": "{", "broken.tf": "resource {", "binary.yaml": b"\xff\x00\x01"}
    files |= {"schema.json": {"title": "x", "FilterPolicy": "a string"}, "policy.json": {"k": 1}}
    write(tmp_path, {**files, "t.yaml": GOOD, "packaged.yaml": GOOD})
    (tmp_path / "again.yaml").symlink_to("t.yaml")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "dangling.json").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.json")
    findings = lint([tmp_path, tmp_path / "t.yaml"])
    assert (findings, findings.policies["checked"]) == ([], 1)


def test_broken_file_that_mentions_a_policy_is_an_error(tmp_path):
    write(tmp_path, {"a.yaml": GOOD, "b.yaml": "FilterPolicy: [\n"})
    findings = lint(tmp_path)
    assert [(f.rule, f.severity) for f in findings] == [("unreadable-file", "error")]
    assert findings.policies["checked"] == 1
    with pytest.raises(InputError, match=r"b\.yaml:2:1: not valid YAML"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("{{- if .Values.on }}", "skipped-file"),
        ('{{ include "labels" . }}', "skipped-file"),
        ("name: {{ .Release.Name }}-orders", "skipped-file"),
        ("name: {{resolve:ssm:name}}-orders", "unreadable-file"),
    ],
)
def test_template_of_another_program_is_unchecked_not_broken(tmp_path, line, rule):
    write(tmp_path, {"sub.yaml": f"{line}\nfilterPolicy: x\n"})
    assert rules(lint(tmp_path)) == [rule]


def test_link_out_of_the_repository_is_not_read(tmp_path):
    write(tmp_path, {"secret.yaml": BAD, "repo/t.yaml": GOOD})
    (tmp_path / "repo/link.yaml").symlink_to(tmp_path / "secret.yaml")
    [finding] = lint(tmp_path / "repo")
    assert (finding.rule, finding.span.line) == ("skipped-file", None)


def test_files_of_one_terraform_module_are_read_together_and_once(tmp_path):
    write(tmp_path, {"main.tf": TERRAFORM, "locals.tf": LOCALS})
    for sources in (
        [tmp_path / "main.tf"],
        [tmp_path / "main.tf", tmp_path / "locals.tf", tmp_path],
    ):
        assert lint(sources).policies == {"checked": 1, "partial": 0, "unresolved": 0}


def test_plan_beside_its_source_is_not_counted_again(tmp_path):
    kind = "aws_sns_topic_subscription"
    resource = {"address": f"{kind}.s", "type": kind, "name": "s", "mode": "managed"}
    planned = {"root_module": {"resources": [{**resource, "values": {"filter_policy": "{}"}}]}}
    plan = {"format_version": "1.2", "planned_values": planned}
    write(tmp_path, {"main.tf": TERRAFORM + LOCALS, "plan.json": plan})
    assert policies(load(tmp_path)) == {f"{kind}.s": {"k": ["a"]}}
    assert policies(load(tmp_path / "plan.json")) == {f"{kind}.s": {}}


def test_like_names_in_two_stacks_are_kept_apart(tmp_path):
    write(tmp_path, {"a.yaml": GOOD, "b.yaml": GOOD, "c.json": [{**LISTED, "FilterPolicy": {}}]})

    def names(*topics):
        return [each.name for each in SourceOptions(topics=topics).load_topic(tmp_path)]

    with pytest.raises(InputError, match=r"3 topics; choose with `--topic`.*\n  a\.yaml:Topic "):
        names()
    with pytest.raises(InputError, match="no topic is called `other`"):
        names("other")
    assert names("b.yaml:Topic") == ["b.yaml:Sub"]
    assert names("Topic", "orders") == ["a.yaml:Sub", "b.yaml:Sub", f"{ARN}:1"]


def test_saved_outputs_may_follow_one_another(tmp_path):
    outputs = [
        {"Attributes": {**LISTED, "SubscriptionArn": f"{ARN}:{n}", "FilterPolicy": policy}}
        for n, policy in enumerate(['{"k": [1]}', '{"k": 1}'])
    ]
    file = write(tmp_path, {"all.txt": "\n".join(map(json.dumps, outputs))}) / "all.txt"
    assert policies(load(file)) == {f"{ARN}:0": {"k": [1]}, f"{ARN}:1": {"k": 1}}
    assert [(each.rule, each.line) for each in lint(file)] == [("invalid-syntax", 2)]


def test_listed_subscription_without_an_owner_is_not_unfiltered(tmp_path):
    write(tmp_path, {"l.json": {"Subscriptions": [{"SubscriptionArn": "s", "TopicArn": ARN}]}})
    assert rules(lint(tmp_path)) == ["unresolved-policy"]


def test_names_and_protocols_are_read_as_text(tmp_path):
    [read] = load(write(tmp_path, {"s.yaml": "- {Name: 010, Protocol: SQS}"}) / "s.yaml")
    assert (read.name, read.protocol) == ("010", "sqs")


@pytest.mark.parametrize("text", ['Description: "Dear {{ name }}"', "Description: 50%{x}"])
def test_tag_that_is_mere_text_does_not_excuse_a_broken_file(tmp_path, text):
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: [a]", f"{text}\n")})
    assert rules(lint(tmp_path)) == ["unreadable-file"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("serverless.ts", "export default {sns: {filterPolicy: {k: 1}}}"),
        ("s.yaml", "apiVersion: sns.services.k8s.aws/v1alpha1\nspec: {filterPolicy: '{}'}"),
    ],
)
def test_source_that_no_reader_takes_is_reported(tmp_path, name, text):
    assert rules(lint(write(tmp_path, {name: text}))) == ["skipped-file"]


def test_other_json_with_comments_is_no_broken_policy(tmp_path):
    write(tmp_path, {"tsconfig.json": '{ // strict\n"compilerOptions": {}}'})
    assert rules(lint(tmp_path / "tsconfig.json")) == ["skipped-file"]


@pytest.mark.parametrize(
    ("mark", "is_home", "is_read"),
    [("README.md", False, True), ("README.md", True, False), ("notes.txt", False, False)],
)
def test_outside_git_the_project_being_worked_in_is_the_repository(
    tmp_path, monkeypatch, mark, is_home, is_read
):
    included = service("filterPolicy: ${file(../../policy.json)}")
    write(tmp_path, {mark: "", "policy.json": {"k": [1]}, "envs/prod/serverless.yml": included})
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path if is_home else tmp_path.parent))
    assert rules(lint("envs/prod")) == ([] if is_read else ["unresolved-policy"])


@pytest.mark.parametrize("text", ["Kind=paid", 'Kind = "paid" # why', '{"Kind": "paid"}'])
def test_variable_file_of_any_name_gives_parameters(tmp_path, text):
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: [!Ref Kind]}"), "prod.env": text})
    assert policies(load(tmp_path, var_files=tmp_path / "prod.env")) == {"Sub": {"k": ["paid"]}}


def test_variables_need_not_be_strings(tmp_path):
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: [!Ref A, !Ref B]}")})
    assert policies(load(tmp_path, variables={"A": 5, "B": True})) == {"Sub": {"k": ["5", "true"]}}
    with pytest.raises(TypeError, match="give variable 'A' as a string"):
        load(tmp_path, variables={"A": [5]})
    with pytest.raises(InputError, match="give `--var A=VALUE --var B=VALUE`"):
        _ = load(tmp_path)[0].policy


@pytest.mark.parametrize("second", ["orders", "refunds"])
def test_subscription_arns_keep_topics_apart(run, tmp_path, second):
    account = "arn:aws:sns:us-east-1:111122223333"
    file = tmp_path / "subscriptions.yaml"
    file.write_text(
        f"- SubscriptionArn: {account}:orders:1\n"
        f"- SubscriptionArn: {account}:{second}:2\n"
        "- Name: audit"
    )
    assert run("tree", file).exit_code == (0 if second == "orders" else 2)
    if second != "orders":
        assert run("tree", file, "--topic", second).stdout.split()[-1] == f"{account}:{second}:2"
