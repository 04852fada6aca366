"""Where a replay writes messages, as lines in the order of the input."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from typing import BinaryIO

from snsfilter.base.text import json_line
from snsfilter.replay.lines import published_line
from snsfilter.sns import Message
from snsfilter.traffic.native import Writing


class Selection(IntEnum):
    """Which messages are written. `_native/worker.pxd` has the same numbers."""

    EACH_DELIVERY = 1
    """To the buffer of each subscription that receives it."""
    DELIVERED = 2
    UNDELIVERED = 3
    AS_DELIVERED = 4
    """The same as EACH_DELIVERY, but in each subscription's form."""


class Output(ABC):
    """The native reader adds to `buffers` just what `add` would."""

    writing: Writing
    buffers: list[bytearray]

    @abstractmethod
    def add(self, message: Message, receivers: Sequence[int]) -> None:
        """Is called for a routed message, whether it is selected or not."""

    @abstractmethod
    def added(self, size: int) -> None:
        """Is told of each further count of bytes in the buffers."""


class Matches(Output):
    """Prints each selected record at once, as `grep` prints lines."""

    def __init__(self, stream: BinaryIO, *, invert: bool, is_live: bool) -> None:
        selection = Selection.UNDELIVERED if invert else Selection.DELIVERED
        self.writing = Writing(selection, can_write=not stream.isatty())
        self.buffers = [bytearray()]
        self._stream = stream
        self._is_live = is_live or stream.isatty()

    def add(self, message: Message, receivers: Sequence[int]) -> None:
        if bool(receivers) == (self.writing.selection is Selection.UNDELIVERED):
            return
        if message.record is None:
            line = published_line(message)
        else:
            line = b"".join(each.strip() for each in message.record.splitlines()) + b"\n"
        # JSON lets some control characters and direction marks stand unescaped in a string.
        if not self.writing.can_write and not line.decode().rstrip().isprintable():
            line = f"{json_line(json.loads(line))}\n".encode()
        self.buffers[0] += line
        self.added(len(line))

    def added(self, size: int) -> None:
        self._stream.write(self.buffers[0])
        self.buffers[0].clear()
        if self._is_live:
            self._stream.flush()
