"""A root module with one set of values, as the resources that it deploys."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.nodes import Choice, Encoded, Entries, Items, Node, outline
from snsfilter.sources.problems import Misplaced, Problems, Unread
from snsfilter.sources.resources import NAME_PROPERTIES, By, Deployment, Kind, Resource
from snsfilter.sources.terraform import resource_types
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.budget import Work
from snsfilter.sources.terraform.conversion import concatenate
from snsfilter.sources.terraform.declarations import declared_in, of_block
from snsfilter.sources.terraform.declared import Declared, property_node
from snsfilter.sources.terraform.hidden_grants import hidden_grants, unread_calls
from snsfilter.sources.terraform.mistakes import refusals_of
from snsfilter.sources.terraform.modules import Module
from snsfilter.sources.terraform.remote_state import in_workspace, shared_name
from snsfilter.sources.terraform.resource_types import (
    ATTACHMENTS,
    MAIN_TYPES,
    POLICY,
    Attachment,
    ResourceType,
    types_of,
)
from snsfilter.sources.terraform.values import (
    UnknownValue,
    Value,
    derived_unknown,
    is_given,
    known_text,
    wrap,
)
from snsfilter.sources.terraform.variables import Inputs

_REFERRED_TO = (*NAME_PROPERTIES, Kind.KEY)
_FILTER = ("FilterPolicy", "FilterPolicyScope")
_ROUTING = ("TopicArn", "Endpoint", "RawMessageDelivery")
_GRANTED = {Kind.QUEUE_POLICY: Kind.QUEUE, Kind.PERMISSION: Kind.FUNCTION}


class Evaluation:
    """Keeps the subscriptions that touch a `wanted` file. `state` names its outputs' store."""

    def __init__(
        self, inputs: Inputs, wanted: Collection[str] | None, state: Callable[[], str | None]
    ) -> None:
        self.inputs = inputs
        self.work = Work()
        self.deployment = Deployment(self._resources, find_near=self._of_block)
        self.policy_variables = frozenset[str]()
        """Those that `succeeds` asked for on its way to the policies."""
        self._is_evaluated = False
        self._wanted = wanted
        self._state = state
        self._module = Module(inputs.folder, inputs)
        self._attachments: dict[Attachment, dict[str | None, Declared]] = {}
        self._by_address: dict[str, Resource] = {}
        self._by_block: dict[Block, list[Resource]] = {}
        self._found: dict[object, Sequence[Declared] | InputError] = {}

    def again(self, inputs: Inputs) -> Evaluation:
        return Evaluation(inputs, self._wanted, self._state)

    def succeeds(self) -> bool:
        """Evaluates the subscriptions, and says whether Terraform could."""
        if not self._is_evaluated:
            self._is_evaluated = True
            self._evaluate(_FILTER)
            self.policy_variables = frozenset(self.inputs.used)
            self._evaluate(_ROUTING)
        return not self.work.has_failure

    def _evaluate(self, names: Sequence[str]) -> None:
        with suppress(InputError):  # It is raised again to whoever asks for the resources.
            for subscription in self.deployment.resources(Kind.SUBSCRIPTION):
                for name in names:
                    subscription.entry(name)

    def policies(self) -> set[object]:
        return {each[1:] for each in self._outlines(_FILTER)}

    @cached_property
    def outcome(self) -> tuple[object, ...]:
        """Empty if it has no subscription, or Terraform would fail."""
        return self._outlines((*_FILTER, *_ROUTING)) if self.succeeds() else ()

    def _outlines(self, names: Sequence[str]) -> tuple[tuple[str, ...], ...]:
        try:
            return tuple(
                (each.address, *(outline(each.value(name)) for name in names))
                for each in self.deployment.resources(Kind.SUBSCRIPTION)
            )
        except InputError:
            return ()

    @cached_property
    def subscribing_blocks(self) -> set[Span] | None:
        """Those that have an instance. None if that cannot be worked out."""
        try:
            return {each.span for each in self._declared(Kind.SUBSCRIPTION)}
        except InputError:
            return None

    def _resources(self, kind: Kind) -> list[Resource]:
        return list(map(self._resource, self._declared(kind)))

    def _of_block(self, kind: Kind, address: str) -> list[Resource] | None:
        """Of the root module's block with this address, so that other files are not parsed."""
        type_name, name, *_ = (*re.split(r"[.\[]", address), "")
        if (known := MAIN_TYPES.get(type_name)) is None or kind not in _REFERRED_TO:
            return None
        block = known.kind is kind and self.inputs.folder.block(("resource", type_name), name)
        if not block:
            return []
        if block not in self._by_block:
            with self.work.resumed(block.span):
                found = [e for e in of_block(self._module, block, known) if isinstance(e, Declared)]
            self._by_block[block] = [self._resource(self._with_attachments(e)) for e in found]
        return self._by_block[block]

    def _resource(self, found: Declared) -> Resource:
        """What is referred to is one object, whichever way it is found."""
        made = found.resource(self.work)
        is_shared = found.type.kind in _REFERRED_TO
        return self._by_address.setdefault(found.address, made) if is_shared else made

    def _declared(self, kind: Kind) -> Sequence[Declared]:
        if kind not in self._found:
            try:
                with self.work.resumed(Span(str(self.inputs.folder.path))):
                    self._found[kind] = list(self._find(kind))
            except InputError as error:
                self._found[kind] = error
        if isinstance(found := self._found[kind], InputError):
            raise found
        return found

    def _find(self, kind: Kind) -> Iterator[Declared]:
        if kind is Kind.SUBSCRIPTION:
            yield from self._subscriptions()
        elif kind is Kind.SHARED_VALUE:
            yield from self._shared_values()
        elif kind is Kind.OUTPUT:
            yield from self._outputs(resource_types.OUTPUT, str)
        elif kind is Kind.UNREAD_MODULE:
            yield from unread_calls(self._module)
        else:
            yield from map(self._with_attachments, self._of_types(types_of(kind)))
        if kind in _GRANTED:
            yield from hidden_grants(self._module, kind, partial(self._declared, _GRANTED[kind]))

    def _of_types(self, types: list[ResourceType]) -> Iterator[Declared]:
        found = declared_in(self._module, types) if types else ()
        return (each for each in found if isinstance(each, Declared))

    def _subscriptions(self) -> Iterator[Declared]:
        problems = Problems()
        for found in declared_in(self._module, types_of(Kind.SUBSCRIPTION)):
            wanted = self._wanted
            if wanted is not None and not any(os.path.abspath(f) in wanted for f in _files(found)):
                continue
            if isinstance(found, Misplaced):
                problems.misplaced.append(found)
            elif isinstance(found, Unread):
                problems.unread.append(found)
            else:
                problems.refused += refusals_of(found)
                yield found
        own = self.deployment.problems
        own.misplaced += dict.fromkeys(problems.misplaced)
        own.refused += dict.fromkeys(problems.refused)
        own.unread += problems.unread

    def _shared_values(self) -> Iterator[Declared]:
        """Only one that has to do with SNS may share a topic, but any a policy's value."""
        folder = self.inputs.folder
        is_of_sns = any(each.mentions("sns") for each in (folder, *folder.descendants))
        if not (is_of_sns or self.inputs.is_thorough):
            return
        for each in self._of_types(types_of(Kind.SHARED_VALUE)):
            yield each.overridden("name", partial(_parameter_name, each))
        if folder.mentions("output") and (state := self._state()):
            state = in_workspace(state, known_text(self.inputs.workspace(Span(str(folder.path)))))
            yield from self._outputs(resource_types.SHARED_VALUE, partial(shared_name, state))

    def _outputs(self, kind: ResourceType, known_as: Callable[[str], str]) -> Iterator[Declared]:
        for block in self.inputs.folder.blocks(("output",)):
            name, span = block.labels[0], block.span
            found = Declared(kind, f"output.{name}", span, {"name": wrap(known_as(name), span)}.get)
            yield found.overridden("value", partial(self._module.output, name, span))

    def _with_attachments(self, found: Declared) -> Declared:
        for owner, argument in ATTACHMENTS:
            if owner == found.type.name:
                found = found.overridden(argument, partial(self._attached, found, argument))
        return found

    def _attached(self, owner: Declared, argument: str) -> Value | None:
        """What another resource sets it to, or else its own value."""
        by_owner = self._by_owner(ATTACHMENTS[owner.type.name, argument], owner.type.kind)
        if found := by_owner.get(owner.address):
            return found.argument(argument)
        if found := by_owner.get(None):
            cause = UnknownValue(f"`{found.address}` may set this", found.span)
            return derived_unknown(cause, "{}", found.argument(argument) or cause)
        return owner.argument(argument)

    def _by_owner(self, attachment: Attachment, kind: Kind) -> dict[str | None, Declared]:
        """By the address that each is attached to. One under None may be attached to any."""
        if attachment not in self._attachments:
            found = self._attachments[attachment] = {}
            for each in self._of_types([ResourceType(attachment.name, kind)]):
                if isinstance(target := each.argument(attachment.target), UnknownValue):
                    referent = None if each.doubts else target.referent
                    is_placed = referent and referent.by is By.ADDRESS
                    found[referent.name if referent and is_placed else None] = each
        return self._attachments[attachment]


def _parameter_name(parameter: Declared) -> Value | None:
    name = parameter.argument("name")
    is_text = known_text(name) or isinstance(name, UnknownValue)
    return concatenate([wrap("ssm:", name.span), name], name.span) if name and is_text else None


def _files(found: Declared | Misplaced | Unread) -> Iterator[str]:
    """Those that declare it, call its module, or hold its policy."""
    yield found.span.file
    if isinstance(found, Declared):
        yield from (call.file for call in found.calls)
        if is_given(policy := found.argument(POLICY)):
            yield from set(_written_in(property_node("FilterPolicy", policy)))


def _written_in(node: Node) -> Iterator[str]:
    yield node.span.file
    match node:
        case Items():
            inner = list(node.items)
        case Entries():
            inner = [entry.value for entry in node.entries]
        case Encoded():
            inner = [node.value]
        case Choice():
            inner = [node.then, node.otherwise]
        case _:
            inner = []
    for each in inner:
        yield from _written_in(each)
