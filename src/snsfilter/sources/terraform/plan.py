"""Read the subscriptions of a plan or state from `terraform show -json`, or of a state file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription, Topic
from snsfilter.sources.documents.nodes import (
    Entries,
    Node,
    child,
    entries_of,
    fields_of,
    items_of,
    text_of,
    to_python,
)
from snsfilter.sources.filters import written_filter

SUBSCRIPTION_TYPES = ("aws_sns_topic_subscription", "awscc_sns_subscription")

_INSTANCE_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')
_LAST_CALL = re.compile(rf"module\.([\w-]+)(?:{_INSTANCE_KEY.pattern})?\.$")
_VARIABLE = re.compile(r"var\.([\w-]+)")
_CONTENTS = ("planned_values", "resource_changes", "values", "resources")
_MOST_HOPS = 50


@dataclass(frozen=True, slots=True)
class _Resource:
    address: str
    kind: str
    values: Node


def read_plan(document: Node) -> list[Subscription] | None:
    """None unless `document` is a plan or state. What a plan deletes is left out."""
    top = fields_of(document)
    is_versioned = any(text_of(top.get(key)) for key in ("format_version", "terraform_version"))
    has_contents = not top.keys().isdisjoint(_CONTENTS) or top.keys() == {"format_version"}
    return _Plan(top).subscriptions() if is_versioned and has_contents else None


def without_planned(
    stacks: Mapping[Path, Sequence[Subscription]],
) -> dict[Path, list[Subscription]]:
    """Takes from each file what the module of its folder declares, as a saved plan may be stale."""
    declared = {path: {_keyless(s.name) for s in each} for path, each in stacks.items()}
    return {
        path: [s for s in each if _keyless(s.name) not in declared.get(path.parent, ())]
        if path.is_file()
        else list(each)
        for path, each in stacks.items()
    }


def _keyless(address: str) -> str:
    return _INSTANCE_KEY.sub("", address).replace("[*]", "")


class _Plan:
    def __init__(self, top: Mapping[str, Node]) -> None:
        self.top = top
        self.unknown: dict[str, Node | None] = {}
        shown = child(top.get("planned_values") or top.get("values"), "root_module")
        listed = [*_in_module(shown), *_in_state_file(top.get("resources"))]
        self.resources = {resource.address: resource for resource in listed}
        for item in items_of(top.get("resource_changes")):
            if resource := _resource(item, "change", "after"):
                self.resources.setdefault(resource.address, resource)
                self.unknown[resource.address] = child(item, "change", "after_unknown")

    def subscriptions(self) -> list[Subscription]:
        return [
            self.subscription(r) for r in self.resources.values() if r.kind in SUBSCRIPTION_TYPES
        ]

    def subscription(self, resource: _Resource) -> Subscription:
        entries = entries_of(resource.values)
        values = fields_of(resource.values)
        prefix, local = _split(resource)
        expressions = fields_of(self.expressions(prefix, local))

        def written(name: str) -> Node | None:
            is_unknown = text_of(child(self.unknown.get(resource.address), name)) == "true"
            if name in values and not is_unknown:
                return values[name]
            # The provider computes a scope that is null, so the plan shows that one as unknown too.
            if name == "filter_policy_scope" and self.is_settled(prefix, expressions.get(name)):
                return None
            if is_unknown or name in expressions:
                return Unknown(f"`{name}` is known only after apply", resource.values.span)
            return None

        topic = text_of(values.get("topic_arn")) or self.topic(prefix, expressions.get("topic_arn"))
        raw = written("raw_message_delivery")
        key_span = entries["filter_policy"].key_span if "filter_policy" in entries else None
        return Subscription(
            resource.address,
            written_filter(written("filter_policy"), written("filter_policy_scope"), key_span),
            subscribed_to=Topic.called(topic or f"{resource.address}.topic_arn"),
            protocol=text_of(values.get("protocol")),
            endpoint=text_of(values.get("endpoint")),
            raw_delivery=text_of(values.get("raw_message_delivery")) == "true",
            unknown_raw_delivery=raw if isinstance(raw, Unknown) else None,
            span=resource.values.span,
        )

    @cached_property
    def _configured(self) -> dict[str, Node | None]:
        """The expressions of each resource, module call and output, by address without keys."""
        return dict(_configured(child(self.top.get("configuration"), "root_module"), ""))

    def expressions(self, prefix: str, local: str) -> Node | None:
        return self._configured.get(_keyless(prefix + local))

    def is_settled(self, prefix: str, expression: Node | None) -> bool:
        """It is a constant, or a variable that was given one, so it does not wait for the apply."""
        for _ in range(_MOST_HOPS):
            if not (references := _references(expression)):
                return True
            if not (variable := _VARIABLE.match(references[-1])) or not _is_lone(references):
                return False
            prefix, expression = self._input(prefix, variable[1])
        return False

    def _input(self, prefix: str, name: str) -> tuple[str, Node | None]:
        """The caller of a module, and what it gives the variable. A root module has neither."""
        if (call := _LAST_CALL.search(prefix)) is None:
            return prefix, None
        caller = prefix[: call.start()]
        return caller, child(self.expressions(caller, f"module.{call[1]}"), name)

    @cached_property
    def _topics(self) -> dict[str, str]:
        """Names by address, and without the key if there is one instance."""
        instances: dict[str, list[str]] = {}
        for resource in self.resources.values():
            if resource.kind == "aws_sns_topic":
                is_fifo = text_of(child(resource.values, "fifo_topic")) == "true"
                name = text_of(child(resource.values, "name"))
                name = name or resource.address + (".fifo" if is_fifo else "")
                prefix, local = _split(resource)
                for address in {resource.address, prefix + _keyless(local)}:
                    instances.setdefault(address, []).append(name)
        return {address: names[0] for address, names in instances.items() if len(names) == 1}

    def topic(self, prefix: str, expression: Node | None) -> str | None:
        """Follows a lone reference through inputs and outputs, to a topic yet to be made."""
        for _ in range(_MOST_HOPS):
            references = _references(expression)
            if not references or not _is_lone(references):
                return None
            if topic := next(
                filter(None, (self._topics.get(prefix + r) for r in references)), None
            ):
                return topic
            head, _, name = references[0].rpartition(".")
            if head == "var" and prefix:
                prefix, expression = self._input(prefix, name)
            elif head.startswith("module."):
                prefix += f"{head}."
                expression = self.expressions(prefix, f"output.{name}")
            else:
                return prefix + references[0]
        return None


def _references(expression: Node | None) -> list[str]:
    return [text_of(item) or "" for item in items_of(child(expression, "references"))]


def _is_lone(references: Sequence[str]) -> bool:
    """Terraform lists a reference and then each of its prefixes."""
    return all(map(references[0].startswith, references))


def _split(resource: _Resource) -> tuple[str, str]:
    """The address of its module, with a dot after it, and its address within that."""
    keyless = _INSTANCE_KEY.sub(lambda key: "_" * len(key[0]), resource.address)
    at = max(keyless.rfind(f"{resource.kind}."), 0)
    return resource.address[:at], resource.address[at:]


def _is_wanted(fields: Mapping[str, Node]) -> bool:
    kind = text_of(fields.get("type"))
    return kind in (*SUBSCRIPTION_TYPES, "aws_sns_topic") and text_of(fields.get("mode")) != "data"


def _resource(item: Node, *keys: str) -> _Resource | None:
    fields = fields_of(item)
    if not _is_wanted(fields) or "deposed" in fields or "deposed_key" in fields:
        return None
    values, address = child(item, *keys), text_of(fields.get("address"))
    kind = str(text_of(fields["type"]))
    return _Resource(address, kind, values) if address and isinstance(values, Entries) else None


def _in_module(module: Node | None) -> Iterator[_Resource]:
    fields = fields_of(module)
    yield from filter(
        None, (_resource(item, "values") for item in items_of(fields.get("resources")))
    )
    for inner in items_of(fields.get("child_modules")):
        yield from _in_module(inner)


def _in_state_file(resources: Node | None) -> Iterator[_Resource]:
    for fields in filter(_is_wanted, map(fields_of, items_of(resources))):
        module, kind, name = (text_of(fields.get(key)) for key in ("module", "type", "name"))
        address = ".".join(filter(None, (module, kind, name)))
        for instance in map(fields_of, items_of(fields.get("instances"))):
            if "attributes" in instance and "deposed" not in instance:
                key = instance.get("index_key")
                index = f"[{json.dumps(to_python(key), ensure_ascii=False)}]" if key else ""
                yield _Resource(address + index, str(kind), instance["attributes"])


def _configured(module: Node | None, prefix: str) -> Iterator[tuple[str, Node | None]]:
    fields = fields_of(module)
    for resource in filter(_is_wanted, map(fields_of, items_of(fields.get("resources")))):
        yield f"{prefix}{text_of(resource.get('address'))}", resource.get("expressions")
    for name, output in fields_of(fields.get("outputs")).items():
        yield f"{prefix}output.{name}", child(output, "expression")
    for name, call in fields_of(fields.get("module_calls")).items():
        yield f"{prefix}module.{name}", child(call, "expressions")
        yield from _configured(child(call, "module"), f"{prefix}module.{name}.")
