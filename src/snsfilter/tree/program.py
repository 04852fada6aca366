"""A tree as flat arrays. `_native/program.pxd` names the columns of each."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat

from msgspec import Struct, field

from snsfilter.tree.guards import ValueKind, number_key

NONE = 2**32 - 1
_EXACT_DIGITS = 15  # as in `_native/numbers.pxd`
_SURROGATE_LEAD = re.compile(rb"\xed(?=[\xa0-\xbf])")


def _words() -> array[int]:
    return array("I")


def _long_words() -> array[int]:
    return array("Q")


class Program(Struct):
    # What the scanner looks for.
    text: bytearray = field(default_factory=bytearray)
    paths: array[int] = field(default_factory=_words)
    symbols: array[int] = field(default_factory=_words)
    integers: array[int] = field(default_factory=_words)
    tested: array[int] = field(default_factory=_words)
    spans: array[float] = field(default_factory=lambda: array("d"))
    # The tree.
    nodes: array[int] = field(default_factory=_words)
    switches: array[int] = field(default_factory=_words)
    transitions: array[int] = field(default_factory=_words)
    states: array[int] = field(default_factory=_words)
    searches: array[int] = field(default_factory=_words)
    pivots: array[int] = field(default_factory=_long_words)
    bounds: array[int] = field(default_factory=_long_words)
    steps: array[int] = field(default_factory=_long_words)
    targets: array[int] = field(default_factory=lambda: array("I", [NONE]))  # as for a leaf
    # What a check evaluates.
    checks: array[int] = field(default_factory=_words)
    clauses: array[int] = field(default_factory=_words)
    subscribers: array[int] = field(default_factory=_words)
    conditions: array[int] = field(default_factory=_words)
    matchers: array[int] = field(default_factory=_words)
    ranges: array[int] = field(default_factory=_long_words)
    literals: array[int] = field(default_factory=_words)
    borders: array[int] = field(default_factory=_words)
    # The sieves.
    sieves: array[int] = field(default_factory=_words)
    rows: array[int] = field(default_factory=_words)
    columns: array[int] = field(default_factory=_words)
    hits: array[int] = field(default_factory=_words)
    masks: array[int] = field(default_factory=_long_words)
    covering_sieves: int = 0
    """So many sieves, from the first, hold every clause. They replace the tree for long arrays."""
    audiences: list[tuple[int, int]] = field(default_factory=list)
    """For each clause, what its checks and rows say of its subscribers."""

    _path_ids: dict[str, int] = field(default_factory=dict)
    _children: dict[tuple[int, str], int] = field(default_factory=dict)
    _symbol_ids: defaultdict[int, dict[tuple[ValueKind, str | float], int]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def add_text(self, text: bytes) -> tuple[int, int]:
        """The offset and size."""
        self.text += text
        return len(self.text) - len(text), len(text)

    def add_literal(self, text: bytes, *, is_sought: bool, target: int = NONE) -> int:
        # Letters of one script share their first bytes, so a search looks for a later one.
        anchor = max(min(bisect_right(b"\xc0\xe0\xf0", text[0]), len(text) - 2), 0) if text else 0
        self.literals.extend((*self.add_text(text), len(self.borders), anchor, target))
        if is_sought:
            self.borders.extend(_borders(text))
        return len(self.literals) // 5 - 1

    def add_targets(self, targets: Iterable[int]) -> int:
        first = len(self.targets)
        self.targets.fromlist([*targets, NONE])
        return first

    def add_transitions(self, targets: Iterable[tuple[int, int]]) -> int:
        """A set that leads from each symbol to its target."""
        state = len(self.transitions)
        for symbol, target in targets:
            self.transitions.extend((state, symbol, target))
        return state

    def add_state(self, label: bytes, target: int, children: dict[int, int]) -> int:
        """`children` has a place for each number from its lowest to its highest."""
        labels = range(min(children), max(children) + 1)
        run = self.add_targets(map(children.get, labels, repeat(NONE))), labels[0], len(labels)
        self.states.fromlist([len(self.text), len(label), target, *run])
        self.text += label
        return len(self.states) // 6 - 1

    def add_leaf(self, label: bytes, target: int) -> None:
        self.states.fromlist([len(self.text), len(label), target, 0, 0, 0])
        self.text += label

    def path_id(self, path: str) -> int:
        """Paths form a trie of their dot-separated segments, whose root is 0."""
        if path not in self._path_ids:
            parent = 0
            for segment in path.split("."):
                if (parent, segment) not in self._children:
                    self._children[parent, segment] = len(self._children) + 1
                    self.paths.extend((parent, *self.add_text(utf8(segment)), len(self._children)))
                parent = self._children[parent, segment]
            self._path_ids[path] = parent
        return self._path_ids[path]

    def symbol_id(self, path: int, symbol: tuple[ValueKind, str | float]) -> int:
        """A path's literals are numbered from 1, so a value is hashed once for all its tests."""
        numbers = self._symbol_ids[path]
        if symbol not in numbers:
            numbers[symbol] = len(numbers) + 1
            kind, value = symbol
            if kind is ValueKind.NUMBER:
                number = float(value)
                text = array("Q", [number_key(number)]).tobytes()
                if number.is_integer() and 0 <= number < 10**_EXACT_DIGITS:
                    self.integers.extend((path, *self.add_text(b"%d" % number), len(numbers)))
            else:
                text = utf8(str(value))
            self.symbols.extend((path << 2 | kind, *self.add_text(text), len(numbers)))
        return numbers[symbol]


def utf8(text: str) -> bytes:
    """A lone surrogate gets a zero for its first byte, as in the engine."""
    if text.isascii():
        return text.encode()
    return _SURROGATE_LEAD.sub(b"\0", text.encode(errors="surrogatepass"))


def halves(key: int) -> tuple[int, int]:
    return divmod(key, 2**64)


def _borders(literal: bytes) -> list[int]:
    """Knuth-Morris-Pratt: how much of `literal` still stands after a mismatch past each byte."""
    borders = [0]
    for byte in literal[1:]:
        length = borders[-1]
        while length and literal[length] != byte:
            length = borders[length - 1]
        borders.append(length + (literal[length] == byte))
    return borders
