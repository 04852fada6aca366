"""Say how to let SNS in, with the statement to add as the source's own tool writes it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.linter.spans import line_at
from snsfilter.sns import access
from snsfilter.sources.cloudformation.grants import permission
from snsfilter.sources.documents.nodes import Node, Text, chosen_arm, text_of
from snsfilter.sources.obstacles import Barrier, Obstacle, Route
from snsfilter.sources.receivers import split_qualifier
from snsfilter.sources.references import bare
from snsfilter.sources.resources import By, Kind, Reference, Resource

_TERRAFORM_ADDRESS = re.compile(r"(?:module\.[\w-]+(?:\[.*?\])?\.)*(?=aws(?:cc)?_|data\.|var\.)")
_ATTRIBUTE = re.compile(r"(\w+)\.([\w.]+)")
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
        case Barrier.OTHER_PLACE:
            return "use a dead-letter queue of the subscription's account, in the topic's Region"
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
    subscribing, own = _module(route.resource.address), _local(route.target.address or "")
    # A registry module's resources are reached only through its outputs.
    is_output = arn.startswith("module.") and arn.endswith("_arn")
    is_call = holder and line_at(holder.span).lstrip().startswith("module")
    home = holder.address if holder else route.target.address
    module = subscribing if is_call or not home or (is_output and not holder) else _module(home)
    passed = re.search(r"topic_arn\s*=\s*(var\.[\w.-]+)\s*$", _line(route.resource, "TopicArn"))
    where, note = "", ""
    if module != subscribing and not holder:
        where = f" to {quoted(module.removesuffix('.')) if module else 'the root module'}"
    if passed and module == subscribing:
        topic = _Code(passed[1])
    elif _is_out_of_scope(route.topic, module) and barrier is not Barrier.KEY_POLICY:
        topic, note = _Code("var.topic_arn"), ", and pass the topic's ARN in as that variable"
    if holder:
        # A queue's own `policy` argument may not refer to the queue.
        is_inline = is_call or _local(holder.address).startswith("aws_sqs_queue.")
        statement = _statement(barrier, "*" if is_inline else arn, topic)
        document = f"[jsonencode({_hcl({'Statement': [statement]})})]"
        line = _line(holder, "KeyPolicy" if holder.kind is Kind.KEY else "PolicyDocument")
        if is_call and holder.kind is Kind.QUEUE_POLICY:
            return f"add to the call of {place}: `source_queue_policy_documents = {document}`"
        if "aws_iam_policy_document" in line:
            argument = f"source_policy_documents = {document}"
            return f"add to the `aws_iam_policy_document` of {place}: `{argument}`{note}"
        if "file(" in line and holder.kind is Kind.QUEUE_POLICY:
            statement = _statement(barrier, "*", _Code("topic_arn"))
            note = f" and have `templatefile` pass it `topic_arn = {topic}`{note}"
        write = _json if re.search(r"<<|file\(", line) else _hcl
        return f"{_key_place(holder, place)} `{write(statement)}`{note}"
    if barrier is Barrier.NO_PERMISSION:
        function = _function_arguments(route.node)
        return (
            f'add{where} an `aws_lambda_permission` with `action = "{access.INVOKE}"`, {function}, '
            f'`principal = "{access.SNS_PRINCIPAL}"` and `source_arn = {topic}`{note}'
        )
    url = f"{arn.removesuffix('arn')}{'url' if own else 'id'}" if is_output else f"{own}.id"
    policy = _hcl({**_VERSION, "Statement": [_statement(barrier, arn, topic)]})
    return (
        f"add{where} an `aws_sqs_queue_policy` with `queue_url = {url}` "
        f"and `policy = jsonencode({policy})`{note}"
    )


def _function_arguments(node: Node | None) -> str:
    """The provider takes an alias or a version apart from the function."""
    function, qualifier = (each and _expression(bare(each)) for each in split_qualifier(node))
    owner, _, attribute = (function or "").rpartition(".")
    if owner.startswith("aws_lambda_alias."):
        function, qualifier = f"{owner}.function_name", f"{owner}.name"
    elif attribute == "qualified_arn":
        function, qualifier = f"{owner}.function_name", f"{owner}.version"
    return f"`function_name = {function}`" + (f", `qualifier = {qualifier}`" if qualifier else "")


def _is_out_of_scope(node: Node | None, module: str) -> bool:
    """Whether it is a resource of another module, which this one cannot refer to."""
    found = _TERRAFORM_ADDRESS.match(node.expression) if isinstance(node, Reference) else None
    return found is not None and found[0] != module


def _for_templates(
    route: Route,
    barrier: Barrier,
    holder: Resource | None,
    place: str,
    write: Callable[[object], str],
) -> str:
    arn, topic = _intrinsic(route.node), _intrinsic(route.topic)
    match topic:
        case {"Fn::GetAtt": [name, "Arn"]} if route.subscription.subscribed_to.address:
            topic = {"Ref": name}  # A topic has no `Arn`.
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
        kind, properties = Kind.PERMISSION, permission(arn, topic)
    else:
        kind, url = Kind.QUEUE_POLICY, {"Ref": own}
        properties = {"Queues": [url], "PolicyDocument": {**_VERSION, "Statement": [statement]}}
    return f"add{where} the resource `{write({'Type': str(kind), 'Properties': properties})}`"


def _line(resource: Resource, name: str) -> str:
    """The one on which a property starts."""
    return line_at(entry.key_span if (entry := resource.entry(name)) else resource.span)


def _module(address: str) -> str:
    """With its last dot. Empty for the root."""
    found = _TERRAFORM_ADDRESS.match(address)
    return found[0] if found else ""


def _local(address: str) -> str:
    """As its own module refers to it."""
    return address.removeprefix(_module(address))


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
    if type(node) is Unknown and (found := _ATTRIBUTE.fullmatch(node.expression)):
        is_sams = found[2] == "Alias"
        return {"Ref": found[0]} if is_sams else {"Fn::GetAtt": list(found.groups())}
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
