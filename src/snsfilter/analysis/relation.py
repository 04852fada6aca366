"""How what a subscription receives after an edit stands to what it received before."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum


class Relation(StrEnum):
    SAME = "same"
    NARROWER = "narrower"
    WIDER = "wider"
    DIFFERENT = "different"
    UNKNOWN = "unknown"
    ADDED = "added"
    REMOVED = "removed"
    REPAIRED = "repaired"


def combined(relations: Iterable[Relation]) -> Relation:
    """Of several edits to one subscription."""
    every = set(relations)
    if every >= {Relation.NARROWER, Relation.WIDER}:
        every.add(Relation.DIFFERENT)
    ranked = Relation.UNKNOWN, Relation.DIFFERENT, Relation.NARROWER, Relation.REPAIRED
    return next((each for each in (*ranked, Relation.WIDER) if each in every), Relation.SAME)
