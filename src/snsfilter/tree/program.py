"""A tree as flat arrays. `_native/program.pxd` names the columns of each."""

from __future__ import annotations

import re
from array import array
from dataclasses import dataclass, field

from snsfilter.tree.guards import Kind, number_key

NONE = 2**32 - 1
_SURROGATE_LEAD = re.compile(rb"\xed(?=[\xa0-\xbf])")


def _words() -> array[int]:
    return array("I")


def _long_words() -> array[int]:
    return array("Q")


@dataclass(slots=True)
class Program:
    # What the scanner looks for.
    text: bytearray = field(default_factory=bytearray)
    paths: array[int] = field(default_factory=_words)
    symbols: array[int] = field(default_factory=_words)
    # The tree.
    nodes: array[int] = field(default_factory=_words)
    switches: array[int] = field(default_factory=_words)
    transitions: array[int] = field(default_factory=_words)
    states: array[int] = field(default_factory=_words)
    pivots: array[int] = field(default_factory=_long_words)
    bounds: array[int] = field(default_factory=_long_words)
    # What a check evaluates.
    checks: array[int] = field(default_factory=_words)
    clauses: array[int] = field(default_factory=_words)
    subscribers: array[int] = field(default_factory=_words)
    conditions: array[int] = field(default_factory=_words)
    matchers: array[int] = field(default_factory=_words)
    ranges: array[int] = field(default_factory=_long_words)
    literals: array[int] = field(default_factory=_words)
    borders: array[int] = field(default_factory=_words)

    _path_ids: dict[str, int] = field(default_factory=dict)
    _children: dict[tuple[int, str], int] = field(default_factory=dict)
    _symbol_ids: dict[tuple[Kind, str | float], int] = field(default_factory=dict)

    def add_text(self, text: bytes) -> tuple[int, int]:
        """The offset and size."""
        self.text += text
        return len(self.text) - len(text), len(text)

    def add_state(self) -> int:
        """A new source of transitions, which leads to no node."""
        self.states.extend((NONE, NONE, NONE, NONE, False))
        return len(self.states) // 5 - 1

    def path_id(self, path: str) -> int:
        """Paths form a trie of their dot-separated segments, whose root is 0."""
        if path not in self._path_ids:
            parent = 0
            for segment in path.split("."):
                if (parent, segment) not in self._children:
                    self._children[parent, segment] = len(self._children) + 1
                    self.paths.extend((parent, *self.add_text(utf8(segment))))
                parent = self._children[parent, segment]
            self._path_ids[path] = parent
        return self._path_ids[path]

    def symbol_id(self, symbol: tuple[Kind, str | float]) -> int:
        """Each literal gets a number, so a value is hashed once however often it is tested."""
        if symbol not in self._symbol_ids:
            self._symbol_ids[symbol] = len(self._symbol_ids) + 1
            kind, value = symbol
            is_number = kind is Kind.NUMBER
            text = (
                array("Q", [number_key(float(value))]).tobytes() if is_number else utf8(str(value))
            )
            self.symbols.extend((kind, *self.add_text(text)))
        return self._symbol_ids[symbol]


def utf8(text: str) -> bytes:
    """A lone surrogate gets a zero for its first byte, as in the engine."""
    encoded = text.encode(errors="surrogatepass")
    return encoded if text.isascii() else _SURROGATE_LEAD.sub(b"\0", encoded)


def halves(key: int) -> tuple[int, int]:
    return divmod(key, 2**64)
