"""Read the resources of a plan or state from `terraform show -json`, or of a state file."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeGuard

from msgspec import Struct

from snsfilter.base import secrets
from snsfilter.base.errors import InputError
from snsfilter.base.unknown import Unknown
from snsfilter.sns.arn import looks_like_arn
from snsfilter.sns.subscribe import HTTP_PROTOCOLS, REDRIVE
from snsfilter.sns.targets import DEAD_LETTERS
from snsfilter.sources.documents.json_reader import read_located_json
from snsfilter.sources.documents.nodes import (
    Encoded,
    Entry,
    Items,
    Node,
    Scalar,
    child,
    entries_of,
    fields_of,
    items_of,
    made,
    text_of,
    to_python,
)
from snsfilter.sources.resources import By, Kind, Reference, Resource, Root
from snsfilter.sources.terraform.plan_references import PlanConfiguration, PlanPlace, keyless
from snsfilter.sources.terraform.resource_types import (
    ATTACHMENTS,
    DOCUMENTS,
    LISTS,
    MAIN_TYPES,
    POLICY,
    RESOURCE_TYPES,
    SCOPE,
    ResourceType,
)

_TYPE_NAMES = {*MAIN_TYPES, *(each.name for each in ATTACHMENTS.values())}
_REFERRING = (
    *("topic_arn", "endpoint", "queue_url", "queue", "arn", "function_name", "source_arn"),
    *("kms_master_key_id", "key_id", "target_key_id", "value", "insecure_value", "redrive_policy"),
)


class _Instance(Struct, frozen=True, dict=True):
    address: str
    type_name: str
    data: Mapping[str, Any]
    """Its values without their places, which take time to find."""
    secret: Collection[str]
    """The names of its sensitive values."""
    item: Node
    path: Sequence[str]
    """From `item` to its values."""

    @cached_property
    def values(self) -> Node:
        return child(self.item, *self.path) or self.item

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return entries_of(self.values)

    @cached_property
    def place(self) -> PlanPlace:
        return PlanPlace.of(self.address, self.type_name)


def plan_resources(top: Mapping[str, Node]) -> list[Resource]:
    """What a plan deletes is left out."""
    return list(_Plan(top).resources())


def without_declared(plan: Root, module: Root) -> Root:
    declared: dict[Kind, set[str]] = {}

    def is_declared(resource: Resource) -> bool:
        if (kind := resource.kind) not in declared:
            declared[kind] = set()
            with suppress(InputError):  # The module reports it.
                declared[kind] = {keyless(each.address) for each in module.default.resources(kind)}
        return keyless(resource.address) in declared[kind]

    return plan.without(is_declared)


class _Plan:
    def __init__(self, top: Mapping[str, Node]) -> None:
        self._top = top
        self._unknown: dict[str, set[str]] = {}
        shown = child(top.get("planned_values") or top.get("values"), "root_module")
        listed = [*_in_module(shown), *_in_state_file(top.get("resources"))]
        self._instances = {each.address: each for each in listed}
        for item, data in _listed(top.get("resource_changes")):
            change = _mapping(data.get("change"))
            marks = change.get("after_sensitive")
            if instance := _instance(item, data, change.get("after"), marks, "change", "after"):
                self._instances.setdefault(instance.address, instance)
                self._unknown[instance.address] = _marked(change.get("after_unknown"))
        declared = child(top.get("configuration"), "root_module", "variables")
        for name, variable in fields_of(declared).items():
            value = child(top.get("variables"), name, "value")
            if value and text_of(child(variable, "sensitive")) == "true":
                secrets.hide(to_python(value))

    @cached_property
    def _configuration(self) -> PlanConfiguration:
        root_module = child(self._top.get("configuration"), "root_module")
        return PlanConfiguration(root_module, (each.place for each in self._instances.values()))

    def resources(self) -> Iterator[Resource]:
        types: dict[str, list[ResourceType]] = {}
        for each in RESOURCE_TYPES:
            types.setdefault(each.name, []).append(each)
        for instance in self._instances.values():
            for each in types.get(instance.type_name, ()):
                if not each.needs or self._has(instance, each.needs):
                    evaluate = partial(self._entry, instance, each)
                    address = instance.address + (f".{each.needs}" if each.needs else "")
                    written = instance.values if each.kind is Kind.SUBSCRIPTION else instance.item
                    yield Resource(each.kind, address, written.span, evaluate)

    def _has(self, instance: _Instance, name: str) -> bool:
        may_have = instance.data.get(name) or name in self._unknown.get(instance.address, ())
        return bool(may_have and self._argument(instance, name))

    def _entry(self, instance: _Instance, kind: ResourceType, name: str) -> Entry | None:
        key, span = kind.argument(name), instance.values.span
        if name == "ScopeOption":
            node: Node | None = Scalar(SCOPE, span)
        elif kind.needs and name == "IsReplaceable":
            # Unless it is written there, it only shows what the queue has before the apply.
            is_written = self._configuration.expression(instance.place, kind.needs) is not None
            node = None if is_written else Scalar(True, span)
        elif kind.needs and name in LISTS:
            label = f"{instance.address}.{key}"
            reason = f"`{label}` is known only after apply"
            node = Reference(reason, span, (), label, by=By.ADDRESS, name=instance.address)
        elif name == "Qualifier":
            node = self._argument(instance, key) or self._hidden_qualifier(instance)
        elif name == "Value":
            node = self._argument(instance, key) or self._argument(instance, "insecure_value")
        else:
            node = self._attached(instance, key) or self._argument(instance, key)
        if node is None:
            return None
        if name in LISTS:
            node = Items([node], node.span)
        elif (kind.kind, name) == (Kind.SUBSCRIPTION, REDRIVE) and self._is_planned(node):
            node = Encoded(made({DEAD_LETTERS: node}, span), span)
        elif name in DOCUMENTS and isinstance(node, Scalar):
            node = _document(node)
        elif kind.kind is Kind.SHARED_VALUE and name == "Name" and isinstance(node, Scalar):
            node = Scalar(f"ssm:{node.value}", node.span)
        written = instance.entries.get(key)
        return Entry(key, written.key_span if written else span, node)

    def _hidden_qualifier(self, instance: _Instance) -> Unknown | None:
        """A plan does not tell a function's ARN from a string that adds an alias to it."""
        given = self._argument(instance, "endpoint") or self._argument(instance, "function_name")
        if isinstance(given, Reference) and "aws_lambda_function." in given.name:
            return Unknown(given.reason, given.span, (), f"{instance.address}.qualifier")
        return None

    def _argument(self, instance: _Instance, name: str) -> Node | None:
        is_unknown = name in self._unknown.get(instance.address, ())
        if name in instance.entries and not is_unknown:
            value = instance.entries[name].value
            text = text_of(value)
            # Every SSM parameter counts as sensitive, and so does each ARN that comes from one.
            if name in instance.secret and text and not looks_like_arn(text):
                secrets.hide(text)
            is_unset = isinstance(value, Scalar) and not text
            return None if is_unset and name != POLICY else value
        if not (is_unknown or "configuration" in self._top):
            return None
        configuration, place = self._configuration, instance.place
        if configuration.expression(place, name) is None:
            # The provider fills in what is left out, so the plan shows that as unknown too.
            is_left_out = configuration.has(place) or name == SCOPE
            if not is_unknown or is_left_out:
                return None
        elif name == SCOPE and configuration.is_never_a_word(place, name):
            return None
        return self._awaited(instance, name)

    def _awaited(self, instance: _Instance, name: str) -> Unknown:
        reason, span = f"`{name}` is known only after apply", instance.values.span
        # A URL that waits for an ARN is built around it.
        is_url = name == "endpoint" and instance.data.get("protocol") in HTTP_PROTOCOLS
        is_referring = name in _REFERRING and not is_url
        target = self._configuration.target(instance.place, name) if is_referring else None
        if target is None:
            return Unknown(reason, span, (), f"{instance.address}.{name}")
        if target.address:
            reason = f"`{target.label}` is known only after apply"
            span = self._instances[target.address].values.span
        # Whichever attribute it takes, the expression may make an ARN of that.
        whose = target.address or target.label
        return Reference(
            reason, span, (), target.label, by=By.ADDRESS, name=whose, is_inferred=True
        )

    def _is_planned(self, node: object) -> TypeGuard[Reference]:
        return isinstance(node, Reference) and node.name in self._instances

    def _attached(self, owner: _Instance, name: str) -> Node | None:
        """What another resource sets this argument to."""
        if (attachment := ATTACHMENTS.get((owner.type_name, name))) is None:
            return None
        own = {text_of(child(owner.values, key)) for key in ("id", "arn", "url")} - {None}
        for each in self._attachments:
            target = each.type_name == attachment.name and self._argument(each, attachment.target)
            if self._is_planned(target):
                if target.name == owner.address:
                    return self._argument(each, name)
            elif isinstance(target, Unknown):
                return target
            elif target and text_of(target) in own:
                return self._argument(each, name)
        return None

    @cached_property
    def _attachments(self) -> list[_Instance]:
        return [each for each in self._instances.values() if each.type_name not in MAIN_TYPES]


