"""Which roots a change can affect, and what `diff` then says."""

import pytest

from snsfilter import InputError
from tests.projects import rules, write
from tests.sources.terraform.project import block, call, lint, load, matching, source, subscription

EVENTS = block("variable v", 'default = ["test"]') + matching("var.v")
COMMAND = 'command = "aws sns x --attribute-name FilterPolicy ${jsonencode({ k = @ })}"'
TEMPLATE = "template_body = jsonencode({ Properties = { FilterPolicy = { k = @ } } })"
TREE = {
    "a/main.tf": call("../shared"),
    "a/envs/prod.tfvars": "",
    "b/main.tf": subscription('file("../policies/p.json")'),
    "c/main.tf": matching("[1]"),
    "d/terragrunt.hcl": block("terraform", 'source = "../unit"'),
    "shared/main.tf": matching("[1]"),
    "unit/main.tf": matching("[1]"),
}


@pytest.mark.parametrize(
    ("changed", "roots"),
    [
        ("c/deleted.tf", "c"),
        ("shared/main.tf", "a"),
        ("unit/main.tf", "d"),
        ("a/envs/prod.tfvars", "abcd"),
        ("policies/p.json", "bd"),
    ],
)
def test_only_roots_that_a_change_can_affect_are_read(tmp_path, changed, roots):
    stack = source(tmp_path, TREE, changed=[tmp_path / changed]).default
    assert sorted(each.root for each in stack.subscriptions) == list(roots)


def test_change_to_a_linked_file_affects_the_root_with_the_link(tmp_path):
    write(tmp_path, {"common/s.tf": matching("[1]"), "prod/main.tf": ""})
    (tmp_path / "prod/s.tf").symlink_to("../common/s.tf")
    stack = source(tmp_path, {}, changed=[tmp_path / "common/s.tf"]).default
    assert "prod" in [each.root for each in stack.subscriptions]


@pytest.mark.parametrize(
    ("name", "text", "relation"),
    [
        ("prod.tfvars", "v = @", "narrower"),
        (
            "n.tf",
            block("resource null_resource n", block("provisioner local-exec", COMMAND)),
            "unknown",
        ),
        ("c.tf", block("resource aws_cloudformation_stack c", TEMPLATE), "unknown"),
        ("terragrunt.hcl", "inputs = { v = @ }", "narrower"),
        (
            "w.tf",
            matching("{ dev = [1], prod = @ }[terraform.workspace]").replace('"s"', '"w"'),
            "narrower",
        ),
        ("m.tf", call("x/y/z", 'topic_arn = "t"', "filter = jsonencode({ k = @ })"), "unknown"),
        ("m.tf", call("x/y/z", "filter_policy = jsonencode({ k = @ })"), "unknown"),
        ("m.tf", call("x/queue/aws", 'topic_arn = "t"', "events = @"), "unknown"),
    ],
)
def test_diff_sees_the_edit(tmp_path, run, name, text, relation):
    for side, events in {"old": '["a", "b"]', "same": '["a", "b"]', "new": '["a"]'}.items():
        write(tmp_path / side, {"main.tf": EVENTS, name: text.replace("@", events)})
    assert run("diff", tmp_path / "old", tmp_path / "same").exit_code == 0
    result = run("diff", tmp_path / "old", tmp_path / "new")
    assert (result.exit_code, relation in result.stdout) == (1, True)


@pytest.mark.parametrize(
    "text",
    [
        block("data aws_ssm_parameter p", 'name = "/@"')
        + subscription("null", topic="data.aws_ssm_parameter.p.value"),
        block("data aws_sns_topic t", 'name = "${var.u}@"')
        + subscription("null", topic="data.aws_sns_topic.t.arn"),
        block(
            "data terraform_remote_state s",
            'backend = "s3"',
            'config = { bucket = "b", key = "@" }',
        )
        + subscription("null", topic="data.terraform_remote_state.s.outputs.arn"),
        block("locals", 't = var.u ? var.t : "@"') + subscription("null", topic="local.t"),
        block("provider aws", 'region = "@"') + subscription("null", topic="var.t"),
        call("x/y/z", 'sqs_name = "@"')
        + subscription("null", 'protocol = "sqs"', "endpoint = module.m.sqs_arn"),
    ],
)
def test_diff_sees_another_topic_or_queue_behind_the_same_reference(tmp_path, run, text):
    for side in ("old", "new"):
        write(tmp_path / side, {"main.tf": text.replace("@", side)})
    assert run("diff", tmp_path / "old", tmp_path / "new").exit_code == 1


BAD = '{"event": "paid"}'
RESOURCE = {"resource": {"aws_sns_topic_subscription": {"s": {"//": {}, "filter_policy": BAD}}}}


@pytest.mark.parametrize(
    "files",
    [
        {"main.tofu": matching('"paid"'), "main.tf": matching("[1]")},
        {"cdktf.out/stacks/s/cdk.tf.json": RESOURCE},
        {
            "common/billing.hcl": f"inputs = {{ filter_policy = jsonencode({BAD}) }}",
            "live/terragrunt.hcl": block("include c", 'path = "../common/billing.hcl"'),
        },
    ],
)
def test_other_forms_are_checked(tmp_path, files):
    assert set(rules(lint(tmp_path, files))) - {"partly-checked"} == {"invalid-syntax"}


def test_topic_rules_see_every_root_that_looks_the_topic_up(tmp_path):
    text = block("data aws_sns_topic t", 'name = "orders"') + subscription(
        "jsonencode({ k = [1] })", "count = 110", topic="data.aws_sns_topic.t.arn"
    )
    assert rules(lint(tmp_path, {"a/main.tf": text, "b/main.tf": text})) == ["too-many-policies"]


def test_topics_that_two_roots_make_with_one_module_are_not_one(tmp_path):
    text = call("example/topic/aws") + subscription("null", topic="module.m.topic_arn")
    with pytest.raises(InputError, match="several topics"):
        load(tmp_path, {"dev/main.tf": text, "prod/main.tf": text}, topic="module.m.topic_arn")
