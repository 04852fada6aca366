"""Read blocks ahead on several threads, and give them back in order, in flat memory."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from snsfilter._native import records as native
from snsfilter.base.errors import InputError
from snsfilter.replay.in_order import in_order
from snsfilter.traffic import Part, s3
from snsfilter.traffic.boundaries import Pieces
from snsfilter.traffic.decoding import BLOCK_SIZE
from snsfilter.traffic.parts import LARGEST_STRETCH, Progress

_Head = tuple[Part, list[native.Block], Iterator[Pieces] | None]
"""A stretch, its first blocks, and the rest of its text, if it may have any."""

_TASKS_PER_THREAD = 16
_MOST_IN_A_HEAD = 6 << 20
# Handing a task to a thread takes about as long as reading a small file.
_COST_OF_OPENING = 32 << 10
_SMALL_FILE = 4 << 10
# Requests mostly wait, so they need more threads than there are cores.
_THREADS_FOR_S3 = 8


class ReadAhead:
    """Iterate once, and use up each part's blocks before the next part's. Close it afterwards."""

    def __init__(
        self,
        parts: Sequence[Part],
        read: Callable[[bytes | memoryview], native.Block],
        threads: int,
        progress: Progress | None,
    ) -> None:
        self._parts, self._read_text, self._progress = parts, read, progress
        self._threads = threads or _useful_threads(parts)
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True

    def __iter__(self) -> Iterator[tuple[Part, Iterator[native.Block]]]:
        heads = chain.from_iterable(in_order(self._heads, self._groups(), self._threads))
        for part in self._parts:
            yield part, self._blocks(part, heads)

    def _groups(self) -> Iterator[list[Part]]:
        group: list[Part] = []
        room = BLOCK_SIZE // 4
        share = sum(part.size for part in self._parts) // (self._threads * _TASKS_PER_THREAD)
        local = min(max(share, BLOCK_SIZE), LARGEST_STRETCH), _COST_OF_OPENING
        for part in self._parts:
            size, cost = (s3.REQUEST_SIZE, s3.REQUEST_SIZE) if part.is_remote else local
            for stretch in _stretches(part, size) if part.size > size else (part,):
                group.append(stretch)
                room -= stretch.size + cost
                if room <= 0:
                    yield group
                    group, room = [], BLOCK_SIZE // 4
        yield group

    def _heads(self, group: list[Part]) -> list[_Head]:
        return list(map(self._head, group))

    def _head(self, stretch: Part) -> _Head:
        text = stretch.mapped_text(self._progress)
        blocks: list[native.Block] = []
        room = 0 if stretch.pipe or self._threads == 1 else _MOST_IN_A_HEAD
        try:
            while room > 0 and not self._is_closed:
                if (pieces := next(text, None)) is None:
                    return stretch, blocks, None
                blocks.append(block := self._read(pieces))
                room -= block.stop if block.stop == len(block.text) else room
        except InputError as error:
            text = _failing(error)
        return stretch, blocks, text

    def _read(self, pieces: Pieces) -> native.Block:
        return self._read_text(pieces[0] if len(pieces) == 1 else b"".join(pieces))

    def _blocks(self, part: Part, heads: Iterator[_Head]) -> Iterator[native.Block]:
        for stretch, blocks, rest in heads:
            while blocks:
                yield blocks.pop(0)
            if rest:
                yield from in_order(self._read, rest, self._threads)
            if stretch.start + stretch.size == part.start + part.size:
                return


def _stretches(part: Part, size: int) -> Iterator[Part]:
    """An error is left for the reading itself to meet, in its turn."""
    done = part.start
    try:
        for stretch in part.cut(size, within_array=True):
            yield stretch
            done = stretch.start + stretch.size
    except InputError:
        yield part.from_byte(done)


def _failing(error: InputError) -> Iterator[Pieces]:
    raise error
    yield


def _useful_threads(parts: Sequence[Part]) -> int:
    if any(part.is_remote for part in parts):
        return max(_cores(), _THREADS_FOR_S3)
    # Python's share of a small file is most of the work, and threads only fight over that.
    are_small = sum(part.size for part in parts) < _SMALL_FILE * len(parts)
    return 1 if are_small and not any(part.pipe for part in parts) else _cores()


def _cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
