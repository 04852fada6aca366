"""Say how to let SNS in, with the statement to add as the source's own tool writes it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.linter.spans import SourceLines
from snsfilter.sns import access
from snsfilter.sources.documents.nodes import Node, Text, chosen_arm, text_of
from snsfilter.sources.reach import Barrier, Obstacle, Route
from snsfilter.sources.resources import By, Kind, Reference, Resource

_TERRAFORM_ADDRESS = re.compile(r"(?:module\.[\w-]+(?:\[.*?\])?\.)*(?=aws(?:cc)?_|data\.|var\.)")
_PLAIN_KEY = re.compile(r"\w+")
_PLAIN_YAML = re.compile(r"[A-Za-z][\w.]*")
_VERSION = {"Version": "2012-10-17"}


class _Code(str):
    """Is written as it is."""

    __slots__ = ()


def help_for(route: Route, obstacle: Obstacle, file: str) -> str:
    """`file` holds the subscription."""
    holder, barrier = obstacle.holder, obstacle.barrier
    file = holder.span.file if holder else file
    address = (holder or route.resource).address
    is_terraform = bool(_TERRAFORM_ADDRESS.match(address))
    place = f"{quoted(address)} ({holder.span})" if holder else ""
    match barrier:
        case Barrier.FIFO:
            return "use a standard queue for the dead letters of a standard topic"
        case Barrier.DENY:
            return f"narrow the `Deny` in {place}"
        case Barrier.RIVAL_POLICIES:
            return "keep one policy for the queue, with the statements of them all"
        case Barrier.MANAGED_KEY:
            managed = (
                "sqs_managed_sse_enabled = true" if is_terraform else "SqsManagedSseEnabled: true"
            )
            return f"use `{managed}` in its place, or a key of your own whose policy admits SNS"
    if is_terraform:
        return _for_terraform(route, barrier, holder, place)
    write = _json if file.lower().endswith(".json") else _yaml
    return _for_templates(route, barrier, holder, place, write)


def _statement(barrier: Barrier, arn: object, topic: object) -> dict[str, Any]:
    if barrier is Barrier.KEY_POLICY:
        return access.statement(["kms:Decrypt", "kms:GenerateDataKey*"], "*", None)
    return access.statement(access.SEND_MESSAGE, arn, topic)


def _key_place(key: Resource, place: str) -> str:
    """A key's first policy replaces the default one, so it must keep the account in."""
    if key.kind is Kind.KEY and key.value("KeyPolicy") is None:
        return f"give {place} a policy with your account's own statement and"
    return f"add to the statements of {place}:"


def _for_terraform(route: Route, barrier: Barrier, holder: Resource | None, place: str) -> str:
    arn, topic = _expression(route.node), _expression(route.topic)
    own = _local(route.target.address or "")
    if passed := re.search(
        r"topic_arn\s*=\s*(var\.[\w.-]+)\s*$", _line(route.resource, "TopicArn")
    ):
        topic = _Code(passed[1])
    # A queue's own `policy` argument may not refer to the queue.
    is_inline = holder and _local(holder.address).startswith("aws_sqs_queue.")
    statement = _statement(barrier, "*" if is_inline else arn, topic)
    if holder:
        line = _line(holder, "KeyPolicy" if holder.kind is Kind.KEY else "PolicyDocument")
        if "aws_iam_policy_document" in line:
            document = _hcl({"Statement": [statement]})
            argument = f"source_policy_documents = [jsonencode({document})]"
            return f"add to the `aws_iam_policy_document` of {place}: `{argument}`"
        if re.search(r"<<|file\(", line):
            return f"{_key_place(holder, place)} `{_json(statement)}`"
        return f"{_key_place(holder, place)} `{_hcl(statement)}`"
    # A registry module's resources are reached only through its outputs.
    is_output = arn.startswith("module.") and arn.endswith("_arn")
    if barrier is Barrier.NO_PERMISSION:
        return (
            f'add an `aws_lambda_permission` with `action = "{access.INVOKE}"`, '
            f'`function_name = {arn}`, `principal = "{access.SNS_PRINCIPAL}"` '
            f"and `source_arn = {topic}`"
        )
    url = f"{arn.removesuffix('arn')}{'url' if own else 'id'}" if is_output else f"{own}.id"
    policy = _hcl({**_VERSION, "Statement": [statement]})
    return (
        f"add an `aws_sqs_queue_policy` with `queue_url = {url}` "
        f"and `policy = jsonencode({policy})`"
    )


