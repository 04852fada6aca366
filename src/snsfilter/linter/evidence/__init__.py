"""What sample messages and lists of known values show about policies."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.base.errors import Pointer
from snsfilter.fanout import Fanout
from snsfilter.linter.evidence.conditions import ConditionEvidence, convincing_count
from snsfilter.linter.evidence.policies import PolicyEvidence
from snsfilter.linter.finding import Problem
from snsfilter.linter.policy_variant import PolicyVariant, Settled
from snsfilter.policy import Condition, Policy, Scope
from snsfilter.policy.matchers import operands
from snsfilter.replay import Job, Tally
from snsfilter.replay.earlier_output import without_earlier_output
from snsfilter.samples.census import Census
from snsfilter.sns import Message, Subscription, topic_of
from snsfilter.sources import StrPath
from snsfilter.sources.select import require_one_topic
from snsfilter.traffic import Reader, find_parts, messages

_Given = StrPath | Iterable[StrPath | Message | Mapping[str, Any]]
GivenSamples = _Given | Callable[[Job], Tally]
"""Or a function that replays them."""


class SampledPolicy(Struct, frozen=True):
    """A known and valid policy, with what the samples say of it."""

    variant: PolicyVariant
    evidence: PolicyEvidence

    def problem(
        self, message: str, remedy: str | None, at: ConditionEvidence | None = None, *steps: int
    ) -> Problem:
        """A problem with the whole policy, with one condition, or with one of its alternatives."""
        span = self.variant.span_of((*self._pointer(at), *steps)) if at else self.variant.span
        return Problem(span, message, remedy, subscription=self.variant.subscription.name)

    def _pointer(self, at: ConditionEvidence) -> Pointer:
        found = self.variant.leaves
        return next(x.pointer for x in found if (x.path, x.matchers) == (at.path, at.matchers))

    def settled(self) -> Iterator[Settled]:
        """What the samples confirm, and what a rule over them reports."""
        for key in self.evidence.conditions.values():
            if key.profile.messages or key.is_mistaken_key:
                yield key.path, None
            yield from ((key.path, each.matcher) for each in key.unseen_values if each.near_miss)
            for value in (each for matcher in key.matchers for each in operands(matcher)):
                if key.seen.meeting(key.path, (value,)) or key.wrong_forms:
                    yield key.path, value


class Samples(Struct, frozen=True):
    """`variants` has the policies that would be deployed, and `sampled` the usable ones."""

    variants: Sequence[PolicyVariant]
    census: Census
    sampled: Sequence[SampledPolicy]
    known_keys: Collection[str] = ()
    """Those that have a list of known values."""
    other_environments: Sequence[str] = ()
    """Those with other policies, which the samples were not held against."""


def take_samples(
    subscriptions: Sequence[Subscription],
    variants: Sequence[PolicyVariant],
    given: GivenSamples,
    max_size: int | None,
    message_topic: str | None,
) -> Samples:
    """Raises `InputError` if the samples cannot be read, or could be of several topics."""
    filtering = [variant.subscription for variant in variants] or subscriptions
    require_one_topic(filtering)
    topic = topic_of(filtering)
    usable = [each for each in subscriptions if each.topic == topic.name and each.filter.is_usable]
    run = given if callable(given) else partial(_replay, given, message_topic)
    census = Census(Fanout(usable, topic.limited_to(max_size)), run)
    known = [(each, each.policy) for each in variants if each.current and each.policy]
    needed = convincing_count(len(known))

    @cache
    def of_condition(scope: Scope, condition: Condition) -> ConditionEvidence:
        return ConditionEvidence(census, scope, condition, needed)

    def of_policy(policy: Policy) -> PolicyEvidence:
        parts = {c: of_condition(policy.scope, c) for c in policy.conditions}
        return PolicyEvidence(census, policy, parts, needed)

    return Samples(
        variants, census, [SampledPolicy(each, of_policy(policy)) for each, policy in known]
    )


def _replay(given: _Given, message_topic: str | None, job: Job) -> Tally:
    reader = Reader(topics=[message_topic] if message_topic else ())
    job, tally = replace(job, reader=reader.for_topic(job.fanout.topic)), Tally()
    every: Iterable[Any] = [given] if isinstance(given, str | os.PathLike | Mapping) else given
    for are_paths, run in groupby(every, lambda each: isinstance(each, str | os.PathLike)):
        if are_paths:
            paths, names = list(map(os.fspath, run)), list(job.fanout.policies)
            tally.merge(job.run(without_earlier_output(find_parts(paths), paths, names)))
        else:
            events = ([each] if isinstance(each, Message) else messages(each) for each in run)
            job.route((message for event in events for message in event), tally)
    job.reader.require_one_topic(tally.log)
    return tally
