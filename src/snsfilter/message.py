"""A message as its publisher sent it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from snsfilter.attributes import Attributes


@dataclass(frozen=True, slots=True)
class Message:
    """`attributes` has boto3's shape, whatever format the message was read from."""

    body: str
    attributes: Attributes = field(default_factory=dict)

    def as_request(self) -> dict[str, Any]:
        """The arguments of Publish."""
        attributes = {"MessageAttributes": dict(self.attributes)} if self.attributes else {}
        return {"Message": self.body, **attributes}
