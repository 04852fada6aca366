"""One SQS queue: delay, visibility, retention and dead letters."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from snsfilter._native import ids
from snsfilter.broker import limits, queue_settings
from snsfilter.broker.clock import Timer
from snsfilter.broker.messages import (
    DELAYED,
    GONE,
    IN_FLIGHT,
    READY,
    LateBody,
    QueueAttributes,
    QueuedMessage,
)
from snsfilter.broker.order import ByGroup, OldestFirst
from snsfilter.broker.store import Record
from snsfilter.sns.arn import Arn
from snsfilter.sns.topic import FIFO_SUFFIX

if TYPE_CHECKING:
    from snsfilter.broker.queues import Queues

_FIRST_SEQUENCE_NUMBER = 18_000_000_000_000_000_000
_SCANNED_PER_SECOND = 20_000


def sequence_number(message: QueuedMessage) -> str:
    return str(_FIRST_SEQUENCE_NUMBER + message.number)


class LiveQueue:
    kind = "queue"

    def __init__(self, owner: Queues, number: int, arn: str, created: int) -> None:
        self.number = number
        self.arn = arn
        self.partition, _, self.region, self.account, self.name = Arn.of(arn)
        self.is_fifo = self.name.endswith(FIFO_SUFFIX)
        self.created = self.modified = created
        self.attributes: dict[str, str] = {}
        """As GetQueueAttributes shows them. `configure` replaces the whole dict."""
        self.tags: dict[str, str] = {}
        self.messages: dict[int, QueuedMessage] = {}
        self.waiters: dict[Callable[[], object], None] = {}
        """Called, oldest first, when a message may have become visible. Each removes itself."""
        self._owner = owner
        self._clock, self._store, self._memory = owner.clock, owner.store, owner.memory
        self._order = ByGroup() if self.is_fifo else OldestFirst(self.messages)
        self._counts = [0, 0, 0]
        self._hidden: list[tuple[float, int]] = []  # A heap, with entries that are out of date.
        self._attempts: OrderedDict[str, tuple[float, float, list[int]]] = OrderedDict()
        self._old_scope_until = 0.0
        self._expiry: Timer | None = None
        self._wake: Timer | None = None

    def configure(self, attributes: dict[str, str]) -> None:
        scope = attributes.get("DeduplicationScope")
        if self.attributes and scope != self.attributes.get("DeduplicationScope"):
            # Recordings of SQS show the old scope still in force just after a change.
            now = self._clock.now()
            is_reverted = now < self._old_scope_until
            self._old_scope_until = 0 if is_reverted else now + limits.SCOPE_CHANGE_SECONDS
        self.attributes = attributes
        self.delay = int(attributes["DelaySeconds"])
        self.max_size = int(attributes["MaximumMessageSize"])
        self.retention = int(attributes["MessageRetentionPeriod"])
        self.wait = int(attributes["ReceiveMessageWaitTimeSeconds"])
        self.visibility = int(attributes["VisibilityTimeout"])
        self.redrive = queue_settings.redrive(attributes)
        self._deduplicates_in_group = scope == "messageGroup"
        if self.messages:
            self._expire_at(self._clock.now())

    def record(self) -> Record:
        return self.arn, self.created, self.modified, self.attributes, self.tags

    def put(
        self,
        body: str | LateBody,
        size: int,
        attributes: QueueAttributes | None,
        sender: str,
        group: str | None = None,
        deduplication_id: str | None = None,
        delay: int | None = None,
        trace: str | None = None,
    ) -> tuple[str, str | None]:
        """Add a valid message of about `size` bytes; return its ID and its sequence number.

        A FIFO queue needs both IDs, and answers a duplicate as it did the first.
        """
        now = self._clock.now()
        if deduplication_id is not None:
            scope = group if self._deduplicates_in_group != (now < self._old_scope_until) else None
            if seen := self._owner.deduplication.find(self.number, scope, deduplication_id):
                return seen.message_id, seen.sequence_number
        if delay is None:
            delay = self.delay
        size += limits.MESSAGE_OVERHEAD
        if attributes:
            size += limits.ATTRIBUTE_OVERHEAD * len(attributes)
        number = self._store.new_number()
        message = QueuedMessage(
            self, number, ids.new_id(), body, size, attributes, sender, now, now + delay, group
        )
        message.trace = trace
        if delay:
            message.state = DELAYED
        self.hold(message)
        self._store.save(message)
        if deduplication_id is None:
            return message.id, None
        message.deduplication_id, sequence = deduplication_id, sequence_number(message)
        self._owner.deduplication.add(self.number, scope, deduplication_id, message.id, sequence)
        return message.id, sequence

    def receive(
        self, most: int, visibility: int | None = None, attempt: str | None = None
    ) -> list[QueuedMessage]:
        """A repeated `attempt` gets its messages again, unless they have changed since."""
        now = self._catch_up()
        until = now + (self.visibility if visibility is None else visibility)
        if attempt is None:
            return self._receive_next(most, now, until)
        first, hidden_until, numbers = self._attempts.pop(attempt, (0.0, 0.0, []))
        received = [m for n in numbers if (m := self.messages.get(n)) and m.visible == hidden_until]
        if len(received) == len(numbers) and now < min(
            hidden_until, first + limits.DEDUPLICATION_SECONDS
        ):
            for message in received:
                self.hide(message, until)
        else:
            first, received = now, self._receive_next(most, now, until)
        if received:
            self._attempts[attempt] = first, until, [message.number for message in received]
            if len(self._attempts) > limits.RECEIVE_ATTEMPTS_KEPT:
                self._attempts.popitem(last=False)
        return received

    def next_visible(self) -> QueuedMessage | None:
        self._catch_up()
        for message in self._order.take(1):
            self._order.changed(message)
            return message
        return None

    def _receive_next(self, most: int, now: float, until: float) -> list[QueuedMessage]:
        dead_letters = self.redrive and self._owner.by_arn.get(self.redrive.target)
        if dead_letters is self:  # SQS accepts that, but the message has nowhere to go.
            dead_letters = None
        received: list[QueuedMessage] = []
        while len(received) < most and (taken := self._order.take(most - len(received))):
            for message in taken:
                if message.sent + self.retention <= now:
                    self.delete(message)
                elif dead_letters and self.redrive and message.receives >= self.redrive.receives:
                    self.move(message, dead_letters, is_dead=True)
                else:
                    message.receives += 1
                    if message.first_received is None:
                        message.first_received = now
                    self.hide(message, until)
                    received.append(message)
        return received

    def hide(self, message: QueuedMessage, until: float) -> None:
        self._counts[message.state] -= 1
        self._counts[IN_FLIGHT] += 1
        message.state, message.visible = IN_FLIGHT, until
        heappush(self._hidden, (until, message.number))
        self._order.changed(message)
        self._store.save(message)
        if self.waiters:
            self.wake_at(until)

    def delete(self, message: QueuedMessage) -> None:
        self.release(message)
        self._store.delete(message)

    def purge(self) -> None:
        for message in self.in_order():
            self.delete(message)
        if self.is_fifo:
            self._owner.deduplication.clear(self.number)

    def move(self, message: QueuedMessage, target: LiveQueue, *, is_dead: bool) -> None:
        """A dead letter keeps its ID and its count; a message that is sent back starts anew."""
        self.delete(message)
        now = self._clock.now()
        moved = QueuedMessage(
            target,
            self._store.new_number(),
            message.id if is_dead else ids.new_id(),
            message.body,
            message.size,
            message.attributes,
            message.sender,
            message.sent if is_dead and not self.is_fifo else now,
            now,
            message.group,
            message.id if self.is_fifo else None,
            message.trace,
        )
        if is_dead:
            moved.source = self.arn
            moved.receives, moved.first_received = message.receives, message.first_received
        target.hold(moved)
        self._store.save(moved)

    def counts(self) -> tuple[int, int, int]:
        """How many messages are visible, delayed and in flight."""
        self._catch_up()
        return self._counts[READY], self._counts[DELAYED], self._counts[IN_FLIGHT]

    def in_order(self) -> list[QueuedMessage]:
        return [self.messages[number] for number in sorted(self.messages)]

    def hold(self, message: QueuedMessage) -> None:
        """Add a message to memory alone."""
        self.messages[message.number] = message
        self._counts[message.state] += 1
        self._memory.used += message.size
        self._order.add(message)
        if message.state != READY:
            heappush(self._hidden, (message.visible, message.number))
        expires = message.sent + self.retention
        if self._expiry is None or expires < self._expiry.due:
            self._expire_at(expires)
        if self.waiters:
            self.wake_at(message.visible)

    def release(self, message: QueuedMessage) -> None:
        """Remove a message from memory alone."""
        del self.messages[message.number]
        self._counts[message.state] -= 1
        self._memory.used -= message.size
        message.state = GONE
        self._order.remove(message)
        if len(self._hidden) > 2 * (self._counts[DELAYED] + self._counts[IN_FLIGHT]) + 64:
            self._hidden = sorted({entry for entry in self._hidden if self._is_hidden(*entry)})
        if self.waiters and self.is_fifo:
            self.wake_at(self._clock.now())

    def add_waiter(self, waiter: Callable[[], object]) -> None:
        self.waiters[waiter] = None
        if self._hidden:
            self.wake_at(self._hidden[0][0])

    def wake_at(self, due: float) -> None:
        """Waiters run from a timer, so that they see only what has been committed."""
        if self._wake is None or due < self._wake.due:
            if self._wake:
                self._wake.cancel()
            self._wake = self._clock.call_at(due, self._wake_waiters)

    def _wake_waiters(self) -> None:
        self._wake = None
        while self.waiters:
            waiter = next(iter(self.waiters))
            waiter()
            if waiter in self.waiters:
                if self._hidden:
                    self.wake_at(self._hidden[0][0])
                return

    def _catch_up(self) -> float:
        """Show the messages whose time has come, and return the time."""
        now, hidden = self._clock.now(), self._hidden
        while hidden and hidden[0][0] <= now:
            visible, number = heappop(hidden)
            if self._is_hidden(visible, number):
                message = self.messages[number]
                self._counts[message.state] -= 1
                self._counts[READY] += 1
                message.state = READY
                self._order.changed(message)
        return now

    def _is_hidden(self, until: float, number: int) -> bool:
        message = self.messages.get(number)
        return message is not None and message.visible == until and message.state != READY

    def _expire_at(self, due: float) -> None:
        if self._expiry:
            self._expiry.cancel()
        self._expiry = self._clock.call_at(due, self._expire)

    def _expire(self) -> None:
        self._expiry, now = None, self._clock.now()
        for message in [m for m in self.messages.values() if m.sent + self.retention <= now]:
            self.delete(message)
        if self.messages:
            # A long queue is scanned less often; `receive` still drops what has expired.
            soonest = now + len(self.messages) / _SCANNED_PER_SECOND
            oldest = min(message.sent for message in self.messages.values())
            self._expire_at(max(oldest + self.retention, soonest))
