"""Read the two versions that a diff compares, from a work tree and from Git."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.analysis.changes import Change
from snsfilter.analysis.other_roots import may_change_access, may_reach_other_roots
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.script_changes import ScriptChanges, root_pairs
from snsfilter.analysis.sides import Version
from snsfilter.analysis.source_changes import Compared, diff_sources
from snsfilter.analysis.versions import (
    DiffRequest,
    SourceDiff,
    exclusions_of,
    loosened,
    other_stages,
    remarks_on,
    with_variables,
)
from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources import read
from snsfilter.sources.config import Config, find_config, read_config
from snsfilter.sources.loading import SourceReader
from snsfilter.sources.old_files import OldFiles
from snsfilter.sources.outside_values import OutsideValues
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.resources import DEFAULT
from snsfilter.sources.revision import Revision
from snsfilter.sources.scripts import Scripts
from snsfilter.sources.terraform import is_terraform

MOST_FILES_READ_WHOLE = 500
"""Of a source in Git. In a larger one, only what the changed files can affect is read."""


@contextmanager
def diff_against(ref: str, source: Path, request: DiffRequest, fetch: bool) -> Iterator[SourceDiff]:
    """The old files are there until the context ends."""
    config = request.options.config or find_config(source)
    exclusions = exclusions_of(request, config, [config.folder], [Path(), source])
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
        if revision.size <= MOST_FILES_READ_WHOLE or request.old_scope:
            self._check_out([self.source if self.source.is_dir() else self.source.parent])
            changed, read = None, (self._old(None), self._new(None))
        else:
            changed, read = revision.changed, self._affected()
        scripts = self._scripts(*read)
        is_only_code = all(each.suffix == ".tf" for each in revision.changed)
        edited = set() if is_only_code else scripts.edited_variables()

        compared = [] if changed is not None and request.is_whole else self._compare(*read)
        is_enough = changed is None or (compared and not may_reach_other_roots(*read, compared))
        every = read if changed is None or (is_enough and not edited) else self._widened(*read)
        compared = compared if is_enough else self._compare(*every)
        remarks = [] if changed is not None and is_enough else remarks_on(*every, compared)

        pairs = root_pairs(*every, compared, self.files.now_at)
        compared[0].changes.extend(scripts.edits(pairs.values(), edited))
        affected = {x: pair for x, pair in pairs.items() if x in read[0].source.roots}
        compared = scripts.for_any_value(
            compared, affected, lambda given: (self._old(changed, given), self._new(changed, given))
        )
        notes = [
            *other_stages(every[1], request, compared),
            *loosened(self._old_config(), self.config),
        ]
        return self._result(compared, remarks, notes)

    def _old_config(self) -> Config:
        span = self.config.span
        if not span or (file := real_path(Path(span.file))) not in self.revision.changed:
            return self.config
        with suppress(InputError):
            return read_config(self.files.place_of(file))
        return Config(self.config.folder)

    def _compare(self, before: Version, after: Version) -> list[Compared]:
        return diff_sources(before, after, self.request.environment, self.request.topics)

    def _scripts(self, before: Version, after: Version) -> ScriptChanges:
        """With the changed files, wherever in the repository they are."""
        changed, files = self.revision.changed, self.files
        top, exclusions = Repository(self.revision.work_tree), self.request.options.exclusions
        now = Scripts(self.source, top, exclusions, changed)
        taken = {*after.source.origin.taken, *map(files.now_at, before.source.origin.taken)}
        return ScriptChanges(
            OutsideValues(now.before(files.place_of), taken), OutsideValues(now, taken)
        )

    def _widened(self, before: Version, after: Version) -> tuple[Version, Version]:
        """From the affected roots to all. The rest are read once, and serve both sides."""
        part = after.source.roots, after.source.unread
        needs_all = self.request.is_whole or may_change_access(before, after)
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
        of_terraform = (each for each in changed if is_terraform(each.name))
        folders = {x if x.is_dir() else x.parent for x in (*places, *of_terraform)}
        # A template or a program may take in a file that is anywhere.
        is_near = all(is_terraform(x.name) for x in files) and not any(
            ".tfvars" in x.name for x in changed
        )
        is_whole = self._check_out(folders if is_near else None)
        before = self._old(changed)
        gone = (x.path for k, x in before.source.roots.items() if k not in after.source.roots)
        has_more = before.source.unread or any(
            not each.is_dir() or self.files.now_at(each).exists() for each in gone
        )
        if has_more and not is_whole:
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
        files, options = self.files, with_variables(self.request.options, given)
        here = [files.place_of(Path()), files.place_of(self.source)]
        options = replace(
            options,
            scope=self.request.old_scope or options.scope,
            var_files=[files.find(Path(each)) or each for each in options.var_files],
            exclusions=exclusions_of(
                self.request, self.config, [files.place_of(self.config.folder)], here
            ),
            changed=changed and [files.place_of(each) for each in changed],
        )
        old = files.find(self.source)
        return Version(read([old] if old else [], options), old or self.source)

    def _new(self, changed: Collection[Path] | None, given: Mapping[str, str] = {}) -> Version:
        options = replace(with_variables(self.request.options, given), changed=changed)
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
