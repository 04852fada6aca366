"""Compare two versions of a source, in each environment that either names."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from snsfilter.analysis.changes import Change, diff_subscriptions
from snsfilter.analysis.fingerprints import of_filter
from snsfilter.analysis.identity import ends_of, is_deployed, real_endpoint
from snsfilter.analysis.moves import Orphans, moved_roots, other_place
from snsfilter.analysis.pairing import possibly_on
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.renames import readdressed
from snsfilter.analysis.unread_changes import Unreads, unread_changes
from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription
from snsfilter.sns.arn import looks_like_arn
from snsfilter.sources.documents.nodes import unknowns_in
from snsfilter.sources.environments import Source
from snsfilter.sources.resources import NAME_PROPERTIES, By, Kind, Reference, Root
from snsfilter.sources.select import ChoiceError, on_topics, topics_called
from snsfilter.sources.stack import Stack
from snsfilter.sources.terraform import is_terraform

_PLACES = (
    "TopicName",
    "QueueName",
    "FunctionName",
    "Region",
    "ProviderRole",
    "ProviderProfile",
    "StackName",
)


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


class Compared(NamedTuple):
    """One environment. `old` and `new` have all that is deployed in it, changed or not."""

    environment: str
    old: list[Subscription]
    new: list[Subscription]
    changes: list[Change]
    old_stack: Stack
    new_stack: Stack
    left_out: int = 0
    """Subscriptions of other topics than a deployed one."""
    moved: Mapping[str, str] = {}
    """The new path of each root that has another."""


def diff_sources(
    old: Version, new: Version, environment: str | None = None, topics: Sequence[str] = ()
) -> list[Compared]:
    """Raises `InputError` if the edit cannot be deployed, or a side lacks what is asked for."""
    found: list[Compared] = []
    lacking = None
    told: set[Span | None] = set()
    reported: set[Hashable] = set()
    for before, after in stack_pairs(old, new, environment):
        comparison = _Comparison(old, new, before, after)
        try:
            compared = comparison.on(topics)
        except ChoiceError as error:
            lacking = lacking or error
            continue
        # A file that is not read is the same file in every environment.
        unread = [each for each in comparison.unread if each.unread not in told]
        told.update(each.unread for each in unread)
        news = [x for x in compared.changes if _is_news(x, after.environment, reported)]
        changes = [replace(x, environment=after.environment) for x in (*news, *unread)]
        found.append(compared._replace(changes=changes))
    if lacking and not found:
        raise lacking
    return found


def _is_news(change: Change, environment: str, reported: set[Hashable]) -> bool:
    """What a switch does not bear on is told once, in the environment that it is tried over."""
    sides = [
        (x.root, x.address, of_filter(x.filter)) if x else None for x in (change.old, change.new)
    ]
    base = ",".join(part for part in environment.split(",") if "=" not in part)
    key = *sides, change.relation, change.notes
    is_told = "=" in environment and ((base, key) in reported if base else key in reported)
    reported.update((key, (base, key)))
    return not is_told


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


class _Comparison:
    def __init__(self, old: Version, new: Version, before: Stack, after: Stack) -> None:
        self._old, self._new, self._before, self._after = old, new, before, after
        self._places: dict[tuple[Root, Root], str | None] = {}
        self._environment = (before if new.is_listing else after).environment
        shared = set(before.problems.unread).intersection(after.problems.unread)
        keyed = [
            version.unreads.keyed(each for each in stack.problems.unread if each not in shared)
            for version, stack in ((old, before), (new, after))
        ]
        self.unread = list(unread_changes(*keyed))
        if after is new.source.default:
            self.unread += _watched_changes(old, new)
        self._has_new_unread = bool({name for name, _ in keyed[1]} - {name for name, _ in keyed[0]})

    def on(self, topics: Sequence[str]) -> Compared:
        """Raises `ChoiceError` if neither side has the topic."""
        old, new = self._chosen(topics)
        count = len(old) + len(new)
        if not topics and looks_like_arn(self._old.path) != looks_like_arn(self._new.path):
            arn = str(next(filter(looks_like_arn, (self._old.path, self._new.path))))
            old, new = possibly_on(arn, old), possibly_on(arn, new)
        moved = self._moved(old, new)
        arns = {each.subscribed_to.arn for each in (*old, *new)} - {None}
        before = self._covered(old, self._old, self._before)
        after = self._covered(new, self._new, self._after)
        try:
            changes = diff_subscriptions(
                readdressed(before, after, self._moves_in),
                after,
                one_topic=len(topics) > 1 or (bool(topics) and len(arns) < 2),
                moved=moved,
            )
        except InputError as error:
            if self._after is self._new.source.default:
                raise
            raise InputError(f"in {quoted(self._environment)}, {error.cause}", error.span) from None
        changes = [self._doubted(each, moved) for each in changes]
        return Compared(
            self._environment,
            old,
            new,
            changes,
            self._before,
            self._after,
            count - len(old) - len(new),
            moved,
        )

    def _chosen(self, topics: Sequence[str]) -> tuple[list[Subscription], list[Subscription]]:
        """Each side may know only some of the names, but to know none would hide all its losses."""
        sides, errors = [], {}
        versions = ("old", self._old, self._before), ("new", self._new, self._after)
        for which, version, stack in versions:
            side = version.deployed(stack)
            if topics and any(each.topic for each in side):
                known = []
                for name in topics:
                    try:
                        topics_called([name], side, stack.topics)
                        known.append(name)
                    except ChoiceError as error:
                        errors[which] = error
                if known:
                    errors.pop(which, None)
                side = on_topics(side, known, stack.topics) if known else []
            sides.append(side)
        for which, lack in errors.items():
            raise InputError(f"in the {which} source, {lack}") if any(sides) else lack
        return sides[0], sides[1]

    def _covered(
        self, side: list[Subscription], version: Version, stack: Stack
    ) -> list[Subscription]:
        """Those that are compared in this environment, and not in another."""
        others = (self._after if stack is self._before else self._before).own_roots
        is_any_root = not (self._old.is_folder and self._new.is_folder)
        return [
            replace(each, root="") if is_any_root and not version.is_folder else each
            for each in side
            if each.root in stack.own_roots
            or (
                (each.root in others or is_any_root)
                and self._is_deployed_here(each, version, stack)
            )
        ]

    def _is_deployed_here(self, subscription: Subscription, version: Version, stack: Stack) -> bool:
        """Of one whose root does not name this environment, though the other version's does.

        If the root names others, and has no values for this one, the environment is new or gone.
        """
        default = version.source.default
        parameters = version.source.roots[subscription.root].parameters
        switches = (re.split("[.=]", x)[0] for x in self._environment.split(",") if "=" in x)
        if version is self._old and not all(map(parameters.declares, switches)):
            return False  # Nobody has yet set what did not exist.
        if subscription.root not in version.roots_with_environments:
            return not (version is self._old and self._is_beside_default(subscription))
        if stack is default:
            return version is self._new
        if stack.resource_of(subscription) is default.resource_of(subscription):
            return False
        return not (
            isinstance(subscription.filter.text, Unknown) and version.knows_policy_of(subscription)
        )

    def _is_beside_default(self, old: Subscription) -> bool:
        """Whether a root's first `.tfvars` file makes another subscription than its defaults do."""
        usual, source = self._old.source.default, self._new.source
        root = source.roots.get(old.root)
        name = self._environment.partition(",")[0]
        if not (root and root.is_default_deployed and name in root.files_of_values):
            return False
        if self._before.resource_of(old) is not usual.resource_of(old):
            return False
        here, by_default = (
            [
                (*ends_of(each), *map(each.spelled.get, _PLACES))
                for each in stack.written
                if each.deployed and (each.root, each.address) == (old.root, old.address)
            ]
            for stack in (self._after, source.default)
        )
        return bool(here and by_default and here != by_default)

    def _moved(self, old: list[Subscription], new: list[Subscription]) -> dict[str, str]:
        return moved_roots(self._old.orphans(old, self._new), self._new.orphans(new, self._old))

    def _moves_in(self, label: str) -> dict[str, str]:
        was, now = (x.moves() if (x := side.root(label)) else {} for side in (self._old, self._new))
        return {old: new for old, new in now.items() if old not in was}

    def _doubted(self, change: Change, moved: Mapping[str, str]) -> Change:
        if change.relation is Relation.REMOVED and change.may_lose and self._has_new_unread:
            doubted = replace(change, relation=Relation.UNKNOWN, lost=None, lost_values=())
            return doubted.noting("it was not found, but it may be in what was not read")
        if (
            change.old
            and change.new
            and not change.may_lose
            and (
                note := self._rewritten(change.old, change.new)
                or self._displaced(change.old, change.new, moved)
            )
        ):
            return replace(change, relation=Relation.UNKNOWN, may_lose=True).noting(note)
        return change

    def _displaced(
        self, old: Subscription, new: Subscription, moved: Mapping[str, str]
    ) -> str | None:
        is_one_root = moved.get(old.root, old.root) == new.root or not (old.root and new.root)
        before, after = self._old.root(old.root), self._new.root(new.root)
        if not (
            is_one_root
            and before
            and after
            and before.parameters.is_terraform == after.parameters.is_terraform
        ):
            return None
        if (before, after) not in self._places:
            self._places[before, after] = other_place(before, after)
        return self._places[before, after]

    @cached_property
    def _undeclared(self) -> set[str | None]:
        """The real names of the queues and functions that only the old version declares."""
        old, new = self._old.source.roots, self._new.source.roots
        before, after = (
            {
                each.text(NAME_PROPERTIES[kind])
                for root in stack.roots
                for kind in (Kind.QUEUE, Kind.FUNCTION)
                for each in (
                    stack.resources(kind, root) if old.get(root) is not new.get(root) else ()
                )
                if each.exists
            }
            for stack in (self._before, self._after)
        )
        return before - after

    def _rewritten(self, old: Subscription, new: Subscription) -> str | None:
        """Says so if the edit changes what it takes from another root."""
        target = new.target
        if (
            target
            and target.root is None
            and target.real_name
            and target.real_name in self._undeclared
        ):
            return f"{quoted(target.name)} is no longer declared, and may be deleted"
        resource = self._after.resource_of(new)
        # Where AWS's own names are known on both sides, they have been compared.
        is_compared = {
            "TopicArn": all(each.subscribed_to.real_name for each in (old, new)),
            "Endpoint": all(map(real_endpoint, (old, new))),
        }
        for key in ("FilterPolicy", "FilterPolicyScope", *is_compared):
            value = resource and resource.value(key)
            for each in unknowns_in(value) if value else ():
                if isinstance(each, Reference) and each.by is By.SHARED_NAME:
                    sides = self._before, self._after
                    was, now = (set(x.shared_values.get(each.name, ())) for x in sides)
                    if was and not now:
                        return f"it reads {quoted(each.name)}, which is no longer written"
                    if (was - now and not is_compared[key]) if key in is_compared else was != now:
                        return f"it reads {quoted(each.name)}, which changes"
        return None


def _watched_changes(old: Version, new: Version) -> Iterator[Change]:
    """Only where both versions depend on the setting: else a subscription is new or gone."""
    for label in (label for label in new.source.roots if label in old.source.roots):
        was, now = old.source.roots[label].watched, new.source.roots[label].watched
        for name in (name for name in now if name in was):
            before, after = old.unreads.keyed(was[name]), new.unreads.keyed(now[name])
            # One more value, beside those that stay, is of a new deployment.
            if not (before and before.keys() <= after.keys()):
                yield from unread_changes(before, after)
