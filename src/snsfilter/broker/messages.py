"""A message on a queue."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from snsfilter.broker.store import Record

if TYPE_CHECKING:
    from snsfilter.broker.queue import LiveQueue

QueueAttributes = Mapping[str, Mapping[str, str]]
"""By name: `DataType`, and `StringValue` or `BinaryValue` in base64. Never changed once sent."""

READY, DELAYED, IN_FLIGHT, GONE = range(4)


class LateBody(Protocol):
    """A body that is made when it is first read, such as a signed envelope."""

    @property
    def is_slow(self) -> bool:
        """Whether `encode` would now take long. If so, it is called on another thread."""

    def encode(self) -> bytes: ...

    def record(self) -> Record:
        """What `Queues.restore_body` makes it from again. Not a string."""


class QueuedMessage:
    kind = "message"
    __slots__ = (
        "attributes",
        "body",
        "deduplication_id",
        "first_received",
        "group",
        "id",
        "number",
        "queue",
        "receives",
        "sender",
        "sent",
        "size",
        "source",
        "state",
        "trace",
        "visible",
    )

    def __init__(
        self,
        queue: LiveQueue,
        number: int,
        id: str,
        body: str | LateBody,
        size: int,
        attributes: QueueAttributes | None,
        sender: str,
        sent: float,
        visible: float,
        group: str | None = None,
        deduplication_id: str | None = None,
        trace: str | None = None,
        source: str | None = None,
        receives: int = 0,
        first_received: float | None = None,
        state: int = READY,
    ) -> None:
        self.queue = queue
        self.number = number
        self.id = id
        self.body = body
        self.size = size
        """What it counts against the memory limit."""
        self.attributes = attributes
        self.sender = sender
        self.sent = sent
        self.visible = visible
        self.group = group
        self.deduplication_id = deduplication_id
        self.trace = trace
        self.source = source
        """The ARN of the queue that gave it up as a dead letter."""
        self.receives = receives
        self.first_received = first_received
        self.state = state

    def record(self) -> Record:
        """The arguments of `__init__`, but for the number."""
        body = self.body
        return (
            self.queue.number,
            self.id,
            body if isinstance(body, str) else body.record(),
            self.size,
            self.attributes,
            self.sender,
            self.sent,
            self.visible,
            self.group,
            self.deduplication_id,
            self.trace,
            self.source,
            self.receives,
            self.first_received,
            self.state,
        )
