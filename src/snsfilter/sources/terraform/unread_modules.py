"""What the inputs of a module show that it may declare, when its source is not at hand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from snsfilter.base.errors import Span
from snsfilter.base.secrets import MASK, masked_endpoint
from snsfilter.base.text import quoted
from snsfilter.sources.problems import Unread
from snsfilter.sources.terraform import budget, resource_types
from snsfilter.sources.terraform.declared import Declared
from snsfilter.sources.terraform.folders import is_local
from snsfilter.sources.terraform.resource_types import POLICY, SCOPE
from snsfilter.sources.terraform.values import (
    Member,
    PartialJson,
    PartialText,
    Series,
    Table,
    UnknownValue,
    Value,
    derived_unknown,
    is_given,
    known_text,
    member_of,
    spelled,
    wrap,
)

POLICY_INPUT = re.compile(r"filter_?polic(y|ies)(?!_?scope)", re.IGNORECASE)
SNS_INPUT = re.compile(r"sns|topic|subscri|filter", re.IGNORECASE)

_FILTER_INPUT = re.compile(
    r"(.*_)?(filter_?policy(_json)?|(sns|subscription|topic)_filter)", re.IGNORECASE
)
# Azure has subscriptions too, logs have subscription filters, and alarms only publish.
_OTHER_SERVICE = re.compile(
    r"azure|google|gcp|pubsub|kafka|msk|log|alarm|alert|notif", re.IGNORECASE
)
_TOPIC_INPUT = re.compile(r"topics?(_(arn|name)s?)?$|sns_arns?$", re.IGNORECASE)
_SUBSCRIBER = re.compile(r"subscri|queue|sqs|consumer|endpoint|filter|events?\b", re.IGNORECASE)
_SUBSCRIBERS_INPUT = re.compile(r"subscri(ptions|bers)$|sns.*subscri", re.IGNORECASE)


def may_subscribe(source: str, names: Sequence[str]) -> bool:
    """By the names of its inputs. One that is given a policy is found by `policies` instead."""
    names = [name for name in names if not _OTHER_SERVICE.search(name)]
    if is_local(source):
        return any(map(SNS_INPUT.search, names))
    if _OTHER_SERVICE.search(source.rpartition("?")[0] or source):
        return False
    if any(map(_TOPIC_INPUT.search, names)):
        return any(map(_SUBSCRIBER.search, (source, *names)))
    is_of_sns = any("sns" in text.lower() for text in (source, *names))
    return is_of_sns and ("subscri" in source or any(map(_SUBSCRIBERS_INPUT.search, names)))


class UnreadModule(NamedTuple):
    source: str
    address: str
    span: Span
    inputs: Value
    key_spans: Mapping[str, Span]
    top: Path
    """Of the repository."""

    @property
    def reason(self) -> str:
        if not self.source:
            return "the module's `source` is missing or not a plain string, so it is not read"
        if is_local(self.source):
            where = "missing or outside the repository"
        else:
            where = "not local, and `terraform init` has not fetched it"
        return f"the module {quoted(_without_key(self.source))} is {where}, so it is not read"

    def unread(self) -> Unread:
        return Unread(self.reason, self.span, content=f"{self.address} {spelled(self._comparable)}")

    def subscriptions(self, evident: Sequence[str] = ()) -> Iterator[Declared]:
        """One for each policy in its inputs. The source shows that `evident` ones lead to one."""
        found = list(_policies(self.inputs, "", self._is_subscriber))
        if not found and isinstance(self.inputs, Table):
            given = (self.inputs.members[name] for name in evident)
            found = [("", each) for each in given if is_given(each.value)][:1]
        for path, member in found:
            span = self.key_spans.get(member.key, member.key_span) if not path else member.key_span
            # Whatever the module does with the policy follows from its inputs.
            cause = UnknownValue(self.reason, span)
            unknown = derived_unknown(cause, "module({})", self._comparable)
            is_policy = _FILTER_INPUT.fullmatch(member.key) and _is_json_object(member.value)
            topic = member_of(self.inputs, "topic_arn") or member_of(self.inputs, "sns_topic_arn")
            arguments = {POLICY: member.value, SCOPE: unknown} if is_policy else {POLICY: unknown}
            yield Declared(
                resource_types.SUBSCRIPTION,
                self.address + (f"{path}.{member.key}" if len(found) > 1 else ""),
                self.span,
                {**arguments, "topic_arn": topic}.get,
                {POLICY: span}.copy,
            )

    @property
    def _comparable(self) -> Value:
        """Its inputs, the same wherever the repository is checked out."""
        return _without_prefix(self.inputs, str(self.top))

    @property
    def _is_subscriber(self) -> bool:
        return may_subscribe(self.source, list(self.key_spans))


def _without_prefix(value: Value, prefix: str) -> Value:
    budget.spend()
    if isinstance(value, Series):
        return wrap([_without_prefix(each, prefix) for each in value.items], value.span)
    if isinstance(value, Table):
        members = value.members.items()
        return wrap({key: _without_prefix(x.value, prefix) for key, x in members}, value.span)
    text = known_text(value) or ""
    return wrap(text.removeprefix(prefix), value.span) if text.startswith(prefix) else value


def _without_key(source: str) -> str:
    """Of its query, only the part that names a version is surely no secret."""
    source = re.sub(r"(?<=[?&])(?!ref=|version=)([^&=]+=)[^&]*", rf"\1{MASK}", source)
    return source if "ssh://" in source else masked_endpoint(source, query=False)


def _policies(value: Value, path: str, is_subscriber: bool) -> Iterator[tuple[str, Member]]:
    budget.spend()
    if isinstance(value, Series):
        for at, item in enumerate(value.items):
            yield from _policies(item, f"{path}[{at}]", is_subscriber)
    for key, member in value.members.items() if isinstance(value, Table) else ():
        is_filter = is_subscriber and "filter" in key and _is_json_object(member.value)
        if is_filter or POLICY_INPUT.search(key) or _FILTER_INPUT.fullmatch(key):
            yield from [(path, member)] if is_given(member.value) else ()
        else:
            yield from _policies(member.value, f"{path}.{key}", is_subscriber)


def _is_json_object(value: Value) -> bool:
    if isinstance(value, PartialJson):
        return isinstance(value.encodes, Table)
    text = value.parts[0] if isinstance(value, PartialText) else known_text(value)
    return isinstance(text, str) and text.lstrip().startswith("{")
