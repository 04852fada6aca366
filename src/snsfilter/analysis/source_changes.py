"""Compare two versions of a source, in each environment that either names."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from snsfilter.analysis.changes import Change, diff_subscriptions
from snsfilter.analysis.coverage import EnvironmentCoverage
from snsfilter.analysis.doubts import Doubts
from snsfilter.analysis.fingerprints import of_filter
from snsfilter.analysis.moves import moved_roots
from snsfilter.analysis.pairing import possibly_on
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.renames import readdressed
from snsfilter.analysis.sides import Version, stack_pairs
from snsfilter.analysis.unread_changes import unread_changes
from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sns import Subscription
from snsfilter.sns.arn import looks_like_arn
from snsfilter.sources.select import ChoiceError, on_topics, topics_called
from snsfilter.sources.stack import Stack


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


class _Comparison:
    def __init__(self, old: Version, new: Version, before: Stack, after: Stack) -> None:
        self._old, self._new, self._before, self._after = old, new, before, after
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
        coverage = EnvironmentCoverage(
            self._old, self._new, self._before, self._after, self._environment
        )
        before = coverage.of(old, self._old, self._before)
        after = coverage.of(new, self._new, self._after)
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
        doubts = Doubts(self._old, self._new, self._before, self._after, moved)
        changes = [doubts.applied_to(self._maybe_unread(each)) for each in changes]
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

    def _moved(self, old: list[Subscription], new: list[Subscription]) -> dict[str, str]:
        return moved_roots(self._old.orphans(old, self._new), self._new.orphans(new, self._old))

    def _moves_in(self, label: str) -> dict[str, str]:
        was, now = (x.moves() if (x := side.root(label)) else {} for side in (self._old, self._new))
        return {old: new for old, new in now.items() if old not in was}

    def _maybe_unread(self, change: Change) -> Change:
        if change.relation is Relation.REMOVED and change.may_lose and self._has_new_unread:
            unproved = replace(change, lost=None, lost_values=())
            return unproved.doubted("it was not found, but it may be in what was not read")
        return change


def _watched_changes(old: Version, new: Version) -> Iterator[Change]:
    """Only where both versions depend on the setting: else a subscription is new or gone."""
    for label in (label for label in new.source.roots if label in old.source.roots):
        was, now = old.source.roots[label].watched, new.source.roots[label].watched
        for name in (name for name in now if name in was):
            before, after = old.unreads.keyed(was[name]), new.unreads.keyed(now[name])
            # One more value, beside those that stay, is of a new deployment.
            if not (before and before.keys() <= after.keys()):
                yield from unread_changes(before, after)
