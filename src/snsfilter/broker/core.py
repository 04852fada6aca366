"""The broker: all that the endpoint holds."""

from __future__ import annotations

from snsfilter.broker import limits
from snsfilter.broker.clock import Clock
from snsfilter.broker.deduplication import Deduplication
from snsfilter.broker.errors import invalid_value
from snsfilter.broker.memory import Memory
from snsfilter.broker.moves import Moves
from snsfilter.broker.queues import Queues
from snsfilter.broker.store import Record, Store
from snsfilter.broker.topics import TopicOptions, Topics
from snsfilter.broker.topics.posts import Sender

DEFAULT_ACCOUNT = "123456789012"


class Broker:
    """Not thread-safe. Call `store.load()` first, and `store.commit()` after each change."""

    kind = "clock"
    number = 0

    def __init__(
        self,
        clock: Clock,
        store: Store,
        memory_limit: int = limits.MEMORY_BYTES,
        options: TopicOptions = TopicOptions(),  # noqa: B008
        sender: Sender = lambda request, answered: None,
        url: str = "",
    ) -> None:
        self.clock = clock
        self.store = store
        self.memory = Memory(memory_limit)
        self.deduplication = Deduplication(clock, store, self.memory)
        self.queues = Queues(clock, store, self.memory, self.deduplication)
        self.moves = Moves(self.queues)
        self.topics = Topics(self.queues, options, sender, url)
        store.restorers[self.kind] = self._restore

    def advance(self, seconds: float) -> None:
        """Move the clock on, and run the timers that fall due."""
        if type(seconds) not in (int, float) or not 0 <= seconds <= limits.CLOCK_SECONDS:
            raise invalid_value("advance by a number of seconds, from 0 to a hundred years")
        if self.clock.offset + seconds > limits.CLOCK_SECONDS:
            raise invalid_value("the clock cannot be more than a hundred years ahead")
        self.store.save(self)
        self.clock.advance(seconds)

    def record(self) -> Record:
        """How far the clock is ahead, since time must not run backwards after a restart."""
        return self.clock.offset

    def _restore(self, number: int, record: Record | None) -> None:
        self.clock.offset = record or 0.0
