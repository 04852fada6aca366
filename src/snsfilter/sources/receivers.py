"""Work out which queue or function a value stands for, and which alias or version of it."""

from __future__ import annotations

import re
from typing import NamedTuple

from snsfilter.base.unknown import Unknown
from snsfilter.sns.arn import FUNCTION, name_and_qualifier
from snsfilter.sns.symbols import Truth, equal, is_known, untagged
from snsfilter.sources.documents.nodes import Node, Text, concatenate, text_of
from snsfilter.sources.references import StackMember, bare, name_key
from snsfilter.sources.resources import By, Kind, Reference, Resource
from snsfilter.sources.symbolic import Symbolic

_OWN_ARN = re.compile(r"\.(arn|id|AliasArn|FunctionArn)$")
_UNPUBLISHED = "$LATEST"
"""It can have no permission of its own, and AWS does not say what then holds."""
_LATEST_VERSION = ".qualified_arn"


class Receiver(NamedTuple):
    text: str
    """Its ARN, URL or name, as `Symbolic` has it. A function's is without the qualifier."""
    qualifier: str | None = ""
    """A function's alias or version. None if it is not known whether there is one."""
    declared: tuple[StackMember, Resource] | None = None
    """Only if that is surely it: another account or Region may have one of the same name."""

    def has_qualifier_of(self, other: Receiver) -> Truth:
        if self.qualifier is None or other.qualifier is None:
            return None
        return bool(self.qualifier) == bool(other.qualifier) and equal(
            self.qualifier, other.qualifier
        )


def receiver(
    symbolic: Symbolic, member: StackMember, node: Node | None, kind: Kind, alias: Node | None
) -> Receiver:
    """`alias` is a qualifier that is given apart. May raise `InputError`."""
    text = symbolic.text(member, node)
    if symbolic.needs_a_guess(member, node):
        return Receiver(text)
    qualifier: str | None = ""
    if kind is Kind.FUNCTION:
        node, qualifier = _qualified(symbolic, member, bare(node), text)
        text = symbolic.text(member, node)
    if alias and text_of(alias) != "":
        qualifier = text_of(alias)
    if qualifier == _UNPUBLISHED:
        qualifier = None
    if (declared := symbolic.declaring(text)) and kind is Kind.FUNCTION:
        text = symbolic.attribute(*declared, "Arn")
    elif not declared and (named := _named(symbolic, member, node, kind)):
        own = symbolic.attribute(*named, "Arn")
        if symbolic.is_same_place(text, own):
            text, declared = own, named
    is_there = declared and declared[1].kind is kind and declared[1].exists
    return Receiver(text, qualifier, declared if is_there else None)


def split_qualifier(node: Node | None) -> tuple[Node | None, Node | None]:
    """A function's ARN or name that is written as a string, and what follows it after a colon."""
    parts = node.parts if isinstance(node, Text) else (text_of(node) or "",)
    texts = [(at, part) for at, part in enumerate(parts) if isinstance(part, str)]
    names = ((at, part.index(FUNCTION) + len(FUNCTION)) for at, part in texts if FUNCTION in part)
    start = next(names, (0, 0))
    for at, part in (each for each in texts if each[0] >= start[0]):
        colon = part.find(":", start[1] if at == start[0] else 0)
        if node and colon >= 0:
            before, after = (*parts[:at], part[:colon]), (part[colon + 1 :], *parts[at + 1 :])
            return bare(concatenate(before, node.span)), concatenate(after, node.span)
    return node, None


def _named(
    symbolic: Symbolic, member: StackMember, node: Node | None, kind: Kind
) -> tuple[StackMember, Resource] | None:
    if not (found := symbolic.references.find(member, node, kind)):
        return None
    resource = found.resource
    if not resource and kind is Kind.FUNCTION and (name := name_key(node)):
        resource = member.called(kind, name)
    return (found.member, resource) if resource else None


def _qualified(
    symbolic: Symbolic, member: StackMember, node: Node | None, text: str
) -> tuple[Node | None, str | None]:
    if isinstance(node, Unknown) and node.expression.endswith(_LATEST_VERSION):
        address = node.expression.removesuffix(_LATEST_VERSION)
        return Reference(node.reason, node.span, (), address, by=By.ADDRESS, name=address), None
    if untagged(text)[1]:
        return node, ""
    if isinstance(node, Unknown) and (found := _alias_or_version(member, node)):
        function, _ = split_qualifier(found.value("FunctionName"))
        return function, untagged(symbolic.text(member, found.value("Name") or node))[0]
    function, written = split_qualifier(node)
    text, tag = untagged(symbolic.text(member, function))
    name, hidden = name_and_qualifier(text)
    if written and (tag or FUNCTION in text or is_known(text)):
        return function, untagged(symbolic.text(member, written))[0]
    return node, hidden if is_known(name) and not written else None


def _alias_or_version(member: StackMember, node: Unknown) -> Resource | None:
    address = _OWN_ARN.sub("", node.expression)
    found = member.at(Kind.FUNCTION_ALIAS, address) or member.at(Kind.FUNCTION_VERSION, address)
    return found if found and found.exists else None
