"""The parts of a report that a terminal and a page both show."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct


class TableBlock(Struct, frozen=True):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: Sequence[str] = ()
    """The headings of the columns that are aligned to the right."""


class Bullets(Struct, frozen=True):
    items: Sequence[str]


class Code(Struct, frozen=True):
    text: str


class Section(Struct, frozen=True):
    """One that `is_folded` shows only its title until the reader asks for it."""

    title: str
    blocks: Sequence[Block]
    is_folded: bool = False


Block = str | TableBlock | Bullets | Code | Section
