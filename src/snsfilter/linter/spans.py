"""Find the lines of source files, and the place of each part of JSON that a string holds."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.json_reader import Locate, line_locator
from snsfilter.sources.repository import read_text

_PUNCTUATION = re.compile(r"[{}\[\],:]")
_INTERPOLATION = re.compile(r"\$\{[^{}]*\}")
_BLANK = re.compile(r"(?:\s|\\[nrt])*")


class SourceLines:
    """The lines of files that have been read once already."""

    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}

    def of(self, file: str) -> list[str]:
        if file not in self._files:
            self._files[file] = []
            # A pipe cannot be read a second time.
            if os.path.isfile(file):
                with suppress(InputError):
                    self._files[file] = read_text(Path(file)).split("\n")
        return self._files[file]

    def line(self, file: str, number: int) -> str | None:
        lines = self.of(file)
        return lines[number - 1] if 0 < number <= len(lines) else None

    def text(self, span: Span) -> str:
        """What the span covers. A span with no end runs to the end of its file."""
        first, start = span.line or 1, (span.column or 1) - 1
        if self.line(span.file, first) is None:
            return ""
        lines = self._files[span.file][first - 1 : span.end_line]
        end = span.end_column - 1 if span.end_column else None
        if len(lines) <= 1:
            return "".join(lines)[start:end]  # One slice, since a minified file is one long line.
        return "\n".join([lines[0][start:], *lines[1:-1], lines[-1][:end]])


def string_locator(text: str, span: Span, sources: SourceLines) -> Locate:
    """Places in `text`, the value of the string that is written at `span`.

    Every format escapes and indents in its own way, but none touches JSON's punctuation. So the
    nth mark of the value is the nth mark of the source. If the marks differ, as when a template
    loops, every place is the whole string.
    """
    # A span with no end is a whole file, which is the text itself if it came through a pipe.
    source = sources.text(span) or ("" if span.end_line else text)
    if source.count("${") > text.count("${"):
        source = _INTERPOLATION.sub(lambda found: re.sub(".", "?", found[0]), source)
    if _PUNCTUATION.findall(text) != _PUNCTUATION.findall(source):
        return lambda start, end: span
    marks = [mark.start() for mark in _PUNCTUATION.finditer(text)]
    source_marks = [mark.start() for mark in _PUNCTUATION.finditer(source)]
    within = line_locator(source, span.file)

    def locate(start: int, end: int) -> Span:
        first, after = bisect_left(marks, start), bisect_left(marks, end)
        if marks[first : first + 1] == [start]:
            source_start = source_marks[first]
        elif first:
            source_start = _past(text[marks[first - 1] : start], source, source_marks[first - 1])
        else:
            return span
        source_end = source_marks[after - 1] + 1
        if marks[after - 1] != end - 1 and after < len(marks):
            source_end += len(source[source_end : source_marks[after]].rstrip())
        return _moved(within(source_start, max(source_end, source_start + 1)), span)

    return locate


def _past(text: str, source: str, offset: int) -> int:
    """Where the next token starts, after `text`, which the source spells from `offset` on."""
    for character in "".join(text.split()):
        offset = source.find(character, offset) + 1 or offset
    blank = _BLANK.match(source, offset)
    return blank.end() if blank else offset


def _moved(inner: Span, outer: Span) -> Span:
    """A place that is counted from the start of `outer`, as a place in the file."""

    def position(line: int | None, column: int | None) -> tuple[int, int]:
        indent = (outer.column or 1) - 1 if line == 1 else 0
        return (outer.line or 1) + (line or 1) - 1, (column or 1) + indent

    start, end = position(inner.line, inner.column), position(inner.end_line, inner.end_column)
    return Span(outer.file, *start, *end)


def line_at(place: Span, after: int = 0) -> str:
    """The line on which it starts, or one below that. Empty if it cannot be read."""
    try:
        status = os.stat(place.file)
    except (OSError, ValueError):
        return ""
    lines = _recent_lines(place.file, status.st_ino, status.st_mtime_ns, status.st_size)
    return lines.line(place.file, (place.line or 1) + after) or ""


@lru_cache(maxsize=4)
def _recent_lines(*_version: object) -> SourceLines:
    """One file may declare thousands of subscriptions, and each asks for a line."""
    return SourceLines()
