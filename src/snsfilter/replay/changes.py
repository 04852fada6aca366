"""Count the recorded messages that each changed subscription loses and gains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from snsfilter.analysis import Change, Relation
from snsfilter.analysis.usable import Unusable, usable_policy
from snsfilter.base.errors import Span
from snsfilter.sns import Message, Subscription


@dataclass(slots=True)
class Sampled:
    """How many messages, and where the first of them is."""

    count: int = 0
    first: Span | None = None

    def add(self, message: Message) -> None:
        self.count += 1
        self.first = self.first or message.place


@dataclass(frozen=True, slots=True)
class Effect:
    lost: Sampled = field(default_factory=Sampled)
    gained: Sampled = field(default_factory=Sampled)


class Effects:
    """The sink of a replay through `subscriptions`, which are the old and the new together.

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

    def add(self, message: Message, receivers: Sequence[int]) -> None:
        received = set(receivers)
        for index in received:
            sampled, other_side = self._sides[index]
            if other_side not in received:
                sampled.add(message)
