"""Which of a queue's messages are handed out next: the oldest, or in FIFO a group's first."""

from __future__ import annotations

from bisect import insort
from collections import OrderedDict, deque
from heapq import heapify, heappop, heappush
from itertools import islice, takewhile

from snsfilter.broker.messages import READY, QueuedMessage


class OldestFirst:
    def __init__(self, messages: dict[int, QueuedMessage]) -> None:
        self._messages = messages
        self._ready: list[int] = []  # A heap, which may still name messages that have left.

    def changed(self, message: QueuedMessage) -> None:
        if message.state == READY:
            heappush(self._ready, message.number)

    add = changed

    def remove(self, message: QueuedMessage) -> None:
        if len(self._ready) > 2 * len(self._messages) + 64:
            self._ready = [number for number in self._ready if number in self._messages]
            heapify(self._ready)

    def take(self, most: int) -> list[QueuedMessage]:
        """The caller must hide or remove each of them."""
        taken: list[QueuedMessage] = []
        ready, messages = self._ready, self._messages
        while ready and len(taken) < most:
            message = messages.get(heappop(ready))
            if message and message.state == READY and message not in taken:
                taken.append(message)
        return taken


class ByGroup:
    """A group is open while its first message is visible. Open groups take turns."""

    def __init__(self) -> None:
        self._groups: dict[str | None, deque[QueuedMessage]] = {}
        self._open: OrderedDict[str | None, None] = OrderedDict()

    def add(self, message: QueuedMessage) -> None:
        group = self._groups.setdefault(message.group, deque())
        if group and group[-1].number > message.number:
            insort(group, message, key=lambda each: each.number)
        else:
            group.append(message)
        self.changed(message)

    def changed(self, message: QueuedMessage) -> None:
        group = self._groups.get(message.group)
        if group and group[0].state == READY:
            self._open[message.group] = None
        else:
            self._open.pop(message.group, None)

    def remove(self, message: QueuedMessage) -> None:
        group = self._groups[message.group]
        group.remove(message)
        if not group:
            del self._groups[message.group]
        self.changed(message)

    def take(self, most: int) -> list[QueuedMessage]:
        taken: list[QueuedMessage] = []
        for name in self._open:
            first = islice(self._groups[name], most - len(taken))
            taken += takewhile(lambda message: message.state == READY, first)
            if len(taken) == most:
                break
        return taken
