"""Link the resources of several roots into topics and subscriptions that each count once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from msgspec import structs

from snsfilter.base import secrets
from snsfilter.base.unknown import Unknown, merge_unknowns
from snsfilter.sns import Arn, Function, Protocol, Queue, Subscription, Topic
from snsfilter.sns.subscription import protocol_of
from snsfilter.sources.documents.nodes import Text, json_text, outline, text_of, unknowns_in
from snsfilter.sources.filters import filter_of
from snsfilter.sources.identity import Group, group
from snsfilter.sources.references import Mention, References, StackMember
from snsfilter.sources.resources import NAME_PROPERTIES, Kind, Resource, unique
from snsfilter.sources.settings import SettingsReader

_SPELLED = (
    *("TopicArn", "Endpoint", "Protocol", "RawMessageDelivery"),
    *("Region", "ProviderRole", "ProviderProfile", "StackName"),
)
_ENDPOINT_KINDS: dict[str | None, Kind] = {
    Protocol.SQS: Kind.QUEUE,
    Protocol.LAMBDA: Kind.FUNCTION,
    Protocol.FIREHOSE: Kind.STREAM,
}


class Linked(NamedTuple):
    members: dict[str, StackMember]
    subscriptions: dict[str, list[Subscription]]
    """By root."""
    topics: list[Topic]
    topic_of: dict[Hashable, Topic]
    """By the `key` of each mention."""


class _Unlinked(NamedTuple):
    subscription: Subscription
    topic: Mention | None


def link(
    members: Sequence[StackMember],
    references: References,
    settings: SettingsReader,
    aliases: Mapping[str, Collection[str]],
) -> Linked:
    found = _without_repeats([x for m in members for x in _unlinked_in(m, references, settings)])
    declared = (
        member.attempt(partial(Mention.of, member, resource))
        for member, resource in references.deployed(Kind.TOPIC)
    )
    mentions = dict.fromkeys(filter(None, (*declared, *(each.topic for each in found))))
    topics = []
    topic_of: dict[Hashable, Topic] = {}
    for each in group(mentions, aliases):
        topic = each.best.member.attempt(partial(settings.topic, each)) or Topic(each.name)
        topics.append(topic)
        topic_of |= dict.fromkeys((mention.key for mention in each.mentions), topic)
    subscriptions: dict[str, list[Subscription]] = {member.root: [] for member in members}
    for (read, mention), name in zip(found, _names([each for each, _ in found]), strict=True):
        topic = topic_of[mention.key] if mention else read.subscribed_to
        is_done = name == read.name and not mention
        subscriptions[read.root].append(
            read if is_done else replace(read, name=name, subscribed_to=topic)
        )
    return Linked({member.root: member for member in members}, subscriptions, topics, topic_of)


def relink(
    base: Linked, members: Sequence[StackMember], references: References, settings: SettingsReader
) -> Linked | None:
    """As `link`, from another environment, with work only for the roots that differ from it.

    None if they differ in what other roots can see, so that everything must be linked again.
    """
    if len(members) != len(base.members):
        return None
    subscriptions = dict(base.subscriptions)
    for member in (each for each in members if each is not base.members.get(each.root)):
        other = base.members.get(member.root)
        outside = member.attempt(partial(_outside, member, settings))
        if not (other and outside and outside == other.attempt(partial(_outside, other, settings))):
            return None
        found = _unlinked_in(member, references, settings)
        if len(found) != len(subscriptions[member.root]):
            return None
        subscriptions[member.root] = [
            replace(read, name=like.name, subscribed_to=like.subscribed_to)
            for (read, _), like in zip(found, subscriptions[member.root], strict=True)
        ]
    return base._replace(members={m.root: m for m in members}, subscriptions=subscriptions)


def _outside(member: StackMember, settings: SettingsReader) -> list[object] | None:
    """All that bears on topics and names. None if it shares a value, which may lead anywhere."""
    if member.resources(Kind.SHARED_VALUE):
        return None
    topics = (Mention.of(member, each) for each in member.resources(Kind.TOPIC) if each.exists)
    return [
        member.stage,
        *(settings.topic(Group([each])) for each in topics),
        *(
            (each.address, each.short_name, outline(each.value("TopicArn")), each.text("TopicName"))
            for each in member.resources(Kind.SUBSCRIPTION)
        ),
    ]


def _unlinked_in(
    member: StackMember, references: References, settings: SettingsReader
) -> list[_Unlinked]:
    read = (
        member.attempt(partial(_unlinked, member, resource, references, settings))
        for resource in member.resources(Kind.SUBSCRIPTION)
    )
    return [each for each in read if each]


def _unlinked(
    member: StackMember, resource: Resource, references: References, settings: SettingsReader
) -> _Unlinked:
    raw, redrive = resource.value("RawMessageDelivery"), resource.value("RedrivePolicy")
    role = resource.value("SubscriptionRoleArn")
    endpoint, target, receiver = _endpoint(member, resource, references, settings)
    topic = references.follow(member, resource.value("TopicArn"), Kind.TOPIC)
    spelled = {key: outline(value) for key in _SPELLED if (value := resource.value(key))}
    for declared in filter(None, (topic.resource if topic else None, receiver)):
        key = NAME_PROPERTIES[declared.kind]
        name = declared.value(key)
        spelled[key] = outline(name) if name else outline(declared.value("NamePrefix")) + "${?}"
    secrets.hide_in_endpoint(endpoint)
    subscription = Subscription(
        resource.short_name or resource.address,
        filter_of(resource),
        protocol=resource.text("Protocol"),
        endpoint=endpoint,
        target=target,
        raw_delivery=(text_of(raw) or "").lower() == "true",
        confirmed=(resource.text("PendingConfirmation") or "").lower() != "true",
        delivery_policy=json_text(resource.value("DeliveryPolicy")),
        redrive_policy=json_text(redrive),
        dead_letter_queue=settings.dead_letter_queue(member, redrive),
        role=text_of(role) or (outline(role) if role else None),
        span=resource.span,
        root=member.root,
        address=resource.address,
        spelled=spelled,
        deployed=resource.exists is not False,
        unknown_existence=resource.exists if isinstance(resource.exists, Unknown) else None,
        unknown_raw_delivery=merge_unknowns(unknowns_in(raw)) if raw else None,
    )
    if topic and (called := resource.text("TopicName")):
        is_identified = topic.resource or topic.real_name or topic.member is not member
        names = (*topic.other_names, topic.name, called)
        topic = structs.replace(
            topic, name=topic.name if is_identified else called, other_names=names
        )
    return _Unlinked(subscription, topic)


def _endpoint(
    member: StackMember, subscription: Resource, references: References, settings: SettingsReader
) -> tuple[str | None, Queue | Function | None, Resource | None]:
    """As it is spelled, what it is, and where that is declared."""
    value = subscription.value("Endpoint")
    kind = _ENDPOINT_KINDS.get(protocol_of(subscription.text("Protocol"), text_of(value)))
    if kind is None or (mention := references.find(member, value, kind)) is None:
        if isinstance(value, Unknown):
            return value.expression or None, None, None
        return text_of(value) or (outline(value) if isinstance(value, Text) else None), None, None
    spelled = outline(value) if isinstance(value, Text) and not mention.real_name else mention.name
    if kind is Kind.STREAM:
        return spelled, None, mention.resource
    target = settings.queue(mention) if kind is Kind.QUEUE else settings.function(mention)
    return spelled, target, mention.resource


def _names(subscriptions: Sequence[Subscription]) -> list[str]:
    """A root's path goes before a name that two roots use."""
    in_root = Counter((each.root, each.name) for each in subscriptions)
    # A nested stack that is deployed twice has each of its names twice.
    names = [
        each.address
        if in_root[each.root, each.name] > 1 and each.address.endswith(f".{each.name}")
        else each.name
        for each in subscriptions
    ]
    pairs = [(each.root, name) for each, name in zip(subscriptions, names, strict=True)]
    roots = Counter(name for _, name in set(pairs))
    taken: Counter[str] = Counter()
    return [unique(f"{root}:{name}" if roots[name] > 1 else name, taken) for root, name in pairs]


def _without_repeats(found: list[_Unlinked]) -> list[_Unlinked]:
    """One ARN is one subscription, unless two files disagree about its policy."""
    by_arn: defaultdict[str, list[Subscription]] = defaultdict(list)
    for each in found:
        if Arn.parse(each.subscription.name):
            by_arn[each.subscription.name].append(each.subscription)
    repeats: set[int] = set()
    for copies in (copies for copies in by_arn.values() if len(copies) > 1):
        known = [each for each in copies if not isinstance(each.filter.text, Unknown)]
        distinct = {(each.filter.text, each.filter.scope): each for each in reversed(known)}
        repeats |= set(map(id, copies)) - set(map(id, distinct.values() or copies[:1]))
    return [each for each in found if id(each.subscription) not in repeats]
