"""Topics, queues, functions and keys, and the references between them."""

import pytest

from snsfilter.sources.resources import Kind
from tests.sources.terraform.project import block, call, load, properties, source, subscription

TOPIC = block("resource aws_sns_topic t", 'name = "orders"')
QUEUE = block("resource aws_sqs_queue q", 'name = "billing"')
TO_QUEUE = subscription("null", 'protocol = "sqs"', "endpoint = aws_sqs_queue.q.arn")


def test_settings_of_a_topic_and_a_queue(tmp_path):
    main = block(
        "resource aws_sns_topic t",
        *(
            "fifo_topic = true",
            "content_based_deduplication = true",
            'kms_master_key_id = "alias/k"',
        ),
        "archive_policy = jsonencode({ MessageRetentionPeriod = 7 })",
    )
    main += block(
        "resource aws_sqs_queue q", "visibility_timeout_seconds = 90", "fifo_queue = true"
    )
    main += block("resource aws_sqs_queue d", 'name = "dead.fifo"')
    main += block(
        "resource aws_sqs_queue_redrive_policy r",
        "queue_url = aws_sqs_queue.q.id",
        "redrive_policy = <<E",
        '{"deadLetterTargetArn": "${aws_sqs_queue.d.arn}", "maxReceiveCount": 3}\nE',
    )
    main += subscription(
        "null", 'protocol = "sqs"', "endpoint = aws_sqs_queue.q.arn", topic="aws_sns_topic.t.arn"
    )
    (found,) = load(tmp_path, {"main.tf": main})
    topic, queue = found.subscribed_to, found.target
    assert (topic.name, topic.fifo, topic.content_based_deduplication) == (
        "aws_sns_topic.t",
        True,
        True,
    )
    assert (topic.key.real_name, topic.archive_policy) == (
        "alias/k",
        '{"MessageRetentionPeriod":7}',
    )
    assert (queue.fifo, queue.visibility_seconds, queue.max_receive_count) == (True, 90, 3)
    assert queue.dead_letter_queue.real_name == "dead.fifo"


def remote(backend, config):
    reader = block("data terraform_remote_state s", f'backend = "{backend}"', f"config = {config}")
    return reader + subscription("null", topic="data.terraform_remote_state.s.outputs.arn")


OUTPUT = block("output arn", "value = aws_sns_topic.t.arn")
S3 = block("terraform", block("backend s3", 'bucket = "b"', 'key = "k"'))


@pytest.mark.parametrize(
    ("writer", "reader", "topic"),
    [
        (
            block(
                "resource aws_ssm_parameter p",
                'name = "/t"',
                "insecure_value = aws_sns_topic.t.arn",
            ),
            block("data aws_ssm_parameter p", 'name = "/t"')
            + subscription("null", topic="nonsensitive(data.aws_ssm_parameter.p.value)"),
            "orders",
        ),
        (OUTPUT, remote("local", '{ path = "../owner/terraform.tfstate" }'), "orders"),
        (OUTPUT + S3, remote("s3", '{ bucket = "b", key = "k" }'), "orders"),
        (OUTPUT + S3, remote("s3", '{ bucket = "c", key = "k" }'), "state:s3://c/k:arn"),
        (
            OUTPUT
            + block(
                "terraform", block("cloud", 'organization = "o"', block("workspaces", 'name = "w"'))
            ),
            remote("remote", '{ organization = "o", workspaces = { name = "w" } }'),
            "orders",
        ),
    ],
)
def test_topic_of_another_root(tmp_path, writer, reader, topic):
    files = {"owner/main.tf": TOPIC + writer, "team/main.tf": reader}
    assert [each.topic for each in load(tmp_path, files)] == [topic]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (remote("s3", "{}"), "data.terraform_remote_state.s.outputs.arn"),
        (remote("s3", '{ bucket = "b", key = "k" }'), "data.terraform_remote_state.s.outputs.arn"),
        (
            block("locals", "t = var.a ? var.b : var.c") + subscription("null", topic="local.t"),
            "local.t",
        ),
        (
            block("data aws_sns_topic t", "name = var.n")
            + subscription("null", topic="data.aws_sns_topic.t.arn"),
            "data.aws_sns_topic.t",
        ),
    ],
)
def test_topic_is_chosen_by_the_reference_that_gives_it(tmp_path, text, name):
    assert len(load(tmp_path, {"main.tf": text}, topic=name)) == 1


