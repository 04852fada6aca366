"""Split a stream into JSON records, whether they come as lines, in an array or run together."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.traffic.formats import is_delivery

MAX_RECORD_SIZE = 8 << 20
"""Room for a 1 MiB body that is escaped twice, and for the largest Lambda event."""

Record = tuple[int, bytes, Any]
"""The line that it starts on, its text and its value."""

_LONGEST_QUICK_LINE = 1 << 20
_FIRST_WINDOW = 8192
_LONGEST_TOKEN = 16
# A byte order mark counts as blank, since `cat` leaves one at the start of each file.
_BLANK = re.compile(r"(?:[ \t\r\n]+|\xef\xbb\xbf)*+")
_LINE_END = re.compile(r"[ \t\r]*(?:\n|\Z)")
_OPENS_ALONE = re.compile(r"[{\[][ \t\r]*\n")
_WRAPPER = re.compile(r'\{\s*"(?:Messages|Records)"\s*:\s*(?=\[)')
# Only finds where a value ends, so it builds as little as it can.
_SCANNER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)


class _BrokenError(Exception):
    """The text at the current position is not a record."""


class _TooLargeError(_BrokenError):
    pass


class Records:
    """Iterate once. `unreadable` is told of each bad line, which is skipped unless it raises.

    The buffer is decoded as Latin-1, so that the standard library's scanner, which takes only
    text, gives offsets in bytes.
    """

    def __init__(
        self, blocks: Iterator[bytes], file: str, unreadable: Callable[[InputError], None]
    ) -> None:
        self.line = 1
        self._blocks = blocks
        self._file = file
        self._unreadable = unreadable
        self._text = ""
        self._at = 0

    def __iter__(self) -> Iterator[Record]:
        tried_line = 0
        while start := self._peek():
            if start == "{" and self.line != tried_line:
                yield from self._whole_lines()
                tried_line = self.line
                continue
            first_line = self.line
            is_indented = _OPENS_ALONE.match(self._text, self._at) is not None
            try:
                yield from self._array() if start == "[" else self._document()
            except _BrokenError as broken:
                place = Span(self._file, self.line)
                if self.line != first_line:
                    # Inside an array, nothing shows where the next record starts.
                    raise InputError(str(broken), place) from None
                self._unreadable(InputError(str(broken), place))
                self._skip_line()
                while is_indented and self._text[self._at : self._at + 1] not in "{[":
                    self._skip_line()

    def _whole_lines(self) -> Iterator[Record]:
        """The quick way, for as long as each line is one object."""
        while True:
            text, at = self._text, self._at
            end = text.find("\n", at, at + _LONGEST_QUICK_LINE)
            if end < 0:
                if len(text) - at < _LONGEST_QUICK_LINE and self._read_more():
                    continue
                return
            raw = text[at:end].encode("latin-1")
            try:
                value = orjson.loads(raw)
            except orjson.JSONDecodeError:
                return
            if type(value) is not dict:
                return
            yield self.line, raw, value
            self._at = end + 1
            self.line += 1

    def _document(self) -> Iterator[Record]:
        try:
            record = self._value(is_element=False)
        except _TooLargeError:
            if not (wrapper := _WRAPPER.match(self._text, self._at)):
                raise
            self._advance(wrapper.end())
            for record in self._array():
                if not is_delivery(record[2]):
                    raise
                yield record
            # What is left of the wrapper, such as `ResponseMetadata`, only has to be JSON.
            self._text, self._at = '{"":0' + self._text[self._at :], 0
            self._value()
        else:
            yield record

    def _array(self) -> Iterator[Record]:
        self._at += 1
        if self._peek() != "]":
            yield self._value()
            while self._peek() == ",":
                self._at += 1
                self._peek()
                yield self._value()
        if (found := self._peek()) != "]":
            cause = "expected `,` or `]` in the array" if found else "the array is cut short"
            raise _BrokenError(f"not JSON: {cause}")
        self._at += 1

    def _value(self, *, is_element: bool = True) -> Record:
        size = self._measure()
        end = self._at + size
        raw = self._text[self._at : end].encode("latin-1")
        try:
            value = orjson.loads(raw)
        except orjson.JSONDecodeError as error:
            cause = "the text is not valid UTF-8" if "UTF-8" in error.msg else error.msg
            raise _BrokenError(f"not JSON: {cause}") from None
        if not (is_element or isinstance(value, dict) or _LINE_END.match(self._text, end)):
            raise _BrokenError(f"not JSON: {_excerpt(self._text[self._at : self._at + 40])}")
        line = self.line
        self._advance(end)
        return line, raw, value

    def _measure(self) -> int:
        """The size of the value at the current position, reading on as far as that takes."""
        # A window that grows keeps the work in proportion to the value, and not to the buffer.
        size = _FIRST_WINDOW
        while True:
            window, fault = self._text[self._at : self._at + size], None
            try:
                stop = _SCANNER.raw_decode(window)[1]
            except json.JSONDecodeError as error:
                fault = error.msg
                stop = len(window) if fault.startswith("Unterminated") else error.pos
            except RecursionError:
                raise _BrokenError("the record is nested too deeply") from None
            if stop > MAX_RECORD_SIZE:
                raise _TooLargeError(f"the record is over the limit of {MAX_RECORD_SIZE >> 20} MiB")
            is_closed = not fault and window[stop - 1] in "}]"
            may_go_on = not is_closed and len(window) - stop < _LONGEST_TOKEN
            if may_go_on and len(window) == size:
                size = min(4 * size, MAX_RECORD_SIZE + 2 * _LONGEST_TOKEN)
            elif not (may_go_on and self._read_more(len(window))):
                break
        if fault:
            raise _BrokenError(f"not JSON: {self._describe(fault, window, stop)}")
        return stop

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

    def _peek(self) -> str:
        """Pass blanks, and give the next character, which is empty at the end."""
        while True:
            blank = _BLANK.match(self._text, self._at)
            assert blank
            self._advance(blank.end())
            if len(self._text) - self._at >= len("\xef\xbb\xbf") or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _skip_line(self) -> None:
        while (end := self._text.find("\n", self._at)) < 0:
            self._at = len(self._text)
            if not self._read_more():
                return
        self._advance(end + 1)
        if self._at == len(self._text):
            self._read_more()

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self, wanted: int = 1) -> bool:
        """Drop what was read, and add at least `wanted` bytes if there are that many."""
        blocks, size = [], 0
        for block in self._blocks:
            blocks.append(block)
            size += len(block)
            if size and size >= wanted:
                break
        if size:
            self._text, self._at = self._text[self._at :] + b"".join(blocks).decode("latin-1"), 0
        return size > 0


def _excerpt(text: str) -> str:
    start = text[:40].encode("latin-1").decode(errors="replace")
    return quoted(start.partition("\n")[0].rstrip("\r"))
