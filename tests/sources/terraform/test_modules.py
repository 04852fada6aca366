"""Modules, instances, overrides and what a subscription says besides its policy."""

import json

import pytest

import snsfilter
from snsfilter.base.errors import InputError
from tests.projects import rules, write
from tests.sources.terraform.project import call, lint, load, matching, places, subscription, values

CHILD = {"child/main.tf": 'variable "v" { default = "default" }\n' + matching("[var.v]")}
REGISTRY = "terraform-aws-modules/sns/aws"


def names(subscriptions):
    return [each.name.replace("aws_sns_topic_subscription.", "") for each in subscriptions]


def test_module_counts_once_for_each_call(tmp_path):
    main = call("./child", 'for_each = toset(["b", "a"])', "v = each.key") + call(
        "./child", name="n"
    )
    found = load(tmp_path, {"main.tf": main, **CHILD}, variables={"v": "only for roots"})
    assert names(found) == ['module.m["a"].s', 'module.m["b"].s', "module.n.s"]
    assert values(found) == [["a"], ["b"], ["default"]]


def test_module_that_nobody_calls_is_a_root(tmp_path):
    assert values(load(tmp_path, {"main.tf": "", **CHILD})) == [["default"]]


def test_module_that_is_switched_off_has_no_subscriptions(tmp_path):
    assert load(tmp_path, {"main.tf": call("./child", "count = 0"), **CHILD}) == []


def test_only_a_root_reads_its_variable_files(tmp_path):
    files = {"main.tf": call("./child"), **CHILD, "child/terraform.tfvars": 'v = "own"'}
    assert values(load(tmp_path, files)) == [["default"]]


def test_folders_do_not_share_locals(tmp_path):
    files = {f"{n}/main.tf": f'locals {{ v = ["{n}"] }}\n' + matching("local.v") for n in "ab"}
    found = load(tmp_path, files)
    assert (names(found), values(found)) == (["a:s", "b:s"], [["a"], ["b"]])


def test_output_may_depend_on_one_input_and_feed_another(tmp_path):
    files = {
        "main.tf": call("./child", 'w = "x"', "v = module.m.loud"),
        "child/outputs.tf": 'variable "w" {}\noutput "loud" { value = upper(var.w) }',
        **CHILD,
    }
    assert values(load(tmp_path, files)) == [["X"]]


def test_paths_start_at_the_root_module(tmp_path):
    files = {
        "main.tf": call("./child"),
        "v.txt": "root",
        "child/v.txt": "child",
        "child/main.tf": matching('[file("v.txt"), file("${path.module}/v.txt")]'),
    }
    assert values(load(tmp_path, files)) == [["root", "child"]]


def test_policies_from_a_set_of_files(tmp_path):
    main = subscription("file(each.key)", 'for_each = fileset(path.module, "**/*.policy")')
    files = {"main.tf": main, "a.policy": '{"k": [1]}', "p/q/b.policy": '{"k": [2]}', "p/c": ""}
    assert values(load(tmp_path, files)) == [[1], [2]]


def test_template_file_data_source(tmp_path):
    data = 'data "template_file" "t" {\n template = file("t.tpl")\n vars = { v = "a" }\n}\n'
    main = data + subscription("data.template_file.t.rendered")
    assert values(load(tmp_path, {"main.tf": main, "t.tpl": '{"k": ["${v}"]}'})) == [["a"]]


def test_template_in_a_string(tmp_path):
    main = 'locals {\nt = <<E\n{"k": [$${v}]}\nE\n}\n' + subscription(
        "templatestring(local.t, { v = 1 })"
    )
    assert values(load(tmp_path, {"main.tf": main})) == [[1]]


def test_template_with_the_name_of_a_json_file_is_not_broken_json(tmp_path):
    main = subscription('templatefile("p.json", { filter_policy = [1] })')
    files = {"main.tf": main, "p.json": '{"k": ${jsonencode(filter_policy)}}'}
    assert values(load(tmp_path, files)) == [[1]]
    assert not rules(lint(tmp_path, files))


def test_local_file_data_source(tmp_path):
    main = 'data "local_file" "p" { filename = "p" }\n' + subscription("data.local_file.p.content")
    assert values(load(tmp_path, {"main.tf": main, "p": '{"k": [1]}'})) == [[1]]