def test_region_is_the_resources_or_its_providers(tmp_path):
    main = block("provider aws", 'region = "a"') + block(
        "provider aws", 'alias = "x"', 'region = "b"'
    )
    main += subscription("null", name="plain") + subscription("null", "provider = aws.x", name="x")
    main += subscription("null", 'region = "c"', name="own")
    main += call("./m", "providers = { aws = aws.x }") + call("./m", name="n")
    found = source(tmp_path, {"main.tf": main, "m/main.tf": subscription("null")})
    regions = properties(found, Kind.SUBSCRIPTION, "Region").values()
    assert [region for (region,) in regions] == ["a", "b", "c", "b", "a"]


def test_queue_module_of_the_registry(tmp_path):
    statements = """{ sns = { actions = ["sqs:SendMessage"],
      principals = [{ type = "Service", identifiers = ["sns.amazonaws.com"] }] } }"""
    main = call(
        "terraform-aws-modules/sqs/aws",
        *(
            'name = "billing"',
            "fifo_queue = true",
            "create_dlq = true",
            "create_queue_policy = true",
        ),
        *(f"queue_policy_statements = {statements}", "redrive_policy = { maxReceiveCount = 2 }"),
    )
    main += subscription("null", 'protocol = "sqs"', "endpoint = module.m.queue_arn")
    found = source(tmp_path, {"main.tf": main})
    queue = found.default.deployed()[0].target
    assert (queue.real_name, queue.max_receive_count) == ("billing.fifo", 2)
    assert queue.dead_letter_queue.real_name == "billing-dlq.fifo"
    ((queues, document),) = properties(
        found, Kind.QUEUE_POLICY, "Queues", "PolicyDocument"
    ).values()
    assert queues == [document["Statement"][0]["Resource"]] == ["<module.m.aws_sqs_queue.this[0]>"]


def test_outputs_of_an_unread_module_are_of_one_queue(tmp_path):
    main = call("example/queue/aws") + subscription("null", "endpoint = module.m.sqs_arn")
    main += block("resource aws_sqs_queue_policy p", "queue_url = module.m.sqs_id", 'policy = "{}"')
    found = source(tmp_path, {"main.tf": main})
    ((endpoint,),) = properties(found, Kind.SUBSCRIPTION, "Endpoint").values()
    assert list(properties(found, Kind.QUEUE_POLICY, "Queues").values()) == [[[endpoint]]]


def test_key_with_its_policy_and_alias(tmp_path):
    main = block("resource aws_kms_key k") + block("resource aws_kms_key plain")
    main += block(
        "resource aws_kms_key_policy p",
        "key_id = aws_kms_key.k.id",
        "policy = jsonencode({ Id = 1 })",
    )
    main += block(
        "resource aws_kms_alias a", 'name = "alias/a"', "target_key_id = aws_kms_key.k.key_id"
    )
    main += block("data aws_kms_alias sqs", 'name = "alias/aws/sqs"')
    main += block("resource aws_sqs_queue a", "kms_master_key_id = aws_kms_alias.a.arn")
    main += block(
        "resource aws_sqs_queue b", "kms_master_key_id = data.aws_kms_alias.sqs.target_key_arn"
    )
    found = source(tmp_path, {"main.tf": main})
    assert list(properties(found, Kind.KEY, "KeyPolicy").values()) == [[{"Id": 1}], [None]]
    assert properties(found, Kind.KEY_ALIAS, "AliasName", "TargetKeyId") == {
        "aws_kms_alias.a": ["alias/a", "<aws_kms_key.k>"]
    }
    keys = properties(found, Kind.QUEUE, "KmsMasterKeyId").values()
    assert list(keys) == [["<aws_kms_key.k>"], ["<alias/aws/sqs>"]]


