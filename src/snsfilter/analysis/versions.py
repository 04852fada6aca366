"""Read the two versions that a diff compares: from two paths, or from a work tree and Git."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
from snsfilter.sources.resources import DEFAULT
from snsfilter.sources.revision import OldFiles, Revision
from snsfilter.sources.walk import Exclusions

MOST_FILES_READ_WHOLE = 500
"""Of a source in Git. In a larger one, only what the changed files can affect is read."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    options: Options
    old_scope: str | None = None
    environment: str | None = None
    topics: Sequence[str] = ()
    exclude: Sequence[str] = ()
    whole: bool = False
    """Also read what did not change, so that each topic has all its subscriptions."""


class SourceDiff(NamedTuple):
    environments: Sequence[Compared]
    config: Config
    remarks: Sequence[str] = ()
    named: Callable[[str], str] = str
    """Spells the old version's paths as the user knows them."""

    @property
    def changes(self) -> list[Change]:
        return [change for each in self.environments for change in each.changes]


def diff_paths(old: Path, new: Path, request: Request) -> SourceDiff:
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
def diff_against(ref: str, source: Path, request: Request, fetch: bool) -> Iterator[SourceDiff]:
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
    is_whole = bool(request.whole or request.topics or request.environment or request.old_scope)
    is_whole = is_whole or revision.size <= MOST_FILES_READ_WHOLE
    if not (is_whole or revision.changed or revision.out_of_sight):
        yield SourceDiff([], config)
        return
    with revision.checked_out() as files:
        try:
            yield _diff_revision(revision, files, source, request, is_whole)
        except InputError as error:
            raise InputError(files.named(str(error))) from None


def _diff_revision(
    revision: Revision, files: OldFiles, source: Path, request: Request, is_whole: bool
) -> SourceDiff:
    config = request.options.config
    assert config
    old_source = files.find(source)
    here = [files.place_of(Path()), files.place_of(source)]
    old_options = replace(
        request.options,
        scope=request.old_scope or request.options.scope,
        var_files=[files.find(Path(each)) or each for each in request.options.var_files],
        exclusions=_exclusions(request, config, [files.place_of(config.folder)], here),
    )

    def versions(changed: Collection[Path] | None) -> tuple[Version, Version]:
        in_old = changed and [files.place_of(each) for each in changed]
        old = read([old_source] if old_source else [], replace(old_options, changed=in_old))
        new = read([source] if source.exists() else [], replace(request.options, changed=changed))
        return Version(old, old_source or source), Version(new, source)

    before, after = versions(None if is_whole else revision.changed)
    compared = diff_sources(before, after, request.environment, request.topics)
    if not is_whole and may_reach_other_roots(before, after, compared):
        before, after = versions(None)
        compared = diff_sources(before, after)
    remarks = _remarks(before, after, compared) if is_whole else []
    if old_source is None:
        remarks.append(f"{quoted(str(source))} is not in {quoted(revision.ref)}")
    compared = [x._replace(changes=list(_in_view_of_git(x.changes, revision))) for x in compared]
    compared[0].changes.extend(map(_out_of_sight, revision.out_of_sight))
    return SourceDiff(compared, config, remarks, files.named)


def _exclusions(
    request: Request, config: Config, config_folders: Sequence[Path], tops: Sequence[Path]
) -> Exclusions:
    """A pattern must leave the same files out of both sides, or they would look removed."""
    groups = [(each, config.exclude) for each in config_folders]
    return Exclusions([*groups, *((each, request.exclude) for each in tops)])


def _remarks(old: Version, new: Version, compared: Sequence[Compared]) -> list[str]:
    """Raises `InputError` if there was nothing to compare."""
    unread = list(dict.fromkeys(x for each in compared for x in each.new_stack.problems.unread))
    if not any(each.old or each.new or each.changes for each in compared):
        if unread:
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
        if change.old or not span or not revision.is_unversioned(span.file):
            yield change
        elif change.new:
            note = (
                f"{quoted(span.file)} is ignored by Git or in a submodule that changed, so its old "
                "version is not known; give both versions as OLD and NEW, or `--exclude` it"
            )
            yield Change(
                Relation.UNKNOWN, notes=(note,), new=change.new, environment=change.environment
            )
        elif not revision.is_ignored(span.file):
            yield change


def _out_of_sight(file: Path) -> Change:
    note = "this has changed, but the sparse checkout leaves it out"
    return Change(Relation.UNKNOWN, notes=(note,), environment=DEFAULT, unread=Span(str(file)))
