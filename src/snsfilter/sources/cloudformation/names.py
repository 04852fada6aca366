"""Name topics and endpoints, whose ARNs a template seldom knows."""

from __future__ import annotations

import re
from collections.abc import Iterable

from snsfilter.base.unknown import Unknown
from snsfilter.sources.cloudformation.conditions import Bindings
from snsfilter.sources.cloudformation.intrinsics import Evaluator, function_call
from snsfilter.sources.cloudformation.resources import Resource
from snsfilter.sources.documents.nodes import (
    Entries,
    Items,
    Node,
    Text,
    child,
    chosen_arm,
    fields_of,
    items_of,
    text_of,
)

_NAME_PROPERTIES = {
    "AWS::SNS::Topic": "TopicName",
    "AWS::SQS::Queue": "QueueName",
    "AWS::Lambda::Function": "FunctionName",
    "AWS::Serverless::Function": "FunctionName",
    "AWS::KinesisFirehose::DeliveryStream": "DeliveryStreamName",
}


class Names:
    def __init__(self, resources: Iterable[Resource], evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.by_logical_id = {
            each.name: self._text(child(each.properties, key), each.bound) or self._stand_in(each)
            for each in resources
            if (key := _NAME_PROPERTIES.get(each.kind or ""))
        }
        """What each topic, queue, function and stream is called."""

    def of_arn(self, arn: Node | None, bound: Bindings) -> str | None:
        """The ARN if it is known, or else a name that tells it from the template's others."""
        if arn is None:
            return None
        function, argument = function_call(arn) or ("", arn)
        value = chosen_arm(self._evaluator.value(arn, bound))
        if known := text_of(value):
            return known
        if isinstance(value, Text) and isinstance(last := value.parts[-1], str):
            _, colon, name = last.rpartition(":")
            if colon and name:
                return name
        if isinstance(value, Unknown) and function in ("Ref", "Fn::If") and value.variables:
            return self._of_reference(value.variables[0])
        if function in ("Fn::GetAtt", "Fn::ImportValue"):
            steps = [self._text(step, bound) or "" for step in items_of(argument) or [argument]]
            if all(steps):
                return self._of_reference(".".join(steps))
        if function == "Fn::Sub" and (alone := re.fullmatch(r"\$\{([^{}]+)\}", _outline(argument))):
            return self._of_reference(alone[1])
        return _outline(arn)

    def of_endpoint(self, endpoint: Node | None, bound: Bindings) -> str | None:
        """None for an address that is only partly known."""
        value = endpoint and chosen_arm(self._evaluator.value(endpoint, bound))
        if isinstance(value, Text) and not str(value.parts[0]).startswith("arn:"):
            return None
        return self.of_arn(endpoint, bound)

    def _stand_in(self, resource: Resource) -> str:
        """The logical ID, with the suffix that the real name of a FIFO topic has."""
        is_fifo = self._text(child(resource.properties, "FifoTopic"), resource.bound) or ""
        return resource.name + (".fifo" if is_fifo.lower() == "true" else "")

    def _of_reference(self, reference: str) -> str:
        logical_id = reference.removesuffix(".TopicArn").removesuffix(".Arn")
        return self.by_logical_id.get(logical_id, reference)

    def _text(self, node: Node | None, bound: Bindings) -> str | None:
        return text_of(self._evaluator.value(node, bound)) if node else None


def _outline(node: Node) -> str:
    """An expression on one line, for what has no better name."""
    match node:
        case Entries():
            return " ".join(f"{key}({_outline(value)})" for key, value in fields_of(node).items())
        case Items():
            return ", ".join(map(_outline, node.items))
        case Text():
            return "".join(p if isinstance(p, str) else _outline(p) for p in node.parts)
        case Unknown():
            return next(iter(re.findall("`(.*?)`", node.reason)), node.reason)
    return text_of(node) or ""
