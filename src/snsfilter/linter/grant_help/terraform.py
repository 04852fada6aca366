"""What to add to Terraform's source."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.linter.grant_help.statements import adding_to, place_of, statement, whole_policy
from snsfilter.linter.spans import line_at
from snsfilter.sns import access
from snsfilter.sources.documents.nodes import Node, Text, text_of
from snsfilter.sources.obstacles import Barrier, Obstacle, Route
from snsfilter.sources.receivers import split_qualifier
from snsfilter.sources.references import bare
from snsfilter.sources.resources import Kind, Resource

_MODULE = re.compile(r"(?:module\.[\w-]+(?:\[.*?\])?\.)*(?=aws(?:cc)?_|data\.|var\.)")
_TRAVERSAL = re.compile(r"""([\w-]+(?:\.[\w-]+|\[\d+\]|\["[^"]*"\])+)(?:\(.*\))?""")
"""What a lookup or an output is computed from follows it in brackets."""
_OF_AN_INSTANCE = re.compile(r"\b(each|count)\.|[\n`]")
_PLAIN_KEY = re.compile(r"\w+")
_PASSED = "var.topic_arn"


class _Code(str):
    """Is written as it is."""

    __slots__ = ()


def advice(route: Route, obstacle: Obstacle, senders: Sequence[Route]) -> str:
    holder, barrier = obstacle.holder, obstacle.barrier
    subscribing = _module(route.resource.address)
    # A registry module's resources are reached only through its outputs.
    output = _expression(route.node, subscribing) or _expression(route.node, "") or ""
    is_output = output.startswith("module.") and output.endswith("_arn")
    is_call = bool(holder and line_at(holder.span)[:80].lstrip().startswith("module"))
    home = holder.address if holder else route.target.address
    module = subscribing if is_call or not home or (is_output and not holder) else _module(home)
    arn = _expression(route.node, module) or _Code("TARGET_ARN")
    topics = [_topic(each, module) for each in senders]
    note = ""
    if None in topics and barrier is not Barrier.KEY_POLICY:
        note = ", and pass the topic's ARN in as that variable"
    sources = [each or _Code(_PASSED) for each in topics]
    if holder:
        return _added_to(holder, barrier, arn, sources[0], is_call) + note
    where = f" to {quoted(module.removesuffix('.')) if module else 'the root module'}"
    where = where if module != subscribing else ""
    if barrier is Barrier.NO_PERMISSION:
        return (
            f'add{where} an `aws_lambda_permission` with `action = "{access.INVOKE}"`, '
            f'{_function_arguments(route.node, module)}, `principal = "{access.SNS_PRINCIPAL}"` '
            f"and `source_arn = {sources[0]}`{note}"
        )
    own = (route.target.address or "").removeprefix(module)
    url = f"{arn.removesuffix('arn')}{'url' if own else 'id'}" if is_output else f"{own}.id"
    policy = _hcl(whole_policy(statement(barrier, arn, sources)))
    return (
        f"add{where} an `aws_sqs_queue_policy` with `queue_url = {url}` "
        f"and `policy = jsonencode({policy})`{note}"
    )


def _added_to(holder: Resource, barrier: Barrier, arn: str, topic: str, is_call: bool) -> str:
    is_queues = holder.kind is Kind.QUEUE_POLICY
    written = text_of(holder.written("PolicyDocument" if is_queues else "KeyPolicy")) or ""
    # A queue's own `policy` argument may not refer to the queue.
    is_inline = is_call or "aws_sqs_queue." in holder.address
    allowing = statement(barrier, "*" if is_inline else arn, [topic])
    document = f"[jsonencode({_hcl({'Statement': [allowing]})})]"
    if is_call and is_queues:
        argument = f"source_queue_policy_documents = {document}"
        return f"add to the call of {place_of(holder)}: `{argument}`"
    if written.startswith("data.aws_iam_policy_document."):
        argument = f"source_policy_documents = {document}"
        return f"add to the `aws_iam_policy_document` of {place_of(holder)}: `{argument}`"
    if written.startswith(("file(", "templatefile(")) and is_queues:
        allowing = statement(barrier, "*", [_Code("topic_arn")])
        passing = f"have `templatefile` pass it `topic_arn = {topic}`"
        return f"{adding_to(holder)} `{_json(allowing)}` and {passing}"
    write = _json if written.startswith(("<<", "file(", "templatefile(")) else _hcl
    return f"{adding_to(holder)} `{write(allowing)}`"


def _topic(route: Route, module: str) -> str | None:
    """As it is written if possible, since that holds in every environment."""
    written = text_of(route.resource.written("TopicArn"))
    if (
        written
        and _module(route.resource.address) == module
        and not _OF_AN_INSTANCE.search(written)
    ):
        return _Code(written)
    return _expression(route.topic, module)


def _function_arguments(node: Node | None, module: str) -> str:
    """The provider takes an alias or a version apart from the function."""
    function, qualifier = (_expression(each, module) for each in split_qualifier(node))
    owner, _, attribute = (function := function or "TARGET_ARN").rpartition(".")
    if owner.startswith("aws_lambda_alias."):
        function, qualifier = f"{owner}.function_name", f"{owner}.name"
    elif attribute == "qualified_arn":
        function, qualifier = f"{owner}.function_name", f"{owner}.version"
    return f"`function_name = {function}`" + (f", `qualifier = {qualifier}`" if qualifier else "")


def _module(address: str) -> str:
    """With its last dot. Empty for the root."""
    return found[0] if (found := _MODULE.match(address)) else ""


def _expression(node: Node | None, module: str) -> str | None:
    """None if this module has no plain way to refer to it."""
    node = bare(node)
    if isinstance(node, Text):
        parts = [p if isinstance(p, str) else _expression(p, module) for p in node.parts]
        spelled = (f"${{{each}}}" if isinstance(each, _Code) else each or "" for each in parts)
        return None if None in parts else _Code(f'"{"".join(spelled)}"')
    if not isinstance(node, Unknown):
        return None if (text := text_of(node)) is None else _Code(json.dumps(text))
    found = _TRAVERSAL.fullmatch(node.expression)
    local = found[1].removeprefix(module) if found and found[1].startswith(module) else None
    return _Code(local) if local and not _module(local) else None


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
    """For a heredoc or a template file."""
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {_json(each)}' for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, _Code):
        return value if value.startswith('"') else f'"${{{value}}}"'
    return json.dumps(value)
