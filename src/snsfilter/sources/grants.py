"""Find the policies that are attached to a queue, and the permissions of a function."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from snsfilter.sns import access
from snsfilter.sns.symbols import Truth, any_of, equal, is_known, untagged
from snsfilter.sources.documents.nodes import Items, Node
from snsfilter.sources.references import StackMember
from snsfilter.sources.resources import By, Kind, Reference, Resource
from snsfilter.sources.symbolic import Symbolic

_NAME = re.compile(r"function:([^:]*)|^([^:/]*):[^:/]*$|([^:/]*)/?$")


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

    @property
    def is_for_alias(self) -> Truth:
        """A permission covers the function itself, or else one alias or version."""
        if self.resource.value("Qualifier") and self.resource.text("Qualifier") != "":
            return bool(self.resource.text("Qualifier")) or None
        function = self._symbolic.text(self._member, self.resource.value("FunctionName"))
        text, tag = untagged(function)
        return False if tag or (is_known(text) and ":" not in text) else None

    def refuses(self, request: access.AccessRequest) -> bool:
        return access.evaluate(self.document, request).allowed is False


class Grants:
    """Those of one kind in one root. Raises `InputError` if they cannot be listed."""

    def __init__(self, member: StackMember, kind: Kind, symbolic: Symbolic) -> None:
        self._by_tag: defaultdict[str, list[Grant]] = defaultdict(list)
        self._by_name: defaultdict[str, list[tuple[Grant, str]]] = defaultdict(list)
        self._loose: list[tuple[Grant, str]] = []
        self._tagged: list[tuple[Grant, str]] = []
        self.by_missing_address: defaultdict[str, list[Grant]] = defaultdict(list)
        """A part of a Serverless service refers to what another part declares."""
        for resource in member.deployment.resources(kind):
            grant = Grant(member, resource, symbolic)
            for node in _targets(resource) if resource.exists else ():
                text, tag = untagged(symbolic.text(member, node))
                name = _name_in(text)
                if tag:
                    self._by_tag[tag].append(grant)
                    self._tagged.append((grant, name))
                elif is_known(name):
                    self._by_name[name].append((grant, name))
                else:
                    self._loose.append((grant, name))
                    if isinstance(node, Reference) and node.by is By.ADDRESS:
                        self.by_missing_address[node.name].append(grant)

    def __bool__(self) -> bool:
        return bool(self._tagged or self._by_name or self._loose)

    def of(self, arn: str) -> dict[Grant, Truth]:
        """Each that may be on this queue or function: True if it surely is."""
        text, tag = untagged(arn)
        name = _name_in(text)
        others = [*self._loose, *(() if tag else self._tagged)]
        for named in [self._by_name.get(name, [])] if is_known(name) else self._by_name.values():
            others += named
        found: dict[Grant, Truth] = dict.fromkeys(self._by_tag.get(tag, ()), True)
        for grant, other in others:
            if (is_same := equal(name, other)) is not False:
                found[grant] = any_of([is_same, found.get(grant, False)])
        return found


def _targets(grant: Resource) -> Iterator[Node]:
    value = grant.value("Queues" if grant.kind is Kind.QUEUE_POLICY else "FunctionName")
    yield from value.items if isinstance(value, Items) else filter(None, [value])


def _name_in(text: str) -> str:
    """Of an ARN, a URL, or a function's name with an alias after it."""
    found = _NAME.search(text.removeprefix("arn:"))
    return found[found.lastindex or 0] if found else text
