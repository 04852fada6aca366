"""From a file's stored bytes to UTF-8, a block at a time."""

from __future__ import annotations

import codecs
import io
import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from snsfilter.base.errors import InputError, Span

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_SIZE = 1 << 20

_GZIP = b"\x1f\x8b"
_UNSUPPORTED = {
    b"PK\x03\x04": "ZIP",
    b"\xff\x06\x00\x00": "Snappy",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"BZh9": "bzip2",
    b"\xfd7zX": "XZ",
    b"PAR1": "Parquet",
}
_MAGIC_SIZE = 4

# Deflate reaches 1,000 to 1. Real traffic stays under 50, and a few lines repeated under 400.
_BOMB_RATIO = 500
_BOMB_SIZE = 64 << 20
_PACKED_STEP = 64 << 10

# Thousands of small files start alike.
_encoding = lru_cache(json.detect_encoding)


def utf8_blocks(blocks: Iterator[bytes], file: str) -> Iterator[bytes]:
    """Gzip and the encoding are told by the first bytes, since Firehose's names can be anything."""
    head, blocks = _peek(blocks)
    if head.startswith(_GZIP):
        head, blocks = _peek(_gunzip(blocks, file))
    elif len(head) < len(_GZIP) and file.lower().endswith(".gz"):
        raise InputError("the gzip data is truncated", Span(file))
    if name := _UNSUPPORTED.get(head):
        raise InputError(f"is a {name} file; unpack it to JSON, which may be gzipped", Span(file))
    encoding = _encoding(head)
    if encoding.startswith("utf-8"):
        yield from blocks
        return
    try:
        for text in codecs.iterdecode(blocks, encoding):
            yield text.encode()
    except UnicodeError as error:
        raise InputError(f"is not valid {encoding.upper()} text", Span(file)) from error


def _peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    first = b""
    # A live pipe may pause after `{}` and a line break, which start no other format.
    while len(first) < _MAGIC_SIZE and first != b"{}\n":
        if (block := next(blocks, None)) is None:
            break
        first += block
    return first[:_MAGIC_SIZE], chain([first], blocks)


class _Packed(io.RawIOBase):
    """Blocks as a file, which gives a little at a time so as to know how much has been unpacked."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.used = 0
        self._given = 0
        self._blocks = filter(None, blocks)
        self._left = memoryview(b"")

    def readinto(self, buffer: WriteableBuffer) -> int:
        room = memoryview(buffer)
        self._left = self._left or memoryview(next(self._blocks, b""))
        size = min(len(room), len(self._left), _PACKED_STEP)
        room[:size], self._left = self._left[:size], self._left[size:]
        self.used, self._given = self._given, self._given + size
        return size


def _gunzip(blocks: Iterator[bytes], file: str) -> Iterator[bytes]:
    """Output that expands like a bomb is held back, so a bomb is refused before it is parsed."""
    from zlib_ng import gzip_ng, zlib_ng

    packed = _Packed(blocks)
    held: list[bytes] = []
    cleared = 0
    try:
        with gzip_ng.open(packed) as stream:  # type: ignore[no-untyped-call]
            while block := stream.read1(BLOCK_SIZE):
                held.append(block)
                unpacked = sum(map(len, held))
                if unpacked <= _BOMB_RATIO * (packed.used - cleared):
                    yield from held
                    held, cleared = [], packed.used
                elif unpacked > _BOMB_SIZE:
                    raise InputError(
                        f"looks like a gzip bomb: {_BOMB_SIZE >> 20} MiB of it expand more than "
                        f"{_BOMB_RATIO} times; if it is real traffic, unpack it first",
                        Span(file),
                    )
    except EOFError:
        raise InputError("the gzip data is truncated", Span(file)) from None
    except (gzip_ng.BadGzipFile, zlib_ng.error) as error:  # type: ignore[misc]
        raise InputError(f"the gzip data is damaged: {error}", Span(file)) from None
    yield from held
