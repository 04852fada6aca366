"""Read the two versions that a diff compares: from two paths, or from a work tree and Git."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.analysis.changes import Change
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.script_changes import RootPair, ScriptChanges, with_any_value
from snsfilter.analysis.source_changes import Compared, Version, diff_sources, may_reach_other_roots
from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, listed, quoted
from snsfilter.sources import Options, read
from snsfilter.sources.caveats import assumptions, left_out, unused
from snsfilter.sources.config import Config, find_config
from snsfilter.sources.loading import SourceReader
from snsfilter.sources.old_files import OldFiles
from snsfilter.sources.outside_values import OutsideValues
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.resources import DEFAULT
from snsfilter.sources.revision import Revision
from snsfilter.sources.scripts import Scripts
from snsfilter.sources.terraform import is_terraform
from snsfilter.sources.walk import Exclusions

MOST_FILES_READ_WHOLE = 500
"""Of a source in Git. In a larger one, only what the changed files can affect is read."""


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
    exclusions = _exclusions(request, config, folders, [Path(), old, new])
    options = replace(request.options, config=config, exclusions=exclusions)

    def versions(variables: Mapping[str, str]) -> tuple[Version, Version]:
        now = _with_variables(options, variables)
        then = replace(now, scope=request.old_scope or options.scope)
        return Version(read([old], then), old), Version(read([new], now), new)

    before, after = versions({})
    compared = diff_sources(before, after, request.environment, request.topics)
    remarks, notes = _remarks(before, after, compared), list(_left_out(after, request, compared))
    if all(map(os.path.exists, (old, new))):
        tops = _tops(old, new)
        scripts = ScriptChanges(
            *(
                OutsideValues(Scripts(each.path, top, exclusions), each.source.origin.taken)
                for each, top in zip((before, after), tops, strict=True)
            )
        )
        pairs = _root_pairs(before, after, compared, Path)
        compared[0].changes.extend(scripts.edits(pairs.values()))
        compared = _for_any_value(compared, scripts.given_names(pairs), versions)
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


def _not_compared(
    pairs: Iterable[RootPair], tops: Sequence[Repository], old: Path, new: Path
) -> Iterator[str]:
    """Two paths give no old and new version of a script that lies outside both."""
    if tops[0] == tops[1] or not all(map(_is_work_tree, tops)):
        every = (each.new.parameters for each in pairs)
        names = {x for each in every for x in each.near_policies() if each.makes_policy(x)}
        if names:
            yield (
                f"compared {quoted(str(old))} with {quoted(str(new))}, and no script elsewhere "
                f"that may give {listed(sorted(names), 5)} a value; `--against` compares those too"
            )


@contextmanager
def diff_against(ref: str, source: Path, request: DiffRequest, fetch: bool) -> Iterator[SourceDiff]:
    """The old files are there until the context ends."""
    config = request.options.config or find_config(source)
    exclusions = _exclusions(request, config, [config.folder], [Path(), source])
    revision = Revision(ref, source, exclusions, fetch)
    if not source.exists() and not revision.size:
        raise InputError(
            f"{quoted(str(source))} is not in {quoted(ref)}, and is no file or folder now"
        )
    request = replace(
        request, options=replace(request.options, config=config, exclusions=exclusions)
    )
    if not (
        revision.size <= MOST_FILES_READ_WHOLE
        or request.is_whole
        or revision.changed
        or revision.out_of_sight
    ):
        yield SourceDiff([], config)
        return
    with revision.scratch() as files:
        try:
            yield _Against(revision, files, source, request, config).diff()
        except InputError as error:
            raise InputError(files.named(str(error))) from None


class _Against(Struct, frozen=True, dict=True):
    revision: Revision
    files: OldFiles
    source: Path
    request: DiffRequest
    config: Config

    def diff(self) -> SourceDiff:
        revision, request = self.revision, self.request
        is_small = revision.size <= MOST_FILES_READ_WHOLE or bool(request.old_scope)
        if is_small:
            self._check_out([self.source if self.source.is_dir() else self.source.parent])
        changed = None if is_small else revision.changed
        before, after = (self._old(None), self._new(None)) if is_small else self._affected()
        scripts, edited = self._scripts(before, after), set[str]()
        if any(each.suffix != ".tf" for each in revision.changed):
            edited = scripts.edited_variables()
        affected = {*before.source.roots, *after.source.roots}
        compared = [] if request.is_whole and changed else self._compare(before, after)
        is_enough = is_small or (compared and not may_reach_other_roots(before, after, compared))
        every = (
            (before, after)
            if is_enough and (is_small or not edited)
            else self._widened(before, after)
        )
        if not is_enough:
            before, after = every
            compared = self._compare(before, after)
        remarks = _remarks(before, after, compared) if is_small or not is_enough else []
        pairs = _root_pairs(*every, compared, self.files.now_at)
        compared[0].changes.extend(scripts.edits(pairs.values(), edited))
        names = scripts.given_names({x: pair for x, pair in pairs.items() if x in affected})
        compared = _for_any_value(
            compared, names, lambda given: (self._old(changed, given), self._new(changed, given))
        )
        return self._result(compared, remarks, list(_left_out(after, request, compared)))

    def _compare(self, before: Version, after: Version) -> list[Compared]:
        return diff_sources(before, after, self.request.environment, self.request.topics)

    def _scripts(self, before: Version, after: Version) -> ScriptChanges:
        """With the changed files, wherever in the repository they are."""
        changed, files = self.revision.changed, self.files
        self.revision.check_out_files(files, changed)
        top, exclusions = Repository(self.revision.work_tree), self.request.options.exclusions
        now = Scripts(self.source, top, exclusions, changed)
        taken = {*after.source.origin.taken, *map(files.now_at, before.source.origin.taken)}
        return ScriptChanges(
            OutsideValues(now.before(files.place_of), taken), OutsideValues(now, taken)
        )

    def _widened(self, before: Version, after: Version) -> tuple[Version, Version]:
        """From the affected roots to all. The rest are read once, and serve both sides."""
        part = after.source.roots, after.source.unread
        stacks = (stack for each in (before, after) for stack in each.source.stacks())
        needs_all = self.request.is_whole or any(each.bears_on_access for each in stacks)
        edited = None if needs_all else {*before.source.roots, *after.source.roots}
        whole = self._reader.read(self.request.options)
        old, new = (
            Version(whole.replacing(*part, x.source), x.path, edited) for x in (before, after)
        )
        return old, new

    def _affected(self) -> tuple[Version, Version]:
        """Only the roots that the changed files can affect."""
        changed = self.revision.changed
        after = self._new(changed)
        places = [each.path for each in after.source.roots.values()]
        places += (Path(each.span.file) for each in after.source.unread)
        files = [each for each in places if not each.is_dir()]
        folders = {x if x.is_dir() else x.parent for x in (*places, *changed)}
        # A template or a program may take in a file that is anywhere.
        is_near = all(is_terraform(x.name) for x in files) and not any(
            ".tfvars" in x.name for x in changed
        )
        is_whole = self._check_out(folders if is_near else None)
        before = self._old(changed)
        if not is_whole and not before.source.roots.keys() <= after.source.roots.keys():
            self._check_out(None)  # What looks like a root may be a module that another calls.
            before = self._old(changed)
        return before, after

    def _check_out(self, folders: Collection[Path] | None) -> bool:
        var_files = [Path(each).parent for each in self.request.options.var_files]
        is_whole = self.revision.check_out(
            self.files, None if folders is None else [*folders, *var_files]
        )
        if self.source.is_dir() and self.files.find(self.source) is None:
            self.files.place_of(self.source).mkdir(parents=True)
        return is_whole

    def _old(self, changed: Collection[Path] | None, given: Mapping[str, str] = {}) -> Version:
        files, options = self.files, _with_variables(self.request.options, given)
        here = [files.place_of(Path()), files.place_of(self.source)]
        options = replace(
            options,
            scope=self.request.old_scope or options.scope,
            var_files=[files.find(Path(each)) or each for each in options.var_files],
            exclusions=_exclusions(
                self.request, self.config, [files.place_of(self.config.folder)], here
            ),
            changed=changed and [files.place_of(each) for each in changed],
        )
        old = files.find(self.source)
        return Version(read([old] if old else [], options), old or self.source)

    def _new(self, changed: Collection[Path] | None, given: Mapping[str, str] = {}) -> Version:
        options = replace(_with_variables(self.request.options, given), changed=changed)
        return Version(self._reader.read(options), self.source)

    @cached_property
    def _reader(self) -> SourceReader:
        return SourceReader([self.source] if self.source.exists() else [])

    def _result(
        self, compared: Sequence[Compared], remarks: list[str], notes: list[str]
    ) -> SourceDiff:
        revision = self.revision
        if not revision.size:
            remarks.append(f"{quoted(str(self.source))} is not in {quoted(revision.ref)}")
        compared = [
            x._replace(changes=list(_in_view_of_git(x.changes, revision))) for x in compared
        ]
        compared[0].changes.extend(map(_out_of_sight, revision.out_of_sight))
        return SourceDiff(compared, self.config, remarks, self.files.named, notes)


def _with_variables(options: Options, more: Mapping[str, str]) -> Options:
    return replace(options, variables={**more, **options.variables}, is_thorough=True)


def _root_pairs(
    old: Version, new: Version, compared: Sequence[Compared], now_at: Callable[[Path], Path]
) -> dict[str, RootPair]:
    """By the old label. A single file's module goes by its whole path."""
    before, after = old.source.roots, new.source.roots
    labels = {x: x for x in before if x in after} | {
        x: y for each in compared for x, y in each.moved.items()
    }
    if len(before) == len(after) == 1:
        labels = dict(zip(before, after, strict=True))
    return {x: RootPair(before[x], after[y], now_at(before[x].path)) for x, y in labels.items()}


