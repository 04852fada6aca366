"""The parts of a report that a terminal and a page both show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TableBlock:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: Sequence[str] = ()
    """The headings of the columns that are aligned to the right."""


@dataclass(frozen=True, slots=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, slots=True)
class Code:
    text: str


@dataclass(frozen=True, slots=True)
class Section:
    """One that `is_folded` shows only its title until the reader asks for it."""

    title: str
    blocks: Sequence[Block]
    is_folded: bool = False


Block = str | TableBlock | Bullets | Code | Section
