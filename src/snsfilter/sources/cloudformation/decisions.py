"""Find the parameters that decide a template's subscriptions, and the ways through them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from msgspec import Struct, field

from snsfilter.base.unknown import Unknown
from snsfilter.sources.cloudformation import sam
from snsfilter.sources.cloudformation.conditions import Bindings, references_in
from snsfilter.sources.cloudformation.declarations import Declaration
from snsfilter.sources.cloudformation.template import NESTED, Template
from snsfilter.sources.detect import LOOP
from snsfilter.sources.documents.nodes import Node, Scalar, child, fields_of, items_of, text_of
from snsfilter.sources.resources import MAX_ENVIRONMENTS, Kind, Parameters
from snsfilter.sources.stages import STAGE_VARIABLE

_Guards = tuple[tuple[str, bool], ...]

_OF_A_TOPIC = ("Subscription", "TopicName", "FifoTopic", "MaximumMessageSize")
# What decides whether a subscription of the same template can deliver.
_WIRING: dict[str | None, tuple[str, ...]] = {
    Kind.QUEUE: ("QueueName", "FifoQueue", "KmsMasterKeyId"),
    Kind.QUEUE_POLICY: ("Queues", "PolicyDocument"),
    Kind.PERMISSION: ("FunctionName", "Principal", "SourceArn"),
    Kind.KEY: ("KeyPolicy",),
}


class Branch(NamedTuple):
    """A part of the template: the outcomes of conditions and the values that lead to it."""

    guards: _Guards
    values: tuple[tuple[str, str], ...] = ()


class Decisions(Struct, dict=True):
    """What decides a template's subscriptions, in terms of its own parameters."""

    template: Template
    branches: dict[Branch, None] = field(default_factory=dict)
    values: dict[str, dict[str, None]] = field(default_factory=dict)
    parts: list[Node] = field(default_factory=list)

    def __post_init__(self) -> None:
        for declared in self.template.declarations.values():
            parts = list(self._routing_parts(declared))
            condition = text_of(child(declared.body, "Condition")) if parts else None
            guards = self._enter((), condition, True) if condition else ()
            if condition:
                self._enter((), condition, False)
            self.parts += parts
            for part in parts:
                self._walk(part, guards)
            if inner := self.template.nested(declared):
                self._add_nested(declared, Decisions(inner), guards)
        for part in self._other_parts():
            self._walk(part, ())

    def parameters(self) -> Parameters:
        evaluator = self.template.evaluator
        if not (open_names := [x for x in evaluator.parameters if x not in evaluator.given]):
            return Parameters(declared=evaluator.parameters, is_subscribing=self._has_subscriptions)
        policies = (child(child(x, "Properties") or x, "FilterPolicy") for x in self.parts)
        in_policies = {name for each in policies for name in references_in(each)}
        used = {*self.values, *(name for each in self.parts for name in references_in(each))}
        given = used.intersection(open_names), self.values, in_policies.intersection(open_names)
        varying = [
            x for x in given[2] if STAGE_VARIABLE.fullmatch(x) or evaluator.conditions.allowed(x)
        ]
        return Parameters(
            *given, varying, declared=evaluator.parameters, is_subscribing=self._has_subscriptions
        )

    def search(self, branch: Branch) -> dict[str, str] | None:
        """The values that reach it, with few that are not the present ones. None if none do."""
        evaluator, span = self.template.evaluator, self.template.document.span
        conditions, fixed = evaluator.conditions, dict(branch.values)
        inputs = (name for guard, _ in branch.guards for name in conditions.inputs.get(guard, ()))
        free = [name for name in dict.fromkeys(inputs) if name in self.values and name not in fixed]

        def extended(chosen: dict[str, str], rest: list[str]) -> dict[str, str] | None:
            bound: Bindings = {**dict.fromkeys(rest, Unknown("", span)), **chosen}
            if any(conditions.holds(n, span, bound) is (not wanted) for n, wanted in branch.guards):
                return None
            if not rest:
                return chosen
            values = dict.fromkeys([evaluator.current(rest[0]), *self.values[rest[0]]])
            tries = (extended({**chosen, rest[0]: v}, rest[1:]) for v in values if v is not None)
            return next((each for each in tries if each is not None), None)

        return extended(fixed, free[:MAX_ENVIRONMENTS])

    def _other_parts(self) -> Iterator[Node]:
        """What loops run over, and which topic each export is."""
        document = self.template.document
        for name, loop in fields_of(child(document, "Resources")).items():
            if name.startswith(LOOP) and self._has_subscriptions:
                yield from items_of(loop)[1:2]
        if any(each.kind == Kind.TOPIC for each in self.template.declarations.values()):
            outputs = fields_of(child(document, "Outputs")).values()
            yield from (each for each in outputs if child(each, "Export"))

    def _routing_parts(self, declared: Declaration) -> Iterator[Node]:
        written = declared.properties
        if written and (declared.kind == Kind.SUBSCRIPTION or self._subscribes(declared)):
            yield written
        elif declared.kind == sam.FUNCTION:
            events = fields_of(child(written, "Events")).values()
            yield from (each for each in events if text_of(child(each, "Type")) == "SNS")
        elif declared.kind == Kind.TOPIC:
            yield from filter(None, (child(written, k) for k in _OF_A_TOPIC))
        elif declared.kind in _WIRING and self._has_subscriptions:
            yield from filter(None, (child(written, key) for key in _WIRING[declared.kind]))

    @cached_property
    def _has_subscriptions(self) -> bool:
        return any(self.template.resources(Kind.SUBSCRIPTION))

    def _subscribes(self, declared: Declaration) -> bool:
        inner = self.template.nested(declared) if declared.kind in NESTED else None
        return bool(inner and next(inner.resources(Kind.SUBSCRIPTION), None))

    def _add_nested(self, declared: Declaration, inner: Decisions, guards: _Guards) -> None:
        """The child's values go to the parameters that are passed to it."""
        passed = fields_of(child(declared.properties, "Parameters"))
        for name, values in inner.values.items():
            outer = [name] if name.startswith("AWS::") else references_in(passed.get(name))
            for each in outer:
                self._add_values(each, list(values))
        for found in filter(None, map(inner.search, inner.branches)):
            given = ((text_of(child(passed.get(k), "Ref")) or k, v) for k, v in found.items())
            kept = tuple((name, v) for name, v in given if v in self.values.get(name, ()))
            self.branches[Branch(guards, kept)] = None

    def _walk(self, node: Node, guards: _Guards) -> None:
        self.template.evaluator.budget.spend(node)
        if isinstance(node, Scalar):
            return
        fields = fields_of(node)
        match items_of(fields.get("Fn::If")):
            case [condition, then, otherwise]:
                name = text_of(condition) or ""
                self._walk(then, self._enter(guards, name, True))
                self._walk(otherwise, self._enter(guards, name, False))
                return
        for index in items_of(fields.get("Fn::Select"))[:1]:
            for name in references_in(index):
                self._add_values(name, [])
        if lookup := fields.get("Fn::FindInMap"):
            for name, keys in self.template.evaluator.conditions.keys_of(lookup).items():
                self._add_values(name, keys)
            names = [name for name in references_in(lookup) if name in self.values]
            for values in islice(product(*(self.values[n] for n in names)), MAX_ENVIRONMENTS + 1):
                self.branches[Branch(guards, tuple(zip(names, values, strict=True)))] = None
        for inner in (*items_of(node), *fields.values()):
            self._walk(inner, guards)

    def _enter(self, guards: _Guards, condition: str, wanted: bool) -> _Guards:
        conditions = self.template.evaluator.conditions
        for name in conditions.inputs.get(condition, ()):
            self._add_values(name, conditions.values.get(name, []))
        self.branches[Branch(guards := (*guards, (condition, wanted)))] = None
        return guards

    def _add_values(self, name: str, values: list[str]) -> None:
        evaluator = self.template.evaluator
        is_parameter = name in evaluator.parameters or name.startswith("AWS::")
        values = evaluator.conditions.allowed(name) or values
        if values and is_parameter and name not in evaluator.given:
            self.values.setdefault(name, {}).update(dict.fromkeys(values))
