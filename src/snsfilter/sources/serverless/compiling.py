"""Compile a service's events and resources into the template that the framework would deploy."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sns.arn import last_element, looks_like_arn
from snsfilter.sources.cloudformation.grants import permission, queue_policy
from snsfilter.sources.documents.nodes import (
    Entries,
    Entry,
    Items,
    Node,
    Text,
    child,
    concatenate,
    entries_of,
    fields_of,
    items_of,
    made,
    outline,
    text_of,
)
from snsfilter.sources.problems import Merged, Problems, Unread, misplaced_in, mistakes_in
from snsfilter.sources.references import after_last_colon
from snsfilter.sources.resources import Kind, unique
from snsfilter.sources.serverless import sns_sqs
from snsfilter.sources.serverless.merging import extended, merged
from snsfilter.sources.serverless.variables import Variables

_SECTIONS = ("Resources", "Conditions", "Mappings", "Parameters", "Outputs", "extensions")
_UNDER_SNS = "indent it under `sns`"
_POLICY_KEY = re.compile(r"filter[-_]?policy", re.IGNORECASE)
_ALIASING = ("provisionedConcurrency", "snapStart", "deploymentSettings")
_SWITCHES = ("enabled", "stages", "regions")
_SWITCH = "a plugin decides by this whether a function is deployed"
_PLUGIN = "a plugin's settings give a filter policy, and only `snsSqs` is read"


class Compiled:
    def __init__(self, service: Node, variables: Variables) -> None:
        self.variables = variables
        self.problems = Problems()
        self.short_names: dict[str, str] = {}
        """What commands call each event's subscription, by its logical ID."""
        self.asked: set[tuple[str, str]] = set()
        """The part of `Variables.asked` that its subscriptions read."""
        self.switches: dict[str, list[Unread]] = {}
        """As `Root.watched`: what plugins take a subscribing function out of a deploy by."""
        self.written: dict[str, Node | None] = {}
        """The properties of each subscription under `resources`, with their variables."""
        self.stage = text_of(variables.stage())
        self._service = service
        self._resources: dict[str, Entry] = {}
        self._events: dict[str, tuple[str, str]] = {}
        self._listed: list[tuple[str, Span, dict[str, object], tuple[str, str]]] = []
        name = variables.at(service, "service")
        self._prefix = concatenate(
            [variables.at(name, "name") or name or "", "-", variables.stage()], service.span
        )
        self.stack_name = text_of(variables.at(service, "provider", "stackName") or self._prefix)
        for functions in self._parts("functions", variables.at(service, "functions")):
            for entry in entries_of(functions).values():
                self._add_function(entry)
        self._add_listed()
        counts = Counter(function for function, _ in self._events.values())
        for logical_id, (function, topic) in self._events.items():
            self.short_names[logical_id] = (
                f"{function}.{topic}" if counts[function] > 1 else function
            )
        self.region = text_of(variables.region())
        self.is_region_assumed = variables.at(service, "provider", "region") is None
        self.document = self._with_resources()
        for key, value in entries_of(service).items():
            if key not in ("functions", "resources", "custom", "params", "stages", "provider"):
                self._note_plugin(value.value)
        self._note_unused_custom()

    def _add_function(self, function: Entry) -> None:
        variables, misplaced = self.variables, self.problems.misplaced
        misplaced += misplaced_in(variables.at(function.value), _UNDER_SNS)
        name = variables.at(function.value, "name")
        logical_id = f"{_function_id(function.key)}LambdaFunction"
        self._add(logical_id, function.key_span, Kind.FUNCTION, {"FunctionName": name})
        self.short_names[logical_id] = function.key
        for event in self._parts(function.key, variables.at(function.value, "events")):
            misplaced += misplaced_in(event, _UNDER_SNS)
            for entry in entries_of(event).values():
                if entry.key == "sqs":
                    misplaced += misplaced_in(entry.value, "only `sns` events take one")
                elif entry.key in ("sns", "snsSqs"):
                    settings = self._resolved(entry.value)
                    misplaced += mistakes_in(settings, "filterPolicy")
                    known = set(self._events)
                    if entry.key == "sns":
                        self._add_sns(function.key, self._alias(function), settings, entry.key_span)
                    else:
                        self._add_sns_sqs(function.key, settings, entry.key_span)
                    self._switch(function, self._events.keys() - known)
                else:
                    self._note_plugin(entry.value)

    def _alias(self, function: Entry) -> Unknown | None:
        """The framework, or a plugin, may send a function's events to an alias of its own."""
        keys = [key for key in _ALIASING if child(self.variables.at(function.value), key)]
        return Unknown(f"`{keys[0]}` may add an alias", function.key_span) if keys else None

    def _resolved(self, node: Node) -> Node:
        start = len(self.variables.asked)
        resolved = self.variables.deep(node)
        self.asked.update(self.variables.asked[start:])
        return resolved

    def _switch(self, function: Entry, logical_ids: Iterable[str]) -> None:
        at, span = self.variables.at, function.key_span
        if condition := at(function.value, "condition"):
            for each in logical_ids:
                self._merge(Entry(each, span, made({"Condition": condition}, span)))
        rules = items_of(at(self._service, "custom", "serverlessIfElse"))
        settings = [x for key in _SWITCHES if (x := child(at(function.value), key))]
        settings += (each for each in rules if f"functions.{function.key}" in outline(each))
        # As written too, since each stage resolves them in its own way.
        content = "".join(outline(x) + outline(self.variables.deep(x)) for x in settings)
        self.switches[f"functions.{function.key}"] = [
            Unread(_SWITCH, first.span, content=content) for first in settings[:1]
        ]

    def _add_sns(self, function: str, alias: Node | None, settings: Node, span: Span) -> None:
        """`settings` are an object, a topic's name or an ARN."""
        written, arn, name = (
            entries_of(settings),
            child(settings, "arn"),
            child(settings, "topicName"),
        )
        if not isinstance(settings, Entries):
            is_name = not looks_like_arn(text_of(settings) or outline(settings))
            arn, name = (None, settings) if is_name else (settings, None)
        topic = _topic_name(name or arn)
        properties: dict[str, object] = {
            "TopicArn": arn or name,
            "TopicName": name if arn else None,
            "Protocol": "lambda",
            "Endpoint": {"Fn::GetAtt": [f"{_function_id(function)}LambdaFunction", "Arn"]},
            "FilterPolicy": written.get("filterPolicy"),
            "FilterPolicyScope": written.get("filterPolicyScope"),
            "RedrivePolicy": (redrive := _redrive_policy(child(settings, "redrivePolicy"))),
            "IsGranted": True,
            "Qualifier": alias,
            "ScopeOption": "filterPolicyScope",
        }
        if isinstance(settings, Unknown) and not settings.variables:
            # What no `--var` can give is not a topic's name, but an object that may have a policy.
            properties["FilterPolicy"] = settings
        logical_id = f"{_function_id(function)}SnsSubscription{_alphanumeric(topic)}"
        if redrive:  # The framework's policy names the topic only if it is given as an ARN.
            policy = queue_policy(redrive["deadLetterTargetArn"], arn)
            policy_id = f"{_alphanumeric(topic)}To{_function_id(function)}DLQPolicy"
            self._add(policy_id, span, Kind.QUEUE_POLICY, policy)
        if is_own := not arn and text_of(name):
            topic_id = f"SNSTopic{_alphanumeric(topic)}"
            self._add(topic_id, span, Kind.TOPIC, {"TopicName": name})
            properties["TopicArn"] = {"Ref": topic_id}
        if child(self._service, "resources"):  # Only a subscription there could rely on it.
            allowed = permission(properties["Endpoint"], properties["TopicArn"])
            permission_id = f"{_function_id(function)}LambdaPermission{_alphanumeric(topic)}SNS"
            self._add(permission_id, span, Kind.PERMISSION, allowed | {"Qualifier": alias})
        if is_own and not (properties["FilterPolicy"] or properties["RedrivePolicy"]):
            self._listed.append((logical_id, span, properties, (function, topic)))
            return
        if earlier := self._resources.get(logical_id):
            self.problems.merged.append(Merged(span, earlier.key_span))
        self._events[logical_id] = function, topic
        self._add(logical_id, span, Kind.SUBSCRIPTION, properties)

    def _add_listed(self) -> None:
        """With neither policy an event goes in its topic's own list, so no other merges with it."""
        taken = Counter(self._resources.keys())
        for wanted, span, properties, event in self._listed:
            self._events[logical_id := unique(wanted, taken)] = event
            self._add(logical_id, span, Kind.SUBSCRIPTION, properties)

    def _add_sns_sqs(self, function: str, settings: Node, span: Span) -> None:
        for logical_id, kind, properties in sns_sqs.resources(function, settings, self._prefix):
            if kind is Kind.SUBSCRIPTION:
                self._events[logical_id] = function, _topic_name(child(settings, "topicArn"))
            self._add(logical_id, span, kind, properties)

    def _add(self, logical_id: str, span: Span, kind: Kind, properties: dict[str, object]) -> None:
        body = made({"Type": str(kind), "Properties": properties}, span)
        self._merge(Entry(logical_id, span, body))

    def _merge(self, resource: Entry) -> None:
        earlier = self._resources.get(resource.key)
        self._resources[resource.key] = (
            replace(earlier, value=merged(earlier.value, resource.value)) if earlier else resource
        )

    def _with_resources(self) -> Node:
        sections: dict[str, Node] = {}
        for part in self._parts("resources", self.variables.at(self._service, "resources")):
            for name, written in fields_of(part).items():
                declared = fields_of(self.variables.at(written)) if name == "Resources" else {}
                for logical_id, each in declared.items():
                    if text_of(child(each, "Type")) == Kind.SUBSCRIPTION:
                        self.written[logical_id] = child(each, "Properties")
                        self._resolved(each)
                section = self.variables.deep(written) if name in _SECTIONS else None
                if isinstance(section, Unknown) and name in ("Resources", "extensions"):
                    self._add_unknown(name, section)
                elif isinstance(section, Entries):
                    sections[name] = merged(sections.get(name), section)
        for resource in entries_of(sections.get("Resources")).values():
            self._merge(resource)
        for name, extension in fields_of(sections.pop("extensions", None)).items():
            if entry := self._resources.get(name):
                self._resources[name] = replace(entry, value=extended(entry.value, extension))
        span = self._service.span
        return made({**sections, "Resources": Entries(list(self._resources.values()), span)}, span)

    def _parts(self, name: str, node: Node | None) -> Iterator[Node]:
        """An object, or each of a list of objects. One that is not known may hide subscriptions."""
        for part in map(self.variables.at, node.items if isinstance(node, Items) else [node]):
            if isinstance(part, Unknown):
                self._add_unknown(name, part)
            elif part is not None:
                yield part

    def _add_unknown(self, name: str, why: Unknown) -> None:
        self.short_names[key := f"{name}:{why.expression}"] = name
        self._resources[key] = Entry(key, why.span, why)

    def _note_unused_custom(self) -> None:
        """Under `custom`, a policy that no variable reads is a plugin's."""
        if child(self._service, "plugins"):
            for value in fields_of(child(self._service, "custom")).values():
                if not self.variables.has_read(value) and re.search(
                    "(?i)topic|sns", outline(value)
                ):
                    self._note_plugin(value)

    def _note_plugin(self, settings: Node) -> None:
        if span := _policy_key_in(settings):
            content = outline(self.variables.deep(settings))
            self.problems.unread.append(Unread(_PLUGIN, span, content=content))


