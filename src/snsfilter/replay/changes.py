"""Count the recorded messages that each changed subscription loses and gains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from snsfilter.analysis import Change, Relation
from snsfilter.analysis.usable import Unusable, usable_policy
from snsfilter.replay.tally import Pairing, Sampled, Tally
from snsfilter.sns import Subscription


@dataclass(frozen=True, slots=True)
class Effect:
    lost: Sampled = field(default_factory=Sampled)
    gained: Sampled = field(default_factory=Sampled)


class Effects:
    """The counts of a replay through `subscriptions`, which are the old and the new together.

    `by_change` has None for a change whose policies cannot both be run.
    """

    def __init__(self, changes: Sequence[Change]) -> None:
        self.subscriptions: list[Subscription] = []
        self.by_change: list[Effect | None] = []
        self._sides: list[tuple[Sampled, int | None]] = []
        for change in changes:
            sides = [each for each in (change.old, change.new) if each]
            can_run = not any(isinstance(usable_policy(each), Unusable) for each in sides)
            lacks_old = change.relation is Relation.UNKNOWN and change.old is None
            self.by_change.append(self._watch(change) if can_run and not lacks_old else None)

    def _watch(self, change: Change) -> Effect:
        effect, start = Effect(), len(self.subscriptions)
        is_paired = change.old and change.new
        if change.old:
            self.subscriptions.append(replace(change.old, name=f"{change.old.name} (old)"))
            self._sides.append((effect.lost, start + 1 if is_paired else None))
        if change.new:
            self.subscriptions.append(replace(change.new, name=f"{change.new.name} (new)"))
            self._sides.append((effect.gained, start if is_paired else None))
        return effect

    @property
    def pairing(self) -> Pairing:
        return Pairing({index: other for index, (_, other) in enumerate(self._sides)})

    def add(self, tally: Tally) -> None:
        for index, found in tally.exclusive.items():
            self._sides[index][0].add(found.count, found.first)
