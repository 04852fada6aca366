"""Read the two versions that a diff compares, from two paths."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.analysis.changes import Change
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.script_changes import RootPair, ScriptChanges, root_pairs
from snsfilter.analysis.source_changes import (
    Compared,
    Version,
    diff_sources,
)
from snsfilter.base.errors import InputError
from snsfilter.base.text import counted, listed, quoted
from snsfilter.sources import Options, read
from snsfilter.sources.caveats import assumptions, left_out, unused
from snsfilter.sources.config import Config, find_config
from snsfilter.sources.outside_values import OutsideValues
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.scripts import Scripts
from snsfilter.sources.walk import Exclusions


class DiffRequest(Struct, frozen=True, kw_only=True):
    options: Options
    old_scope: str | None = None
    environment: str | None = None
    topics: Sequence[str] = ()
    exclude: Sequence[str] = ()
    whole: bool = False
    """Also read what did not change, so that each topic has all its subscriptions."""

    @property
    def is_whole(self) -> bool:
        return bool(self.whole or self.topics or self.environment)


class SourceDiff(NamedTuple):
    environments: Sequence[Compared]
    config: Config
    remarks: Sequence[str] = ()
    named: Callable[[str], str] = str
    """Spells the old version's paths as the user knows them."""
    notes: Sequence[str] = ()
    """What the result does not cover."""

    @property
    def changes(self) -> list[Change]:
        return [change for each in self.environments for change in each.changes]


def diff_paths(old: Path, new: Path, request: DiffRequest) -> SourceDiff:
    """The new config holds for both sides, and the old one only if there is no new."""
    given = request.options.config
    configs = [given or find_config(each) for each in (new, old)]
    config = next((each for each in configs if each.span), configs[0])
    folders = [each.folder for each in configs]
    exclusions = exclusions_of(request, config, folders, [Path(), old, new])
    options = replace(request.options, config=config, exclusions=exclusions)

    def versions(variables: Mapping[str, str]) -> tuple[Version, Version]:
        now = with_variables(options, variables)
        then = replace(now, scope=request.old_scope or options.scope)
        return Version(read([old], then), old), Version(read([new], now), new)

    before, after = versions({})
    compared = diff_sources(before, after, request.environment, request.topics)
    remarks = remarks_on(before, after, compared)
    notes = list(other_stages(after, request, compared))
    notes += loosened(configs[1], config)
    if all(map(os.path.exists, (old, new))):
        tops = _tops(old, new)
        was, now = (
            OutsideValues(Scripts(each.path, top, exclusions), each.source.origin.taken)
            for each, top in zip((before, after), tops, strict=True)
        )
        has_versions = bool if _are_checkouts(tops) else partial(_is_on_both_sides, old, new)
        scripts = ScriptChanges(was, now, has_versions)
        pairs = root_pairs(before, after, compared, Path)
        if os.path.isdir(old) or real_path(old).parent != real_path(new).parent:
            compared[0].changes.extend(scripts.edits(pairs.values()))
        compared = scripts.for_any_value(compared, pairs, versions)
        if not any(change.may_lose for each in compared for change in each.changes):
            notes += _not_compared(pairs.values(), tops, old, new)
    return SourceDiff(compared, config, remarks, notes=notes)


def _tops(old: Path, new: Path) -> list[Repository]:
    """Where each one's scripts may be. `a/infra` and `b/infra` are of the checkouts `a` and `b`."""
    places = [real_path(old), real_path(new)]
    while places[0].name == places[1].name and places[0] != places[1]:
        places = [each.parent for each in places]
    found = [Repository.around(each) for each in (old, new)]
    return [
        Repository(place) if place in top.root.parents and not _is_work_tree(top) else top
        for top, place in zip(found, places, strict=True)
    ]


def _is_work_tree(repository: Repository) -> bool:
    return os.path.exists(repository.root / ".git")


def _are_checkouts(tops: Sequence[Repository]) -> bool:
    return tops[0] != tops[1] and all(map(_is_work_tree, tops))


def _is_on_both_sides(old: Path, new: Path, file: Path) -> bool:
    """A copy of just a folder or a template says nothing of the scripts around the original."""
    sources = real_path(old), real_path(new)
    if any(map(file.is_relative_to, sources)):
        return True
    folders = [each if each.is_dir() else each.parent for each in sources]
    own, other = sorted(folders, key=lambda each: os.path.relpath(file, each).count(os.pardir))
    return os.path.exists(other / os.path.relpath(file, own))


def _not_compared(
    pairs: Iterable[RootPair], tops: Sequence[Repository], old: Path, new: Path
) -> Iterator[str]:
    """Two paths give no old and new version of a script that lies outside both."""
    if not _are_checkouts(tops):
        every = (each.new.parameters for each in pairs)
        names = {x for each in every for x in each.near_policies() if each.makes_policy(x)}
        if names:
            yield (
                f"compared {quoted(str(old))} with {quoted(str(new))}, and no script elsewhere "
                f"that may give {listed(sorted(names), 5)} a value; `--against` compares those too"
            )


def with_variables(options: Options, more: Mapping[str, str]) -> Options:
    return replace(options, variables={**more, **options.variables}, is_thorough=True)


def other_stages(new: Version, request: DiffRequest, compared: Sequence[Compared]) -> Iterator[str]:
    if request.environment and (outside := new.source.roots_outside(compared[0].new_stack)):
        yield f"not compared, as the path names another stage: {listed(outside, 3)}"


def loosened(old: Config, new: Config) -> Iterator[str]:
    """The new config holds, so an edit could hide its own losses by it."""
    if added := [each for each in new.exclude if each not in old.exclude]:
        yield f"not compared, as this edit adds it to the config's `exclude`: {listed(added, 5)}"
    if new.fail_on is not None and new.fail_on != old.fail_on:
        yield "this edit changes the config's `fail-on`, which decides the exit status"
    if changed := [name for name, names in new.topics.items() if names != old.topics.get(name)]:
        yield f"this edit changes which names the config takes for one topic: {listed(changed, 5)}"


def exclusions_of(
    request: DiffRequest, config: Config, config_folders: Sequence[Path], tops: Sequence[Path]
) -> Exclusions:
    """A pattern must leave the same files out of both sides, or they would look removed."""
    groups = [(each, config.exclude) for each in config_folders]
    return Exclusions([*groups, *((each, request.exclude) for each in tops)])


def remarks_on(old: Version, new: Version, compared: Sequence[Compared]) -> list[str]:
    """Raises `InputError` if there was nothing to compare."""
    unread = list(dict.fromkeys(x for each in compared for x in each.new_stack.problems.unread))
    if not any(each.old or each.new or each.changes for each in compared):
        if unread or old.source.roots or new.source.roots:
            return list(left_out(unread))
        raise InputError("found no subscriptions, old or new")
    changes = [change for each in compared for change in each.changes]
    edited = [each.new for each in changes if each.new and each.relation is not Relation.SAME]
    idle = [each for each in new.source.unused_variables if each in old.source.unused_variables]
    remarks = [*left_out(unread), *unused(idle), *assumptions(edited)]
    if others := max(each.left_out for each in compared):
        remarks.append(
            f"left out {counted(others, 'subscription')} of other topics; "
            "repeat `--topic` if this topic goes by several names"
        )
    return remarks
