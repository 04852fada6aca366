"""Tell that something has not changed, though what it comes to is not known."""

from __future__ import annotations

from collections.abc import Hashable
from pathlib import Path

from snsfilter.base.unknown import Unknown
from snsfilter.sns import Filter
from snsfilter.sources.digests import digest_of
from snsfilter.sources.documents.nodes import outline, unknowns_in
from snsfilter.sources.filters import as_written
from snsfilter.sources.repository import Repository


def of_filter(given: Filter) -> Hashable:
    """Equal for two that SNS would be sent alike, whether valid or not."""
    parts: list[Hashable] = []
    for value, written in zip((given.text, given.scope), as_written(given), strict=True):
        if isinstance(value, Unknown) and not isinstance(written, str | None):
            parts.append((outline(written), *map(of_value, unknowns_in(written))))
        else:
            parts.append(of_value(value))
    return tuple(parts)


def of_value(value: str | Unknown | None) -> Hashable:
    """Where a reader cannot say what a value is computed from, all of its file counts."""
    if not isinstance(value, Unknown):
        return value
    if value.expression:
        return (value.expression,)
    file = Path(value.span.file)
    return value.reason, digest_of(file, Repository.around(file))
