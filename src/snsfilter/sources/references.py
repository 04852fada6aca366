"""Follow a value to the topic, queue, function or key that it stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import InputError
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Arn
from snsfilter.sns.arn import FUNCTION, Place, last_element, looks_like_arn, name_and_qualifier
from snsfilter.sources.documents.nodes import Node, Text, chosen_arm, outline, text_of, unknowns_in
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.resources import NAME_PROPERTIES, By, Deployment, Kind, Reference, Resource
from snsfilter.sources.stages import may_meet, may_recur

_MOST_HOPS = 20
_Found = TypeVar("_Found")


class StackMember(Struct, eq=False):
    """The deployment that a root adds to a stack."""

    root: str
    stage: str | None
    deployment: Deployment
    _by_address: dict[Kind, dict[str, Resource]] = field(default_factory=dict)
    _by_name: dict[Kind, dict[str | None, Resource | None]] = field(default_factory=dict)

    def resources(self, kind: Kind) -> Sequence[Resource]:
        return self.attempt(lambda: self.deployment.resources(kind)) or ()

    def at(self, kind: Kind, address: str) -> Resource | None:
        if kind not in self._by_address:
            if (near := self.attempt(lambda: self.deployment.near(kind, address))) is not None:
                return near.get(address)
            self._by_address[kind] = {each.address: each for each in self.resources(kind)}
        return self._by_address[kind].get(address)

    def called(self, kind: Kind, real_name: str) -> Resource | None:
        """None too if two have the name, as they may in two Regions."""
        if kind not in self._by_name:
            named = self._by_name[kind] = {}
            for each in (each for each in self.resources(kind) if each.exists):
                name = name_key(each.value(NAME_PROPERTIES[kind]))
                named[name] = None if name in named else each
        return self._by_name[kind].get(real_name)

    def attempt(self, evaluate: Callable[[], _Found]) -> _Found | None:
        """None if that fails, so that one broken root does not hide the others."""
        try:
            return evaluate()
        except InputError as error:
            if (unread := Unread.of(error, Why.BROKEN)) not in self.deployment.problems.unread:
                self.deployment.problems.unread.append(unread)
            return None


class Mention(Struct, frozen=True):
    """All that one value says of what it stands for."""

    member: StackMember
    name: str
    resource: Resource | None = None
    arn: Arn | None = None
    real_name: str | None = None
    shared_name: str | None = None
    """The export or SSM parameter that holds it, if no root is known to write that."""
    via: str | None = None
    """The export or SSM parameter that it was followed through."""
    other_names: tuple[str, ...] = ()
    is_stand_in: bool = False
    """A plain text where an ARN is needed, which a deploy must replace."""

    @property
    def key(self) -> Hashable:
        """Two mentions with one key are of one thing, in any environment that links alike."""
        if self.resource:
            return self.member.root, self.resource.address
        return self.member.root, self.name, self.shared_name, self.real_name

    @classmethod
    def of(cls, member: StackMember, resource: Resource) -> Mention:
        arn = Arn.parse(resource.text("Arn"))
        key = NAME_PROPERTIES.get(resource.kind)
        real_name = (key and resource.text(key)) or (arn.name if arn else None)
        called = resource.short_name or resource.address
        return cls(
            member,
            real_name or called,
            resource=resource,
            arn=arn,
            real_name=real_name,
            other_names=(called,),
        )


class References:
    def __init__(self, members: Sequence[StackMember]) -> None:
        self._members = members

    def follow(
        self, member: StackMember, node: Node | None, kind: Kind, hops: int = 0
    ) -> Mention | None:
        match node := bare(node):
            case None:
                return None
            case Reference():
                found = self._of_reference(member, node, kind, hops)
                return replace(found, other_names=(*found.other_names, node.expression, node.label))
            case Text() if _ends_in_a_name(outline(node)) and (last := after_last_colon(node)):
                if all(isinstance(part, str) for part in last.parts):
                    return Mention(member, outline(last), real_name=outline(last))
                if isinstance(name := bare(last), Reference) and name.by is By.ADDRESS:
                    return self.follow(member, name, kind, hops)
                return Mention(member, outline(last))
            case Unknown():
                return Mention(member, node.expression or node.reason)
        if (text := text_of(node)) is None:
            return Mention(member, outline(node))
        if "{AWS::" in text and _ends_in_a_name(text):
            return Mention(member, text, real_name=last_element(text))
        if arn := Arn.parse(text):
            return Mention(member, text, arn=arn, real_name=arn.name)
        called = text if kind in (Kind.TOPIC, Kind.KEY) else None
        return Mention(member, text, real_name=called, is_stand_in=True) if text else None

    def find(self, member: StackMember, node: Node | None, kind: Kind) -> Mention | None:
        """As `follow`, and a name or ARN also finds what the same root declares."""
        mention = self.follow(member, node, kind)
        if not (mention and mention.real_name and not mention.resource and kind in NAME_PROPERTIES):
            return mention
        resource = mention.member.called(kind, mention.real_name)
        if resource and mention.arn:
            parts = zip(Place.of(str(mention.arn)), resource.place, strict=True)
            if any(given and own and given != own for given, own in parts):
                return mention
        return replace(mention, resource=resource)

    def _of_reference(
        self, member: StackMember, reference: Reference, kind: Kind, hops: int
    ) -> Mention:
        name = reference.name
        if reference.by is By.REAL_NAME:
            return Mention(member, name, real_name=name)
        if reference.by is By.ADDRESS:
            if resource := member.at(kind, name):
                return Mention.of(member, resource)
            return Mention(member, reference.label or reference.expression or name)
        if hops < _MOST_HOPS and (written := self.writer(member, name)):
            writer, value = written[0], written[1].value("Value")
            if found := self.follow(writer, value, kind, hops + 1):
                return replace(found, via=name, other_names=(*found.other_names, name))
        return Mention(member, name, shared_name=name, other_names=(name,))

    def is_inferred(self, member: StackMember, node: Node | None, hops: int = 0) -> bool:
        """Whether it rests on a plan's references, so that it can bear no error and no proof."""
        if isinstance(node, Reference) and node.by is not By.SHARED_NAME:
            return node.is_inferred
        for each in unknowns_in(node) if node and hops < _MOST_HOPS else ():
            if not isinstance(each, Reference):
                continue
            found = self.writer(member, each.name) if each.by is By.SHARED_NAME else None
            if each.is_inferred or (
                found and self.is_inferred(found[0], found[1].value("Value"), hops + 1)
            ):
                return True
        return False

    def writer(self, reader: StackMember, name: str) -> tuple[StackMember, Resource] | None:
        """None unless it is plain which one the reader means."""
        writers = self.shared_values.get(name, [])
        if reader.stage and may_recur(name):
            writers = [each for each in writers if may_meet(each[0].stage, reader.stage)]
        choices = (
            writers,
            [each for each in writers if each[0] is reader],
            [each for each in writers if each[0].stage == reader.stage],
        )
        return next((each[0] for each in choices if len(each) == 1), None)

    @cached_property
    def shared_values(self) -> dict[str, list[tuple[StackMember, Resource]]]:
        found = defaultdict(list)
        for member, resource in self.deployed(Kind.SHARED_VALUE):
            if name := member.attempt(lambda: resource.text("Name")):  # noqa: B023
                found[name].append((member, resource))
        return dict(found)

    def deployed(self, kind: Kind) -> Iterator[tuple[StackMember, Resource]]:
        for member in self._members:
            yield from ((member, each) for each in member.resources(kind) if each.exists)


def name_key(name: Node | None) -> str | None:
    """What `called` finds it by, even if it is only partly known."""
    return outline(name) if isinstance(name, Text) else text_of(name)


def bare(node: Node | None) -> Node | None:
    """A string that holds nothing but one unknown value is that value."""
    node = chosen_arm(node)
    if isinstance(node, Text) and len(parts := [part for part in node.parts if part]) == 1:
        return parts[0] if isinstance(parts[0], Unknown) else node
    return node


def _ends_in_a_name(text: str) -> bool:
    """It is an ARN, and not that of a function's alias or version."""
    return looks_like_arn(text) and not (FUNCTION in text and name_and_qualifier(text)[1])


def after_last_colon(text: Text) -> Text | None:
    """The name at the end of an ARN that is partly known."""
    for index in reversed(range(len(text.parts))):
        if isinstance(part := text.parts[index], str) and ":" in part:
            return Text((last_element(part), *text.parts[index + 1 :]), text.span)
    return None
