"""The queue policies and Lambda permissions that are not written as such."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from snsfilter.base.unknown import Unknown
from snsfilter.sns.access import INVOKE, SEND_MESSAGE, SNS_PRINCIPAL, statement
from snsfilter.sources.cloudformation.declarations import Declaration
from snsfilter.sources.cloudformation.intrinsics import Intrinsics, function_call
from snsfilter.sources.documents.nodes import (
    Node,
    child,
    entries_of,
    fields_of,
    items_of,
    made,
    text_of,
    unknowns_in,
)
from snsfilter.sources.resources import Kind, Reference

KINDS = Kind.QUEUE_POLICY, Kind.PERMISSION

_CONNECTOR, _INLINE_POLICY = "AWS::Serverless::Connector", "AWS::SQS::QueueInlinePolicy"
_KNOWN_TRANSFORMS = ("AWS::Serverless", "AWS::LanguageExtensions", "AWS::SecretsManager")
# The CDK's own, which are given a queue or a function and grant nothing on it.
_HARMLESS = ("Custom::LogRetention", "Custom::S3BucketNotifications")


def queue_policy(arn: object, topic: object) -> dict[str, object]:
    """The properties of the policy that SAM, Serverless and its plugin each add."""
    document = {"Statement": [statement(SEND_MESSAGE, arn, topic)]}
    return {"Queues": [arn], "PolicyDocument": document, "IsImplied": True}


def permission(arn: object, topic: object) -> dict[str, object]:
    """The properties of one that lets a topic invoke a function."""
    return {"Action": INVOKE, "FunctionName": arn, "Principal": SNS_PRINCIPAL, "SourceArn": topic}


def of_macros(document: Node, kind: Kind) -> Iterator[Declaration]:
    """A macro may add any."""
    written = child(document, "Transform")
    for each in items_of(written) or filter(None, [written]):
        if not (text_of(each) or "").startswith(_KNOWN_TRANSFORMS):
            yield _unknown(Declaration("Transform", each.span, each, {}), kind, None)


def implied_by(
    declared: Declaration, kind: Kind, evaluator: Intrinsics, is_unread: bool
) -> Iterator[Declaration]:
    """`is_unread` is for a nested stack whose template is not at hand."""
    written, its_type = declared.properties, declared.kind or ""
    is_custom = its_type.endswith(("::CustomResource", "::MODULE")) or its_type[:5] != "AWS::"
    if not its_type:
        yield _unknown(declared, kind, None)
    elif its_type == _INLINE_POLICY and kind is Kind.QUEUE_POLICY:
        given = entries_of(written)
        queues = [child(written, "Queue") or _not_read(declared)]
        document = given.get("PolicyDocument") or _not_read(declared)
        yield _made(declared, declared.name, kind, {"Queues": queues, "PolicyDocument": document})
    elif its_type == _CONNECTOR:
        if _sends_by_a_grant(source := child(written, "Source"), evaluator):
            yield from _of_connector(declared, declared.name, source, written, kind)
    elif is_unread or (is_custom and its_type not in _HARMLESS):
        for name, value in fields_of(written).items():
            handed = unknowns_in(evaluator.value(value, declared.bound))
            for each in () if name == "ServiceToken" else handed:
                if isinstance(each, Reference):
                    yield _unknown(declared, kind, each)
    for name, connector in fields_of(child(declared.body, "Connectors")).items():
        source = made({"Id": declared.name}, connector.span)
        settings = child(connector, "Properties")
        if _sends_by_a_grant(source, evaluator):
            yield from _of_connector(declared, declared.name + name, source, settings, kind)


def _sends_by_a_grant(source: Node | None, evaluator: Intrinsics) -> bool:
    """A connector gives any other source, such as a function, an IAM policy of its own."""
    its_type = text_of(child(source, "Type"))
    if source and (logical_id := text_of(child(source, "Id"))):
        its_type = evaluator.resource(logical_id, "Ref", source.span).type_name
    return not its_type or its_type in (Kind.TOPIC, "AWS::Events::Rule")


def _of_connector(
    holder: Declaration, name: str, source: Node | None, settings: Node | None, kind: Kind
) -> Iterator[Declaration]:
    """Only a topic's `Ref` is its ARN. Any other source then stays unknown, or matches no topic."""
    topic = _end(source, "Arn") or _not_read(holder)
    written = child(settings, "Destination")
    destinations: Sequence[Node | None] = items_of(written) or (written,)
    for destination in destinations:
        arn = None if function_call(destination) else _end(destination, "Arn", is_attribute=True)
        if arn is None:
            yield _unknown(holder, kind, None)
        elif kind is Kind.QUEUE_POLICY:
            yield _made(holder, name, kind, queue_policy(arn, topic))
        else:
            yield _made(holder, name, kind, permission(arn, topic))


def _end(written: Node | None, key: str, *, is_attribute: bool = False) -> object:
    if logical_id := text_of(child(written, "Id")):
        return {"Fn::GetAtt": [logical_id, key]} if is_attribute else {"Ref": logical_id}
    return child(written, key)


def _not_read(declared: Declaration) -> Unknown:
    return Unknown("something that is not read may grant this", declared.span)


def _unknown(declared: Declaration, kind: Kind, target: Node | None) -> Declaration:
    unknown = _not_read(declared)
    names = "PolicyDocument", "Principal", "Action", "SourceArn", "Qualifier"
    properties = dict.fromkeys(names, unknown)
    targets = {"Queues": [target or unknown], "FunctionName": target or unknown}
    return _made(declared, declared.name, kind, {**properties, **targets})


def _made(cause: Declaration, name: str, kind: Kind, properties: object) -> Declaration:
    condition = child(cause.body, "Condition")
    body = made({"Type": str(kind), "Condition": condition, "Properties": properties}, cause.span)
    return Declaration(name, cause.span, body, cause.bound)
