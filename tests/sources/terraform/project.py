"""Terraform for tests to read."""

import json

import snsfilter
from tests.projects import write


def subscription(policy, *more, name="s", topic='"arn:aws:sns:eu-west-1:111122223333:orders"'):
    """A resource whose policy is on its second line."""
    lines = [f"filter_policy = {policy}", f"topic_arn = {topic}", *more]
    body = "".join(f"  {line}\n" for line in lines)
    return f'resource "aws_sns_topic_subscription" "{name}" {{\n{body}}}\n'


def matching(value, *more):
    return subscription(f"jsonencode({{ k = {value} }})", *more)


def call(source, *arguments, name="m"):
    body = "".join(f"  {line}\n" for line in [f'source = "{source}"', *arguments])
    return f'module "{name}" {{\n{body}}}\n'


def load(folder, files, **options):
    return snsfilter.load(write(folder, files), **options)


def lint(folder, files, **options):
    return snsfilter.lint(write(folder, files), **options)


def values(subscriptions):
    """What each policy made by `matching` holds."""
    return [json.loads(each.policy_text)["k"] for each in subscriptions]


def places(findings):
    return [(f.rule, f.span.file.rpartition("/")[2], f.span.line) for f in findings]
