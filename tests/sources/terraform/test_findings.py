"""What lint can say of a policy that is partly known, and where it points."""

import pytest

from snsfilter.base.errors import InputError
from tests.projects import rules
from tests.sources.terraform.project import call, lint, load, matching, places, subscription

NESTED = 'jsonencode({ a = { b = ["x"] } })'


@pytest.mark.parametrize(
    "policy",
    [
        "jsonencode({ a = [var.v], b = [] })",
        "jsonencode({ a = var.v, b = [] })",
        'jsonencode(merge({ a = ["x-${var.v}"] }, { b = [] }))',
        '<<E\n{"a": ["${var.v}"], "b": []}\nE',
        'trimspace(<<E\n{"a": ${jsonencode(var.v)}, "b": []}\nE\n)',
        "<<E\n  ${jsonencode({ a = [var.v], b = [] })}\nE",
        r'format("{\"a\": [\"%s\"], \"b\": []}", var.v)',
    ],
)
def test_unknown_leaf_leaves_the_shape_to_check(tmp_path, policy):
    found = lint(tmp_path, {"main.tf": subscription(policy)})
    assert sorted(rules(found)) == ["invalid-syntax", "partly-checked"]


def test_both_arms_of_an_unknown_condition_are_checked_but_not_routed(tmp_path):
    files = {"main.tf": subscription(f'var.a ? null : var.b ? "{{}}" : {NESTED}')}
    assert rules(lint(tmp_path, files)) == ["nested-attribute-policy"]
    with pytest.raises(InputError, match="--var a=VALUE"):
        _ = load(tmp_path, files)[0].policy


def test_arm_that_is_not_taken_is_not_checked(tmp_path):
    assert not rules(lint(tmp_path, {"main.tf": subscription(f"true ? null : {NESTED}")}))


def test_unknown_scope_gives_no_false_error(tmp_path):
    scope = 'filter_policy_scope = !var.flat ? "MessageBody" : null'
    files = {"main.tf": subscription(f"var.flat ? null : {NESTED}", scope)}
    assert rules(lint(tmp_path, files)) == ["partly-checked"]


def test_object_for_a_policy_says_to_encode_it(tmp_path):
    (note,) = lint(tmp_path, {"main.tf": subscription('{ k = ["a"] }')})
    assert "wrap it in `jsonencode`" in note.message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('filter_policy {\nk = ["a"]\n}', "is a block"),
        ('filter_policy = "{"\nfilter_policy = "{}"', "is set twice"),
    ],
)
def test_malformed_argument_is_not_taken_for_no_policy(tmp_path, body, cause):
    main = f'resource "aws_sns_topic_subscription" "s" {{\n{body}\n}}'
    (note,) = lint(tmp_path, {"main.tf": main})
    assert cause in note.message


@pytest.mark.parametrize(
    "main",
    [
        'resource "aws_sns_topic" "t" {\nfifo_topic = true\nfilter_policy = "{}"\n}',
        'resource "aws_sqs_queue" "q" {\nredrive_policy = "{}"\nfilter_policy_scope = "x"\n}',
        call("terraform-aws-modules/sns/aws", 'subscriptions = { a = { filter_polcy = "{}" } }'),
        subscription("null", 'FilterPolicy = "{}"', 'delivery_policy = "{}"', topic='"t"'),
    ],
)
def test_misplaced_policy(tmp_path, main):
    assert rules(lint(tmp_path, {"main.tf": main})) == ["misplaced-policy"]


@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": matching("[]", "count = var.on ? 1 : 0")},
        {"main.tf": matching("[]", "for_each = { for k, v in { a = 1 } : k => v if var.on }")},
        {"call.tf": call("./m", "count = var.on ? 1 : 0"), "m/main.tf": matching("[]")},
    ],
)
def test_policy_that_a_default_switches_off_is_not_passed_in_silence(tmp_path, files):
    files = {**files, "on.tf": 'variable "on" { default = false }'}
    assert places(lint(tmp_path, files)) == [("invalid-syntax", "main.tf", 2)]
    files["terraform.tfvars"] = "on = false"
    assert places(lint(tmp_path, files)) == [("no-instances", "main.tf", 2)]
    assert load(tmp_path, files) == []
    assert rules(lint(tmp_path, files, variables={"on": "true"})) == ["invalid-syntax"]


def test_no_note_for_a_count_of_zero_or_a_module_that_one_call_switches_on(tmp_path):
    files = {
        "main.tf": matching("[]", "count = 0")
        + call("./m", "n = 0")
        + call("./m", "n = 1", name="n"),
        "m/main.tf": matching("[1]", "count = var.n"),
    }
    assert not rules(lint(tmp_path, files))


def test_size_counts_the_escapes_of_jsonencode(tmp_path):
    files = {"main.tf": matching('["' + "<" * 50_000 + '"]')}
    assert "policy-too-large" in rules(lint(tmp_path, files))


def test_merge_replaces_a_key_on_purpose(tmp_path):
    policy = "jsonencode(merge({ k = [1] }, { k = [2] }))"
    assert not rules(lint(tmp_path, {"main.tf": subscription(policy)}))


@pytest.mark.parametrize(
    ("policy", "name", "text"),
    [
        ('file("p.txt")', "p.txt", '{\n"a": [1],\n"b": []\n}'),
        ('jsonencode(jsondecode(file("p.txt")))', "p.txt", '{\n"a": [1],\n"b": []\n}'),
        ('jsonencode(yamldecode(file("p.txt")))', "p.txt", "\na: [1]\nb: []\n"),
        ('templatefile("p.txt", { v = 1 })', "p.txt", '{\n"a": [${v}],\n"b": []\n}'),
        ('templatefile("p.txt", { v = 1 })', "p.txt", "${jsonencode({\na = [v]\nb = []\n})}\n"),
        ("jsonencode(local.p)", "p.tf", "locals {\np = { a = [1]\nb = [] }\n}"),
    ],
)
def test_finding_points_into_the_file_that_holds_the_fault(tmp_path, policy, name, text):
    found = lint(tmp_path, {"main.tf": subscription(policy), name: text})
    assert places(found) == [("invalid-syntax", name, 3)]


def test_columns_count_characters(tmp_path):
    text = "# ééé\n" + subscription('jsonencode({ a = ["😀é"], b = [] })')
    (error,) = lint(tmp_path, {"main.tf": text})
    assert (error.span.line, error.span.column) == (3, text.split("\n")[2].index("b =") + 1)
