"""Read the two versions that a diff compares, from two paths."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from snsfilter.analysis.script_changes import RootPair, ScriptChanges, root_pairs
from snsfilter.analysis.sides import Version
from snsfilter.analysis.source_changes import diff_sources
from snsfilter.analysis.versions import (
    DiffRequest,
    SourceDiff,
    exclusions_of,
    loosened,
    other_stages,
    remarks_on,
    with_variables,
)
from snsfilter.base.text import listed, quoted
from snsfilter.sources import read
from snsfilter.sources.config import find_config
from snsfilter.sources.outside_values import OutsideValues
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.scripts import Scripts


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
