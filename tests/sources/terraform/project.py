"""Terraform for tests to read."""

import json

import snsfilter
from snsfilter.base.unknown import Unknown
from snsfilter.sources import Options, read
from snsfilter.sources.documents.nodes import Entries, Items, Text
from snsfilter.sources.resources import Reference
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


def block(header, *lines):
    """`header` is a kind and its labels, with spaces between them."""
    kind, *labels = header.split()
    head = " ".join([kind, *(f'"{label}"' for label in labels)])
    return head + " {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def source(folder, files, **options):
    return read([write(folder, files)], Options(**options))


def covered(source):
    """What the policies made by `matching` hold, in each environment that lint covers."""
    return {
        stack.environment: values(own)
        for stack in source.stacks()
        if (own := [each for each in stack.subscriptions if each.root in stack.own_roots])
    }


def plain(node):
    """A node as plain data, with `<name>` for what a reference stands for and `?` for the rest."""
    match node:
        case Reference():
            return f"<{node.name}>"
        case Unknown():
            return "?"
        case Text():
            return "".join(part if isinstance(part, str) else plain(part) for part in node.parts)
        case Items():
            return [plain(item) for item in node.items]
        case Entries():
            return {entry.key: plain(entry.value) for entry in node.entries}
    return node and node.value


def properties(source, kind, *names):
    """Of each resource of this kind, by its address."""
    resources = source.default.resources(kind)
    return {each.address: [plain(each.value(name)) for name in names] for each in resources}