def _for_templates(
    route: Route,
    barrier: Barrier,
    holder: Resource | None,
    place: str,
    write: Callable[[object], str],
) -> str:
    arn, topic = _intrinsic(route.node), _intrinsic(route.topic)
    # It goes in the target's template, which cannot import what it exports.
    root, own = route.target.root, (route.target.address or "").rpartition(".")[2]
    where = ""
    if root is not None and root != route.member.root:
        arn, where = {"Fn::GetAtt": [own, "Arn"]}, f" to {quoted(root)}"
        if (declared := route.subscription.subscribed_to).root == root:
            topic = {"Ref": (declared.address or "").rpartition(".")[2]}
    statement = _statement(barrier, arn, topic)
    if holder:
        return f"{_key_place(holder, place)} `{write(statement)}`"
    properties: dict[str, object]
    if barrier is Barrier.NO_PERMISSION:
        kind = Kind.PERMISSION
        properties = {"Action": access.INVOKE, "FunctionName": arn}
        properties |= {"Principal": access.SNS_PRINCIPAL, "SourceArn": topic}
    else:
        kind, url = Kind.QUEUE_POLICY, {"Ref": own}
        properties = {"Queues": [url], "PolicyDocument": {**_VERSION, "Statement": [statement]}}
    return f"add{where} the resource `{write({'Type': str(kind), 'Properties': properties})}`"


def _line(resource: Resource, name: str) -> str:
    """The one on which a property starts."""
    place = entry.key_span if (entry := resource.entry(name)) else resource.span
    return SourceLines().line(place.file, place.line or 1) or ""


def _local(address: str) -> str:
    """As its own module refers to it."""
    found = _TERRAFORM_ADDRESS.match(address)
    return address[found.end() :] if found else address


def _expression(node: Node | None) -> str:
    node = chosen_arm(node)
    if isinstance(node, Text):
        parts = (p if isinstance(p, str) else f"${{{_expression(p)}}}" for p in node.parts)
        return _Code(f'"{"".join(parts)}"')
    if isinstance(node, Unknown):
        # What a lookup or an output is computed from follows it in brackets.
        return _Code(_local(re.sub(r"^([\w-]+\.[^(]+)\(.*\)$", r"\1", node.expression)) or "ARN")
    return _Code(json.dumps(text_of(node) or "ARN"))


def _intrinsic(node: Node | None) -> object:
    node = chosen_arm(node)
    if isinstance(node, Text):
        parts = (p if isinstance(p, str) else f"${{{p.expression}}}" for p in node.parts)
        return {"Fn::Sub": "".join(parts)}
    if isinstance(node, Reference) and node.by is By.ADDRESS:
        own = node.name.rpartition(".")[2]
        attribute = node.expression.removeprefix(node.name)
        return {"Fn::GetAtt": [own, attribute[1:]]} if attribute else {"Ref": own}
    if isinstance(node, Unknown) and node.variables == (node.expression,):
        return {"Ref": node.expression}
    if isinstance(node, Reference) and node.variables:
        return {"Ref": node.variables[0]}
    if isinstance(node, Reference):
        is_stored = node.name.startswith("ssm:")
        return f"{{{{resolve:{node.name}}}}}" if is_stored else {"Fn::ImportValue": node.name}
    return text_of(node) or "ARN"


def _hcl(value: object) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key if _PLAIN_KEY.fullmatch(key) else json.dumps(key)} = {_hcl(each)}"
            for key, each in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_hcl, value))}]"
    return value if isinstance(value, _Code) else json.dumps(value)


def _json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {_json(each)}' for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, _Code):
        return value if value.startswith('"') else f'"${{{value}}}"'
    return json.dumps(value)


def _yaml(value: object) -> str:
    match value:
        case {"Ref": str(name)}:
            return f"!Ref {name}"
        case {"Fn::GetAtt": [name, attribute]}:
            return f"!GetAtt {name}.{attribute}"
        case dict():
            return "{" + ", ".join(f"{_yaml(k)}: {_yaml(v)}" for k, v in value.items()) + "}"
        case list():
            return f"[{', '.join(map(_yaml, value))}]"
    return str(value) if _PLAIN_YAML.fullmatch(str(value)) else json.dumps(value)
