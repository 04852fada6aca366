"""Read the two versions that a diff compares: from two paths, or from a work tree and Git."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from snsfilter.analysis.changes import Change
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.source_changes import Compared, Version, diff_sources, may_reach_other_roots
from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, quoted
from snsfilter.sources import Options, read
from snsfilter.sources.caveats import assumptions, left_out, unused
from snsfilter.sources.config import Config, find_config
from snsfilter.sources.loading import SourceReader
from snsfilter.sources.old_files import OldFiles
from snsfilter.sources.other_forms import may_be_code
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.resources import DEFAULT
from snsfilter.sources.revision import Revision
from snsfilter.sources.terraform import is_terraform
from snsfilter.sources.terraform.script_values import script_values
from snsfilter.sources.walk import Exclusions

MOST_FILES_READ_WHOLE = 500
"""Of a source in Git. In a larger one, only what the changed files can affect is read."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DiffRequest:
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
    before = Version(read([old], replace(options, scope=request.old_scope or options.scope)), old)
    after = Version(read([new], options), new)
    compared = diff_sources(before, after, request.environment, request.topics)
    return SourceDiff(compared, config, _remarks(before, after, compared))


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


@dataclass(frozen=True)
class _Against:
    revision: Revision
    files: OldFiles
    source: Path
    request: DiffRequest
    config: Config

    def diff(self) -> SourceDiff:
        revision, request = self.revision, self.request
        if (
            revision.size <= MOST_FILES_READ_WHOLE
            or request.old_scope
            or self._edits_script_values()
        ):
            folder = self.source if self.source.is_dir() else self.source.parent
            self._check_out([folder, *self._scripts_outside])
            before, after = self._old(None), self._new(None)
        else:
            before, after = self._affected()
            compared = [] if request.is_whole else diff_sources(before, after)
            if compared and not may_reach_other_roots(before, after, compared):
                return self._result(compared, [])
            before, after = self._widened(before, after)
        compared = diff_sources(before, after, request.environment, request.topics)
        return self._result(compared, _remarks(before, after, compared))

    @cached_property
    def _scripts(self) -> list[Path]:
        """The changed files that may be such, anywhere in the repository."""
        excluded = self.request.options.exclusions
        files = (x for x in self.revision.changed if x.suffix != ".tf" and may_be_code(x.name))
        return sorted(x for x in files if x not in excluded)

    @cached_property
    def _scripts_outside(self) -> list[Path]:
        source = real_path(self.source)
        return [x for x in self._scripts if not x.is_relative_to(source)]

    def _edits_script_values(self) -> bool:
        """A script may give any root module its variables."""
        if not (changed := self._scripts):
            return False
        self._check_out(changed)
        sides = []
        for place in (self.files.place_of, Path):
            repository = Repository.around(place(self.source))
            values = script_values((place(each), repository) for each in changed)
            sides.append([each.digest for each in values])
        return sides[0] != sides[1]

    def _widened(self, before: Version, after: Version) -> tuple[Version, Version]:
        """From the affected roots to all. The rest are read once, and serve both sides."""
        part = after.source.roots, after.source.unread
        stacks = (stack for each in (before, after) for stack in each.source.stacks())
        needs_all = self.request.is_whole or any(each.bears_on_access for each in stacks)
        edited = None if needs_all else {*before.source.roots, *after.source.roots}
        whole = self._new(None).source
        old = whole.replacing(*part, before.source)
        return Version(old, before.path, edited), Version(whole, after.path, edited)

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

    def _old(self, changed: Collection[Path] | None) -> Version:
        files, options = self.files, self.request.options
        here = [files.place_of(Path()), files.place_of(self.source)]
        options = replace(
            options,
            scope=self.request.old_scope or options.scope,
            var_files=[files.find(Path(each)) or each for each in options.var_files],
            exclusions=_exclusions(
                self.request, self.config, [files.place_of(self.config.folder)], here
            ),
            scripts=[files.place_of(each) for each in self._scripts_outside],
            changed=changed and [files.place_of(each) for each in changed],
        )
        old = files.find(self.source)
        return Version(read([old] if old else [], options), old or self.source)

    def _new(self, changed: Collection[Path] | None) -> Version:
        options = replace(self.request.options, changed=changed, scripts=self._scripts_outside)
        return Version(self._reader.read(options), self.source)

    @cached_property
    def _reader(self) -> SourceReader:
        return SourceReader([self.source] if self.source.exists() else [])

    def _result(self, compared: Sequence[Compared], remarks: list[str]) -> SourceDiff:
        revision = self.revision
        if not revision.size:
            remarks.append(f"{quoted(str(self.source))} is not in {quoted(revision.ref)}")
        compared = [
            x._replace(changes=list(_in_view_of_git(x.changes, revision))) for x in compared
        ]
        compared[0].changes.extend(map(_out_of_sight, revision.out_of_sight))
        return SourceDiff(compared, self.config, remarks, self.files.named)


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
