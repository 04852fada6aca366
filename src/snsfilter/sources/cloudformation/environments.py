"""Find the values of parameters that take a template's subscriptions down each of their paths.

Each deciding parameter takes each of its values alone. Values are combined only to reach an arm
or a mapping's entry that no single one reaches, so the work grows with what the template names.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from pathlib import Path

from snsfilter.base.budget import OutOfBudgetError
from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sources.cloudformation import sam
from snsfilter.sources.cloudformation.conditions import ANY_OTHER, Bindings, references_in
from snsfilter.sources.cloudformation.declarations import Declaration
from snsfilter.sources.cloudformation.template import NESTED, Template
from snsfilter.sources.documents.nodes import Node, child, fields_of, items_of, text_of
from snsfilter.sources.problems import Unread
from snsfilter.sources.resources import DEFAULT, MAX_ENVIRONMENTS, Deployment, Kind, Root

Assignment = Mapping[str, str]
_Guards = tuple[tuple[str, bool], ...]

_STAGE = re.compile(r"(?i)(?:deploy(?:ment)?|app|p)?_?(?:env|environment|stage)_?(?:name|type)?")
_OTHER = "other"
_PAST_THE_LIMIT = f"its parameters lead to more than the limit of {MAX_ENVIRONMENTS} environments"
_OF_A_TOPIC = ("Subscription", "TopicName", "FifoTopic", "MaximumMessageSize")
# What decides whether a subscription of the same template can deliver.
_WIRING: dict[str | None, tuple[str, ...]] = {
    Kind.QUEUE: ("QueueName", "FifoQueue", "KmsMasterKeyId"),
    Kind.QUEUE_POLICY: ("Queues", "PolicyDocument"),
    Kind.PERMISSION: ("FunctionName", "Principal", "SourceArn"),
    Kind.KEY: ("KeyPolicy",),
}


@dataclass(frozen=True, slots=True)
class _Path:
    """A part of the template: the outcomes of conditions and the values that lead to it."""

    guards: _Guards
    values: tuple[tuple[str, str], ...] = ()


@dataclass
class _Decisions:
    """What decides a template's subscriptions, in terms of its own parameters."""

    template: Template
    paths: dict[_Path, None] = field(default_factory=dict)
    values: dict[str, dict[str, None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for declared in self.template.declarations.values():
            parts = list(self._routing_parts(declared))
            condition = text_of(child(declared.body, "Condition")) if parts else None
            guards = self._enter((), condition, True) if condition else ()
            if condition:
                self._enter((), condition, False)
            for part in parts:
                self._walk(part, guards)
            if inner := self.template.nested(declared):
                self._add_nested(declared, _Decisions(inner))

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

    def _add_nested(self, declared: Declaration, inner: _Decisions) -> None:
        """The child's values go to the parameters that are passed to it."""
        passed = fields_of(child(declared.properties, "Parameters"))
        for name, values in inner.values.items():
            outer = [name] if name.startswith("AWS::") else references_in(passed.get(name))
            for each in outer:
                self._add_values(each, list(values))

    def _walk(self, node: Node, guards: _Guards) -> None:
        self.template.evaluator.budget.spend(node)
        match items_of(child(node, "Fn::If")):
            case [condition, then, otherwise]:
                name = text_of(condition) or ""
                self._walk(then, self._enter(guards, name, True))
                self._walk(otherwise, self._enter(guards, name, False))
                return
        if lookup := child(node, "Fn::FindInMap"):
            for name, keys in self.template.evaluator.conditions.keys_of(lookup).items():
                self._add_values(name, keys)
            names = [name for name in references_in(lookup) if name in self.values]
            for values in islice(product(*(self.values[n] for n in names)), MAX_ENVIRONMENTS + 1):
                self.paths[_Path(guards, tuple(zip(names, values, strict=True)))] = None
        for inner in (*items_of(node), *fields_of(node).values()):
            self._walk(inner, guards)

    def _enter(self, guards: _Guards, condition: str, wanted: bool) -> _Guards:
        conditions = self.template.evaluator.conditions
        for name in conditions.inputs.get(condition, ()):
            self._add_values(name, conditions.values.get(name, []))
        self.paths[_Path(guards := (*guards, (condition, wanted)))] = None
        return guards

    def _add_values(self, name: str, values: list[str]) -> None:
        evaluator = self.template.evaluator
        is_parameter = name in evaluator.parameters or name.startswith("AWS::")
        values = evaluator.conditions.allowed(name) or values
        if values and is_parameter and name not in evaluator.given:
            self.values.setdefault(name, {}).update(dict.fromkeys(values))


class Environments:
    """`named` holds those that a file gives whole. `template` is the default, with more values."""

    def __init__(
        self, template: Callable[[Assignment], Template], named: dict[str, Template]
    ) -> None:
        self._template = template
        self._default = template({})
        self._found = named
        self._decisions = decisions = _Decisions(template({}))
        self._values = decisions.values
        parameters = [*self._values, *self._default.evaluator.parameters]
        self._stage = next(filter(_STAGE.fullmatch, parameters), None)
        self._now = {name: self._default.evaluator.current(name) for name in self._values}
        self._lacking = [name for name, value in self._now.items() if value is None]

    def root(self, path: Path) -> Root:
        try:
            is_complete = self._explore()
        except OutOfBudgetError:
            is_complete = False
        if not is_complete:
            unread = Unread(_PAST_THE_LIMIT, Span(str(path)), remedy="fix some with `--var`")
            for each in (self._default, *self._found.values()):
                each.problems.unread.append(unread)
        return Root(
            path,
            self._default.deployment,
            {name: each.deployment for name, each in self._found.items()},
            is_default_deployed=not (self._found and self._lacks_values()),
            read_as=self._read_as,
        )

    def _lacks_values(self) -> bool:
        """Whether the default has no value for a parameter that every other environment sets."""
        default = self._default.evaluator
        unset = [
            n for n in default.parameters if n not in default.given and default.current(n) is None
        ]
        others = [each.evaluator for each in self._found.values()]
        return bool(self._lacking) or any(
            all(each.passed.get(name) for each in others) for name in unset
        )

    def _explore(self) -> bool:
        """False if it stopped at the limit."""
        if self._stage and (stage := self._now.get(self._stage)) and not self._lacking:
            self._found.setdefault(self._name({self._stage: stage}), self._default)
        singles = (_Path((), ((name, v),)) for name, values in self._values.items() for v in values)
        for path in (*singles, *self._decisions.paths):
            known = (*([] if self._lacking else [self._default]), *self._found.values())
            if not any(self._reaches(each, path) for each in known):
                if (assigned := self._search(path)) is None:
                    continue
                if len(self._found) >= MAX_ENVIRONMENTS:
                    return False
                name = self._name(assigned)
                name = self._name(assigned, in_full=True) if name in self._found else name
                self._found.setdefault(name, self._template(assigned))
        return True

    def _reaches(self, template: Template, path: _Path) -> bool:
        evaluator, span = template.evaluator, template.document.span
        for name, value in path.values:
            now = evaluator.current(name)
            is_other = value == ANY_OTHER and now is not None and now not in self._values[name]
            if now != value and not is_other:
                return False
        return all(
            evaluator.conditions.holds(name, span, {}) is wanted for name, wanted in path.guards
        )

    def _search(self, path: _Path) -> Assignment | None:
        """The values that reach it, with few that are not the default's. None if none do."""
        scratch = self._decisions.template
        conditions, span = scratch.evaluator.conditions, scratch.document.span
        fixed = dict(path.values)
        inputs = (name for guard, _ in path.guards for name in conditions.inputs.get(guard, ()))
        free = [
            name for name in dict.fromkeys(inputs) if name in self._values and name not in fixed
        ]

        def extended(chosen: dict[str, str], rest: list[str]) -> dict[str, str] | None:
            bound: Bindings = {**dict.fromkeys(rest, Unknown("", span)), **chosen}
            if any(conditions.holds(n, span, bound) is (not wanted) for n, wanted in path.guards):
                return None
            if not rest:
                return chosen
            values = dict.fromkeys([self._now[rest[0]], *self._values[rest[0]]])
            tries = (extended({**chosen, rest[0]: v}, rest[1:]) for v in values if v is not None)
            return next((each for each in tries if each is not None), None)

        if (found := extended(fixed, free[:MAX_ENVIRONMENTS])) is None:
            return None
        found = {name: next(iter(self._values[name])) for name in self._lacking} | found
        return {name: value for name, value in found.items() if value != self._now[name]} or None

    def _name(self, assigned: Assignment, *, in_full: bool = False) -> str:
        """Such as `prod` or `prod,Audit=on`."""
        parts = []
        for name in sorted(assigned, key=lambda name: (name != self._stage, name)):
            value = assigned[name]
            is_bare = name == self._stage and value not in ("", ANY_OTHER, DEFAULT) and not in_full
            parts.append(value if is_bare else f"{name}={_OTHER if value == ANY_OTHER else value}")
        return ",".join(parts)

    def _read_as(self, environment: str) -> Deployment | None:
        evaluator, assigned = self._default.evaluator, {}
        for part in environment.split(","):
            name, value = part.split("=", 1) if "=" in part else (self._stage or "", part)
            allowed = evaluator.conditions.allowed(name)
            is_parameter = name in evaluator.parameters or name.startswith("AWS::")
            if is_parameter and name not in evaluator.given and (value in allowed or not allowed):
                assigned[name] = ANY_OTHER if part == f"{name}={_OTHER}" and not allowed else value
        return self._template(assigned).deployment if assigned else None
