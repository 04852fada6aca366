"""What `terraform-aws-modules/sns` and `/sqs` make of their inputs, with no need to fetch them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from json import dumps

from snsfilter.base.errors import Span
from snsfilter.sns.topic import fifo_named
from snsfilter.sources.resources import By, Kind
from snsfilter.sources.terraform import functions, resource_types
from snsfilter.sources.terraform.attributes import at_deploy_time, unread_output
from snsfilter.sources.terraform.conversion import string
from snsfilter.sources.terraform.declared import Declared
from snsfilter.sources.terraform.evaluator import pairs
from snsfilter.sources.terraform.instances import Instance, switched_on
from snsfilter.sources.terraform.policy_documents import merged_document, statement
from snsfilter.sources.terraform.resource_types import POLICY, attribute_called
from snsfilter.sources.terraform.values import (
    Candidates,
    InvalidError,
    Referent,
    Series,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    derived_unknown,
    is_given,
    is_off,
    is_on,
    known_text,
    member_of,
    wrap,
)

REGISTRY_WORDS = re.compile("terraform-aws-modules/(terraform-aws-)?s[nq]s")
_SOURCE = re.compile(
    r"(?:registry\.(?:terraform\.io|opentofu\.org)/)?terraform-aws-modules/(s[nq]s)/aws"
    r"|.*github\.com[/:]terraform-aws-modules/terraform-aws-(s[nq]s)(?:\.git)?(?:\?.*)?"
)
_OLD_PREFIX = re.compile("^(this_)?s[nq]s_")
"""Of outputs in early versions, which also took whole policies."""
_SHARED_WITH_DEAD_LETTERS = (
    *("content_based_deduplication", "deduplication_scope", "delay_seconds", "kms_master_key_id"),
    *("message_retention_seconds", "receive_wait_time_seconds", "visibility_timeout_seconds"),
)


def registry_module(source: str) -> type[SnsModule | SqsModule] | None:
    found = _SOURCE.fullmatch(source)
    return found and (SnsModule if "sns" in found.groups() else SqsModule)


class _Call:
    def __init__(self, call: Instance) -> None:
        self.call = call

    def _real_name(self, given: Value | None, fifo: str, infix: str = "") -> Value | None:
        """None if AWS makes it up."""
        is_prefix, is_fifo = self.call.argument("use_name_prefix"), self.call.argument(fifo)
        if not is_given(given) or is_on(is_prefix):
            return None
        for doubt in (given, is_prefix, is_fifo):
            if isinstance(doubt, UnknownValue):
                return derived_unknown(doubt, "name({}, {})", given, doubt)
        name = fifo_named(known_text(given) or "", False) + infix
        return wrap(fifo_named(name, is_on(is_fifo)), given.span)

    def _identifier(self, made: Declared | None, name: str, last: str, span: Span) -> Value:
        if made is None:
            return wrap(None, span)
        if last == "name" and (called := made.argument("name")):
            return called
        attribute = attribute_called(made.type.kind, last) or "Name"
        referent = Referent(By.ADDRESS, made.address, attribute)
        return at_deploy_time(f"{self.call.address}.{name}", span, referent)

    def _made(
        self, kind: resource_types.ResourceType, name: str, *switches: str
    ) -> Declared | None:
        """With the call's own arguments. None unless `create` and these other inputs are on."""
        call = self.call
        flags = [call.argument(switch) for switch in switches]
        if is_off(create := call.argument("create")) or not all(
            is_on(flag) or isinstance(flag, UnknownValue) for flag in flags
        ):
            return None
        address = f"{call.address}.{kind.name}.{name}[0]"
        short_name = call.address if name == "this" else None
        made = Declared(kind, address, call.block.span, call.argument, call.key_spans, short_name)
        return made.doubted(create, *flags)


class SnsModule(_Call):
    KINDS = Kind.TOPIC, Kind.SUBSCRIPTION

    def output(self, name: str, span: Span) -> Value:
        owner, _, last = _OLD_PREFIX.sub("", name).rpartition("_")
        if owner == "topic" and last in ("arn", "id", "name"):
            return self._identifier(self._topic(), name, last, span)
        return unread_output(self.call, name, span)

    def resources(self, kind: Kind) -> Iterator[Declared]:
        if topic := self._topic():
            yield from [topic] if kind is Kind.TOPIC else self._subscriptions()

    def _topic(self) -> Declared | None:
        call = self.call

        def policy() -> Value | None:
            is_generated = not is_off(call.argument("create_topic_policy"))
            generated = at_deploy_time(f"{call.address}.topic_policy", call.block.span)
            return generated if is_generated else call.argument("topic_policy")

        topic = self._made(resource_types.TOPIC, "this")
        name = partial(self._real_name, call.argument("name"), "fifo_topic")
        return topic and topic.overridden("name", name).overridden("policy", policy)

    def _subscriptions(self) -> Iterator[Declared]:
        call = self.call
        given, *switches = map(call.argument, ("subscriptions", "create", "create_subscription"))
        if not is_given(given) or any(map(is_off, switches)):
            return
        topic = self.output("topic_arn", call.block.span)
        for key, span, entry in _entries(switched_on(given)):
            members = entry.members if isinstance(entry, Table) else {}
            arguments = {name: member.value for name, member in members.items()}
            if not isinstance(entry, Table):
                malformed = UnknownValue("an entry of `subscriptions` is not an object", span)
                cause = entry if isinstance(entry, UnknownValue) else malformed
                arguments[POLICY] = derived_unknown(cause, "{}.filter_policy", entry)
            yield Declared(
                resource_types.SUBSCRIPTION,
                f"{call.address}.aws_sns_topic_subscription.this[{key}]",
                span,
                {**arguments, "topic_arn": topic}.get,
                {name: member.key_span for name, member in members.items()}.copy,
            ).doubted(*switches, given)


