"""Edits that bear on a value which a script gives, and which is not read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from snsfilter.analysis.changes import Change
from snsfilter.analysis.identity import is_subsequence
from snsfilter.analysis.relation import Relation
from snsfilter.analysis.sides import Version
from snsfilter.analysis.source_changes import Compared, diff_sources
from snsfilter.base.errors import InputError
from snsfilter.base.text import listed, quoted
from snsfilter.sources.outside_values import CHOICES, OPTIONS, Given, OutsideValues, is_choice
from snsfilter.sources.parameters import STAND_IN
from snsfilter.sources.resources import Root


class RootPair(NamedTuple):
    old: Root
    new: Root
    old_path: Path
    """Where the old one is, as seen from the old scripts."""


def root_pairs(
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


class ScriptChanges:
    """`has_versions` says whether it is known what became of a script, or what it was before."""

    def __init__(
        self, old: OutsideValues, new: OutsideValues, has_versions: Callable[..., bool] = bool
    ) -> None:
        self._has_versions = has_versions
        self._old, self._new = old, new

    def edited_variables(self) -> set[str]:
        """Of Terraform, for whichever root module of one work tree."""
        sides = [
            {
                name: [(x.file, side.made_from(x)) for x in found]
                for name, found in side.variables.items()
            }
            for side in (self._old, self._new)
        ]
        return {x for x in {*sides[0], *sides[1]} if sides[0].get(x) != sides[1].get(x)}

    def edits(self, pairs: Iterable[RootPair], only: Collection[str] | None = None) -> list[Change]:
        """Of the values that the roots' subscriptions depend on. `only` limits Terraform's."""
        found = (
            self._edited(*self._given(pair, name), pair.new.parameters.is_terraform)
            for pair in pairs
            for name in self._names(pair, only)
        )
        return list(dict.fromkeys(filter(None, found)))

    def _names(self, pair: RootPair, only: Collection[str] | None = None) -> list[str]:
        """Those that bear on its subscriptions, and that a script may give."""
        old, new = pair.old.parameters, pair.new.parameters
        if not new.is_terraform:
            return sorted({*old.used(), *new.used(), *(OPTIONS if old.is_subscribing() else ())})
        given = {*self._old.variables, *self._new.variables} if only is None else set(only)
        choices = given.intersection(CHOICES) if old.is_subscribing() else set()
        declared = {name for name in given if old.declares(name) or new.declares(name)}
        return sorted(choices | (declared and declared & {*old.used(), *new.used()}))

    def _given(self, pair: RootPair, name: str) -> tuple[list[Given], list[Given]]:
        return self._old.to(pair.old, name, pair.old_path), self._new.to(pair.new, name)

    def _edited(self, before: list[Given], after: list[Given], is_terraform: bool) -> Change | None:
        """The first that differs. One more stage or stack, beside those that stay, is new."""
        before, after = (
            [x for x in side if self._has_versions(x.file)] for side in (before, after)
        )
        was, now = (
            [(part, given) for given in side for part in values.made_from(given)]
            for side, values in ((before, self._old), (after, self._new))
        )
        if not (was or now):
            return None
        name = (before or after)[0].name
        old_parts, new_parts = ([part for part, _ in side] for side in (was, now))
        if was and (is_choice(name) or not is_terraform or set(new_parts) <= set(old_parts)):
            if is_subsequence(old_parts, new_parts) or self._is_rearranged(before, after):
                return None
        elif is_choice(name) and self._new.count_runs() > self._old.count_runs():
            return None
        for old, new in zip_longest(was, now):
            if not (old and new and old[0] == new[0]):
                what = f"the {quoted(name)} that it chooses"
                what = what if name in CHOICES else f"a value that it gives {quoted(name)}"
                span = self._new.span(new[1]) if new else self._old.span(old[1])
                note = f"{what} changes, and was not read"
                return Change(Relation.UNKNOWN, notes=(note,), unread=span)
        return None

    def _is_rearranged(self, before: list[Given], after: list[Given]) -> bool:
        """Whether each job or target keeps its values, though it moves or its file is renamed."""
        kept = {each.file for each in before} & {each.file for each in after}
        was, now = sides = [defaultdict[Hashable, list[str]](list) for _ in range(2)]
        for side, found, values in zip(sides, (before, after), (self._old, self._new), strict=True):
            for each in found:
                side[each.file in kept and each.file, values.headings(each)] += values.made_from(
                    each
                )
        return all(is_subsequence(parts, now[place]) for place, parts in was.items())

    def for_any_value(
        self,
        compared: list[Compared],
        pairs: Mapping[str, RootPair],
        read: Callable[[Mapping[str, str]], tuple[Version, Version]],
    ) -> list[Compared]:
        """Doubts each change that is safe for the values compared, but not for those deployed.

        `read` gives the versions again, with more variables.
        """
        changes = (change for each in compared for change in each.changes)
        passing = {each.old.root for each in changes if each.old and not each.may_lose}
        names = {x: self._open_names(pair) for x, pair in pairs.items() if passing & {x, ""}}
        if not (names := {label: each for label, each in names.items() if each}):
            return compared
        labels = {*names, *(y for each in compared for x, y in each.moved.items() if x in names)}
        old, new = (
            Version(each.source.only(labels), each.path) if len(each.source.roots) > 1 else each
            for each in read({name: STAND_IN + name for each in names.values() for name in each})
        )
        return _doubted(compared, names, old, new)

    def _open_names(self, pair: RootPair) -> list[str]:
        """The parameters that are not deployed with the values which were compared."""
        old, new = pair.old.parameters, pair.new.parameters
        names = self._names(pair) if old.used() or new.used() else ()
        given = {x for x in names if x not in CHOICES and any(self._given(pair, x))}
        given.update(old.varying())
        return sorted(x for x in given if not (old.is_switch(x) or new.is_switch(x)))


def _doubted(
    compared: Sequence[Compared],
    names: Mapping[str, Sequence[str]],
    before: Version,
    after: Version,
) -> list[Compared]:
    """The versions have a stand-in for each of `names`, which are by root."""
    losing: set[tuple[str, str]] | None
    try:
        again = (change for each in diff_sources(before, after) for change in each.changes)
        losing = {(x.old.root, x.old.address) for x in again if x.old and not _holds_for_any(x)}
    except InputError:  # An edited policy cannot be built from a stand-in.
        losing = None

    def doubted(change: Change) -> Change:
        old = change.old
        if not old or change.may_lose or change.relation is Relation.REPAIRED:
            return change
        root = old.root or next(iter(names))
        if root not in names or not (losing is None or (old.root, old.address) in losing):
            return change
        return change.doubted(
            f"that may not hold for other values of {listed(names[root])}; "
            "give the deployed ones with `--var`"
        )

    return [each._replace(changes=list(map(doubted, each.changes))) for each in compared]


def _holds_for_any(change: Change) -> bool:
    """A policy that no longer names a stand-in may cover it by chance, as `anything-but` does."""
    if change.may_lose or change.relation is Relation.REPAIRED:
        return False
    old, new = (each and each.filter.text for each in (change.old, change.new))
    if not (isinstance(old, str) and isinstance(new, str)):
        return True
    return STAND_IN in new or STAND_IN not in old