def _document(text: Scalar) -> Node:
    try:
        return read_located_json(str(text.value), lambda *_: text.span)
    except InputError as error:
        return Unknown(error.cause, text.span)


def _mapping(data: object) -> Mapping[str, Any]:
    return data if isinstance(data, dict) else {}


def _marked(marks: object) -> set[str]:
    return {name for name, mark in _mapping(marks).items() if mark is True}


def _listed(resources: Node | None) -> Iterator[tuple[Node, Mapping[str, Any]]]:
    """Each managed resource of a type that is read, and the same as plain data."""
    listed = to_python(resources) if isinstance(resources, Items) else ()
    for item, data in zip(items_of(resources), map(_mapping, listed), strict=True):
        if str(data.get("type")) in _TYPE_NAMES and data.get("mode") != "data":
            yield item, data


def _instance(
    item: Node, data: Mapping[str, Any], values: object, marks: object, *path: str
) -> _Instance | None:
    is_deposed = "deposed" in data or "deposed_key" in data
    if is_deposed or not data.get("address") or not isinstance(values, dict):
        return None
    return _Instance(str(data["address"]), data["type"], values, _marked(marks), item, path)


def _in_module(module: Node | None) -> Iterator[_Instance]:
    fields = fields_of(module)
    for item, data in _listed(fields.get("resources")):
        if found := _instance(
            item, data, data.get("values"), data.get("sensitive_values"), "values"
        ):
            yield found
    for inner in items_of(fields.get("child_modules")):
        yield from _in_module(inner)


def _in_state_file(resources: Node | None) -> Iterator[_Instance]:
    for resource, data in _listed(resources):
        address = ".".join(str(data[key]) for key in ("module", "type", "name") if data.get(key))
        for item in items_of(child(resource, "instances")):
            own = _mapping(to_python(item))
            index = (
                f"[{json.dumps(own['index_key'], ensure_ascii=False)}]"
                if "index_key" in own
                else ""
            )
            paths = map(items_of, items_of(child(item, "sensitive_attributes")))
            marks = {text_of(child(path[0], "value")): True for path in paths if path}
            named = {**own, "address": address + index, "type": data["type"]}
            if found := _instance(item, named, own.get("attributes"), marks, "attributes"):
                yield found
