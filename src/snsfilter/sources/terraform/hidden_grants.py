"""Where what is not read may let a topic in, so that a missing grant is never taken as proved."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from snsfilter.base.errors import Span
from snsfilter.sources.resources import NAME_PROPERTIES, By, Kind
from snsfilter.sources.terraform import resource_types
from snsfilter.sources.terraform.attributes import at_deploy_time
from snsfilter.sources.terraform.declarations import ANY_CALL, folders_behind
from snsfilter.sources.terraform.declared import Declared
from snsfilter.sources.terraform.modules import Module
from snsfilter.sources.terraform.registry_modules import registry_module
from snsfilter.sources.terraform.values import (
    Referent,
    UnknownValue,
    Value,
    known_text,
    texts_in,
    unknowns_in,
    wrap,
)

_WORDS = {
    Kind.QUEUE_POLICY: re.compile("queue|sqs|dlq", re.IGNORECASE),
    Kind.PERMISSION: re.compile("function|lambda", re.IGNORECASE),
}
_UNREAD_MODULE = resource_types.ResourceType("module", Kind.UNREAD_MODULE)
_GRANTING_INPUT = re.compile("(?<!redrive_)polic|topic|sns|subscri|principal|sender|source_|grant")
_TOPIC_VALUE = re.compile(r"topic_arn|aws_sns_topic\.|:sns:|aws_ssm_parameter\.")
_DEPLOYERS = ("local-exec", "aws_cloudformation_stack")
# Most do other work, such as building a package. One that grants is given its target, or says so.
_MAY_GRANT = re.compile(
    r"aws_(sqs|sns)_|aws_lambda_(function|alias)\b|\bmodule\.|(?i:queue|sqs|permission|polic|grant)"
)
_BLOCK_START = re.compile(r'\n(?=(?:resource|data|module|output|variable) +"|locals +\{)')
_OUTLETS = ("module", "output", *_DEPLOYERS)
# These are given a queue or function to use it, and grant nothing on it.
_USERS = re.compile(
    r"terraform-aws-modules/(terraform-aws-)?(lambda|iam|cloudwatch|eventbridge|apigateway|ecs)"
)


def hidden_grants(
    root: Module, kind: Kind, targets: Callable[[], Sequence[Declared]]
) -> Iterator[Declared]:
    """One that is unknown, for each queue or function that is handed to something unread."""
    folders = (root.folder, *root.folder.descendants)
    has_outlet = any(f.unread or f.mentions(word) for f in folders for word in _OUTLETS)
    if not (has_outlet and targets() and (handed := list(_handed_out(root, kind)))):
        return
    unknowns = [each for value in handed if value for each in unknowns_in(value)]
    texts = {text for value in handed if value for text in texts_in(value)}
    referred = {each.referent.name for each in unknowns if each.referent}
    is_any = None in handed or any(not e.referent and _may_be(e, kind) for e in unknowns)
    names = texts | {re.split("[:/]", text)[-1] for text in texts}
    for target in targets():
        name = target.argument(target.type.argument(NAME_PROPERTIES[target.type.kind]))
        if is_any or target.address in referred or known_text(name) in names:
            yield _unknown_grant(kind, target)


def unread_calls(module: Module) -> Iterator[Declared]:
    """Of any version of each module, since a newer one seldom starts to grant by itself."""
    for block in module.folder.calls(ANY_CALL):
        if child := module.called(block):
            for call in module.expansion(block).instances:
                yield from unread_calls(module.child(call, child))
            continue
        given = {"source": wrap(module.folder.source_of(block).partition("?")[0], block.span)}
        for name, argument in block.arguments.items():
            if _GRANTING_INPUT.search(name) or _TOPIC_VALUE.search(argument.text):
                given["granting"] = wrap(name, block.span)
        for call in module.expansion(block).instances:
            yield Declared(_UNREAD_MODULE, call.address, block.span, given.get)


def _may_be(unknown: UnknownValue, kind: Kind) -> bool:
    return "#" in unknown.expression or bool(_WORDS[kind].search(unknown.expression))


def _handed_out(root: Module, kind: Kind) -> Iterator[Value | None]:
    """None stands for anything."""
    yield from _given_to_unread(root, kind)
    # A folder with no provider is a module for others to call, who may use its outputs.
    folder = root.folder
    if root.inputs.exported is not None or not folder.blocks(("provider",)):
        for block in folder.blocks(("output",)):
            if _WORDS[kind].search(block.text):
                yield root.output(block.labels[0], block.span)


def _given_to_unread(module: Module, kind: Kind) -> Iterator[Value | None]:
    folder = module.folder
    for block in folder.calls(ANY_CALL):
        source, child = folder.source_of(block), module.called(block)
        if registry_module(source) or _USERS.search(source):
            continue
        if child is None:
            names = [
                name
                for name, argument in block.arguments.items()
                if _WORDS[kind].search(f"{name} {argument.text}")
                or "arn" in name
                or "endpoint" in name
            ]
            for call in module.expansion(block).instances if names else ():
                yield from filter(None, map(call.argument, names))
        elif any(e.mentions("module") or e.unread for e in folders_behind(module, block, child)):
            for call in module.expansion(block).instances:
                yield from _given_to_unread(module.child(call, child), kind)
    blocks = (
        block
        for word in _DEPLOYERS
        for text in folder.texts_with(word)
        for block in _BLOCK_START.split(text)
        if word in block
    )
    if folder.unread or any(map(_MAY_GRANT.search, blocks)):
        yield None


def _unknown_grant(kind: Kind, target: Declared) -> Declared:
    span: Span = target.span
    unknown = UnknownValue("something that is not read may grant this", span, (), "unread grant")

    def argument(name: str) -> Value:
        if name not in ("queue_url", "function_name"):
            return unknown
        referent = Referent(By.ADDRESS, target.address, "Url" if name == "queue_url" else "Arn")
        return at_deploy_time(f"{target.address}.{referent.attribute.lower()}", span, referent)

    is_queue = kind is Kind.QUEUE_POLICY
    made = resource_types.QUEUE_POLICY if is_queue else resource_types.PERMISSION
    return Declared(made, f"{target.address}.unread_grant", span, argument).doubted(unknown)
