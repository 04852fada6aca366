"""Remote modules: read if `terraform init` has fetched them, and otherwise never passed over."""

import pytest

from snsfilter.sources.documents.nodes import outline
from snsfilter.sources.resources import Kind
from tests.projects import rules
from tests.sources.terraform.project import (
    block,
    call,
    lint,
    load,
    matching,
    source,
    subscription,
    values,
)

GIT = "git::https://example.com/subscriber.git?ref=v1"
BAD = 'jsonencode({ event = "paid" })'


def fetched(key, recorded, version=""):
    entry = {"Key": key, "Source": recorded, "Version": version, "Dir": ".terraform/modules/m"}
    return {
        ".terraform/modules/modules.json": {"Modules": [{"Key": "", "Dir": "."}, entry]},
        ".terraform/modules/m/main.tf": matching("[var.v]"),
    }


@pytest.mark.parametrize(
    ("written", "recorded"),
    [
        (GIT, GIT),
        ("example/thing/aws", "registry.terraform.io/example/thing/aws"),
        ("github.com/example/thing?ref=1", "git::https://github.com/example/thing.git?ref=1"),
        ("git@github.com:example/thing.git", "git::ssh://git@github.com/example/thing.git"),
    ],
)
def test_fetched_module_is_read(tmp_path, written, recorded):
    files = {"main.tf": call(written, "v = 1"), **fetched("m", recorded)}
    assert values(load(tmp_path, files)) == [[1]]


def test_fetched_module_behind_a_local_one(tmp_path):
    files = {
        "main.tf": call("./a", name="a"),
        "a/main.tf": call(GIT, "v = 1"),
        **fetched("a.m", GIT),
    }
    assert values(load(tmp_path, files)) == [[1]]


@pytest.mark.parametrize(
    "changed", [call(GIT.replace("v1", "v2"), "v = 1"), call(GIT, "v = 1", 'version = "2.0.0"')]
)
def test_stale_copy_is_not_read_and_is_reported(tmp_path, changed):
    assert rules(lint(tmp_path, {"main.tf": changed, **fetched("m", GIT, "1.0.0")})) == [
        "skipped-file"
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([f"filter_policy = {BAD}"], ["invalid-syntax", "partly-checked"]),
        ([f"sns_filter = {BAD}"], ["invalid-syntax", "partly-checked"]),
        (
            [f"subscribers = {{ a = {{ filter_policy = {BAD} }} }}"],
            ["invalid-syntax", "partly-checked"],
        ),
        # The module may reshape an object, or choose the body's scope.
        (['filter_policy = { event = "paid" }'], ["unresolved-policy"]),
        (["filter_policy = jsonencode({ a = { b = [1] } })"], ["partly-checked"]),
        (['topic_arn = "t"', f"filter = {BAD}"], ["unresolved-policy"]),
        (['topic_arn = "t"', 'events = ["paid"]'], ["skipped-file"]),
        (['alarm_topic_arn = "t"', 'queue = "q"'], []),
        ([f"filter_pattern = {BAD}"], []),
    ],
)
def test_what_its_inputs_show(tmp_path, arguments, expected):
    assert (
        sorted(rules(lint(tmp_path, {"main.tf": call("example/thing/aws", *arguments)})))
        == expected
    )


def fingerprint(folder, text):
    stack = source(folder, {"main.tf": text, "a.txt": "a", "b.txt": "b"}).default
    names = "TopicArn", "FilterPolicy", "FilterPolicyScope"
    found = stack.resources(Kind.SUBSCRIPTION)
    spelled = [
        (outline(r.value(name)), getattr(r.exists, "expression", ""))
        for r in found
        for name in names
    ]
    return spelled, [each.content for each in stack.problems.unread]


@pytest.mark.parametrize(
    "text",
    [
        call(GIT, 'topic_arn = "t"', 'events = ["@"]'),
        call(GIT, 'filter_policy = "{}"', 'scope = "@"'),
        call(GIT + "@", 'filter_policy = "{}"'),
        call("x/y/z", 'v = "@"') + subscription("module.m.policy"),
        block("data aws_ssm_parameter p", 'name = "@"')
        + subscription("data.aws_ssm_parameter.p.value"),
        block("data http p", block("retry", 'v = "@"')) + subscription("data.http.p.body"),
        block("data aws_sns_topic t", 'name = "${var.u}@"')
        + subscription("null", topic="data.aws_sns_topic.t.arn"),
        matching('concat(var.u, ["@"])'),
        matching('[for v in var.u : "${v}@"]'),
        matching('[for v in ["@"] : v if var.u]'),
        matching('{ for v in ["x"] : var.u => "@" }'),
        matching('{ (var.u) = "@" }'),
        matching('{ a = "@" }[var.u]'),
        matching('try(var.u.v, "@")'),
        matching('base64encode("@")'),
        matching('var.u == "@" ? [1] : [2]'),
        matching('[replace(file("@.txt"), "x", var.u)]'),
        matching('[templatefile("@.txt", var.u)]'),
        matching('["%{ for v in var.u }@%{ endfor }"]'),
        matching('concat(var.u, [for n in range(200) : n], ["@"])'),
        matching("[1]", 'count = var.u == "@" ? 1 : 0'),
        matching("each.value", 'for_each = merge(var.u, { a = ["@"] })'),
        matching('[1]["@"]'),
    ],
)
def test_unknown_value_changes_with_its_inputs_and_not_with_its_place(tmp_path, text):
    old = fingerprint(tmp_path / "old", text.replace("@", "a"))
    assert old == fingerprint(tmp_path / "moved", "\n\n" + text.replace("@", "a"))
    assert old != fingerprint(tmp_path / "new", text.replace("@", "b"))


def test_broken_list_of_fetched_modules_is_reported(tmp_path):
    files = {"main.tf": call(GIT, "v = 1"), ".terraform/modules/modules.json": "{"}
    assert rules(lint(tmp_path, files)) == ["skipped-file"]
