"""Where the broker reports each change, so that a file can keep it."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import count
from typing import Any, Protocol

Record = Any
"""Whatever orjson can write. It comes back as lists, dicts, strings and numbers."""

Restorer = Callable[[int, Record | None], None]
"""Makes memory agree with a record: create or update the thing with that number, or given `None`
remove it if it is there. It runs at the start, and after a failed write to undo the request."""


class Stored(Protocol):
    """Anything that is kept. Its number comes from `Store.new_number`."""

    @property
    def kind(self) -> str: ...

    @property
    def number(self) -> int: ...

    def record(self) -> Record: ...


class Store:
    """Keeps nothing; `FileStore` does.

    Change memory, then `save` or `delete` the thing. Whoever drives the broker commits after each
    request and each run of timers. Records are restored in the order of their numbers, so an owner
    comes before what it owns. Deleting an owner does not delete what it owns: report each.
    """

    def __init__(self) -> None:
        self.restorers: dict[str, Restorer] = {}
        self._number_from(0)

    def _number_from(self, highest: int) -> None:
        # Starting at the time keeps an earlier run's receipt handles from naming a new message.
        self.new_number: Callable[[], int] = count(
            max(highest + 1, time.time_ns() // 1000)
        ).__next__

    def save(self, thing: Stored) -> None:
        """Its `record()` is read at the commit."""

    def delete(self, thing: Stored) -> None:
        pass

    def then(self, action: Callable[[Any], object], argument: object) -> None:
        """Act once the changes so far are kept, and never if they are undone."""
        action(argument)

    def commit(self) -> None:
        """Keep the changes, or undo them and raise `RequestError`."""

    def load(self) -> None:
        """Hand every record to its restorer."""

    def close(self) -> None:
        pass
