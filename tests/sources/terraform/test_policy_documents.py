"""An access policy is the same data however it is written."""

import pytest

from snsfilter.sources.resources import Kind
from tests.sources.terraform.project import block, properties, source

TOPIC = block("resource aws_sns_topic t")
STATEMENT = {
    "Effect": "Allow",
    "Action": ["sqs:SendMessage"],
    "Principal": {"Service": ["sns.amazonaws.com"]},
    "Resource": ["arn:aws:sqs:?:*"],
    "Condition": {"ArnEquals": {"aws:SourceArn": ["<aws_sns_topic.t>"]}},
}
TEXT = """{"Statement": [{"Effect": "Allow", "Action": ["sqs:SendMessage"],
  "Principal": {"Service": ["sns.amazonaws.com"]}, "Resource": ["arn:aws:sqs:${REGION}:*"],
  "Condition": {"ArnEquals": {"aws:SourceArn": SOURCES}}}]}"""
INLINE = TEXT.replace("REGION", "var.region")
BLOCKS = (
    'actions = ["sqs:SendMessage"]',
    'resources = ["arn:aws:sqs:${var.region}:*"]',
    block("principals", 'type = "Service"', 'identifiers = ["sns.amazonaws.com"]'),
)
DATA = "data.aws_iam_policy_document.d.json"


def condition(arn, kind="condition"):
    return block(kind, 'test = "ArnEquals"', 'variable = "aws:SourceArn"', f"values = [{arn}]")


DYNAMIC_CONDITION = block(
    "dynamic condition",
    "for_each = { a = aws_sns_topic.t.arn }",
    condition("condition.value", "content"),
)


def document(*lines, name="d"):
    return block(f"data aws_iam_policy_document {name}", *lines)


def read(folder, policy, more=""):
    files = {
        "main.tf": TOPIC + more + block("resource aws_sqs_queue q", f"policy = {policy}"),
        "policy.tpl": TEXT.replace("SOURCES", '["${arn}"]'),
    }
    ((found,),) = properties(source(folder, files), Kind.QUEUE_POLICY, "PolicyDocument").values()
    return found


@pytest.mark.parametrize(
    ("policy", "more"),
    [
        (f"jsonencode({INLINE.replace('SOURCES', '[aws_sns_topic.t.arn]')})", ""),
        ("<<E\n" + INLINE.replace("SOURCES", '["${aws_sns_topic.t.arn}"]') + "\nE", ""),
        ("<<E\n" + INLINE.replace("SOURCES", "${jsonencode([aws_sns_topic.t.arn])}") + "\nE", ""),
        ('templatefile("policy.tpl", { REGION = var.region, arn = aws_sns_topic.t.arn })', ""),
        (DATA, document(block("statement", *BLOCKS, condition("aws_sns_topic.t.arn")))),
        (
            DATA,
            document(
                block(
                    "dynamic statement",
                    *("for_each = [aws_sns_topic.t.arn]", "iterator = s"),
                    block("content", *BLOCKS, condition("s.value")),
                )
            ),
        ),
        (
            DATA,
            document(
                block(
                    "statement",
                    *BLOCKS,
                    DYNAMIC_CONDITION,
                )
            ),
        ),
    ],
)
def test_forms(tmp_path, policy, more):
    assert read(tmp_path, policy, more)["Statement"] == [STATEMENT]


def test_source_and_override_documents(tmp_path):
    def statement(sid, action):
        return block("statement", f'sid = "{sid}"', f'actions = ["{action}"]')

    more = document(
        statement("a", "old"), statement("b", "old"), statement("", "kept"), name="base"
    )
    more += document(
        "source_policy_documents = [data.aws_iam_policy_document.base.json]",
        "override_policy_documents = [",
        'jsonencode({ Statement = { Sid = "b", Action = ["last"] } })]',
        *(statement("a", "own"), statement("b", "own")),
    )
    statements = read(tmp_path, DATA, more)["Statement"]
    assert {s.get("Sid"): s["Action"] for s in statements} == {
        None: ["kept"],
        "a": ["own"],
        "b": ["last"],
    }


def test_anyone_and_variables(tmp_path):
    anyone = block("principals", 'type = "*"', 'identifiers = ["*"]')
    more = document(block("statement", anyone, 'effect = "Deny"', 'not_resources = ["&{aws:x}"]'))
    expected = {"Effect": "Deny", "Principal": "*", "NotResource": ["${aws:x}"]}
    assert read(tmp_path, DATA, more)["Statement"] == [expected]


@pytest.mark.parametrize(
    ("policy", "more"),
    [
        ("var.policy", ""),
        ('"{ not JSON"', ""),
        ('"{\\"Statement\\": [${var.more} {}]}"', ""),
        ('"{\\"${var.key}\\": []}"', ""),
        ('var.on ? "{}" : "{ }"', ""),
        (DATA, document("source_policy_documents = var.more")),
        (DATA, document("override_policy_documents = [var.more]")),
        (DATA, document(block("dynamic statement", "for_each = var.more", block("content")))),
    ],
)
def test_what_may_hold_more_is_unknown(tmp_path, policy, more):
    assert read(tmp_path, policy, more) == "?"
