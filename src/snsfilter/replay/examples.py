"""A bounded set of example messages, evenly spread over any number of them."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field, replace
from random import Random

from snsfilter.fanout import Faults
from snsfilter.sns import Message
from snsfilter.sns.publish import size

MOST_OF_A_FAULT = 5
_MOST_BYTES = 8 << 20


@dataclass(slots=True)
class Examples:
    """One message of every `stride`, which doubles whenever there would be too many.

    Which one is left to seeded chance, since traffic may repeat with the same period.
    """

    most: int = 0
    takes_first: bool = False
    """In place of a spread, since only the first messages are the same however work is shared."""
    spread: list[Message] = field(default_factory=list)
    """In the order of the input."""
    rare: dict[int, list[Message]] = field(default_factory=dict)
    """The first messages with each set of the engine's fault flags."""
    stride: int = 1
    _next: int = field(default=0, compare=False)
    _bytes: int = 0
    _chance: Random = field(default_factory=lambda: Random(0), compare=False, repr=False)

    def unwanted(self, routed: int) -> int:
        """How many more messages will pass before the next one for the spread."""
        return self._next - routed if self.most and not self._is_closed else sys.maxsize

    @property
    def _is_closed(self) -> bool:
        return self.takes_first and (len(self.spread) == self.most or self._bytes > _MOST_BYTES)

    def wants(self, faults: Faults) -> list[int]:
        """Those of a message's sets of fault flags that have too few examples."""
        if not self.most:
            return []
        found = {faults} if isinstance(faults, int) else {flags for _, flags in faults}
        return [each for each in found if each and len(self.rare.get(each, ())) < MOST_OF_A_FAULT]

    def offer(self, message: Message, faults: Faults, routed: int) -> None:
        """`routed` messages came before this one. It loses its record, which can be far larger."""
        message.record = None
        for flags in self.wants(faults):
            self.rare.setdefault(flags, []).append(message)
        if not self.unwanted(routed):
            self._add(message)
            start = (routed // self.stride + 1) * self.stride
            self._next = start + self._chance.randrange(self.stride)

    def merge(self, later: Examples, lines_before: int) -> None:
        self.most = max(self.most, later.most)
        self.takes_first |= later.takes_first
        for flags, messages in later.rare.items():
            found = self.rare.get(flags, []) + [_moved(each, lines_before) for each in messages]
            self.rare[flags] = found[:MOST_OF_A_FAULT]
        while self.stride < later.stride:
            self._thin()
        for message in later.spread:
            if not self._is_closed and self._chance.randrange(self.stride) < later.stride:
                self._add(_moved(message, lines_before))

    def _add(self, message: Message) -> None:
        self.spread.append(message)
        self._bytes += _weight(message)
        if not self.takes_first and (len(self.spread) > self.most or self._bytes > _MOST_BYTES):
            self._thin()

    def _thin(self) -> None:
        pairs = (self.spread[at : at + 2] for at in range(0, len(self.spread), 2))
        self.spread = list(map(self._chance.choice, pairs))
        self._bytes = sum(map(_weight, self.spread))
        self.stride *= 2


def _weight(message: Message) -> int:
    return size(message.body, message.attributes) if message.attributes else len(message.body)


def _moved(message: Message, lines_before: int) -> Message:
    return replace(message, line=message.line and message.line + lines_before)