def test_permission_of_a_function(tmp_path):
    main = TOPIC + block("resource aws_lambda_function f")
    main += block(
        "resource aws_lambda_permission p",
        *("function_name = aws_lambda_function.f.function_name", 'principal = "sns.amazonaws.com"'),
        "source_arn = aws_sns_topic.t.arn",
    )
    found = properties(
        source(tmp_path, {"main.tf": main}), Kind.PERMISSION, "FunctionName", "SourceArn"
    )
    assert list(found.values()) == [["<aws_lambda_function.f>", "<aws_sns_topic.t>"]]


@pytest.mark.parametrize(
    ("files", "is_open"),
    [
        ({}, False),
        ({"a.tf": call("example/vpc/aws", 'cidr = "x"')}, False),
        ({"a.tf": call("example/alarm/aws", 'queue_name = "other"')}, False),
        ({"a.tf": call("example/policy/aws", "url = aws_sqs_queue.q.id")}, True),
        ({"a.tf": call("example/policy/aws", "queue_name = aws_sqs_queue.q.name")}, True),
        ({"a.tf": call("example/policy/aws", "target = aws_sqs_queue.q")}, True),
        (
            {
                "a.tf": call("./m", "u = aws_sqs_queue.q.id"),
                "m/a.tf": call("x/y/z", "queue = var.u"),
            },
            True,
        ),
        ({"a.tf": 'resource "aws_sqs_queue_policy" "p" {'}, True),
        ({"a.tf": block("output url", "value = aws_sqs_queue.q.id")}, True),
        (
            {"a.tf": block("output url", "value = aws_sqs_queue.q.id") + block("provider aws")},
            False,
        ),
    ],
)
def test_policy_that_something_unread_may_attach_is_unknown(tmp_path, files, is_open):
    found = source(tmp_path, {"main.tf": QUEUE + TO_QUEUE, **files})
    policies = properties(found, Kind.QUEUE_POLICY, "Queues", "PolicyDocument")
    assert list(policies.values()) == [[["<aws_sqs_queue.q>"], "?"]] * is_open


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (subscription("null", 'filter_policy_scope = "MessageBody"'), "is required"),
        (subscription('"{}"', 'filter_policy_scope = ""'), "empty"),
        (subscription('file("bom.json")'), "byte order mark"),
        (subscription("var.unknown", 'filter_policy_scope = "MessageBody"'), None),
        (subscription("null", "filter_policy_scope = null"), None),
    ],
)
def test_what_the_provider_refuses(tmp_path, text, cause):
    files = {"main.tf": text, "bom.json": '{"k": [1]}'.encode("utf-8-sig")}
    refused = source(tmp_path, files).default.problems.refused
    assert [cause in each.cause for each in refused] == ([True] if cause else [])


def test_early_versions_of_the_registry_modules(tmp_path):
    main = call("terraform-aws-modules/sns/aws", 'name = "orders"', name="t")
    main += call("terraform-aws-modules/sqs/aws", 'name = "billing"', 'policy = "{}"')
    endpoint = "endpoint = module.m.this_sqs_queue_arn"
    main += subscription("null", 'protocol = "sqs"', endpoint, topic="module.t.sns_topic_arn")
    found = source(tmp_path, {"main.tf": main})
    assert [(s.topic, s.endpoint) for s in found.default.subscriptions] == [("orders", "billing")]
    policies = properties(found, Kind.QUEUE_POLICY, "Queues", "PolicyDocument")
    assert list(policies.values()) == [[["<module.m.aws_sqs_queue.this[0]>"], {}]]