def _policy_key_in(node: Node) -> Span | None:
    entries = entries_of(node).values()
    keys = (entry.key_span for entry in entries if _POLICY_KEY.fullmatch(entry.key))
    inner = node.items if isinstance(node, Items) else [entry.value for entry in entries]
    return next(keys, None) or next(filter(None, map(_policy_key_in, inner)), None)


def _redrive_policy(written: Node | None) -> dict[str, object] | None:
    target: object = child(written, "deadLetterTargetArn")
    if queue := child(written, "deadLetterTargetRef"):
        target = {"Fn::GetAtt": [queue, "Arn"]}
    elif export := child(written, "deadLetterTargetImport", "arn"):
        target = {"Fn::ImportValue": export}
    return {"deadLetterTargetArn": target} if target else None


def _topic_name(node: Node | None) -> str:
    """The last part of a name or ARN, or else an expression for it."""
    if (text := text_of(node)) is not None:
        return last_element(text)
    if isinstance(node, Text):
        return outline(after_last_colon(node) or node)
    return text_of(child(node, "Ref") or child(node, "Fn::ImportValue")) or outline(node)


def _function_id(name: str) -> str:
    return sns_sqs.capitalised(name.replace("-", "Dash").replace("_", "Underscore"))


def _alphanumeric(name: str) -> str:
    return sns_sqs.capitalised(re.sub(r"[^A-Za-z0-9]", "", name))
