"""Find the policies that are attached to a queue, and the permissions of a function."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from snsfilter.sns import access
from snsfilter.sns.arn import name_and_qualifier
from snsfilter.sns.symbols import Truth, all_of, any_of, equal, is_known, untagged
from snsfilter.sources.documents.nodes import Items, Node
from snsfilter.sources.receivers import Receiver, receiver
from snsfilter.sources.references import StackMember
from snsfilter.sources.resources import By, Kind, Reference, Resource
from snsfilter.sources.symbolic import Symbolic

_GRANTED_BY = {Kind.QUEUE: Kind.QUEUE_POLICY, Kind.FUNCTION: Kind.PERMISSION}


class Grant:
    """A queue's policy, or one permission of a function."""

    def __init__(self, member: StackMember, resource: Resource, symbolic: Symbolic) -> None:
        self.resource = resource
        self._member = member
        self._symbolic = symbolic

    @cached_property
    def document(self) -> object:
        member, resource, symbolic = self._member, self.resource, self._symbolic
        if resource.kind is Kind.QUEUE_POLICY:
            return symbolic.document(member, resource.value("PolicyDocument"))
        names = "Principal", "Action", "SourceArn", "SourceAccount"
        return access.of_permission(*(symbolic.text(member, resource.value(n)) for n in names))

    def refuses(self, request: access.AccessRequest) -> bool:
        return access.evaluate(self.document, request).allowed is False


class _Attachment(NamedTuple):
    grant: Grant
    to: Receiver
    name: str


class Grants:
    """Those in one root on its `kind` of receiver. Raises `InputError` if they cannot be listed."""

    def __init__(self, member: StackMember, kind: Kind, symbolic: Symbolic) -> None:
        self._symbolic = symbolic
        self._by_tag: defaultdict[str, list[_Attachment]] = defaultdict(list)
        self._by_name: defaultdict[str, list[_Attachment]] = defaultdict(list)
        self._untagged: defaultdict[str, list[_Attachment]] = defaultdict(list)
        self.by_missing_address: defaultdict[str, list[Grant]] = defaultdict(list)
        """A part of a Serverless service refers to what another part declares."""
        self.unplaced: set[Grant] = set()
        """Those on something from outside the root, such as an import that nothing resolves."""
        for resource in member.deployment.resources(_GRANTED_BY[kind]):
            grant = Grant(member, resource, symbolic)
            alias = resource.value("Qualifier") if kind is Kind.FUNCTION else None
            for node in _targets(resource) if resource.exists else ():
                to = receiver(symbolic, member, node, kind, alias)
                text, tag = untagged(to.text)
                found = _Attachment(grant, to, name := name_and_qualifier(text)[0])
                key = name if is_known(name) else ""
                self._by_name[key].append(found)
                (self._by_tag[tag] if tag else self._untagged[key]).append(found)
                if tag or key:
                    continue
                if isinstance(node, Reference) and node.by is By.ADDRESS:
                    self.by_missing_address[node.name].append(grant)
                else:
                    self.unplaced.add(grant)

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def of(self, wanted: Receiver, *, anywhere: bool = False) -> dict[Grant, Truth]:
        """Each that may be on it: True if it surely is, or is on its name `anywhere`."""
        text, tag = untagged(wanted.text)
        truths: list[tuple[_Attachment, Truth]] = [(e, True) for e in self._by_tag.get(tag, ())]
        if others := self._untagged if tag else self._by_name:
            name = name_and_qualifier(text)[0]
            for key in dict.fromkeys((name, "")) if is_known(name) else others:
                for each in others.get(key, ()):
                    if (is_same := equal(name, each.name)) is not False:
                        is_here = self._symbolic.is_same_place(wanted.text, each.to.text)
                        is_here = is_here is not False if anywhere else is_here
                        truths.append((each, all_of([is_same, is_here])))
        found: dict[Grant, Truth] = {}
        for each, truth in truths:
            is_covered = wanted.has_qualifier_of(each.to)
            if truth is not False and is_covered is not False:
                is_sure = all_of([truth, anywhere or is_covered])
                found[each.grant] = any_of([is_sure, found.get(each.grant, False)])
        return found


def _targets(grant: Resource) -> Iterator[Node]:
    value = grant.value("Queues" if grant.kind is Kind.QUEUE_POLICY else "FunctionName")
    yield from value.items if isinstance(value, Items) else filter(None, [value])
