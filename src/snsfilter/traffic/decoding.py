"""From a file's stored bytes to UTF-8, a block at a time."""

from __future__ import annotations

import codecs
import json
import zlib
from collections.abc import Iterator
from itertools import chain

from snsfilter.base.errors import InputError, Span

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
_STEP = 8192


def utf8_blocks(blocks: Iterator[bytes], file: str) -> Iterator[bytes]:
    """Gzip and the encoding are told by the first bytes, since Firehose's names can be anything."""
    head, blocks = _peek(blocks)
    if head.startswith(_GZIP):
        head, blocks = _peek(_gunzip(blocks, file))
    elif len(head) < len(_GZIP) and file.lower().endswith(".gz"):
        raise InputError("the gzip data is truncated", Span(file))
    if name := _UNSUPPORTED.get(head):
        raise InputError(f"is a {name} file; unpack it to JSON, which may be gzipped", Span(file))
    encoding = json.detect_encoding(head)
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
    while len(first) < _MAGIC_SIZE and (block := next(blocks, None)) is not None:
        first += block
    return first[:_MAGIC_SIZE], chain([first], blocks)


def _gunzip(blocks: Iterator[bytes], file: str) -> Iterator[bytes]:
    """Output that expands like a bomb is held back, so a bomb is refused before it is parsed."""
    held: list[bytes] = []
    packed = unpacked = 0
    for size, output in _inflate(blocks, file):
        held.append(output)
        packed += size
        unpacked += len(output)
        if unpacked <= _BOMB_RATIO * packed:
            yield from held
            held, packed, unpacked = [], 0, 0
        elif unpacked > _BOMB_SIZE:
            raise InputError(
                f"looks like a gzip bomb: {_BOMB_SIZE >> 20} MiB of it expand more than "
                f"{_BOMB_RATIO} times; if it is real traffic, unpack it first",
                Span(file),
            )
    yield from held


def _inflate(blocks: Iterator[bytes], file: str) -> Iterator[tuple[int, bytes]]:
    """The output of each small step, with the bytes that it took, over all the gzip members."""
    member = zlib.decompressobj(wbits=31)
    for block in blocks:
        for start in range(0, len(block), _STEP):
            data = block[start : start + _STEP]
            while data := data.lstrip(b"\0") if member.eof else data:
                if member.eof:
                    member = zlib.decompressobj(wbits=31)
                try:
                    output = member.decompress(data)
                except zlib.error as error:
                    raise InputError(f"the gzip data is damaged: {error}", Span(file)) from None
                yield len(data) - len(member.unused_data), output
                data = member.unused_data
    if not member.eof:
        raise InputError("the gzip data is truncated", Span(file))
