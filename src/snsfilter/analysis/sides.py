"""One version of a source, and the stacks of two that are compared with each other."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from msgspec import Struct

from snsfilter.analysis.identity import is_deployed
from snsfilter.analysis.moves import Orphans
from snsfilter.analysis.unread_changes import Unreads
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription
from snsfilter.sns.arn import looks_like_arn
from snsfilter.sources.environments import Source
from snsfilter.sources.resources import Root
from snsfilter.sources.stack import Stack
from snsfilter.sources.terraform import is_terraform


class Version(Struct, frozen=True, dict=True):
    """A source as it was read from `path`."""

    source: Source
    path: Path
    edited: Collection[str] | None = None
    """If given, SNS reaches the other roots' endpoints alike in both versions."""

    def deployed(self, stack: Stack) -> list[Subscription]:
        found = stack.subscriptions if self.edited is None else stack.reached_in(self.edited)
        return [each for each in found if each.deployed]

    def root(self, label: str) -> Root | None:
        """That of a single file has no label."""
        roots = self.source.roots
        return roots.get(label) if label or len(roots) != 1 else next(iter(roots.values()))

    def knows_policy_of(self, subscription: Subscription) -> bool:
        """In any environment. By its name, since Serverless may put the stage in its address."""
        named = map(self.source.stack_as, self.source.roots[subscription.root].environments)
        return any(
            (each.root, each.name) == (subscription.root, subscription.name)
            and not isinstance(each.filter.text, Unknown)
            for stack in chain([self.source.default], named)
            for each in stack.written
        )

    def orphans(self, subscriptions: Sequence[Subscription], other: Version) -> Orphans:
        """The roots that the other version lacks."""
        held = defaultdict(list)
        for each in subscriptions if other.is_folder else ():
            if each.root not in other.source.roots:
                held[each.root].append(each)
        return {
            label: (self.source.roots[label], each)
            for label, each in held.items()
            if not _holds_code(other.path / label)
        }

    @cached_property
    def is_folder(self) -> bool:
        return os.path.isdir(self.path)

    @cached_property
    def is_listing(self) -> bool:
        subscriptions = self.source.default.written
        return looks_like_arn(self.path) or (
            bool(subscriptions) and all(map(is_deployed, subscriptions))
        )

    @cached_property
    def unreads(self) -> Unreads:
        return Unreads(self.path)

    @cached_property
    def roots_with_environments(self) -> frozenset[str]:
        names = (each for each in self.source.environments[1:] if "=" not in each)
        stacks = map(self.source.stack_as, names)
        return frozenset().union(*(each.own_roots for each in stacks))


def _holds_code(path: Path) -> bool:
    """A folder may stay for the sake of its other files."""
    return any(map(is_terraform, os.listdir(path))) if os.path.isdir(path) else os.path.exists(path)


def stack_pairs(
    old: Version, new: Version, environment: str | None
) -> Iterator[tuple[Stack, Stack]]:
    before, after = old.source, new.source
    if environment is not None:
        name = (before if before.has(environment) else after).stack(environment).environment
        one, other = (
            x.stack(environment, keeps_doubtful=True) if x.has(environment) else x.stack_as(name)
            for x in (before, after)
        )
        yield one, other
    elif old.is_listing != new.is_listing:
        listing, written = (before, after) if old.is_listing else (after, before)
        for stack in _holding(listing.default, written):
            yield (listing.default, stack) if old.is_listing else (stack, listing.default)
    else:
        yield before.default, after.default
        names = dict.fromkeys([*after.environments[1:], *before.environments[1:]])
        for name in sorted(names, key=lambda name: name.count("=")):
            naming = {*before.naming(name), *after.naming(name)}
            yield before.stack_as(name, naming), after.stack_as(name, naming)


def _holding(listing: Stack, written: Source) -> list[Stack]:
    """What is deployed is one environment: those with its topics, unless all have them."""
    every = list(map(written.stack, written.environments))
    holding = [
        stack
        for stack in every
        if any(x.name and x.is_same(y) for x in stack.topics for y in listing.topics)
    ]
    return holding if 0 < len(holding) < len(every) else every[:1]
