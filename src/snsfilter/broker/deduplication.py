"""The five minutes in which a FIFO queue or topic remembers each deduplication ID."""

from __future__ import annotations

from collections import OrderedDict
from typing import NamedTuple

from snsfilter.broker import limits
from snsfilter.broker.clock import Clock, Timer
from snsfilter.broker.memory import Memory
from snsfilter.broker.store import Record, Store

_Key = tuple[int, str | None, str]


class Seen(NamedTuple):
    number: int
    key: _Key
    expires: float
    message_id: str
    sequence_number: str

    @property
    def kind(self) -> str:
        return "seen"

    def record(self) -> Record:
        return self[1:]


class Deduplication:
    """One for all owners, each of which is known by its number."""

    def __init__(self, clock: Clock, store: Store, memory: Memory) -> None:
        self._clock = clock
        self._memory = memory
        self._store = store
        self._by_key: dict[_Key, Seen] = {}
        self._by_number: OrderedDict[int, Seen] = OrderedDict()
        self._timer: Timer | None = None
        store.restorers["seen"] = self._restore

    def find(self, owner: int, group: str | None, deduplication_id: str) -> Seen | None:
        """`group` is `None` unless the scope is the message group."""
        seen = self._by_key.get((owner, group, deduplication_id))
        return seen if seen and seen.expires > self._clock.now() else None

    def add(
        self,
        owner: int,
        group: str | None,
        deduplication_id: str,
        message_id: str,
        sequence_number: str,
    ) -> None:
        expires = self._clock.now() + limits.DEDUPLICATION_SECONDS
        key = (owner, group, deduplication_id)
        seen = Seen(self._store.new_number(), key, expires, message_id, sequence_number)
        self._keep(seen)
        self._store.save(seen)

    def clear(self, owner: int) -> None:
        for seen in [seen for seen in self._by_number.values() if seen.key[0] == owner]:
            self._forget(seen)
            self._store.delete(seen)

    def _keep(self, seen: Seen) -> None:
        self._by_key[seen.key] = self._by_number[seen.number] = seen
        self._memory.used += limits.DEDUPLICATION_BYTES
        if self._timer is None:
            self._timer = self._clock.call_at(seen.expires, self._expire)

    def _forget(self, seen: Seen) -> None:
        del self._by_number[seen.number]
        self._memory.used -= limits.DEDUPLICATION_BYTES
        if self._by_key.get(seen.key) is seen:
            del self._by_key[seen.key]

    def _expire(self) -> None:
        self._timer, now = None, self._clock.now()
        while self._by_number:
            seen = next(iter(self._by_number.values()))
            if seen.expires > now:
                self._timer = self._clock.call_at(seen.expires + 1, self._expire)
                return
            self._forget(seen)
            self._store.delete(seen)

    def _restore(self, number: int, record: Record | None) -> None:
        if number in self._by_number:
            self._forget(self._by_number[number])
        if record is not None:
            seen = Seen(number, tuple(record[0]), *record[1:])
            newer = self._by_key.get(seen.key)
            self._keep(seen)
            if newer and newer.number > number:
                self._by_key[seen.key] = newer
