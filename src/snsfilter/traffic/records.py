"""Split a stream into JSON records, whether they come as lines, in an array or run together."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any

import orjson

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.traffic.formats import is_delivery

MAX_RECORD_SIZE = 8 << 20
"""Room for a 1 MiB body that is escaped twice, and for the largest Lambda event."""

Record = tuple[int, bytes, Any]
"""The line that it starts on, its text and its value."""


class Within(IntEnum):
    """What a record stands in. `_native/ledger.pxi` has the same numbers."""

    FILE = 0
    ARRAY = 1
    WRAPPER = 2
    """The `Messages` or `Records` of a document that is too large for one record."""


Shortcut = Callable[[int, int, Within], tuple[int, int] | None]
"""May take records out of the stream, and give the bytes and the line breaks up to their end.

Where they run on past the latest block, it counts only that block's bytes, and drops the others.
It is told of a record before that is read: how far its start is from the end of the latest
block, its line, and what it stands in.
"""

_LONGEST_QUICK_LINE = 1 << 20
_FIRST_WINDOW = 8192
_LONGEST_TOKEN = 16
# After so many records in a row that a shortcut did not take, it is offered one in so many.
_PATIENCE = 31
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# A byte order mark counts as blank, since `cat` leaves one at the start of each file.
_BLANK = re.compile(rb"(?:[ \t\r\n]+|\xef\xbb\xbf)*+")
_LINE_END = re.compile(rb"[ \t\r]*(?:\n|\Z)")
_OPENS_ALONE = re.compile(rb"[{\[][ \t\r]*\n")
_WRAPPER = re.compile(rb'\{\s*"(?:Messages|Records)"\s*:\s*(?=\[)')
# Only finds where a value ends, so it builds as little as it can.
_SCANNER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)


class _BrokenError(Exception):
    """The text at the current position is not a record."""


class _TooLargeError(_BrokenError):
    pass


class Records:
    """Iterate once. `unreadable` is told of each bad line, which is skipped unless it raises."""

    def __init__(
        self,
        blocks: Iterator[bytes],
        file: str,
        unreadable: Callable[[InputError], None],
        shortcut: Shortcut | None = None,
    ) -> None:
        self.line = 1
        self._blocks = blocks
        self._file = file
        self._unreadable = unreadable
        self._shortcut = shortcut
        self._text = b""
        self._at = 0
        self._tried_line = 0
        self._misses = 0

    def __iter__(self) -> Iterator[Record]:
        while start := self._peek():
            if self._took_shortcut(Within.FILE):
                continue
            if start == b"{" and self.line != self._tried_line and (record := self._whole_line()):
                yield record
                continue
            first_line = self.line
            is_indented = self._opens_alone()
            try:
                yield from self._array(Within.ARRAY) if start == b"[" else self._document()
            except _BrokenError as broken:
                place = Span(self._file, self.line)
                if self.line != first_line:
                    # Inside an array, nothing shows where the next record starts.
                    raise InputError(str(broken), place) from None
                self._unreadable(InputError(str(broken), place))
                self._skip_line()
                while is_indented and self._next_byte() not in b"{[":
                    self._skip_line()

    def _took_shortcut(self, within: Within) -> bool:
        self._misses += 1
        if self._misses > _PATIENCE and self._misses % _PATIENCE:
            return False
        taken = self._shortcut and self._shortcut(len(self._text) - self._at, self.line, within)
        if taken:
            self._at += taken[0]
            self.line += taken[1]
            self._misses = 0
        return bool(taken)

    def _opens_alone(self) -> bool:
        if len(self._text) - self._at < len(b"{\r\n") and not self._text.endswith(b"}"):
            self._read_more(len(b"\r\n"))
        return _OPENS_ALONE.match(self._text, self._at) is not None

    def _whole_line(self) -> Record | None:
        """The quick way, if the rest of the line is one object."""
        self._tried_line = self.line
        if (end := self._text.find(b"\n", self._at, self._at + _LONGEST_QUICK_LINE)) < 0:
            return None
        raw = self._text[self._at : end].rstrip(b" \t\r")
        try:
            record = self.line, raw, orjson.loads(raw)
        except orjson.JSONDecodeError:
            return None
        self._at = end + 1
        self.line += 1
        return record

    def _document(self) -> Iterator[Record]:
        try:
            record = self._value(is_element=False)
        except _TooLargeError:
            if not (wrapper := _WRAPPER.match(self._text, self._at)):
                raise
            self._advance(wrapper.end())
            for record in self._array(Within.WRAPPER):
                if not is_delivery(record[2]):
                    raise
                yield record
            # What is left of the wrapper, such as `ResponseMetadata`, only has to be JSON.
            self._text, self._at = b'{"":0' + self._text[self._at :], 0
            self._value()
        else:
            yield record

    def _array(self, within: Within) -> Iterator[Record]:
        self._at += 1
        has_more = self._peek() != b"]"
        while has_more:
            if not self._took_shortcut(within):
                yield self._value()
            if has_more := self._peek() == b",":
                self._at += 1
                self._peek()
        if (found := self._peek()) != b"]":
            cause = "expected `,` or `]` in the array" if found else "the array is cut short"
            raise _BrokenError(f"not JSON: {cause}")
        self._at += 1

    def _value(self, *, is_element: bool = True) -> Record:
        size = self._measure()
        end = self._at + size
        raw = self._text[self._at : end]
        try:
            value = orjson.loads(raw)
        except orjson.JSONDecodeError as error:
            cause = "the text is not valid UTF-8" if "UTF-8" in error.msg else error.msg
            raise _BrokenError(f"not JSON: {cause}") from None
        if not (is_element or isinstance(value, dict) or _LINE_END.match(self._text, end)):
            raise _BrokenError(f"not JSON: {_excerpt(self._window(_FIRST_WINDOW))}")
        line = self.line
        self._advance(end)
        return line, raw, value

    def _window(self, size: int) -> str:
        """For the standard library's scanner, which takes only text."""
        return self._text[self._at : self._at + size].decode(errors="surrogateescape")

    def _measure(self) -> int:
        """The size of the value at the current position, reading on as far as that takes."""
        # A window that grows keeps the work in proportion to the value, and not to the buffer.
        size = _FIRST_WINDOW
        while True:
            window, fault = self._window(size), None
            try:
                stop = _SCANNER.raw_decode(window)[1]
            except json.JSONDecodeError as error:
                fault = error.msg
                stop = len(window) if fault.startswith("Unterminated") else error.pos
            except RecursionError:
                raise _BrokenError("the record is nested too deeply") from None
            measured = len(window[:stop].encode(errors="surrogateescape"))
            if measured > MAX_RECORD_SIZE:
                raise _TooLargeError(f"the record is over the limit of {MAX_RECORD_SIZE >> 20} MiB")
            is_closed = window[stop - 1] in "}]" if not fault else "\n" in window[stop:]
            if is_closed or len(window) - stop >= _LONGEST_TOKEN:
                break
            left = len(self._text) - self._at
            if left > size:
                size = min(4 * size, MAX_RECORD_SIZE + 8 * _LONGEST_TOKEN)
            elif not self._read_more(left if left > _FIRST_WINDOW else 1):
                break
        if fault:
            raise _BrokenError(f"not JSON: {self._describe(fault, window, stop)}")
        return measured

    def _describe(self, fault: str, window: str, stop: int) -> str:
        if stop == len(window):
            return "the record is cut short"
        if stop == 0:
            return _excerpt(window)
        lines = window.count("\n", 0, stop)
        where = f" on line {self.line + lines}" if lines else ""
        if window[stop] in "\r\n":
            return f"the line ends inside a string{where}"
        return f"{fault.lower().removesuffix(' at')}{where}, at {_excerpt(window[stop:])}"

    def _peek(self) -> bytes:
        """Pass blanks, and give the next byte, which is empty at the end."""
        while True:
            if self._text.startswith(b"{", self._at):
                return b"{"
            blank = _BLANK.match(self._text, self._at)
            assert blank
            if blank.end() > self._at:
                self._advance(blank.end())
            start = self._text[self._at : self._at + len(_BYTE_ORDER_MARK)]
            if not (_BYTE_ORDER_MARK.startswith(start) and self._read_more()):
                return start[:1]

    def _next_byte(self) -> bytes:
        if self._at == len(self._text):
            self._read_more()
        return self._text[self._at : self._at + 1]

    def _skip_line(self) -> None:
        while (end := self._text.find(b"\n", self._at)) < 0:
            self._at = len(self._text)
            if not self._read_more():
                return
        self._advance(end + 1)

    def _advance(self, position: int) -> None:
        self.line += self._text.count(b"\n", self._at, position)
        self._at = position

    def _read_more(self, wanted: int = 1) -> bool:
        """Drop what was read, and add `wanted` bytes, or fewer if they may end a record."""
        blocks, size = [], 0
        for block in filter(None, self._blocks):
            blocks.append(block)
            size += len(block)
            if size >= wanted or block.endswith((b"}", b"}\n", b"}\r\n")):
                break
        if size:
            left = self._text[self._at :]
            self._text, self._at = b"".join([left, *blocks] if left else blocks), 0
        return size > 0


def _excerpt(text: str) -> str:
    start = text[:40].encode(errors="surrogateescape").decode(errors="replace")
    return quoted(start.partition("\n")[0].rstrip("\r"))
