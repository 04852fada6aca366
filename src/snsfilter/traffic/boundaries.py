"""Guess where one record ends and the next starts, so that a file can be read in pieces."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from snsfilter.traffic.records import MAX_RECORD_SIZE

# Outside a string, JSON has no `}` and `{` side by side except between two documents. A string
# cannot hold the quote that follows. With a comma between them, they may be in any array.
_BETWEEN_DOCUMENTS = re.compile(rb'\}\s*+(?=\{\s*+")')
_BETWEEN_ELEMENTS = re.compile(rb'\}\s*+,\s*+(?=\{\s*+")')
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*+([{\[]?)")
_FIRST_WINDOW = 2048
# A smaller block is mostly all of a file.
_LEAST_CUT = 512 << 10

Pieces = Sequence[bytes | memoryview]
"""A block that has yet to be joined, which any thread can do."""


def opening(text: bytes) -> bytes:
    """`{` or `[`, if the text starts with one."""
    found = _OPENING.match(text)
    assert found
    return found[1]


def last_boundary(text: bytes, *, in_array: bool) -> int:
    """Where the last record that follows another seems to start, or 0."""
    pattern, window = _BETWEEN_ELEMENTS if in_array else _BETWEEN_DOCUMENTS, _FIRST_WINDOW
    while True:
        ends = [found.end() for found in pattern.finditer(text, max(len(text) - window, 0))]
        if ends or window >= len(text):
            return ends[-1] if ends else 0
        window *= 8


def aligned(blocks: Iterator[bytes], *, is_live: bool = False) -> Iterator[Pieces]:
    """The same text, in blocks that seem to end between two records.

    If it `is_live`, a block that may end with a whole line or record is not held back.
    """
    held: list[bytes] = []
    size, in_array = 0, None
    for block in blocks:
        if not is_live and size + len(block) < _LEAST_CUT:
            held.append(block)
            size += len(block)
            continue
        if in_array is None:
            in_array = opening(held[0] if held else block) == b"["
        # What is too large for one record can only be read as an array.
        in_array = in_array or size > MAX_RECORD_SIZE
        may_pause = is_live and block.endswith((b"\n", b"}"))
        is_due = may_pause or size > 2 * MAX_RECORD_SIZE
        if cut := len(block) if is_due else last_boundary(block, in_array=in_array):
            yield [*held, block if cut == len(block) else memoryview(block)[:cut]]
            held, size = [], 0
        if rest := block[cut:]:
            held.append(rest)
            size += len(rest)
    if held:
        yield held
