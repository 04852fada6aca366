"""Find the subscriptions of a root module and of the modules that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from json import dumps

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown, merge_unknowns
from snsfilter.sns import Subscription, Topic
from snsfilter.sources.filters import written_filter
from snsfilter.sources.inventory import Misplaced
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.conversion import string
from snsfilter.sources.terraform.evaluator import pairs
from snsfilter.sources.terraform.folders import is_local
from snsfilter.sources.terraform.instances import Instance, switched_on
from snsfilter.sources.terraform.misplaced import POLICY, SCOPE, misplaced_in, misspelled_in
from snsfilter.sources.terraform.modules import Module
from snsfilter.sources.terraform.nodes import policy_node, to_node, unresolved
from snsfilter.sources.terraform.resources import (
    SNS_MODULE,
    is_off,
    is_on,
    known_text,
    sns_module_output,
)
from snsfilter.sources.terraform.values import (
    Candidates,
    Either,
    PartialText,
    Series,
    Table,
    UnknownValue,
    Value,
    derived_unknown,
    is_null,
)

_POLICY_INPUT = re.compile(r"filter_?polic(y|ies)(?!_?scope)", re.IGNORECASE)
_SNS_INPUT = re.compile(r"sns|topic|subscri|filter", re.IGNORECASE)
_STEPS_PER_SUBSCRIPTION = 30

_Argument = Callable[[str], Value | None]


@dataclass(frozen=True, slots=True)
class Declared:
    subscription: Subscription
    files: tuple[str, ...]
    """Those that declare it and the module calls that lead to it."""


def subscriptions_of(module: Module) -> Iterator[Declared | Misplaced]:
    folder = module.folder
    for block in folder.neighbours:
        yield from misplaced_in(block, "move it to the `aws_sns_topic_subscription`")
    for block in folder.subscription_blocks:
        spans = {name: argument.span for name, argument in block.arguments.items()}
        yield from misspelled_in(spans)
        expansion = module.expansion(block)
        for each in expansion.instances:
            found = _found(module, each.address, each.argument, block.span, spans.get(POLICY))
            yield from _doubted([found], expansion.unknown)
    for block in folder.calls:
        if SNS_MODULE.fullmatch(folder.source_of(block)):
            yield from misplaced_in(block, "move it into an entry of `subscriptions`")
            for call in module.expansion(block).instances:
                switches = map(call.argument, ("create", "create_subscription", "subscriptions"))
                doubts = module.expansion(block).unknown, *switches
                yield from _doubted(_of_sns_module(module, call), *doubts)
        elif (child := folder.called(block)) is None:
            yield from _of_unread_module(module, block)
        elif child.may_subscribe:
            for call in module.expansion(block).instances:
                inner = subscriptions_of(module.child(call, child))
                yield from _doubted(inner, module.expansion(block).unknown)


def _doubted(
    found: Iterable[Declared | Misplaced], *deciding: Value | None
) -> Iterator[Declared | Misplaced]:
    """Marks subscriptions whose existence hangs on a value that is not known."""
    doubt = merge_unknowns(filter(None, map(_doubt, deciding)))
    for each in found:
        if doubt and isinstance(each, Declared):
            each = replace(each, subscription=replace(each.subscription, unknown_existence=doubt))
        yield each


def _doubt(value: Value | None) -> Unknown | None:
    return unresolved(value) if isinstance(value, UnknownValue) else None


def _of_sns_module(module: Module, call: Instance) -> Iterator[Declared | Misplaced]:
    given = call.argument("subscriptions")
    if given is None or is_null(given):
        return
    if is_off(call.argument("create")) or is_off(call.argument("create_subscription")):
        return
    topic = sns_module_output(call, "topic_arn", call.block.span)
    for key, span, entry in _entries(switched_on(given)):
        members = entry.members if isinstance(entry, Table) else {}
        arguments = {name: member.value for name, member in members.items()}
        if not isinstance(entry, Table):
            malformed = UnknownValue("an entry of `subscriptions` is not an object", span)
            arguments[POLICY] = (
                derived_unknown(entry) if isinstance(entry, UnknownValue) else malformed
            )
        spans = {name: member.key_span for name, member in members.items()}
        yield from misspelled_in(spans)
        name = f"{call.address}.aws_sns_topic_subscription.this[{key}]"
        argument = {**arguments, "topic_arn": topic}.get
        yield _found(module, name, argument, span, spans.get(POLICY), call.block.span)


def _entries(given: Value) -> list[tuple[str, Span, Value]]:
    if not isinstance(given, Table | Series | Candidates):
        return [("*", given.span, given)]
    if isinstance(given, Series):
        return [(f'"{at}"', item.span, item) for at, item in enumerate(given.items)]
    listed = given.pairs if isinstance(given, Candidates) else pairs(given)
    return [(_key(key), key.span, value) for key, value in listed]


def _key(key: Value) -> str:
    return "*" if isinstance(key, UnknownValue) else dumps(string(key), ensure_ascii=False)


def _of_unread_module(module: Module, block: Block) -> Iterator[Declared]:
    """A module that seems to be given a policy is reported as unchecked, not passed over."""
    source = module.folder.source_of(block)
    where = "missing or outside the repository" if is_local(source) else "not local"
    reason = f"the module {quoted(source)} is {where}, so it is not read"
    if not source:
        reason = "the module's `source` is not a plain string, so it is not read"
    # By name, and whether the source alone shows that it may lead to a policy.
    inputs = {
        name: is_local(source) or bool(_POLICY_INPUT.search(f"{name} {argument.text}"))
        for name, argument in block.arguments.items()
        if _SNS_INPUT.search(name) or _POLICY_INPUT.search(argument.text)
    }
    for call in module.expansion(block).instances if inputs else ():
        for name, is_evident in inputs.items():
            value = call.argument(name)
            if value and (_is_given(value) if is_evident else _holds_policy(value)):
                span = block.arguments[name].span
                topic = call.argument("topic_arn") or call.argument("sns_topic_arn")
                argument = {POLICY: UnknownValue(reason, span), "topic_arn": topic}.get
                yield _found(module, call.address, argument, block.span, span)
                break


def _is_given(value: Value) -> bool:
    return not is_null(value) and known_text(value) != ""


def _holds_policy(value: Value) -> bool:
    budget.spend()
    if isinstance(value, Table):
        return any(
            _is_given(member.value) if _POLICY_INPUT.search(key) else _holds_policy(member.value)
            for key, member in value.members.items()
        )
    return isinstance(value, Series) and any(map(_holds_policy, value.items))


def _found(
    module: Module,
    name: str,
    argument: _Argument,
    span: Span,
    policy_span: Span | None,
    call_span: Span | None = None,
) -> Declared:
    budget.spend(_STEPS_PER_SUBSCRIPTION)
    policy, scope = _text(argument(POLICY), POLICY), _text(argument(SCOPE), SCOPE)
    files = [(call_span or span).file]
    caller: Module | None = module
    while caller:
        if broken := caller.folder.broken_override:
            policy = UnknownValue(f"an override file was not read ({broken})", policy_span or span)
        files += [caller.call.block.span.file] if caller.call else []
        caller = caller.parent
    subscription = Subscription(
        name,
        written_filter(
            policy_node(policy) if policy else None,
            to_node(derived_unknown(scope) if isinstance(scope, UnknownValue) else scope)
            if scope
            else None,
            policy_span,
        ),
        subscribed_to=Topic.called(_topic(argument("topic_arn"), name)),
        protocol=known_text(argument("protocol")),
        endpoint=_spelled(argument("endpoint")),
        raw_delivery=is_on(argument("raw_message_delivery")),
        unknown_raw_delivery=_doubt(argument("raw_message_delivery")),
        span=span,
    )
    return Declared(subscription, tuple(files))


def _text(value: Value | None, name: str) -> Value | None:
    for arm in value.arms if isinstance(value, Either) else [value]:
        if isinstance(arm, Series | Table):
            mend = "; wrap it in `jsonencode`" if name == POLICY else ""
            return UnknownValue(f"Terraform would fail: `{name}` must be a string{mend}", arm.span)
    return value


def _spelled(value: Value | None) -> str | None:
    if isinstance(value, PartialText):
        return "".join(p if isinstance(p, str) else f"${{{p.label or '?'}}}" for p in value.parts)
    return value.label if isinstance(value, UnknownValue) else known_text(value)


def _topic(arn: Value | None, subscription: str) -> str:
    """Its ARN or name if that is known, or else the expression that gives it."""
    spelled = _spelled(arn)
    if not spelled or "${?}" in spelled:
        return f"{subscription}.topic_arn"
    is_partial_arn = isinstance(arn, PartialText) and spelled.startswith("arn:")
    return spelled.rpartition(":")[2] if is_partial_arn else spelled
