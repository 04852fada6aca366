"""What the Terraform reader finds, and its subscriptions as resources."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Self

from snsfilter.base.errors import InputError, Span
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription
from snsfilter.sources.filters import as_written
from snsfilter.sources.problems import Misplaced, meant_key
from snsfilter.sources.resources import Kind, Resource, properties

__all__ = ["Inventory", "Misplaced", "as_resource", "meant_key"]


@dataclass(slots=True)
class Inventory:
    subscriptions: list[Subscription] = field(default_factory=list)
    misplaced: list[Misplaced] = field(default_factory=list)
    broken: list[InputError] = field(default_factory=list)
    skipped: list[InputError] = field(default_factory=list)
    switched_off: list[Span] = field(default_factory=list)

    def __iadd__(self, other: Self) -> Self:
        self.subscriptions += other.subscriptions
        self.misplaced += other.misplaced
        self.broken += other.broken
        self.skipped += other.skipped
        self.switched_off += other.switched_off
        return self


def as_resource(read: Subscription) -> Resource:
    span = read.span or Span(".")
    policy, scope = as_written(read.filter)
    topic = read.topic or ""
    entries = properties(read.filter.span or span, FilterPolicy=policy) | properties(
        span,
        FilterPolicyScope=scope,
        TopicArn=topic if topic.startswith("arn:") else Unknown(topic, span, (), topic),
        Protocol=read.protocol,
        Endpoint=read.endpoint,
        RawMessageDelivery=read.unknown_raw_delivery or str(read.raw_delivery),
        ScopeOption="filter_policy_scope",
    )
    exists = read.unknown_existence or True
    return Resource(Kind.SUBSCRIPTION, read.name, span, entries.get, exists=exists)
