"""One replay: read messages, refuse what Publish would, route the rest and count."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial

from msgspec import Struct, field

from snsfilter._native import records as native
from snsfilter.fanout import Fanout
from snsfilter.replay.output import Output
from snsfilter.replay.shortcut import NativeShortcut
from snsfilter.replay.tally import Pairing, Tally
from snsfilter.replay.threads import ReadAhead
from snsfilter.sns import Message, RequestError, publish
from snsfilter.traffic import Part, Reader
from snsfilter.traffic.parts import Progress


class Job(Struct, frozen=True):
    """What to do with each part of the input. It can be pickled, and compiles its policies once."""

    fanout: Fanout
    reader: Reader = field(default_factory=Reader)
    measure: bool = False
    """Also count the messages of each size."""
    examples: int = 0
    """The most messages to keep."""
    first_examples: bool = False
    pairing: Pairing | None = None
    allow_lost_facts: bool = False
    """Route a message as it was read, even if a verdict depends on what its format has lost."""
    observer: native.Observer | None = None
    """Is given each message that Publish accepts, in order and on one thread."""

    def run(
        self,
        parts: Sequence[Part],
        progress: Progress | None = None,
        output: Output | None = None,
        *,
        threads: int = 0,
        report: Callable[[str], object] | None = None,
    ) -> Tally:
        """Raises `InputError` for unreadable input, and where a verdict needs a lost fact.

        No number of `threads` means one for each core. `report` is told of each line that is
        skipped or refused, as it passes.
        """
        tally = Tally()
        tally.log.report = tally.log.skipped.report = tally.refused.report = report
        shortcut = NativeShortcut(self, tally, output)
        with closing(ReadAhead(parts, shortcut.read, threads, progress)) as ahead:
            for part, blocks in ahead:
                self.route(shortcut.handed_over(part, blocks), tally, output)
        shortcut.finish()
        return tally

    def route(
        self, messages: Iterable[Message], tally: Tally, output: Output | None = None
    ) -> None:
        """Add messages to a tally. This specifies what the native reader must count."""
        tally.examples.most, tally.examples.takes_first = self.examples, self.first_examples
        accept: Callable[[Message], int] = self.fanout.accept
        if self.allow_lost_facts:
            accept = partial(publish.check, topic=self.fanout.topic)
        for message in messages:
            try:
                size = accept(message)
            except RequestError as error:
                tally.add_refusal(error, message.file, message.line)
                continue
            routing = self.fanout.deliver(message)
            if message.lost_types:
                for name in self.fanout.lost_facts.assumed_arrays(message):
                    tally.log.add_assumed_array(name)
            tally.add(message, routing)
            if self.observer:
                self.observer.add_message(message)
            if self.measure:
                tally.add_sizes(message, size, routing.delivered)
            if self.pairing:
                for index in self.pairing.exclusive(routing.delivered, size):
                    tally.exclusive[index].add(1, message.place)
            if output:
                output.add(message, routing.delivered)
            if self.examples:
                tally.examples.offer(message, routing.faults, tally.routed - 1)
