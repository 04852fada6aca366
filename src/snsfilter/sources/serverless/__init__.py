"""The subscriptions of a Serverless Framework service: its `sns` events and its resources."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription
from snsfilter.sources.cloudformation import Template
from snsfilter.sources.documents.nodes import (
    Entries,
    Entry,
    Items,
    Node,
    child,
    entries_of,
    fields_of,
    text_of,
    unknowns_in,
)
from snsfilter.sources.filters import written_policy
from snsfilter.sources.inventory import Inventory, misplaced_in, slips_in
from snsfilter.sources.listings import unchecked
from snsfilter.sources.serverless.variables import Variables

_AS_PROPERTIES = {"filterPolicy": "FilterPolicy", "filterPolicyScope": "FilterPolicyScope"}
_SECTIONS = ("Resources", "Conditions", "Mappings", "Parameters", "extensions")
_UNDER_SNS = "indent it under `sns`"


@dataclass(frozen=True, slots=True)
class _Event:
    """An `sns` event, whose `settings` are an object, a topic's name or an ARN."""

    function: str
    span: Span
    settings: Node
    deployed_name: str | None
    """The function's `name`, when it has one."""

    @property
    def arn(self) -> Node | None:
        return child(self.settings, "arn") if isinstance(self.settings, Entries) else self.settings

    @property
    def topic_name(self) -> str:
        named = text_of(child(self.settings, "topicName"))
        return named or (text_of(self.arn) or "").rpartition(":")[2]

    @property
    def logical_id(self) -> str:
        """What the framework calls the subscription in the template that it compiles."""
        function = self.function.replace("-", "Dash").replace("_", "Underscore")
        return f"{_capitalised(function)}SnsSubscription{_topic_id(self.topic_name)}"


def read_service(service: Node, variables: Variables, parameters: Mapping[str, str]) -> Inventory:
    found = Inventory()
    events = list(_events(service, variables, found))
    sections = _sections(service, variables, found)
    amendments = sections.pop("extensions", {})
    resources = sections.get("Resources", {})
    for event in events:
        # A resource with the logical id of an event's subscription is merged into it.
        if event.logical_id in resources:
            amendments.setdefault(event.logical_id, resources.pop(event.logical_id))
    template = Template(_document(sections, service.span), parameters)
    for event in events:
        template.names.by_logical_id.setdefault(
            f"SNSTopic{_topic_id(event.topic_name)}", event.topic_name
        )
    event_counts = Counter(event.function for event in events)
    for event in events:
        subscription = _subscription(event, amendments.get(event.logical_id), template)
        if event_counts[event.function] > 1:
            topic = event.topic_name or subscription.topic
            subscription = replace(subscription, name=f"{event.function}.{topic}")
        found.subscriptions.append(subscription)
    found += template.inventory()
    for policy in map(written_policy, found.subscriptions):
        unknown = unknowns_in(policy) if isinstance(policy, Node) else ()
        found.broken += (variables.broken[each] for each in unknown if each in variables.broken)
    return found


def _subscription(event: _Event, amendment: Entry | None, template: Template) -> Subscription:
    settings = event.settings
    properties = [
        replace(entry, key=_AS_PROPERTIES[key])
        for key, entry in entries_of(settings).items()
        if key in _AS_PROPERTIES
    ]
    properties += entries_of(child(amendment.value, "Properties")).values() if amendment else ()
    if isinstance(settings, Unknown) and not settings.variables:
        # What no `--var` can give is not a topic's name, but an object that may have a policy.
        properties.append(Entry("FilterPolicy", event.span, settings))
    arn = event.arn
    is_identified = text_of(arn) or text_of(child(arn, "Ref")) in template.names.by_logical_id
    topic = template.names.of_arn(arn if is_identified else child(settings, "topicName") or arn, {})
    written = Entries(properties, event.span)
    subscription = template.subscription(event.function, written, event.span, topic, {})
    return replace(subscription, protocol="lambda", endpoint=event.deployed_name or event.function)


def _events(service: Node, variables: Variables, found: Inventory) -> Iterator[_Event]:
    """Adds what is misplaced, and what cannot be looked into, to `found`."""
    for functions in _parts("functions", variables.at(service, "functions"), variables, found):
        for name, function in fields_of(functions).items():
            found.misplaced += misplaced_in(variables.at(function), _UNDER_SNS)
            for event in _parts(name, variables.at(function, "events"), variables, found):
                found.misplaced += misplaced_in(event, _UNDER_SNS)
                found.misplaced += misplaced_in(child(event, "sqs"), "only `sns` events take one")
                if sns := entries_of(event).get("sns"):
                    settings = variables.deep(sns.value)
                    found.misplaced += slips_in(settings, "filterPolicy")
                    yield _Event(
                        name, sns.key_span, settings, text_of(variables.at(function, "name"))
                    )


def _sections(service: Node, variables: Variables, found: Inventory) -> dict[str, dict[str, Entry]]:
    """`Resources`, `Conditions` and so on, merged from all that `resources` lists."""
    sections: dict[str, dict[str, Entry]] = {}
    for part in _parts("resources", variables.at(service, "resources"), variables, found):
        for name, written in fields_of(part).items():
            if name in _SECTIONS:
                section = variables.deep(written)
                if name == "Resources" and isinstance(section, Unknown):
                    found.subscriptions.append(unchecked(name, section))
                sections.setdefault(name, {}).update(entries_of(section))
    return sections


def _parts(name: str, node: Node | None, variables: Variables, found: Inventory) -> Iterator[Node]:
    """An object, or each of a list of objects. One that is not known may hide subscriptions."""
    for part in map(variables.at, node.items if isinstance(node, Items) else [node]):
        if isinstance(part, Unknown):
            found.subscriptions.append(unchecked(name, part))
        elif part is not None:
            yield part


def _document(sections: dict[str, dict[str, Entry]], span: Span) -> Entries:
    written = {name: Entries(list(entries.values()), span) for name, entries in sections.items()}
    return Entries([Entry(name, span, section) for name, section in written.items()], span)


def _topic_id(name: str) -> str:
    return _capitalised(re.sub(r"[^A-Za-z0-9]", "", name))


def _capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]
