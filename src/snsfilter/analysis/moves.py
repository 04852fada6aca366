"""Decide which root that is gone is which new one, and whether a root's deployment is another."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from snsfilter.analysis.identity import ends_of, is_subsequence, real_endpoint
from snsfilter.base.errors import InputError
from snsfilter.base.text import listed
from snsfilter.sns import Subscription
from snsfilter.sources.repository import read_bytes
from snsfilter.sources.resources import STATE_SETTINGS, Root
from snsfilter.sources.stages import stage_in
from snsfilter.sources.terraform import is_terraform

Orphans = Mapping[str, tuple[Root, Sequence[Subscription]]]
"""The roots that only one version has."""

_NAMING_A_STATE = {"key", "prefix", "workspaces", "address"}


def moved_roots(gone: Orphans, fresh: Orphans) -> dict[str, str]:
    """The new path of each that has just one likely successor, by the firmest sign."""
    moved: dict[str, str] = {}
    for signs in (_state, _real_names, _same_text, _names):
        holders: defaultdict[Hashable, list[str]] = defaultdict(list)
        for label in fresh.keys() - moved.values():
            for sign in set(signs(label, *fresh[label])):
                holders[sign].append(label)
        links = {
            (label, other)
            for label in gone.keys() - moved.keys()
            for sign in set(signs(label, *gone[label]))
            for other in holders.get(sign, ())
            if signs is not _names or _is_nested(label, other)
        }
        olds, news = Counter(old for old, _ in links), Counter(new for _, new in links)
        moved |= {old: new for old, new in links if olds[old] == news[new] == 1}
    return moved


def other_place(old: Root, new: Root) -> str | None:
    """Says so if a deploy of the new one would not replace the old one's resources."""
    before, after = ({}, {}) if old is new else (old.place(), new.place())
    # Where the old one named nothing, the new one is taken to say where it already was.
    keys = {x for x in after if x in STATE_SETTINGS} if "backend" in before else set()
    if not (changed := sorted(x for x in {*keys, *before} if before.get(x) != after.get(x))):
        return None
    return (
        f"where it is deployed changes ({listed(changed)}), so a deploy may make it anew and leave "
        "the old one as it is"
    )


def _state(label: str, root: Root, _: Sequence[Subscription]) -> Iterator[Hashable]:
    if _NAMING_A_STATE & (place := root.place()).keys():
        yield frozenset(place.items())


def _real_names(label: str, root: Root, held: Sequence[Subscription]) -> Iterator[Hashable]:
    """A template that moves keeps its stack's name or, if only renamed, its folder."""
    for each in held:
        key = *_called(each), stage_in(label)
        if real_endpoint(each):
            yield key
        elif name := each.spelled.get("StackName"):
            yield key, name, each.spelled.get("Region")
        elif os.path.isfile(root.path):
            yield key, PurePosixPath(label).parent


def _names(label: str, root: Root, held: Sequence[Subscription]) -> Iterator[Hashable]:
    """None where the command line names the state, which it may do by the folder's name."""
    place = root.place()
    if "backend" not in place or place["backend"] == "local" or _NAMING_A_STATE & place.keys():
        yield from ((*_called(each), stage_in(label)) for each in held)


def _same_text(label: str, root: Root, held: Sequence[Subscription]) -> Iterator[Hashable]:
    """But for the way up to the modules that it calls."""
    files = sorted(root.path.iterdir()) if os.path.isdir(root.path) else None
    sources = [root.path] if files is None else [x for x in files if is_terraform(x.name)]
    text = tuple(map(_text, sources))
    return ((key, text) for key in _names(label, root, held))


def _text(file: Path) -> bytes:
    try:
        return re.sub(rb"(?:\.\.?/)+|\r", b"", read_bytes(file))
    except InputError:
        return os.fsencode(file)


def _called(subscription: Subscription) -> tuple[object, ...]:
    return subscription.address, *ends_of(subscription)


def _is_nested(old: str, new: str) -> bool:
    """One path is the other with more steps, as `teams/billing` is to `billing`."""
    short, long = sorted((PurePosixPath(each).parts for each in (old, new)), key=len)
    return is_subsequence(short, long)
