"""The subscriptions of a CloudFormation or SAM template, which is also what the CDK writes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from snsfilter.errors import Span
from snsfilter.sources.cloudformation.conditions import Bindings
from snsfilter.sources.cloudformation.intrinsics import Evaluator, function_call
from snsfilter.sources.inventory import Inventory, misplaced_in, misspelled_in
from snsfilter.sources.listings import from_properties, unchecked
from snsfilter.subscription import Subscription
from snsfilter.written import (
    Choice,
    Entries,
    Entry,
    Items,
    Node,
    Scalar,
    Text,
    Unresolved,
    child,
    entries_of,
    fields_of,
    items_of,
    taken,
    text_of,
    unresolved_in,
)

_PROPERTIES = ("FilterPolicy", "FilterPolicyScope", "Protocol", "Endpoint", "RawMessageDelivery")
_NAME_PROPERTIES = ("QueueName", "FunctionName", "DeliveryStreamName")
_LOOP = "Fn::ForEach::"
_LOOP_VARIABLE = re.compile(r"([$&])\{(\w+)\}")
_UNDER_PROPERTIES = "move it under `Properties`"
_ON_A_SUBSCRIPTION = "move it to an `AWS::SNS::Subscription` resource"


def is_template(document: Node) -> bool:
    resources = fields_of(child(document, "Resources"))
    return isinstance(child(document, "AWSTemplateFormatVersion"), Scalar) or any(
        name.startswith(_LOOP) or "::" in (text_of(child(resource, "Type")) or "")
        for name, resource in resources.items()
    )


@dataclass(frozen=True, slots=True)
class _Resource:
    name: str
    span: Span
    body: Node
    bound: Bindings

    @property
    def kind(self) -> str | None:
        return text_of(child(self.body, "Type"))

    @property
    def properties(self) -> Node | None:
        return child(self.body, "Properties")


class Template:
    def __init__(self, document: Node, parameters: Mapping[str, str]) -> None:
        self._evaluator = Evaluator(document, parameters)
        self._resources = list(self._expand(child(document, "Resources"), {}))
        self._by_name = {resource.name: resource for resource in self._resources}
        self.topics = {
            resource.name: self._text(child(resource.properties, "TopicName"), resource.bound)
            or resource.name
            for resource in self._resources
            if resource.kind == "AWS::SNS::Topic"
        }
        """What each topic is called, by its logical id."""

    def inventory(self) -> Inventory:
        found = Inventory()
        for resource in self._resources:
            subscriptions = list(self._subscriptions(resource, found))
            condition = text_of(child(resource.body, "Condition")) if subscriptions else None
            holds = condition and self._evaluator.conditions.holds(condition, resource.span, {})
            if holds is False:
                subscriptions = [replace(each, deployed=False) for each in subscriptions]
            found.subscriptions += subscriptions
        return found

    def _subscriptions(self, resource: _Resource, found: Inventory) -> Iterator[Subscription]:
        """Adds what is misplaced in the resource to `found`."""
        properties = resource.properties
        match resource.kind:
            case "AWS::SNS::Subscription":
                found.misplaced += misplaced_in(resource.body, _UNDER_PROPERTIES)
                found.misplaced += misspelled_in(properties, "FilterPolicy")
                topic = self.topic(child(properties, "TopicArn"), resource.bound)
                yield self.subscription(
                    resource.name, properties, resource.span, topic, resource.bound
                )
            case "AWS::SNS::Topic":
                found.misplaced += misplaced_in(properties, _ON_A_SUBSCRIPTION)
                yield from self._inline_subscriptions(resource, found)
            case "AWS::Serverless::Function":
                found.misplaced += misplaced_in(properties, "move it into the `SNS` event")
                for event in entries_of(child(properties, "Events")).values():
                    yield from self._sam_event(resource, event, found)
            case "AWS::SQS::Queue" | "AWS::Lambda::Permission" | "AWS::Lambda::EventSourceMapping":
                found.misplaced += misplaced_in(properties, _ON_A_SUBSCRIPTION)
            case None if isinstance(resource.body, Unresolved):
                yield unchecked(resource.name, resource.body)

    def subscription(
        self, name: str, properties: Node | None, span: Span, topic: str | None, bound: Bindings
    ) -> Subscription:
        evaluated = {
            key: replace(entry, value=self._evaluator.value(entry.value, bound))
            for key, entry in entries_of(properties).items()
            if key in _PROPERTIES
        }
        if properties and "FilterPolicy" not in evaluated and _is_computed(properties):
            unknown = Unresolved("its properties are known only at deploy time", properties.span)
            evaluated["FilterPolicy"] = Entry("FilterPolicy", properties.span, unknown)
        endpoint = self._endpoint(child(properties, "Endpoint"), bound)
        return replace(from_properties(name, evaluated, span), topic=topic, endpoint=endpoint)

    def _inline_subscriptions(self, topic: _Resource, found: Inventory) -> Iterator[Subscription]:
        """These take only `Endpoint` and `Protocol`, so they get every message."""
        written = child(topic.properties, "Subscription")
        listed = written and _present(self._evaluator.value(written, topic.bound))
        # Evaluating an endpoint loses which resource it refers to.
        endpoints = {item.span: child(item, "Endpoint") for item in items_of(written)}
        for index, item in enumerate(map(_present, items_of(listed))):
            if isinstance(item, Entries):
                found.misplaced += misplaced_in(item, _ON_A_SUBSCRIPTION)
                yield Subscription(
                    f"{topic.name}.Subscription[{index}]",
                    topic=self.topics[topic.name],
                    protocol=text_of(child(item, "Protocol")),
                    endpoint=text_of(child(item, "Endpoint"))
                    or self._endpoint(endpoints.get(item.span), topic.bound),
                    span=item.span,
                )

    def _sam_event(
        self, function: _Resource, event: Entry, found: Inventory
    ) -> Iterator[Subscription]:
        properties = child(event.value, "Properties")
        if text_of(child(event.value, "Type")) != "SNS":
            found.misplaced += misplaced_in(properties, "only an `SNS` event takes a filter policy")
            return
        queue = child(properties, "SqsSubscription")
        found.misplaced += misplaced_in(event.value, _UNDER_PROPERTIES)
        found.misplaced += misplaced_in(queue, "move it out of `SqsSubscription`")
        found.misplaced += misspelled_in(properties, "FilterPolicy")
        name, bound = f"{function.name}.{event.key}", function.bound
        topic = self.topic(child(properties, "Topic"), bound)
        subscription = self.subscription(name, properties, event.key_span, topic, bound)
        has_queue = queue is not None and (text_of(queue) or "").lower() != "false"
        if has_queue:
            made = f"{function.name}{event.key}Queue"
            endpoint = self._endpoint(child(queue, "QueueArn"), bound) or made
            yield replace(subscription, protocol="sqs", endpoint=endpoint)
        else:
            yield replace(subscription, protocol="lambda", endpoint=self._name_of(function))

    def _endpoint(self, written: Node | None, bound: Bindings) -> str | None:
        """As it is written, or else what the resource that it refers to is called."""
        value = written and taken(self._evaluator.value(written, bound))
        if isinstance(value, Text) and not str(value.parts[0]).startswith("arn:"):
            return None
        named = self.topic(written, bound)
        target = self._by_name.get((named or "").removesuffix(".Arn"))
        return self._name_of(target) if target else named

    def _name_of(self, resource: _Resource) -> str:
        given = (child(resource.properties, key) for key in _NAME_PROPERTIES)
        return self._text(next(filter(None, given), None), resource.bound) or resource.name

    def topic(self, arn: Node | None, bound: Bindings) -> str | None:
        """An ARN, or else the name that tells this topic from the template's others."""
        if arn is None:
            return None
        function, argument = function_call(arn) or ("", arn)
        value = taken(self._evaluator.value(arn, bound))
        if known := text_of(value):
            return known
        if isinstance(value, Text) and isinstance(last := value.parts[-1], str):
            _, colon, name = last.rpartition(":")
            if colon and name:
                return name
        if isinstance(value, Unresolved) and function in ("Ref", "Fn::If") and value.variables:
            return self.topics.get(value.variables[0], value.variables[0])
        if function in ("Fn::GetAtt", "Fn::ImportValue", "Fn::Sub"):
            steps = [self._text(step, bound) or "" for step in items_of(argument) or [argument]]
            if all(steps):
                target = ".".join(steps).removesuffix(".TopicArn").strip("${}")
                return self.topics.get(target, target)
        return _outline(arn)

    def _text(self, node: Node | None, bound: Bindings) -> str | None:
        return text_of(self._evaluator.value(node, bound)) if node else None

    def _expand(self, resources: Node | None, bound: Bindings) -> Iterator[_Resource]:
        """The resources, with each `Fn::ForEach` unrolled."""
        for name, entry in entries_of(resources).items():
            self._evaluator.budget.spend(entry.value)
            match items_of(entry.value):
                case [Scalar(str(variable)), collection, body] if name.startswith(_LOOP):
                    values = taken(self._evaluator.value(collection, bound))
                    unknown = Unresolved(f"the values of `{name}` are not known", collection.span)
                    one = next(unresolved_in(values or unknown), unknown)
                    for value in values.items if isinstance(values, Items) else [one]:
                        self._evaluator.budget.spend(value)
                        yield from self._expand(body, {**bound, variable: value})
                case _:
                    yield _Resource(_logical_id(name, bound), entry.key_span, entry.value, bound)


