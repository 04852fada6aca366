"""Find the resources of one kind in a module and in the modules that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from snsfilter.base.text import quoted
from snsfilter.sources.problems import Misplaced, Unread
from snsfilter.sources.resources import Kind
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.attributes import resource_attribute
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.declared import Declared
from snsfilter.sources.terraform.folders import Folder
from snsfilter.sources.terraform.ignored_changes import IGNORED, ignored_in, set_elsewhere
from snsfilter.sources.terraform.instances import META_ARGUMENTS, Instance
from snsfilter.sources.terraform.mistakes import misplaced_in, misspelled_in
from snsfilter.sources.terraform.modules import Module
from snsfilter.sources.terraform.registry_modules import REGISTRY_WORDS, SnsModule, registry_module
from snsfilter.sources.terraform.resource_types import POLICY, ResourceType, types_of
from snsfilter.sources.terraform.unread_modules import (
    POLICY_INPUT,
    SNS_INPUT,
    UnreadModule,
    may_subscribe,
)
from snsfilter.sources.terraform.values import UnknownValue, Value, is_given, spelled

Finding = Declared | Misplaced | Unread

ANY_CALL = re.compile("")

_SUBSCRIBING_WORDS = re.compile("topic|subscri|filter|sns_arn")
_STEPS_PER_RESOURCE = 10
_OF_PROVIDER: dict[str, Callable[[Module, Instance], Value | None]] = {
    "region": Module.region,
    "provider_profile": Module.provider_profile,
    "provider_role": Module.provider_role,
}


def declared_in(module: Module, types: Iterable[ResourceType]) -> Iterator[Finding]:
    """These types are all of one kind."""
    types = list(types)
    folder, kind = module.folder, types[0].kind
    if kind is Kind.SUBSCRIPTION:
        for block in folder.neighbours:
            yield from misplaced_in(block, "move it to the `aws_sns_topic_subscription`")
        for block in folder.other_deployers:
            cause = f"a filter policy that {quoted(block.labels[0])} sets is not read"
            for instance in module.expansion(block).instances:
                yield Unread(cause, block.span, content=spelled(instance.inputs()))
    for each in types:
        word = None if each.needs and folder.mentions(IGNORED) else each.needs
        for block in folder.blocks(("resource", each.name), word):
            yield from of_block(module, block, each)
    for block in _calls(module, kind):
        for found in _of_call(module, block, types):
            if isinstance(found, Declared):
                found = replace(found, calls=(*found.calls, block.span))
                found = found.doubted(module.expansion(block).unknown)
            yield found


def of_block(module: Module, block: Block, kind: ResourceType) -> Iterator[Finding]:
    ignored = ignored_in(block)
    if kind.needs and not (block.get(kind.needs) or kind.needs in ignored):
        return
    if kind.kind is Kind.SUBSCRIPTION:
        yield from misspelled_in({name: given.span for name, given in block.arguments.items()})
    expansion = module.expansion(block)
    for each in expansion.instances:
        budget.spend(_STEPS_PER_RESOURCE)
        argument = partial(_argument, module, each)
        found = Declared(kind, each.address, block.span, argument, each.key_spans, block=block)
        found = set_elsewhere(found, ignored) if ignored else found
        if kind.needs:
            if not is_given(found.argument(kind.needs)):
                continue
            found = replace(found, address=f"{each.address}.{kind.needs}")
            found = found.overridden("url", partial(resource_attribute, each, "url", block.span))
        if kind.kind is Kind.SUBSCRIPTION and (unknown := _overridden_policy(module, each)):
            found = found.overridden(POLICY, partial(replace, unknown))
        yield found.doubted(expansion.unknown)


def _argument(module: Module, instance: Instance, name: str) -> Value | None:
    of_provider = _OF_PROVIDER.get(name)
    return of_provider(module, instance) if of_provider else instance.argument(name)


def _with_provider(found: Declared, module: Module, call: Instance) -> Declared:
    for name, of_provider in _OF_PROVIDER.items():
        found = found.overridden(name, partial(of_provider, module, call))
    return found


def _overridden_policy(module: Module | None, instance: Instance) -> Value | None:
    while module:
        if broken := module.folder.broken_override:
            span = instance.key_spans().get(POLICY, instance.block.span)
            return UnknownValue(f"an override file was not read ({broken})", span)
        module = module.parent
    return None


def _calls(module: Module, kind: Kind) -> list[Block]:
    """Those that may lead to this kind, as far as that shows without parsing the others."""
    folder = module.folder
    if module.inputs.installed.under(module.key):
        return folder.calls(ANY_CALL)
    calls = [*folder.local_calls, *folder.calls(REGISTRY_WORDS)]
    if kind is Kind.SUBSCRIPTION:
        calls += folder.calls(SNS_INPUT if folder.mentions_policy else _SUBSCRIBING_WORDS)
    return sorted(dict.fromkeys(calls), key=lambda call: (call.span.file, call.span.line or 0))


def _of_call(module: Module, block: Block, types: list[ResourceType]) -> Iterator[Finding]:
    kind = types[0].kind
    if known := registry_module(module.folder.source_of(block)):
        is_subscribing = known is SnsModule and kind is Kind.SUBSCRIPTION
        if is_subscribing:
            yield from misplaced_in(block, "move it into an entry of `subscriptions`")
        if types == types_of(kind) and kind in known.KINDS:
            for call in module.expansion(block).instances:
                for found in known(call).resources(kind):
                    yield from misspelled_in(found.key_spans()) if is_subscribing else ()
                    yield _with_provider(found, module, call)
    elif (child := module.called(block)) is None:
        yield from _of_unread_call(module, block) if kind is Kind.SUBSCRIPTION else ()
    elif may_declare(folders_behind(module, block, child), types):
        for call in module.expansion(block).instances:
            yield from declared_in(module.child(call, child), types)


def folders_behind(module: Module, call: Block, child: Folder) -> set[Folder]:
    fetched = module.inputs.installed.under(f"{module.key}{call.labels[0]}.")
    return {each for folder in (child, *fetched) for each in (folder, *folder.descendants)}


def may_declare(folders: Iterable[Folder], types: list[ResourceType]) -> bool:
    """Other modules are not evaluated. A cycle is, so that it is reported."""
    is_subscription = types[0].kind is Kind.SUBSCRIPTION
    return any(
        any(folder.mentions(each.name) for each in types)
        or folder.calls(REGISTRY_WORDS)
        or (is_subscription and _may_subscribe(folder))
        for folder in folders
    )


def _may_subscribe(folder: Folder) -> bool:
    return bool(
        folder.mentions_policy
        or folder.has_missing_module
        or folder in folder.descendants
        or folder.calls(_SUBSCRIBING_WORDS)
    )


def _of_unread_call(module: Module, block: Block) -> Iterator[Finding]:
    """A module that seems to subscribe is reported as unchecked, not passed over."""
    source, arguments = module.folder.source_of(block), block.arguments
    names = [name for name in arguments if name not in META_ARGUMENTS]
    evident = [name for name in names if POLICY_INPUT.search(f"{name} {arguments[name].text}")]
    stale = module.inputs.installed.at(module.key + block.labels[0])
    is_subscriber = may_subscribe(source, names) or any(each.mentions_policy for each in stale)
    is_suspect = module.folder.mentions_policy or any("filter" in name for name in names)
    if not (evident or is_subscriber or (is_suspect and any(map(SNS_INPUT.search, names)))):
        return
    for call in module.expansion(block).instances:
        top = module.folder.folders.repository.root
        unread = UnreadModule(
            source, call.address, block.span, call.inputs(), call.key_spans(), top
        )
        found = list(unread.subscriptions(evident))
        yield from (_with_provider(each, module, call) for each in found)
        if is_subscriber and not found:
            yield unread.unread()
