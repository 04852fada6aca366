"""Edits to what could not be read, which may therefore lose anything."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from snsfilter.analysis.changes import Change
from snsfilter.analysis.relation import Relation
from snsfilter.sources.digests import digest_of
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.repository import Repository


class Unreads:
    """What one version of a source left out, by what it holds."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._keys: dict[Unread, Hashable] = {}

    def keyed(self, unread: Iterable[Unread]) -> dict[tuple[str, Hashable], Unread]:
        return {(self._name(each), self._key(each)): each for each in unread}

    def _name(self, unread: Unread) -> str:
        is_folder = os.path.isdir(self._source)
        return os.path.relpath(unread.span.file, self._source) if is_folder else ""

    def _key(self, unread: Unread) -> Hashable:
        if unread not in self._keys:
            file = Path(unread.span.file)
            self._keys[unread] = unread.content or digest_of(file, Repository.around(self._source))
        return self._keys[unread]


def unread_changes(
    old: dict[tuple[str, Hashable], Unread], new: dict[tuple[str, Hashable], Unread]
) -> Iterator[Change]:
    """One for each file. Raises `InputError` for a file that the edit leaves broken."""
    now = {key[0]: each for key, each in new.items() if key not in old}
    before = {key[0]: each for key, each in old.items() if key not in new}
    for each in now.values():
        if each.why is not Why.SKIPPED:
            raise each.error
        note = f"this is new or has changed, and was not read: {each.error.cause}"
        yield Change(Relation.UNKNOWN, notes=(note,), unread=each.span)
    for each in (each for name, each in before.items() if name not in now):
        if each.why is Why.BROKEN:
            yield Change(
                Relation.REPAIRED, may_lose=False, notes=(f"old: {each}",), unread=each.span
            )
        else:
            note = f"this is gone or has changed, and was not read: {each.error.cause}"
            yield Change(Relation.UNKNOWN, notes=(note,), unread=each.span)
