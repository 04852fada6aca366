"""The subscriptions of a CloudFormation or SAM template, which is also what the CDK writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription, Topic
from snsfilter.sources.cloudformation.conditions import Bindings
from snsfilter.sources.cloudformation.intrinsics import Evaluator, function_call
from snsfilter.sources.cloudformation.names import Names
from snsfilter.sources.cloudformation.resources import Resource, resources_in
from snsfilter.sources.documents.nodes import (
    Choice,
    Entries,
    Entry,
    Items,
    Node,
    Text,
    child,
    chosen_arm,
    entries_of,
    items_of,
    text_of,
)
from snsfilter.sources.inventory import Inventory, misplaced_in, slips_in
from snsfilter.sources.listings import from_properties, unchecked

_PROPERTIES = ("FilterPolicy", "FilterPolicyScope", "Protocol", "RawMessageDelivery")
_UNDER_PROPERTIES = "move it under `Properties`"
_ON_A_SUBSCRIPTION = "move it to an `AWS::SNS::Subscription` resource"


class Template:
    def __init__(self, document: Node, parameters: Mapping[str, str]) -> None:
        self._evaluator = Evaluator(document, parameters)
        self._resources = list(resources_in(child(document, "Resources"), self._evaluator, {}))
        self.names = Names(self._resources, self._evaluator)

    def inventory(self) -> Inventory:
        found = Inventory()
        conditions = self._evaluator.conditions
        for resource in self._resources:
            condition = text_of(child(resource.body, "Condition"))
            holds = conditions.holds(condition, resource.span, {}) if condition else True
            if condition and holds is False:
                assumed = conditions.leading_to(True, condition, resource.span)
                resource = replace(resource, bound={**resource.bound, **assumed})
            for each in self._subscriptions(resource, found):
                found.subscriptions.append(_only_if(holds, each))
        return found

    def _subscriptions(self, resource: Resource, found: Inventory) -> Iterator[Subscription]:
        """Adds what is misplaced in the resource to `found`."""
        properties = resource.properties
        match resource.kind:
            case "AWS::SNS::Subscription":
                found.misplaced += misplaced_in(resource.body, _UNDER_PROPERTIES)
                found.misplaced += slips_in(properties, "FilterPolicy")
                topic = self.names.of_arn(child(properties, "TopicArn"), resource.bound)
                yield self.subscription(
                    resource.name, properties, resource.span, topic, resource.bound
                )
            case "AWS::SNS::Topic":
                found.misplaced += misplaced_in(properties, _ON_A_SUBSCRIPTION)
                yield from self._inline_subscriptions(resource, found)
            case "AWS::Serverless::Function":
                found.misplaced += misplaced_in(properties, "move it into the `SNS` event")
                for event in entries_of(child(properties, "Events")).values():
                    if event.key.startswith("Fn::") or function_call(event.value):
                        why = Unknown("the event is known only at deploy time", event.key_span)
                        yield unchecked(f"{resource.name}.{event.key}", why)
                    else:
                        yield from self._sam_event(resource, event, found)
            case "AWS::SQS::Queue" | "AWS::Lambda::Permission" | "AWS::Lambda::EventSourceMapping":
                found.misplaced += misplaced_in(properties, _ON_A_SUBSCRIPTION)
            case None if isinstance(resource.body, Unknown):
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
            unknown = Unknown("its properties are known only at deploy time", properties.span)
            evaluated["FilterPolicy"] = Entry("FilterPolicy", properties.span, unknown)
        endpoint = self.names.of_endpoint(child(properties, "Endpoint"), bound)
        return replace(
            from_properties(name, evaluated, span),
            subscribed_to=Topic.called(topic),
            endpoint=endpoint,
        )

    def _inline_subscriptions(self, topic: Resource, found: Inventory) -> Iterator[Subscription]:
        """These take only `Endpoint` and `Protocol`, so they get every message."""
        written = child(topic.properties, "Subscription")
        if written is None:
            return
        listed, is_listed = _present(self._evaluator.value(written, topic.bound))
        # Evaluating an endpoint loses which resource it refers to.
        endpoints = {item.span: child(item, "Endpoint") for item in items_of(written)}
        for index, (item, is_present) in enumerate(map(_present, items_of(listed))):
            if isinstance(item, Entries):
                found.misplaced += misplaced_in(item, _ON_A_SUBSCRIPTION)
                subscription = Subscription(
                    f"{topic.name}.Subscription[{index}]",
                    subscribed_to=Topic.called(self.names.by_logical_id[topic.name]),
                    protocol=text_of(child(item, "Protocol")),
                    endpoint=text_of(child(item, "Endpoint"))
                    or self.names.of_endpoint(endpoints.get(item.span), topic.bound),
                    span=item.span,
                )
                yield _only_if(is_listed, _only_if(is_present, subscription))

    def _sam_event(
        self, function: Resource, event: Entry, found: Inventory
    ) -> Iterator[Subscription]:
        properties = child(event.value, "Properties")
        if text_of(child(event.value, "Type")) != "SNS":
            found.misplaced += misplaced_in(properties, "only an `SNS` event takes a filter policy")
            return
        queue = child(properties, "SqsSubscription")
        found.misplaced += misplaced_in(event.value, _UNDER_PROPERTIES)
        found.misplaced += misplaced_in(queue, "move it out of `SqsSubscription`")
        found.misplaced += slips_in(properties, "FilterPolicy")
        name, bound = f"{function.name}.{event.key}", function.bound
        topic = self.names.of_arn(child(properties, "Topic"), bound)
        subscription = self.subscription(name, properties, event.key_span, topic, bound)
        has_queue = queue is not None and (text_of(queue) or "").lower() != "false"
        if has_queue:
            made = f"{function.name}{event.key}Queue"
            endpoint = self.names.of_endpoint(child(queue, "QueueArn"), bound) or made
            yield replace(subscription, protocol="sqs", endpoint=endpoint)
        else:
            endpoint = self.names.by_logical_id[function.name]
            yield replace(subscription, protocol="lambda", endpoint=endpoint)


def _is_computed(node: Node) -> bool:
    return isinstance(node, Unknown | Text) or function_call(node) is not None


def _only_if(holds: bool | Unknown, subscription: Subscription) -> Subscription:
    if isinstance(holds, Unknown):
        return replace(subscription, unknown_existence=holds)
    return subscription if holds else replace(subscription, deployed=False)


def _present(node: Node) -> tuple[Node | None, bool | Unknown]:
    """The arm that is taken, and True; or else the first that has any content, and the doubt."""
    choice = chosen_arm(node)
    if not isinstance(choice, Choice):
        return choice, True
    arms = (_present(arm)[0] for arm in (choice.then, choice.otherwise))
    return next((arm for arm in arms if isinstance(arm, Items | Entries)), None), choice.holds
