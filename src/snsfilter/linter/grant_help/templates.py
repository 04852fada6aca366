"""What to add to a CloudFormation or SAM template, or to a Serverless service."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted
from snsfilter.linter.grant_help.statements import adding_to, statement, whole_policy
from snsfilter.sns.subscribe import REDRIVE
from snsfilter.sns.targets import DEAD_LETTERS
from snsfilter.sources.cloudformation.grants import permission
from snsfilter.sources.documents.nodes import Node, child, text_of, to_python
from snsfilter.sources.obstacles import Barrier, Obstacle, Route
from snsfilter.sources.resources import By, Kind, Reference

_PLAIN_YAML = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w.]*")
_LOGICAL_ID = re.compile(r"[\w.:]+")
_TOPIC, _TARGET = "TOPIC_ARN", "TARGET_ARN"

_Home = tuple[str | None, str]
"""A template: its root, and what comes before the addresses of a nested one."""


def advice(route: Route, obstacle: Obstacle, senders: Sequence[Route]) -> str:
    holder, barrier, target = obstacle.holder, obstacle.barrier, route.target
    file = (holder.span if holder else target.span or route.resource.span).file
    write = json.dumps if file.lower().endswith(".json") else _yaml
    # It goes in the target's template, which cannot import what it exports.
    nesting, _, own = (target.address or "").rpartition(".")
    home = (target.root, nesting) if own else _home_of(route)
    arn = {"Fn::GetAtt": [own, "Arn"]} if own and route.kind is Kind.QUEUE else _arn(route, home)
    topics = [_topic(each, home) for each in senders]
    where = "" if home == _home_of(route) else f" to {quoted(nesting or str(target.root))}"
    properties: dict[str, object]
    if holder:
        text = f"{adding_to(holder)} `{write(statement(barrier, arn, topics))}`"
    else:
        if barrier is Barrier.NO_PERMISSION:
            kind, properties = Kind.PERMISSION, permission(arn, topics[0])
        else:
            kind, policy = Kind.QUEUE_POLICY, whole_policy(statement(barrier, arn, topics))
            properties = {"Queues": [{"Ref": own}], "PolicyDocument": policy}
        text = f"add{where} the resource `{write({'Type': str(kind), 'Properties': properties})}`"
    left = [name for name in (_TOPIC, _TARGET) if name in text]
    return f"{text}, and fill in {' and '.join(left)}" if left else text


def _home_of(route: Route) -> _Home:
    resource = route.resource
    return route.member.root, resource.address.removesuffix(resource.short_name or "").rstrip(".")


def _arn(route: Route, home: _Home) -> object:
    written = route.resource.written(REDRIVE if route.is_for_dead_letters else "Endpoint")
    written = child(written, DEAD_LETTERS) if route.is_for_dead_letters else written
    if home == _home_of(route):
        return _spelled(written, route.node) or _TARGET
    return {"Fn::GetAtt": [(route.target.address or "").rpartition(".")[2], "Arn"]}


def _topic(route: Route, home: _Home) -> object:
    topic = route.subscription.subscribed_to
    nesting, _, own = (topic.address or "").rpartition(".")
    is_at_home = own and (topic.root, nesting) == home
    if home != _home_of(route):
        return {"Ref": own} if is_at_home else _spelled(None, route.topic, False) or _TOPIC
    match spelled := _spelled(route.resource.written("TopicArn"), route.topic):
        case {"Fn::GetAtt": [_, "Arn"]} if is_at_home:  # A topic has no `Arn`.
            return {"Ref": own}
    return spelled or _TOPIC


def _spelled(written: Node | None, value: Node | None, is_in_scope: bool = True) -> object:
    """As it is written if possible, since that holds in every environment."""
    with suppress(InputError):
        if written:
            return to_python(written)
    if not isinstance(value, Reference):
        return text_of(value)
    if value.by is By.SHARED_NAME and ":" not in value.name:
        return {"Fn::ImportValue": value.name}
    if value.by is not By.ADDRESS or not is_in_scope:
        return None
    own, attribute = value.name.rpartition(".")[2], value.expression.removeprefix(value.name)
    return {"Fn::GetAtt": [own, attribute[1:]]} if attribute else {"Ref": own}


def _yaml(value: object) -> str:
    match value:
        case {"Ref": str(name)} if _LOGICAL_ID.fullmatch(name):
            return f"!Ref {_yaml(name)}"
        case {"Fn::GetAtt": [str(name), str(attribute)]} if _LOGICAL_ID.fullmatch(name):
            return f"!GetAtt {name}.{attribute}"
        case {"Fn::GetAtt": str(path)} if _LOGICAL_ID.fullmatch(path):
            return f"!GetAtt {path}"
        case dict():
            return "{" + ", ".join(f"{_yaml(k)}: {_yaml(v)}" for k, v in value.items()) + "}"
        case list():
            return f"[{', '.join(map(_yaml, value))}]"
    return value if isinstance(value, str) and _PLAIN_YAML.fullmatch(value) else json.dumps(value)
