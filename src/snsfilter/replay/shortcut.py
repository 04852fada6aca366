"""Let the native reader take the plain records out of the Python reader's stream."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from snsfilter._native import records as native
from snsfilter.base.errors import Span
from snsfilter.replay.contexts import Handling, SharedFacts
from snsfilter.replay.output import Output
from snsfilter.replay.tally import Tally
from snsfilter.sns import Message
from snsfilter.traffic import Part, records
from snsfilter.traffic.log import MOST_LISTED
from snsfilter.traffic.native import block_reader, messages_in
from snsfilter.traffic.reader import PartReading

if TYPE_CHECKING:
    from snsfilter.replay.job import Job

_MOST_CONTEXTS_KEPT = 4096
_GLIMPSE = 32 << 10


class NativeShortcut:
    """`read` may run on any thread. All else runs on one, in the order of the input."""

    def __init__(self, job: Job, tally: Tally, output: Output | None) -> None:
        self._job, self._tally, self._output = job, tally, output
        reader, pairing, count = job.reader, job.pairing, len(job.fanout.subscriptions)
        most_bytes, most_attributes = job.fanout.plain_limits
        selection = output.selection if output else native.FOR_OBSERVER if job.observer else 0
        assert not (output and job.observer), "a block keeps lines or messages, not both"
        counterparts = None
        if pairing:
            most_bytes = min([most_bytes, *pairing.max_sizes.values()])
            paired = (pairing.counterparts.get(index, index) for index in range(count))
            counterparts = [count if other is None else other for other in paired]
        limits, can_write = (most_bytes, most_attributes), bool(output and output.is_plain)
        filters = job.fanout.filters
        self._natively = block_reader(reader, filters, limits, selection, can_write=can_write)
        self.read = self._natively.read
        buffers = output.buffers if output else []
        self._ledger = native.Ledger(
            count, job.measure, counterparts, selection, buffers, job.observer
        )
        self._context_of = lru_cache(_MOST_CONTEXTS_KEPT)(SharedFacts.parse)
        self._block = self.read(b"")
        self._contexts: list[SharedFacts] = []
        self._undecided: list[SharedFacts] = []
        self._verdicts = b""
        self._given, self._is_skipping = 0, True

    def handed_over(self, part: Part, blocks: Iterator[native.Block]) -> Iterator[Message]:
        """The messages that Python must route. The others are counted as these are asked for."""
        self._part = part
        self._reading = PartReading(self._job.reader, part, self._tally.log)
        return self._reading.messages(self._pieces(blocks), self._take)

    def finish(self) -> None:
        self._begin(self.read(b""))
        tally = self._tally
        delivered, exclusive, faults, sizes = self._ledger.totals()
        tally.delivered.update(_nonzero(delivered))
        for flags, count in _nonzero(faults).items():
            tally.faults[flags] += count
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

    def _keep_example(self, start: int, end: int, index: int, line: int) -> int:
        found = messages_in(self._piece(start, end), self._job.reader, self._natively)
        message, tally = next(islice(found, index, None)), self._tally
        message.file, message.line = self._part.file, line
        tally.examples.offer(message, 0, tally.routed + self._ledger.routed)
        return tally.examples.unwanted(tally.routed)

    def _begin(self, block: native.Block) -> None:
        for context, count in zip(self._contexts, self._block.taken(), strict=True):
            if count:
                context.count(self._tally, count)
        self._block = block
        self._undecided = self._contexts = list(map(self._context_of, block.contexts()))

    def _judge(self) -> None:
        job = self._job
        for context in self._undecided:
            if context.verdict is None:
                context.judge(job.fanout, self._tally, allow_lost_facts=job.allow_lost_facts)
        self._undecided = [each for each in self._undecided if each.verdict is None]
        self._verdicts = bytes([each.verdict or Handling.HAND_OVER for each in self._contexts])

    def _take(self, left: int, line: int, within: records.Within) -> tuple[int, int] | None:
        tally, ledger = self._tally, self._ledger
        if (start := self._given - left) < 0:
            return None
        if start >= self._block.stop:
            self._begin(self.read(self._block.text, start))
        if not self._block.seek(start):
            return None
        if self._undecided:
            self._judge()
        taken = ledger.take(
            self._block,
            start,
            line,
            within,
            self._verdicts,
            tally.examples.unwanted(tally.routed),
            self._keep_example,
            tally.examples.wanted_faults,
            MOST_LISTED - len(tally.unrouted.first),
        )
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
