"""One resource as Terraform's source declares it, and its properties as every source has them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.base.unknown import merge_unknowns
from snsfilter.sources.documents.nodes import Encoded, Entry, Items, Node, Scalar
from snsfilter.sources.resources import By, Kind, Resource
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.budget import Work
from snsfilter.sources.terraform.nodes import policy_node, to_node, unresolved
from snsfilter.sources.terraform.policy_documents import decoded
from snsfilter.sources.terraform.resource_types import DOCUMENTS, LISTS, POLICY, SCOPE, ResourceType
from snsfilter.sources.terraform.values import (
    Either,
    PartialJson,
    PartialText,
    Referent,
    Series,
    Table,
    UnknownValue,
    Value,
    derived_unknown,
    is_given,
    is_on,
)

_FLAGS = ("RawMessageDelivery", "FifoTopic", "FifoQueue", "ContentBasedDeduplication")


class Declared(Struct, frozen=True):
    type: ResourceType
    address: str
    span: Span
    argument: Callable[[str], Value | None]
    key_spans: Callable[[], Mapping[str, Span]] = dict
    """Of the names of its arguments."""
    short_name: str | None = None
    doubts: tuple[UnknownValue, ...] = ()
    """What its existence hangs on."""
    calls: tuple[Span, ...] = ()
    """Those of the modules that lead to it."""
    block: Block | None = None

    def doubted(self, *deciding: Value | None) -> Declared:
        doubts = [value for value in deciding if isinstance(value, UnknownValue)]
        return replace(self, doubts=(*self.doubts, *doubts)) if doubts else self

    def overridden(self, name: str, value: Callable[[], Value | None]) -> Declared:
        return replace(self, argument=lambda key: value() if key == name else self.argument(key))

    def resource(self, work: Work) -> Resource:
        def evaluate(name: str) -> Entry | None:
            with work.resumed(self.span):
                return self._entry(name)

        exists = merge_unknowns(map(unresolved, self.doubts))
        if exists:
            exists = replace(exists, expression=" && ".join(d.expression for d in self.doubts))
        kind, short_name = self.type.kind, self.short_name
        return Resource(
            kind, self.address, self.span, evaluate, short_name, exists or True, self._written
        )

    def _written(self, name: str) -> Node | None:
        given = self.block.get(self.type.argument(name)) if self.block else None
        return Scalar(given.text, given.span) if given and given.text else None

    def _entry(self, name: str) -> Entry | None:
        if name == "ScopeOption":
            return Entry(name, self.span, Scalar(SCOPE, self.span))
        key = self.type.argument(name)
        value = self.argument(key)
        if self.type.kind is Kind.SHARED_VALUE and name == "Value" and not is_given(value):
            value = self.argument("insecure_value")
        if value is None or not (is_given(value) or key in (POLICY, SCOPE)):
            return None
        return Entry(key, self.key_spans().get(key, self.span), property_node(name, value))


def property_node(name: str, value: Value) -> Node:
    if name == "FilterPolicy":
        return policy_node(_text(value, POLICY, "; wrap it in `jsonencode`"))
    if name == "FilterPolicyScope":
        scope = _text(value, SCOPE)
        return unresolved(scope) if isinstance(scope, UnknownValue) else to_node(scope)
    if name in DOCUMENTS:
        return to_node(decoded(value))
    if name in LISTS:
        return to_node(value) if isinstance(value, Series) else Items([to_node(value)], value.span)
    if name.endswith("Policy") and isinstance(value, PartialJson | PartialText):
        return Encoded(to_node(decoded(value)), value.span)
    if name in _FLAGS and is_on(value):
        return Scalar(True, value.span)
    if name == "TopicArn" and isinstance(value, UnknownValue) and value.label:
        return to_node(replace(value, referent=value.referent or Referent(By.ADDRESS, value.label)))
    return to_node(value)


def _text(value: Value, name: str, remedy: str = "") -> Value:
    for arm in value.arms if isinstance(value, Either) else [value]:
        if isinstance(arm, Series | Table):
            cause = UnknownValue(
                f"Terraform would fail: `{name}` must be a string{remedy}", arm.span
            )
            return derived_unknown(cause, "tostring({})", value)
    return value
