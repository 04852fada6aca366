"""Read JSON into located nodes.

The standard decoder validates the text and finds where each value ends. An array or object finds
its members only when they are asked for, so a large plan costs little more than decoding it.
"""

from __future__ import annotations

import json
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.nodes import (
    MAX_DEPTH,
    Deferred,
    Entries,
    Entry,
    Items,
    Node,
    Scalar,
)

MAX_VALUES = 2_000_000
"""Reckoned by commas and opening brackets, before any memory goes to decoding."""

Locate = Callable[[int, int], Span]
"""Gives the place of the text between two offsets."""

_Member = TypeVar("_Member")
_DECODER = json.JSONDecoder()
_BEFORE_NEXT_OUTPUT = re.compile(r"""\}\s*(?=\{\s*"(?:Attributes|Subscription))""")
_LINE_BREAK = re.compile("\n")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def read_json(text: str, file: str) -> Node:
    """Raises `InputError` unless `text`, the whole of `file`, is one JSON value."""
    return read_located_json(text, line_locator(text, file))


def read_json_documents(text: str, file: str) -> list[Node]:
    """One value, or the outputs of `get-subscription-attributes` that a loop saved in one file."""
    locate = line_locator(text, file)
    starts = [0, *(found.end() for found in _BEFORE_NEXT_OUTPUT.finditer(text))]
    if len(starts) == 1:
        return [read_located_json(text, locate)]

    def read(start: int, end: int) -> Node:
        return read_located_json(text[start:end], lambda a, b: locate(start + a, start + b))

    _limit_values(text, locate)
    return list(map(read, starts, [*starts[1:], len(text)]))


def read_located_json(text: str, locate: Locate) -> Node:
    _limit_values(text, locate)
    try:
        is_too_deep = _is_too_deep(_DECODER.decode(text))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')}"
        raise InputError(cause, locate(error.pos, error.pos + 1)) from None
    except ValueError:
        raise InputError("a number has too many digits", locate(0, 1)) from None
    except RecursionError:
        is_too_deep = True
    if is_too_deep:
        raise InputError(f"nesting is deeper than the limit of {MAX_DEPTH} levels", locate(0, 1))
    document = _Document(text, locate)
    return document.value_at(document.next_value(0))[0]


def repeats_a_key(text: str) -> bool:
    """Whether some object does, in valid JSON."""
    objects: list[list[tuple[str, object]]] = []
    json.loads(text, object_pairs_hook=objects.append)
    return any(len(dict(pairs)) < len(pairs) for pairs in objects)


def line_locator(text: str, file: str) -> Locate:
    starts = array("q", [0])
    starts.extend(map(re.Match.end, _LINE_BREAK.finditer(text)))

    def locate(start: int, end: int) -> Span:
        first = bisect_right(starts, start)
        last = bisect_right(starts, end, first)
        return Span(file, first, start - starts[first - 1] + 1, last, end - starts[last - 1] + 1)

    return locate


def _limit_values(text: str, locate: Locate) -> None:
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise InputError(f"the file is past the limit of {MAX_VALUES:,} values", locate(0, 1))


def _is_too_deep(document: object) -> bool:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        level = [
            member
            for parent in level
            for member in (parent.values() if type(parent) is dict else parent)
            if type(member) is dict or type(member) is list
        ]
    return bool(level)


class _Document:
    """Text that is known to be valid JSON."""

    def __init__(self, text: str, locate: Locate) -> None:
        self.text = text
        self.locate = locate

    def next_value(self, offset: int) -> int:
        gap = _BETWEEN_VALUES.match(self.text, offset)
        return gap.end() if gap else offset

    def value_at(self, start: int) -> tuple[Node, int]:
        """A value, and the offset of whatever follows it."""
        value, end = _DECODER.raw_decode(self.text, start)
        span = self.locate(start, end)
        node: Node
        if isinstance(value, dict):
            node = Entries(_Members(self.text, start, end, self.entries_at), span)
        elif isinstance(value, list):
            node = Items(_Members(self.text, start, end, self.items_at), span)
        else:
            node = Scalar(value, span)
        return node, self.next_value(end)

    def items_at(self, start: int) -> Iterator[Node]:
        offset = self.next_value(start + 1)
        while self.text[offset] != "]":
            item, offset = self.value_at(offset)
            yield item

    def entries_at(self, start: int) -> Iterator[Entry]:
        offset = self.next_value(start + 1)
        while self.text[offset] != "}":
            key, end = _DECODER.raw_decode(self.text, offset)
            key_span = self.locate(offset, end)
            value, offset = self.value_at(self.next_value(end))
            yield Entry(key, key_span, value)


class _Members(Deferred[_Member]):
    __slots__ = ("_end", "_find", "_found", "_start", "_text")

    def __init__(
        self, text: str, start: int, end: int, find: Callable[[int], Iterator[_Member]]
    ) -> None:
        self._text = text
        self._start, self._end = start, end
        self._find = find
        self._found: tuple[_Member, ...] | None = None

    def written(self) -> str:
        return self._text[self._start : self._end]

    def _located(self) -> tuple[_Member, ...]:
        if self._found is None:
            self._found = tuple(self._find(self._start))
        return self._found

    def __getitem__(self, index: Any) -> Any:
        return self._located()[index]

    def __iter__(self) -> Iterator[_Member]:
        return iter(self._found or self._located())

    def __len__(self) -> int:
        return len(self._located())

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._located(),)