def test_number_of_instances_that_may_exist_is_unknown(tmp_path):
    queue = 'resource "aws_sqs_queue" "q" { count = var.on ? 1 : 0 }\n'
    with pytest.raises(InputError, match="--var on=VALUE"):
        values(load(tmp_path, {"main.tf": queue + matching("[length(aws_sqs_queue.q)]")}))


def test_override_files_replace_arguments_locals_and_defaults(tmp_path):
    files = {
        "a_override.tf": 'locals { l = "new" }\nvariable "v" { default = 2 }',
        "main.tf": 'locals { l = "old" }\nvariable "v" { type = string }\n' + matching('["old"]'),
        "override.tf.json": {
            "resource": {
                "aws_sns_topic_subscription": {
                    "s": {"filter_policy": "${jsonencode({ k = [local.l, var.v] })}"}
                }
            }
        },
    }
    (found,) = load(tmp_path, files)
    assert (values([found]), found.topic[-7:]) == ([["new", "2"]], ":orders")


def test_broken_override_leaves_the_policy_unknown(tmp_path):
    files = {"main.tf": matching('["a"]'), "override.tf": "locals {"}
    assert rules(lint(tmp_path, files)) == ["unresolved-policy"]


def test_json_syntax_with_arrays_of_blocks(tmp_path):
    block = {"count": 1, "filter_policy": '{"k": ["${var.v[0]}", "$${x}", ${count.index}]}'}
    document = {
        "variable": {"v": {"type": "list(string)", "default": ["${literal}"]}},
        "resource": [{"aws_sns_topic_subscription": [{"s": [block]}]}],
    }
    assert values(load(tmp_path, {"main.tf.json": document})) == [["${literal}", "${x}", 0]]


def test_instances_of_a_resource_give_their_arguments(tmp_path):
    queues = 'resource "aws_sqs_queue" "q" {\n for_each = { a = 1 }\n name = "q-${each.key}"\n}\n'
    main = queues + matching("[each.value.name]", "for_each = aws_sqs_queue.q")
    assert values(load(tmp_path, {"main.tf": main})) == [["q-a"]]


@pytest.mark.parametrize(
    ("repetition", "value"),
    [
        ("count = var.n", "[]"),
        ("for_each = var.teams", "[]"),
        ("for_each = var.on ? { a = [] } : {}", "each.value"),
        ("for_each = { for k, v in { a = [], b = [1] } : k => v if var.on }", "each.value"),
        ('for_each = { for i, v in [[1], []] : "${var.env}-${i}" => v }', "each.value"),
    ],
)
def test_unknown_instances_are_still_checked(tmp_path, repetition, value):
    assert rules(lint(tmp_path, {"main.tf": matching(value, repetition)})) == ["invalid-syntax"]


@pytest.mark.parametrize("policy", ["null", '""', '"{}"', "jsonencode({})"])
def test_no_policy(tmp_path, policy):
    files = {"main.tf": subscription(policy, "filter_policy_scope = null")}
    assert [each.policy for each in load(tmp_path, files)] == [None]


def test_delivery_settings(tmp_path):
    settings = 'protocol = "sqs"', "endpoint = aws_sqs_queue.q.arn", 'raw_message_delivery = "true"'
    (found,) = load(tmp_path, {"main.tf": subscription("null", *settings)})
    assert (found.protocol, found.endpoint) == ("sqs", "aws_sqs_queue.q.arn")
    assert found.raw_delivery


