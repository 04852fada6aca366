"""A text that a deploy replaces is no cause of an error or a proof."""

import json

import pytest

from tests.linter.rules.test_delivery import (
    ALLOW,
    FINE,
    OPEN,
    PROVED,
    TEMPLATE,
    TERRAFORM,
    from_source,
    policy,
    verdict,
)
from tests.linter.rules.test_invalid_subscriptions import errors

FILLED_IN_LATER = [
    '!Sub "{{resolve:ssm:/${AWS::StackName}/arn}}"',
    '!Join ["", ["{{resolve:secretsmanager:", !Ref Other, ":SecretString:arn}}"]]',
    *('"{{ arn }}"', '"$THE_ARN"', '"__THE_ARN__"', '"%THE_ARN%"', '"<your arn>"'),
]


@pytest.mark.parametrize("value", FILLED_IN_LATER)
def test_what_is_filled_in_later_is_no_fault(tmp_path, value):
    text = TEMPLATE.replace("QUEUE", "")
    assert verdict(tmp_path, {"t.yaml": text + policy(value)}) == FINE
    assert errors(tmp_path, {"t.yaml": text.replace("!GetAtt Q.Arn", value)}) == []


@pytest.mark.parametrize("default", ['""', "[]", '"CHANGE_ME"'])
def test_an_unfilled_default_is_no_proof(tmp_path, default):
    allowing = json.dumps({"Statement": [ALLOW | from_source("ARN")]}).replace('"ARN"', "var.arn")
    text = TERRAFORM.replace("QUEUE", f"policy = jsonencode({allowing})")
    assert verdict(tmp_path, {"main.tf": f'{text}variable "arn" {{ default = {default} }}'}) == OPEN


@pytest.mark.parametrize("default", ['""', "your-value"])
@pytest.mark.parametrize(
    ("settings", "faults"),
    [
        ('Endpoint: !Sub "${Given}/hook/${Key}"', 0),
        ('Endpoint: !Sub "example.org/hook/${Key}"', 1),
        ('Endpoint: "https://a.org", RedrivePolicy: {deadLetterTargetArn: !Ref Given}', 0),
        ('Endpoint: "https://a.org", RedrivePolicy: {deadLetterTargetArn: dead}', 1),
    ],
)
def test_an_unfilled_default_is_no_error(tmp_path, default, settings, faults):
    text = TEMPLATE.replace("QUEUE", "").replace(
        "sqs, Endpoint: !GetAtt Q.Arn", f"https, {settings}"
    )
    given = f"Parameters: {{Key: {{Type: String}}, Given: {{Type: String, Default: {default}}}}}"
    assert len(errors(tmp_path, {"t.yaml": given + text})) == faults


def test_a_fallback_is_a_placeholder(tmp_path):
    text = TEMPLATE.replace("QUEUE", "").replace("!GetAtt Q.Arn", "\"${param:arn, 'none'}\"")
    service = "service: s\nprovider: {name: aws}\nresources:" + text.replace("\n", "\n  ")
    assert errors(tmp_path, {"serverless.yml": service}) == []


@pytest.mark.parametrize(
    ("topics", "expected"), [('!Join [",", [!Ref T, !Ref Other]]', FINE), ("!Ref Other", PROVED)]
)
def test_a_list_that_a_nested_stack_is_given(tmp_path, topics, expected):
    nested = f"""
  Nested:
    Type: AWS::CloudFormation::Stack
    Properties: {{TemplateURL: inner.yaml, Parameters: {{Url: !Ref Q, Topics: {topics}}}}}
"""
    inner = "Parameters: {Url: {Type: String}, Topics: {Type: CommaDelimitedList}}\nResources:"
    inner += policy("!Ref Topics", "Url").replace("!GetAtt Url.Arn", '"*"')
    files = {"t.yaml": TEMPLATE.replace("QUEUE", "") + nested, "inner.yaml": inner}
    assert verdict(tmp_path, files) == expected
