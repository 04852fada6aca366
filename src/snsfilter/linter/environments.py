"""Decide what lint checks in each environment, so that each thing is checked where it is real."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct, field

from snsfilter.linter.finding import Coverage
from snsfilter.linter.policy_variant import PolicyVariant, variants_of
from snsfilter.linter.registry import LintedTopic
from snsfilter.linter.spans import SourceLines
from snsfilter.sns import Subscription
from snsfilter.sources import Source, Stack
from snsfilter.sources.problems import Problems
from snsfilter.sources.select import UnknownTopicError, on_topics

_Identity = tuple[str, str]


def _identity(subscription: Subscription) -> _Identity:
    """The same in every environment."""
    return subscription.root, subscription.address


class LintedStack(Struct, dict=True):
    """`subscriptions` are those of the chosen topic, or all. Rules check the `covered` ones."""

    stack: Stack
    subscriptions: list[Subscription]
    lines: SourceLines
    is_whole: bool
    """No topic was chosen."""
    covered: list[Subscription] = field(default_factory=list)
    spare_arms: set[PolicyVariant] = field(default_factory=set)
    """Arms that no environment takes, and that are checked with this one's values."""
    _variants: dict[str, list[PolicyVariant]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.stack.environment

    @property
    def own(self) -> list[Subscription]:
        """The others belong to roots that another environment covers."""
        return [each for each in self.subscriptions if each.root in self.stack.own_roots]

    @cached_property
    def by_name(self) -> dict[str, Subscription]:
        return {each.name: each for each in self.subscriptions}

    def variants(self, subscription: Subscription) -> list[PolicyVariant]:
        if subscription.name not in self._variants:
            self._variants[subscription.name] = variants_of(subscription, self.lines)
        return self._variants[subscription.name]

    def checked_variants(self, subscription: Subscription) -> list[PolicyVariant]:
        every = self.variants(subscription)
        return [each for each in every if each.arms.is_possible or each in self.spare_arms]

    def deployed_variants(self, subscriptions: Iterable[Subscription]) -> list[PolicyVariant]:
        """Those that have a policy."""
        every = (self.checked_variants(each) for each in subscriptions if each.deployed)
        return [each for variants in every for each in variants if each.has_policy]

    def topics(self) -> Iterator[LintedTopic]:
        """Each that a covered root declares or subscribes to, with the subscriptions of all roots.

        Subscriptions that name no topic share one with the others of their file.
        """
        grouped: defaultdict[tuple[str | None, str | None], list[Subscription]] = defaultdict(list)
        for each in self.subscriptions:
            if each.deployed:
                grouped[each.topic, each.span.file if each.span and not each.topic else None] += [
                    each
                ]
        own = self.stack.own_roots
        for on_it in grouped.values():
            topic = on_it[0].subscribed_to
            if topic.root in own or any(each.root in own for each in on_it):
                yield LintedTopic(topic, on_it, self.deployed_variants(on_it), self.stack)
        for topic in self.stack.topics if self.is_whole else ():
            if topic.root in own and (topic.name, None) not in grouped:
                yield LintedTopic(topic, [], [], self.stack)

    def files(self) -> Iterator[str]:
        """Those in which a subscription, its policy, its topic or its queue is written."""
        for each in self.covered:
            spans = [each.span, each.filter.span, each.subscribed_to.span]
            spans += (part.span for part in (each.target, each.dead_letter_queue) if part)
            yield from (span.file for span in spans if span)
            yield from (variant.file for variant in self.variants(each))


def linted_stacks(
    source: Source, environment: str | None, topics: Sequence[str], lines: SourceLines
) -> list[LintedStack]:
    """Raises `ChoiceError` for an environment that the source lacks, or a topic that all lack."""
    stacks, errors = [], []
    for stack in source.stacks(environment):
        chosen = stack.subscriptions
        try:
            chosen = on_topics(chosen, topics, stack.topics) if topics else chosen
        except UnknownTopicError as error:
            errors.append(error)
        else:
            stacks.append(LintedStack(stack, chosen, lines, is_whole=not topics))
    if not stacks:
        raise errors[0]
    for linted in stacks:
        linted.covered += (each for each in linted.own if each.deployed)
    if environment is None:
        _cover_what_none_deploys(stacks)
    return stacks


def _cover_what_none_deploys(stacks: Sequence[LintedStack]) -> None:
    """A subscription or an arm may be deployed with values that no file names."""
    covered = {_identity(each) for linted in stacks for each in linted.covered}
    for linted in stacks:
        spare = [each for each in linted.own if _identity(each) not in covered]
        linted.covered += spare
        covered.update(map(_identity, spare))
    variants = [
        (linted, variant, (_identity(subscription), variant.arms.taken))
        for linted in stacks
        for subscription in linted.covered
        for variant in linted.variants(subscription)
    ]
    checked = {key for _, variant, key in variants if variant.arms.is_possible}
    for linted, variant, key in variants:
        if key not in checked:
            checked.add(key)
            linted.spare_arms.add(variant)


def coverages(stacks: Sequence[LintedStack]) -> Iterator[Coverage]:
    """One for each subscription that has a policy in some environment."""
    found: defaultdict[_Identity, set[Coverage]] = defaultdict(set)
    for linted in stacks:
        for each in linted.covered:
            for variant in linted.checked_variants(each):
                if variant.has_policy:
                    found[_identity(each)].add(variant.coverage)
    return (Coverage.PARTIAL if len(kinds) > 1 else kinds.pop() for kinds in found.values())


def source_problems(source: Source, stacks: Sequence[LintedStack]) -> Problems:
    """Of all environments. A subscription is switched off only if none deploys it."""
    problems = Problems()
    for linted in stacks:
        problems += linted.stack.problems
    problems.unread += source.outside_values()
    problems = problems.distinct()
    deployed = (each for linted in stacks for each in linted.stack.subscriptions if each.deployed)
    places = {span for each in deployed for span in (each.span, each.filter.span)}
    problems.switched_off[:] = [span for span in problems.switched_off if span not in places]
    return problems