def _logical_id(written: str, bound: Bindings) -> str:
    def substitute(found: re.Match[str]) -> str:
        value = bound.get(found[2])
        text = value if isinstance(value, str) else text_of(value)
        if text is None:
            return found[0]
        return text if found[1] == "$" else re.sub(r"[^A-Za-z0-9]", "", text)

    return _LOOP_VARIABLE.sub(substitute, written)


def _is_computed(node: Node) -> bool:
    return isinstance(node, Unresolved | Text) or function_call(node) is not None


def _present(node: Node) -> Node | None:
    """The arm that is taken. While that is undecided, the first that has any content."""
    choice = taken(node)
    if not isinstance(choice, Choice):
        return choice
    then = _present(choice.then)
    return then if isinstance(then, Items | Entries) else _present(choice.otherwise)


def _outline(node: Node) -> str:
    """An expression on one line, to name a topic that has no better name."""
    match node:
        case Entries():
            return " ".join(f"{key}({_outline(value)})" for key, value in fields_of(node).items())
        case Items():
            return ", ".join(map(_outline, node.items))
        case Text():
            return "".join(p if isinstance(p, str) else _outline(p) for p in node.parts)
        case Unresolved():
            return next(iter(re.findall("`(.*?)`", node.reason)), node.reason)
    return text_of(node) or ""