@pytest.mark.parametrize(
    ("arn", "topic"),
    [
        ("aws_sns_topic.t[0].arn", "orders"),
        ("aws_sns_topic.t[0].id", "orders"),
        ("one(aws_sns_topic.t[*].arn)", "orders"),
        ('join("", aws_sns_topic.t.*.arn)', "orders"),
        ("try(aws_sns_topic.t[1].arn, data.aws_sns_topic.t.arn)", "orders"),
        ('"arn:aws:sns:${var.region}:${var.account}:orders"', "orders"),
        ("aws_sns_topic.unnamed.arn", "aws_sns_topic.unnamed"),
        ("module.m.topic_arn", "orders.fifo"),
        ("data.aws_ssm_parameter.p.value", "ssm:/topic"),
        ('var.arns["orders"]', "var.arns.orders"),
        ("module.remote.arn", "module.remote.arn"),
        ("local.arn", "local.arn"),
    ],
)
def test_topic_is_the_same_through_a_module_input(tmp_path, arn, topic):
    files = {
        "topics.tf": """
            resource "aws_sns_topic" "t" {
              count = 1
              name  = "orders"
            }
            resource "aws_sns_topic" "unnamed" { fifo_topic = true }
            data "aws_sns_topic" "t" { name = "orders" }
            data "aws_ssm_parameter" "p" { name = "/topic" }
            locals { arn = var.a && var.b ? var.arn : var.other }
        """,
        "modules.tf": call(REGISTRY, 'name = "orders"', "fifo_topic = true")
        + call("example/topic/aws", name="remote"),
        "main.tf": subscription("null", topic=arn) + call("./child", f"arn = {arn}", name="c"),
        "child/main.tf": subscription("null", topic="var.arn"),
    }
    assert [each.topic for each in load(tmp_path, files)] == [topic, topic]


def test_registry_module(tmp_path):
    entries = "subscriptions = { a = { filterPolicy = 1 }, b = { filter_policy = var.p } }"
    source = "git::https://github.com/terraform-aws-modules/terraform-aws-sns.git?ref=v6.1.0"
    main = call(source, entries) + call(REGISTRY, entries, "create = false", name="off")
    assert names(load(tmp_path, {"main.tf": main})) == ['module.m.this["a"]', 'module.m.this["b"]']
    assert sorted(rules(lint(tmp_path, {}))) == ["misplaced-policy", "unresolved-policy"]


@pytest.mark.parametrize(
    ("source", "argument", "expected"),
    [
        ("example/queue/aws", 'sns_filter_policy = "{}"', ["partly-checked"]),
        ("example/queue/aws", 'topics = [{ filter_policy = "{}" }]', ["partly-checked"]),
        ("example/queue/aws", "filter_policy = null", []),
        ("example/queue/aws", "subscriptions = local.filtered", ["partly-checked"]),
        ("example/queue/aws", "subscriptions = local.unfiltered", []),
        ("${local.source}", 'filter_policy = "{}"', ["partly-checked"]),
        ("./missing", 'topic_arn = "t"', ["skipped-file"]),
        ("./missing", 'cidr = "10.0.0.0/8"', []),
    ],
)
def test_policy_for_a_module_that_is_not_read(tmp_path, source, argument, expected):
    files = {
        "main.tf": call(source, argument),
        "a.tf": 'locals { filtered = { a = [{ filter_policy = "{}" }] } }',
        "b.tf": "locals { unfiltered = { a = [{ filter_policy = null }] } }",
    }
    assert rules(lint(tmp_path, files)) == expected


def test_named_file_gives_what_it_declares_calls_or_writes(tmp_path):
    files = {
        "a.tf": subscription("jsonencode(local.p)", name="a"),
        "b.tf": call("./child"),
        "locals.tf": "locals { p = { k = [1] } }",
        **CHILD,
    }
    write(tmp_path, files)
    found = [names(snsfilter.load(tmp_path / name)) for name in ("a.tf", "b.tf", "locals.tf")]
    assert found == [["a"], ["module.m.s"], ["a"]]


def test_naming_a_module_and_its_caller_counts_it_once(tmp_path, run):
    write(tmp_path, {"main.tf": call("./child"), **CHILD})
    result = run("lint", tmp_path / "child/main.tf", tmp_path / "main.tf", "--format", "json")
    assert json.loads(result.stdout)["policies"] == {"checked": 1, "partial": 0, "unresolved": 0}


def test_broken_file_matters_only_if_it_mentions_a_policy(tmp_path):
    assert values(load(tmp_path, {"main.tf": matching("[1]"), "other.tf": "locals {"})) == [[1]]
    broken = {"more.tf": subscription("jsonencode({ k = [1 2] })", name="more")}
    assert places(lint(tmp_path, broken)) == [("unreadable-file", "more.tf", 2)]
    with pytest.raises(InputError, match=r"more\.tf:2:\d+: not valid Terraform"):
        snsfilter.load(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_as_windows_saves_it(tmp_path, encoding):
    text = subscription('<<-E\n    {"k": ["é"]}\n    E').replace("\n", "\r\n")
    assert values(load(tmp_path, {"MAIN.TF": text.encode(encoding)})) == [["é"]]
