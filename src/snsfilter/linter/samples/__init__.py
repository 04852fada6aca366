"""What sample messages and lists of known values show about policies."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from snsfilter.base.errors import Pointer
from snsfilter.fanout import Fanout
from snsfilter.linter.finding import Problem
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.samples.census import Census
from snsfilter.linter.samples.conditions import ConditionEvidence, convincing_count
from snsfilter.linter.samples.policies import PolicyEvidence
from snsfilter.policy import Condition, Policy, Scope
from snsfilter.policy.syntax import leaves
from snsfilter.sns import Message, Subscription, topic_of
from snsfilter.sources import StrPath
from snsfilter.sources.select import require_one_topic
from snsfilter.traffic import Reader, ReadLog, find_parts, messages

SampleReader = Callable[[Sequence[Subscription]], Iterable[Message]]
"""Reads the messages of the given subscriptions' topic."""

GivenSamples = StrPath | Iterable[StrPath | Message | Mapping[str, Any]] | SampleReader


@dataclass(frozen=True, slots=True)
class Sampled:
    """A known and valid policy, with what the samples say of it."""

    variant: PolicyVariant
    evidence: PolicyEvidence

    def problem(
        self, message: str, mend: str | None, at: ConditionEvidence | None = None, *steps: int
    ) -> Problem:
        """A problem with the whole policy, with one condition, or with one of its alternatives."""
        span = self.variant.span_of((*self._pointer(at), *steps)) if at else self.variant.span
        return Problem(span, message, mend, subscription=self.variant.subscription.name)

    def _pointer(self, at: ConditionEvidence) -> Pointer:
        found = leaves(self.variant.syntax)
        return next(x.pointer for x in found if (x.path, x.matchers) == (at.path, at.matchers))


@dataclass(frozen=True, slots=True)
class Samples:
    """`variants` has the policies that would be deployed. Without samples, `sampled` is empty."""

    variants: Sequence[PolicyVariant]
    known_values: Mapping[str, Sequence[str]]
    census: Census | None = None
    sampled: Sequence[Sampled] = ()


def take_samples(
    subscriptions: Sequence[Subscription],
    variants: Sequence[PolicyVariant],
    known_values: Mapping[str, Sequence[str]],
    given: GivenSamples | None,
    max_size: int | None,
) -> Samples:
    """Raises `InputError` if the samples cannot be read, or could be of several topics."""
    if given is None:
        return Samples(variants, known_values)
    filtering = [variant.subscription for variant in variants]
    require_one_topic(filtering or subscriptions)
    topic = topic_of(filtering or subscriptions)
    subscriptions = [each for each in subscriptions if each.topic == topic.name]
    usable = [
        s
        for s in subscriptions
        if s.filter.text is None or (s.filter.checked and s.filter.checked.policy)
    ]
    known = [(each, each.policy) for each in variants if each.current and each.policy]
    census = Census(
        [policy for _, policy in known],
        [each.subscription.protocol for each, policy in known if policy.scope is Scope.BODY],
        Fanout(usable, topic.limited_to(max_size)),
    )
    for message in given(subscriptions) if callable(given) else _read(given, subscriptions):
        census.add(message)
    needed = convincing_count(len(known))

    @cache
    def of_condition(scope: Scope, condition: Condition) -> ConditionEvidence:
        return ConditionEvidence(census, scope, condition, needed)

    def of_policy(policy: Policy) -> PolicyEvidence:
        parts = {c: of_condition(policy.scope, c) for c in policy.conditions}
        return PolicyEvidence(census, policy, parts, needed)

    sampled = [Sampled(variant, of_policy(policy)) for variant, policy in known]
    return Samples(variants, known_values, census, sampled)


def _read(
    given: StrPath | Iterable[StrPath | Message | Mapping[str, Any]],
    subscriptions: Sequence[Subscription],
) -> Iterator[Message]:
    for each in [given] if isinstance(given, str | os.PathLike | Mapping) else given:
        if isinstance(each, Message):
            yield each
        elif isinstance(each, Mapping):
            yield from messages(each)
        else:
            parts, log = find_parts([os.fspath(each)]), ReadLog()
            reader = Reader().for_topic(topic_of(subscriptions))
            yield from reader.read(parts, log)
            reader.require_one_topic(log)