def _for_any_value(
    compared: list[Compared],
    names: Mapping[str, Sequence[str]],
    versions: Callable[[Mapping[str, str]], tuple[Version, Version]],
) -> list[Compared]:
    def of_these_roots(variables: Mapping[str, str]) -> tuple[Version, Version]:
        labels = {*names, *(y for each in compared for x, y in each.moved.items() if x in names)}
        old, new = (
            Version(x.source.only(labels), x.path) if len(x.source.roots) > 1 else x
            for x in versions(variables)
        )
        return old, new

    return with_any_value(compared, names, of_these_roots) if names else compared


def _left_out(new: Version, request: DiffRequest, compared: Sequence[Compared]) -> Iterator[str]:
    if request.environment and (outside := new.source.roots_outside(compared[0].new_stack)):
        yield f"not compared, as the path names another stage: {listed(outside, 3)}"


def _exclusions(
    request: DiffRequest, config: Config, config_folders: Sequence[Path], tops: Sequence[Path]
) -> Exclusions:
    """A pattern must leave the same files out of both sides, or they would look removed."""
    groups = [(each, config.exclude) for each in config_folders]
    return Exclusions([*groups, *((each, request.exclude) for each in tops)])


def _remarks(old: Version, new: Version, compared: Sequence[Compared]) -> list[str]:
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


def _in_view_of_git(changes: Sequence[Change], revision: Revision) -> Iterator[Change]:
    """What Git never had only looks added: it may replace a subscription that received more."""
    for change in changes:
        span = change.new.span if change.new else change.unread
        if change.old or not span:
            yield change
        elif change.new and (doubt := _unknown_past(span.file, revision)):
            yield Change(
                Relation.UNKNOWN, notes=(doubt,), new=change.new, environment=change.environment
            )
        elif not revision.is_ignored(span.file):
            yield change


def _unknown_past(file: str, revision: Revision) -> str | None:
    if revision.is_unversioned(file):
        return (
            f"{quoted(file)} is ignored by Git or in a submodule that changed, so its old "
            "version is not known; give both versions as OLD and NEW, or `--exclude` it"
        )
    if not revision.size and (gone := revision.deleted_namesake(file)):
        return f"it may have been moved from {quoted(gone)}; give a SOURCE that holds both"
    return None


def _out_of_sight(file: Path) -> Change:
    note = "this has changed, but the sparse checkout leaves it out; add it, or `--exclude` it"
    return Change(Relation.UNKNOWN, notes=(note,), environment=DEFAULT, unread=Span(str(file)))