def _entries(given: Value) -> list[tuple[str, Span, Value]]:
    if not isinstance(given, Table | Series | Candidates):
        return [("*", given.span, given)]
    if isinstance(given, Series):
        return [(f'"{at}"', item.span, item) for at, item in enumerate(given.items)]
    listed = given.pairs if isinstance(given, Candidates) else pairs(given)
    return [(_key(key), key.span, value) for key, value in listed]


def _key(key: Value) -> str:
    return "*" if isinstance(key, UnknownValue) else dumps(string(key), ensure_ascii=False)


def _keyed(key: Value, value: Value) -> Value:
    """A statement's key is its `sid`, unless it has one."""
    is_nameless = isinstance(value, Table) and not is_given(member_of(value, "sid"))
    if not (is_nameless and known_text(key)):
        return value
    return functions.call("merge", [value, wrap({"sid": key}, key.span)], value.span)


class SqsModule(_Call):
    KINDS = Kind.QUEUE, Kind.QUEUE_POLICY

    def output(self, name: str, span: Span) -> Value:
        owner, _, last = _OLD_PREFIX.sub("", name).removesuffix("_static").rpartition("_")
        queues = {"queue": self._queue, "dead_letter_queue": self._dead_letter_queue}
        if owner in queues and last in ("arn", "id", "url", "name"):
            return self._identifier(queues[owner](), name, last, span)
        return unread_output(self.call, name, span)

    def resources(self, kind: Kind) -> Iterator[Declared]:
        if kind is Kind.QUEUE:
            yield from filter(None, (self._queue(), self._dead_letter_queue()))
        else:
            if is_given(self.call.argument("policy")) and (
                whole := self._made(resource_types.QUEUE_POLICY, "this")
            ):
                queue = partial(self.output, "queue_url", whole.span)
                yield whole.overridden("queue_url", queue)
            yield from self._policy("this", "queue", "queue")
            yield from self._policy("dlq", "dlq_queue", "dead_letter_queue", "create_dlq")

    def _queue(self) -> Declared | None:
        call, span = self.call, self.call.block.span

        def redrive_policy() -> Value | None:
            given = call.argument("redrive_policy") or wrap({}, span)
            if not isinstance(given, Table) and not self._dead_letter_queue():
                return given
            if self._dead_letter_queue():
                target = self.output("dead_letter_queue_arn", span)
                own = wrap({"deadLetterTargetArn": target, "maxReceiveCount": 5}, span)
                given = (
                    functions.call("merge", [own, given], span) if isinstance(given, Table) else own
                )
            is_set = member_of(given, "deadLetterTargetArn")
            return is_set and functions.call("jsonencode", [given], span)

        queue = self._made(resource_types.QUEUE, "this")
        name = partial(self._real_name, call.argument("name"), "fifo_queue")
        return queue and queue.overridden("name", name).overridden("redrive_policy", redrive_policy)

    def _dead_letter_queue(self) -> Declared | None:
        call = self.call

        def own_or_shared(name: str) -> Value | None:
            return own if is_given(own := call.argument(f"dlq_{name}")) else call.argument(name)

        def name() -> Value | None:
            infix = "" if is_given(call.argument("dlq_name")) else "-dlq"
            return self._real_name(own_or_shared("name"), "fifo_queue", infix)

        if (queue := self._made(resource_types.QUEUE, "dlq", "create_dlq")) is None:
            return None
        for shared in _SHARED_WITH_DEAD_LETTERS:
            queue = queue.overridden(shared, partial(own_or_shared, shared))
        return queue.overridden("name", name).overridden("redrive_policy", lambda: None)

    def _policy(self, name: str, stem: str, output: str, *switches: str) -> Iterator[Declared]:
        call, span = self.call, self.call.block.span

        def listed(argument: str) -> Sequence[Value]:
            given = call.argument(argument)
            return [_keyed(*pair) for pair in pairs(given)] if is_given(given) else []

        def document() -> Value:
            arn = self.output(f"{output}_arn", span)
            try:
                return merged_document(
                    listed(f"source_{stem}_policy_documents"),
                    [statement(each, arn) for each in listed(f"{stem}_policy_statements")],
                    listed(f"override_{stem}_policy_documents"),
                    span,
                )
            except (UnknownError, InvalidError):
                return unread_output(call, f"{stem}_policy", span)

        if made := self._made(
            resource_types.QUEUE_POLICY, name, f"create_{stem}_policy", *switches
        ):
            queue = partial(self.output, f"{output}_url", span)
            yield made.overridden("policy", document).overridden("queue_url", queue)
