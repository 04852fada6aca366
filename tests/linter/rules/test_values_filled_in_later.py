"""A text that a deploy replaces is no cause of an error or a proof."""

import pytest

from tests.linter.rules.test_delivery import (
    FINE,
    PROVED,
    TEMPLATE,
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
