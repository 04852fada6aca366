"""A message as its publisher sent it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from snsfilter.base.attributes import Attributes
from snsfilter.base.errors import Span


# Not frozen: a replay builds millions, and a frozen one takes five times as long to build.
@dataclass(slots=True)
class Message:
    """`attributes` has boto3's shape, whatever format the message was read from.

    A `BinaryValue` that was read is base64 text, as JSON carries it.
    """

    body: str
    attributes: Attributes = field(default_factory=dict)
    topic: str | None = None
    subject: str | None = None
    structure: str | None = None
    """`json` when the body holds a text for each protocol."""
    group_id: str | None = None
    deduplication_id: str | None = None

    message_id: str | None = field(default=None, compare=False)
    timestamp: str | None = field(default=None, compare=False)

    lost_attributes: bool = False
    """The format keeps no attributes, so the publisher may have sent any."""
    lost_types: tuple[str, ...] = ()
    """Attributes that may have been sent as a String, or else as a Number or a String.Array."""

    file: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)
    record: bytes | None = field(default=None, compare=False, repr=False)
    """The JSON that it was read from, unless its format puts several messages in a record."""

    @property
    def place(self) -> Span | None:
        """Where the message's record starts."""
        return None if self.file is None else Span(self.file, self.line)

    def as_request(self) -> dict[str, Any]:
        """The arguments of Publish."""
        arguments = {
            "TopicArn": self.topic,
            "Message": self.body,
            "Subject": self.subject,
            "MessageStructure": self.structure,
            "MessageAttributes": dict(self.attributes) or None,
            "MessageGroupId": self.group_id,
            "MessageDeduplicationId": self.deduplication_id,
        }
        return {name: value for name, value in arguments.items() if value is not None}
