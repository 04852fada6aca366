"""What SAM makes of a function's `SNS` events and its alias."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from snsfilter.base.unknown import Unknown
from snsfilter.sources.cloudformation.declarations import Declaration
from snsfilter.sources.cloudformation.grants import permission, queue_policy
from snsfilter.sources.cloudformation.intrinsics import function_call
from snsfilter.sources.documents.nodes import Entry, Node, child, entries_of, made, outline, text_of
from snsfilter.sources.problems import Misplaced, Problems, misplaced_in, mistakes_in
from snsfilter.sources.resources import Kind

FUNCTION = "AWS::Serverless::Function"
FUNCTION_KINDS = Kind.FUNCTION, Kind.FUNCTION_ALIAS, Kind.FUNCTION_VERSION
UNDER_PROPERTIES = "move it under `Properties`"

_ALIAS = "AutoPublishAlias"
_PASSED_ON = ("FilterPolicy", "FilterPolicyScope", "RedrivePolicy", "Region")


def expand(
    function: Declaration,
    kind: Kind,
    template: Node,
    beside: Mapping[str, Declaration],
    problems: Problems,
) -> Iterator[Declaration]:
    """Those of one kind. Adds what is misplaced to `problems`."""
    alias = child(function.properties, _ALIAS) or child(template, "Globals", "Function", _ALIAS)
    if alias and ((is_alias := kind is Kind.FUNCTION_ALIAS) or kind is Kind.FUNCTION_VERSION):
        given = {"FunctionName": {"Ref": function.name}, "Name": alias if is_alias else None}
        body = made({"Type": str(kind), "Properties": given}, alias.span)
        names = [".Alias", f"Alias{text_of(alias) or ''}"] if is_alias else [".Version"]
        for name in names:
            yield Declaration(function.name + name, alias.span, body, function.bound)
    if kind is Kind.SUBSCRIPTION:
        problems.misplaced += misplaced_in(function.properties, "move it into the `SNS` event")
    for event in entries_of(child(function.properties, "Events")).values():
        if kind is Kind.SUBSCRIPTION:
            problems.misplaced += _misplaced(event)
        for name, its_kind, properties in _of_event(function.name, alias, event, beside):
            if its_kind is kind:
                body = made({"Type": str(kind), "Properties": properties}, event.key_span)
                yield Declaration(name, event.key_span, body, function.bound)


def _of_event(
    function: str, alias: Node | None, event: Entry, beside: Mapping[str, Declaration]
) -> Iterator[tuple[str, Kind, object]]:
    name = f"{function}.{event.key}"
    if event.key.startswith("Fn::") or function_call(event.value):
        reason = "the event is known only at deploy time"
        why = Unknown(reason, event.key_span, expression=outline(event.value))
        yield name, Kind.SUBSCRIPTION, {"FilterPolicy": why}
    elif text_of(child(event.value, "Type")) == "SNS":
        written = entries_of(child(event.value, "Properties"))
        queue = child(event.value, "Properties", "SqsSubscription")
        has_queue = queue is not None and (text_of(queue) or "").lower() != "false"
        target = f"{function}{event.key}Queue" if has_queue else function
        if has_queue and not child(queue, "QueueArn"):
            topic = beside.get(text_of(child(event.value, "Properties", "Topic", "Ref")) or "")
            yield target, Kind.QUEUE, {"FifoQueue": topic and child(topic.properties, "FifoTopic")}
        endpoint = child(queue, "QueueArn") or {"Fn::GetAtt": [target, "Arn"]}
        if has_queue:
            policy = queue_policy(endpoint, written.get("Topic"))
            yield f"{function}{event.key}QueuePolicy", Kind.QUEUE_POLICY, policy
        else:
            allowed = permission(endpoint, written.get("Topic")) | {"Qualifier": alias}
            yield f"{function}{event.key}Permission", Kind.PERMISSION, allowed
        if computed := function_call(child(event.value, "Properties")):
            reason = "its properties are known only at deploy time"
            why = Unknown(reason, event.key_span, expression=outline(computed[1]))
            written.setdefault("FilterPolicy", Entry("FilterPolicy", event.key_span, why))
        yield (
            name,
            Kind.SUBSCRIPTION,
            {
                **{key: written.get(key) for key in _PASSED_ON},
                "TopicArn": written.get("Topic"),
                "Protocol": "sqs" if has_queue else "lambda",
                "Endpoint": endpoint,
                "IsGranted": None if has_queue else True,
                "Qualifier": None if has_queue else alias,
            },
        )


def _misplaced(event: Entry) -> Iterator[Misplaced]:
    properties = child(event.value, "Properties")
    if text_of(child(event.value, "Type")) != "SNS":
        yield from misplaced_in(properties, "only an `SNS` event takes a filter policy")
        return
    yield from misplaced_in(event.value, UNDER_PROPERTIES)
    yield from misplaced_in(
        child(properties, "SqsSubscription"), "move it out of `SqsSubscription`"
    )
    yield from mistakes_in(properties, "FilterPolicy")
