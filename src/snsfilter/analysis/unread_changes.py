"""Edits to what could not be read, which may therefore lose anything."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from snsfilter.analysis.changes import Change
from snsfilter.analysis.relation import Relation
from snsfilter.base.text import quoted
from snsfilter.sources.digests import digest_of
from snsfilter.sources.environments import Source
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.repository import Repository
from snsfilter.sources.stages import STAGE_VARIABLE
from snsfilter.sources.terraform.script_values import ScriptValue, script_values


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


def script_changes(old: Source, new: Source) -> Iterator[Change]:
    """Edits of what scripts give the Terraform variables that subscriptions depend on."""
    shared = [(old.roots[label], root) for label, root in new.roots.items() if label in old.roots]
    if len(old.roots) == len(new.roots) == 1:  # A single file's module goes by its whole path.
        shared = list(zip(old.roots.values(), new.roots.values(), strict=True))
    if old.other_files is None or new.other_files is None or not shared:
        return
    sides = [list(script_values(each)) for each in (old.other_files, new.other_files)]
    if [each.digest for each in sides[0]] == [each.digest for each in sides[1]]:
        return
    edited: dict[ScriptValue, None] = {}
    for roots in shared:
        for name in sorted({*roots[0].variables(), *roots[1].variables()}):
            before, after = (
                [each for each in side if each.variable == name and each.may_reach(root.path)]
                for side, root in zip(sides, roots, strict=True)
            )
            edited |= dict.fromkeys(_edited(before, after))
    for each in edited:
        note = f"a value that it gives {quoted(f'var.{each.variable}')} changes, and was not read"
        yield Change(Relation.UNKNOWN, notes=(note,), unread=each.span)


def _edited(before: list[ScriptValue], after: list[ScriptValue]) -> list[ScriptValue]:
    """The first that differs. One more stage, beside those that stay, is a new deployment."""
    is_stage = before and STAGE_VARIABLE.fullmatch(before[0].variable)
    remaining = (each.digest for each in after)
    if is_stage and all(each.digest in remaining for each in before):
        return []
    pairs = zip_longest(before, after)
    return [now or was for was, now in pairs if not (was and now and was.digest == now.digest)][:1]
