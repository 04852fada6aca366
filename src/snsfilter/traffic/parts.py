"""A part of the input: a file, an object, a pipe or a stretch, which is read on its own."""

from __future__ import annotations

import io
import json
import mmap
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from msgspec import Struct, field

from snsfilter.base.errors import InputError, Span
from snsfilter.traffic import s3
from snsfilter.traffic.boundaries import Pieces, aligned, last_boundary, opening
from snsfilter.traffic.decoding import BLOCK_SIZE, utf8_blocks

Progress = Callable[[int], object]
"""Is told of each further count of stored bytes that were read, on any thread."""

LARGEST_STRETCH = 4 << 20
_BOUNDARY_WINDOWS = (16 << 10, 512 << 10)


class Part(Struct, frozen=True):
    """`size` bytes of a file from `start`. A part can be pickled, unless it is a `pipe`."""

    file: str
    size: int = 0
    start: int = 0
    is_whole: bool = True
    pipe: Pipe | None = None

    @property
    def is_remote(self) -> bool:
        return self.file.startswith(s3.SCHEME)

    def blocks(
        self, progress: Progress | None = None, *, looking_ahead: bool = False
    ) -> Iterator[bytes]:
        """The bytes as they are stored."""
        try:
            for block in self.pipe.blocks(looking_ahead) if self.pipe else self._stored():
                yield block
                if progress:
                    progress(len(block))
        except (OSError, ValueError):
            with naming(self.file):
                raise

    def text(self, progress: Progress | None = None) -> Iterator[bytes]:
        """UTF-8, in blocks that mostly end between two records."""
        return map(b"".join, self._pieces(progress))

    def _pieces(self, progress: Progress | None) -> Iterator[Pieces]:
        blocks = self.blocks(progress)
        if self.is_whole:
            blocks = utf8_blocks(blocks, self.file)
        elif self.size <= self._most_read:
            return ([block] for block in blocks)
        return aligned(blocks, is_live=self.pipe is not None)

    def mapped_text(self, progress: Progress | None) -> Iterator[Pieces]:
        """`text` unjoined, and with a stretch of a file mapped, which saves a third of the time.

        Only native code may read a mapping: it alone survives the file's becoming shorter.
        """
        if self.is_whole or self.is_remote or self.size > 2 * LARGEST_STRETCH:
            yield from self._pieces(progress)
            return
        before = self.start % mmap.ALLOCATIONGRANULARITY
        try:
            with open(self.file, "rb", buffering=0) as file:
                size, start = before + self.size, self.start - before
                mapping = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
        except (OSError, ValueError):  # Not every file system can.
            yield from self._pieces(progress)
            return
        yield [memoryview(mapping)[before:]]
        if progress:
            progress(self.size)

    def cut(self, size: int, *, within_array: bool = False) -> Iterator[Part]:
        """Stretches of about `size` bytes, cut where one record seems to end and another start."""
        start, last = self.start, self.start + self.size - size // 2
        if self.size >= 2 * size:
            with naming(self.file), self._open() as file:
                head = self._read(file, start, 1024)
                first = opening(head) if json.detect_encoding(head).startswith("utf-8") else b""
                can_cut = first == b"{" or (first == b"[" and within_array)
                for offset in range(start + size, last, size) if can_cut else ():
                    for window in (min(each, size) for each in _BOUNDARY_WINDOWS):
                        text = self._read(file, offset - window, window)
                        if found := last_boundary(text, in_array=first == b"["):
                            end = offset - window + found
                            yield Part(self.file, end - start, start, is_whole=False)
                            start = end
                            break
        yield self.from_byte(start)

    def shortened(self) -> InputError:
        return InputError("became shorter while it was read", Span(self.file))

    def from_byte(self, start: int) -> Part:
        size = self.start + self.size - start
        return self if start == self.start else Part(self.file, size, start, is_whole=False)

    @property
    def _most_read(self) -> int:
        """Enough for a stretch that was cut to be one block, or one request."""
        return 2 * (s3.REQUEST_SIZE if self.is_remote else BLOCK_SIZE)

    def _stored(self) -> Iterator[bytes]:
        at, end = self.start, self.start + self.size
        with self._open() as file:
            while at < end:
                if not (block := self._read(file, at, min(end - at, self._most_read))):
                    raise self.shortened()
                at += len(block)
                yield block

    def _open(self) -> AbstractContextManager[io.FileIO | None]:
        return nullcontext() if self.is_remote else open(self.file, "rb", buffering=0)

    def _read(self, file: io.FileIO | None, start: int, size: int) -> bytes:
        if file is None:
            return s3.read_range(self.file, start, size)
        file.seek(start)
        return file.read(size)


class Pipe(Struct):
    """A stream that can be read only once, so it keeps what a look ahead takes from it.

    It has no buffer, whose lock a thread that waits for input would hold when Python exits.
    """

    stream: io.RawIOBase
    looked_at: list[bytes] = field(default_factory=list)

    def blocks(self, looking_ahead: bool) -> Iterator[bytes]:
        yield from self.looked_at
        if sys.platform == "linux":
            import fcntl

            # A pipe holds 64 KiB by default, and each block has a cost of its own.
            with suppress(OSError):
                fcntl.fcntl(self.stream, fcntl.F_SETPIPE_SZ, BLOCK_SIZE)
        while block := self.stream.read(BLOCK_SIZE):
            if looking_ahead:
                self.looked_at.append(block)
            yield block
        if block is None:
            raise OSError("is set not to wait for input, so its end cannot be told")


@contextmanager
def naming(file: str) -> Iterator[None]:
    """The error of a read does not say which file it is about."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror or str(error), Span(error.filename or file)) from error
    except ValueError as error:
        raise InputError(str(error), Span(file)) from error
