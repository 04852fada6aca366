"""Let the native reader take the plain records out of the Python reader's stream."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING

from snsfilter._native import records as native
from snsfilter.base.errors import Span
from snsfilter.replay.contexts import SharedFacts
from snsfilter.replay.output import Output
from snsfilter.replay.tally import Tally
from snsfilter.sns import Message
from snsfilter.traffic import Part, records
from snsfilter.traffic.log import MOST_LISTED
from snsfilter.traffic.native import Writing, block_reader, messages_in
from snsfilter.traffic.reader import PartReading

if TYPE_CHECKING:
    from snsfilter.replay.job import Job

_MOST_CONTEXTS_KEPT = 4096
_GLIMPSE = 32 << 10


class NativeShortcut:
    """`read` may run on any thread. All else runs on one, in the order of the input."""

    def __init__(self, job: Job, tally: Tally, output: Output | None) -> None:
        self._job, self._tally, self._output = job, tally, output
        fanout, pairing, count = job.fanout, job.pairing, len(job.fanout.subscriptions)
        most_bytes, most_attributes = fanout.plain_limits
        writing = output.writing if output else Writing()
        if job.observer:
            writing = Writing(native.FOR_OBSERVER, observed=job.observer.protocols)
        counterparts = None
        if pairing:
            most_bytes = min([most_bytes, *pairing.max_sizes.values()])
            paired = (pairing.counterparts.get(index, index) for index in range(count))
            counterparts = [count if other is None else other for other in paired]
        self._natively = block_reader(
            job.reader, fanout.filters, (most_bytes, most_attributes), fanout.subscriptions, writing
        )
        self.read = self._natively.read
        buffers = output.buffers if output else []
        self._ledger = native.Ledger(
            self._natively, job.measure, counterparts, buffers, job.observer
        )
        self._facts_of = lru_cache(_MOST_CONTEXTS_KEPT)(partial(SharedFacts, job))
        self._block = self.read(b"")
        self._contexts: dict[int, SharedFacts] = {}
        self._given, self._is_skipping = 0, True

    def handed_over(self, part: Part, blocks: Iterator[native.Block]) -> Iterator[Message]:
        """The messages that Python must route. The others are counted as these are asked for."""
        self._part = part
        self._reading = PartReading(self._job.reader, part, self._tally.log)
        return self._reading.messages(self._pieces(blocks), self._take)

    def finish(self) -> None:
        self._begin(self.read(b""))
        tally = self._tally
        delivered, exclusive, dropped, sizes = self._ledger.totals()
        tally.delivered.update(_nonzero(delivered))
        tally.dropped.update(_nonzero(dropped))
        for index, count in _nonzero(exclusive).items():
            tally.exclusive[index].count += count
        tally.sizes.body.update(sizes.pop(0, {}))
        tally.sizes.total.update(sizes.pop(1, {}))
        for series, counts in sizes.items():
            tally.delivered_sizes[series - 2].update(counts)

    def _pieces(self, blocks: Iterator[native.Block]) -> Iterator[bytes]:
        """Only a little of the text at a time, for as long as the rest is taken natively."""
        for block in blocks:
            self._begin(block)
            self._given, self._is_skipping = 0, True
            while self._given < len(block.text):
                end = self._given + _GLIMPSE if self._is_skipping else len(block.text)
                piece = self._piece(self._given, end)
                self._given, self._is_skipping = self._given + len(piece), False
                yield piece

    def _piece(self, start: int, end: int) -> bytes:
        if (piece := self._block.piece(start, end)) is None:
            raise self._part.shortened()
        return piece

    def verdict_on(self, context: int) -> int:
        """This, `refuse` and `keep` are for the ledger."""
        facts = self._contexts[context] = self._facts_of(self._block.context(context))
        return facts.judge(self._tally)

    def refuse(self, context: int, line: int) -> None:
        refusal = self._contexts[context].refusal
        assert refusal
        self._tally.add_refusal(refusal, self._part.file, line)

    def keep(self, start: int, end: int, index: int, line: int) -> int:
        found = messages_in(self._piece(start, end), self._job.reader, self._natively)
        message, tally = next(islice(found, index, None)), self._tally
        message.file, message.line = self._part.file, line
        tally.examples.offer(message, 0, tally.routed + self._ledger.routed)
        return tally.examples.unwanted(tally.routed)

    def _begin(self, block: native.Block) -> None:
        for context, facts in self._contexts.items():
            if count := self._block.taken(context):
                facts.count(self._tally, count)
        self._block, self._contexts = block, {}

    def _take(self, left: int, line: int, within: records.Within) -> tuple[int, int] | None:
        tally, ledger = self._tally, self._ledger
        if (start := self._given - left) < 0:
            return None
        if start >= self._block.stop:
            self._begin(self.read(self._block.text, start))
        if not self._block.seek(start):
            return None
        due, most_lines = (
            tally.examples.unwanted(tally.routed),
            MOST_LISTED - len(tally.unrouted.first),
        )
        taken = ledger.take(self._block, start, line, within, due, most_lines, self)
        if taken:
            self._reading.neighbour = self._contexts[ledger.first_context].kind
            tally.routed += ledger.routed
            tally.unrouted.count += ledger.unrouted
            tally.unrouted.first += [
                (Span(self._part.file, at), "") for at in ledger.unrouted_lines
            ]
            for index, at in ledger.first_exclusive:
                tally.exclusive[index].add(0, Span(self._part.file, at))
            if self._output and ledger.written:
                self._output.added(ledger.written)
            if taken[0] > left:
                self._given, self._is_skipping = start + taken[0], True
                return left, taken[1]
        return taken


def _nonzero(counts: list[int]) -> dict[int, int]:
    return {index: count for index, count in enumerate(counts) if count}
