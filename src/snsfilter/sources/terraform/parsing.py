"""Parse Terraform's native syntax with tree-sitter, and place its nodes in their file."""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import filterfalse, islice
from operator import attrgetter

import tree_sitter_hcl
from msgspec import Struct
from tree_sitter import Language, Node, Parser

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.documents.json_reader import Locate, line_locator
from snsfilter.sources.terraform.values import InvalidError

# The parser needs up to 400 bytes for a word or sign, and 200 for each character of a string.
MAX_CHARACTERS = 3 * 2**20
MAX_TOKENS = 700_000

_TOKEN = re.compile(r"\w+|\S", re.ASCII)
_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")
# Valid HCL that the grammar misreads, and what it is shown in its place, at the same length.
_BARE_EXPONENT = re.compile(rb"(?<![\w.])\d+[eE][-+]?\d+\b")
_INDENT_OF_COMPUTED_KEY = re.compile(rb"(?<=\w\n)[ \t](?=[ \t]*\([^()\n]*\)[ \t]*[=:][^=])")
_is_comment = attrgetter("is_extra")
_LANGUAGE = Language(tree_sitter_hcl.language())


class Excerpt(Struct, frozen=True):
    """Some of a file's text, from its character `offset` on."""

    text: str
    locate: Locate
    offset: int = 0

    @property
    def span(self) -> Span:
        return self.locate(self.offset, self.offset + len(self.text))


def placed_at(text: str, span: Span) -> Excerpt:
    """Text whose escapes are undone, so that its parts have no places of their own."""
    _require_short(text, span.file)
    return Excerpt(text, lambda start, end: span)


def whole_file(text: str, file: str) -> Excerpt:
    _require_short(text, file)
    return Excerpt(text, line_locator(text, file))


def _require_short(text: str, file: str) -> None:
    has_many = len(text) > MAX_TOKENS and any(islice(_TOKEN.finditer(text), MAX_TOKENS, None))
    if has_many or len(text) > MAX_CHARACTERS:
        limits = f"{MAX_CHARACTERS // 2**20} MiB or {MAX_TOKENS:,} words and signs"
        raise InputError(f"file is larger than the limit of {limits}", Span(file))


class Parsed:
    """The tree of an excerpt between `before` and `after`, which make a whole file of it.

    Trees are large, so they are not kept: a part that is needed later is parsed again.
    """

    def __init__(self, excerpt: Excerpt, before: str = "", after: str = "\n") -> None:
        self._excerpt = excerpt
        self._first, self._last = excerpt.offset, excerpt.offset + len(excerpt.text)
        self._shift = excerpt.offset - len(before)
        self.data = (before + excerpt.text + after).encode(errors="replace")
        wide = None if self.data.isascii() else _CONTINUATION_BYTE.finditer(self.data)
        self._continuations = wide and [byte.start() for byte in wide]
        self.root = _parse(self.data)
        if self.root.has_error:
            raise self._syntax_error()

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode()

    def span(self, first: Node, last: Node | None = None) -> Span:
        start, end = self._offset(first.start_byte), self._offset((last or first).end_byte)
        return self._excerpt.locate(start, end)

    def span_between(self, start_byte: int, end_byte: int) -> Span:
        return self._excerpt.locate(self._offset(start_byte), self._offset(end_byte))

    def excerpt(self, node: Node) -> Excerpt:
        return Excerpt(self.text(node), self._excerpt.locate, self._offset(node.start_byte))

    def members(self, parent: Node) -> list[Node]:
        """The attributes and blocks of a file or block."""
        for body in parent.named_children:
            # The grammar also takes an object for a whole file.
            if (kind := body.type) == "object":
                cause = "not valid Terraform: a file cannot be an object"
                raise InvalidError(cause, self.span(body))
            if kind == "body":
                return significant(body)
        return []

    def _offset(self, byte: int) -> int:
        offset = byte + self._shift
        if self._continuations:
            offset -= bisect_left(self._continuations, byte)
        return (
            self._first if offset < self._first else self._last if offset > self._last else offset
        )

    def _syntax_error(self) -> InputError:
        node = self.root
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        text = self.data[node.start_byte : node.end_byte].decode(errors="replace").strip()
        start = text.partition("\n")[0]
        cause = (
            f"cannot read what starts at {quoted(start)}" if start else "something is not closed"
        )
        place = self.span_between(node.start_byte, node.start_byte + len(start.encode()))
        return InvalidError(f"not valid Terraform: {cause}", place)


def significant(node: Node) -> list[Node]:
    """Its children, without comments."""
    return list(filterfalse(_is_comment, node.children))


def _parse(data: bytes) -> Node:
    parser = Parser(_LANGUAGE)
    data = data.replace(b"$$${", b"_$${").replace(b"%%%{", b"_%%{")
    root = parser.parse(data).root_node
    if root.has_error:
        rewritten = _BARE_EXPONENT.sub(lambda found: b"0" * len(found[0]), data)
        rewritten = _INDENT_OF_COMPUTED_KEY.sub(b",", rewritten)
        if rewritten != data:
            del root
            return parser.parse(rewritten).root_node
    return root
