"""`cannot-deliver` is silent where a grant that it cannot place may be the one."""

import pytest

from tests.linter.rules.test_delivery import (
    FINE,
    OPEN,
    PROVED,
    TEMPLATE,
    TERRAFORM,
    from_source,
    heredoc,
    verdict,
)
from tests.linter.rules.test_receivers import ignoring

ROOT = 'provider "aws" {}\n' + TERRAFORM.replace("QUEUE", "")
REMOTE = 'data "terraform_remote_state" "app" { backend = "http" }'
IMPORTING = """
Parameters: {App: {Type: String}}
Resources:
  P:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [QUEUE]
      PolicyDocument: {Statement: [{Effect: Allow, Principal: "*", Action: "sqs:*", Resource: "*"}]}
"""


@pytest.mark.parametrize(
    ("output", "change", "expected"),
    [
        ("aws_sqs_queue.q.id", {}, FINE),
        ("{ work = aws_sqs_queue.q.url }", {}, FINE),
        ("aws_sqs_queue.spare.id", {}, OPEN),
        ("aws_sqs_queue.q.id", {"Action": "sqs:ReceiveMessage"}, OPEN),
    ],
)
def test_a_policy_on_a_state_that_does_not_resolve(tmp_path, output, change, expected):
    grant = heredoc(change, queue="data.terraform_remote_state.app.outputs.url")
    files = {
        "app/main.tf": f'{ROOT}output "url" {{ value = {output} }}',
        "access/main.tf": REMOTE + grant,
    }
    assert verdict(tmp_path, files) == expected


@pytest.mark.parametrize(("output", "expected"), [("Q", FINE), ("T", OPEN)])
@pytest.mark.parametrize("queue", ['{"Fn::ImportValue": !Sub "${App}-url"}', "!Ref App"])
def test_a_policy_on_an_import_that_does_not_resolve(tmp_path, queue, output, expected):
    export = 'Export: {Name: !Sub "${AWS::StackName}-url"}'
    outputs = f"Outputs: {{Url: {{Value: !Ref {output}, {export}}}}}"
    files = {
        "app.yaml": TEMPLATE.replace("QUEUE", "") + outputs,
        "access.yaml": IMPORTING.replace("QUEUE", queue),
    }
    assert verdict(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('template_body = file("a.cf")\n parameters = { Url = aws_sqs_queue.q.id }', FINE),
        ('template_body = <<EOF\n{"a": {\n}, "Type": "AWS::SQS::QueuePolicy"\n}\nEOF', FINE),
        ('template_url = "https://example.com/network.yaml"', OPEN),
    ],
    ids=["given", "inline", "unrelated"],
)
def test_a_stack_that_terraform_deploys(tmp_path, settings, expected):
    stack = f'resource "aws_cloudformation_stack" "x" {{\n {settings}\n}}\n'
    assert verdict(tmp_path, {"main.tf": stack + ROOT}) == expected


@pytest.mark.parametrize(
    ("value", "lifecycle", "expected"),
    [
        ('"set by hand"', ignoring("[value]"), FINE),
        ('"arn:aws:s3:::uploads"', "", PROVED),
        ("aws_sns_topic.other.arn", ignoring("[value]"), PROVED),
    ],
    ids=["stand-in", "kept", "from-aws"],
)
def test_a_parameter_that_is_set_by_hand(tmp_path, value, lifecycle, expected):
    text = f"""
resource "aws_ssm_parameter" "p" {{
  name = "/topic"
  value = {value}{lifecycle}
}}
data "aws_ssm_parameter" "p" {{ name = "/topic" }}
"""
    grant = heredoc(from_source("${data.aws_ssm_parameter.p.value}"))
    assert verdict(tmp_path, {"main.tf": ROOT + text + grant}) == expected


def test_such_a_parameter_read_from_its_resource(tmp_path):
    text = f'resource "aws_ssm_parameter" "p" {{\n value = "unset"{ignoring("[value]")}}}'
    grant = heredoc(from_source("${aws_ssm_parameter.p.value}"))
    assert verdict(tmp_path, {"main.tf": ROOT + text + grant}) == FINE


@pytest.mark.parametrize(("output", "expected"), [("queue_url", FINE), ("vpc_id", OPEN)])
def test_an_unknown_value_that_is_handed_to_an_unread_module(tmp_path, output, expected):
    module = (
        f'module "m" {{\n source = "acme/thing/aws"\n x = data.external.e.result.{output}\n}}\n'
    )
    assert verdict(tmp_path, {"main.tf": module + 'data "external" "e" {}\n' + ROOT}) == expected
