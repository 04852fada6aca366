"""The log of `snsfilter serve`, kept apart from its reader so that a slow one holds up nothing."""

from __future__ import annotations

import threading
from collections import deque

from snsfilter.base.text import counted, printable
from snsfilter.broker.topics import Topics
from snsfilter.broker.topics.publication import Publication
from snsfilter.server.outcomes import log_entry

_MOST_CHARACTERS = 16_000_000


class Log:
    """One thread adds lines and another takes them."""

    def __init__(self, topics: Topics, *, verbose: bool) -> None:
        self._verbose = verbose
        topics.on_publish = self._add_entry
        topics.on_notice = lambda text: self.add(printable(text))
        self.has_lines = threading.Event()
        self._lines: deque[str] = deque()
        # Each count is written by one thread alone.
        self._added = self._taken = self._skipped = self._skips_told = 0

    def _add_entry(self, publication: Publication) -> None:
        self.add(log_entry(publication, self._verbose))

    def add(self, line: str) -> None:
        if self._added - self._taken > _MOST_CHARACTERS:
            self._skipped += 1
        else:
            self._added += len(line)
            self._lines.append(line)
        if not self.has_lines.is_set():
            self.has_lines.set()

    def take(self) -> str:
        self.has_lines.clear()
        lines = [self._lines.popleft() for _ in range(len(self._lines))]
        self._taken += sum(map(len, lines))
        if skipped := self._skipped - self._skips_told:
            self._skips_told += skipped
            lines.append(f"{counted(skipped, 'line')} left out, since the log was not being read")
        return "\n".join([*lines, ""])
