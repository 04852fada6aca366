"""Count the recorded messages that each changed subscription loses and gains."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

from msgspec import Struct, field

from snsfilter.analysis import Change, Relation
from snsfilter.analysis.usable import Unusable, usable_policy
from snsfilter.fanout import Fanout
from snsfilter.replay.tally import Pairing, Sampled, Tally
from snsfilter.sns import Subscription, Topic


class Effect(Struct, frozen=True):
    lost: Sampled = field(default_factory=Sampled)
    gained: Sampled = field(default_factory=Sampled)


class Effects:
    """One replay through the old and the new subscriptions together, each under its own limits.

    `by_change` has None for a change whose two sides cannot both be run. `max_size` stands in for
    the size limit of both.
    """

    def __init__(self, changes: Sequence[Change], max_size: int | None = None) -> None:
        self._max_size = max_size
        self._subscriptions: dict[str, Subscription] = {}
        self._sides: list[tuple[Sampled, int | None]] = []
        self._watched: dict[Hashable, Effect] = {}
        sides = [each for change in changes for each in (change.old, change.new) if each]
        self._topic = sides[-1].subscribed_to if sides else Topic()
        self._largest = max(map(self._limit, sides), default=None)
        self.by_change = [self._watch(each) if self._can_run(each) else None for each in changes]

    @property
    def fanout(self) -> Fanout:
        return Fanout(self._subscriptions.values(), self._topic.limited_to(self._largest))

    @property
    def pairing(self) -> Pairing:
        limits = enumerate(map(self._limit, self._subscriptions.values()))
        return Pairing(
            {index: other for index, (_, other) in enumerate(self._sides)},
            {index: limit for index, limit in limits if limit != self._largest},
        )

    def add(self, tally: Tally) -> None:
        for index, found in tally.exclusive.items():
            self._sides[index][0].add(found.count, found.first)

    def _can_run(self, change: Change) -> bool:
        sides = [each for each in (change.old, change.new) if each]
        if change.relation is Relation.UNKNOWN and len(sides) < 2:
            return False
        # One replay has one set of Publish's rules.
        kinds = {each.subscribed_to.fifo for each in sides} | {self._topic.fifo}
        is_usable = not any(isinstance(usable_policy(each), Unusable) for each in sides)
        return is_usable and not kinds >= {True, False}

    def _watch(self, change: Change) -> Effect:
        """What did not change, or changes alike in several environments, costs no more."""
        before, after = (each and self._behaviour(each) for each in (change.old, change.new))
        if (before, after) in self._watched:
            return self._watched[before, after]
        effect = self._watched[before, after] = Effect()
        start, is_paired = len(self._subscriptions), before and after
        if change.old and before != after:
            self._add(change.old, "old", effect.lost, start + 1 if is_paired else None)
        if change.new and before != after:
            self._add(change.new, "new", effect.gained, start if is_paired else None)
        return effect

    def _add(self, side: Subscription, which: str, counts: Sampled, other: int | None) -> None:
        name = f"{side.name} ({which})"
        if name in self._subscriptions:
            name = f"{side.name} ({which}, {len(self._subscriptions)})"
        self._subscriptions[name] = replace(side, name=name)
        self._sides.append((counts, other))

    def _behaviour(self, side: Subscription) -> Hashable:
        delivery = side.protocol, side.raw_delivery, side.confirmed, side.unreachable
        return side.filter.text, side.filter.scope, *delivery, self._limit(side)

    def _limit(self, side: Subscription) -> int:
        return side.subscribed_to.limited_to(self._max_size).max_size
