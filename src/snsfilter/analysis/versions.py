"""What a diff is asked and what it answers, wherever its two versions come from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.analysis.changes import Change
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.sides import Version
from snsfilter.analysis.source_changes import Compared
from snsfilter.base.errors import InputError
from snsfilter.base.text import counted, listed
from snsfilter.sources import Options
from snsfilter.sources.caveats import assumptions, left_out, unused
from snsfilter.sources.config import Config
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
