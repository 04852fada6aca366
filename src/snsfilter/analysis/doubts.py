"""Doubt a change that is safe in itself, for what the edit does to its root or to others."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from snsfilter.analysis.changes import Change
from snsfilter.analysis.identity import real_endpoint
from snsfilter.analysis.moves import other_place
from snsfilter.analysis.sides import Version
from snsfilter.base.text import quoted
from snsfilter.sns import Subscription
from snsfilter.sources.documents.nodes import unknowns_in
from snsfilter.sources.resources import NAME_PROPERTIES, By, Kind, Reference, Root
from snsfilter.sources.stack import Stack


class Doubts:
    def __init__(
        self, old: Version, new: Version, before: Stack, after: Stack, moved: Mapping[str, str]
    ) -> None:
        self._old, self._new, self._before, self._after = old, new, before, after
        self._moved = moved
        self._places: dict[tuple[Root, Root], str | None] = {}

    def applied_to(self, change: Change) -> Change:
        old, new = change.old, change.new
        if not (old and new) or change.may_lose:
            return change
        if note := self._rewritten(old, new) or self._displaced(old, new):
            return change.doubted(note)
        return change

    def _displaced(self, old: Subscription, new: Subscription) -> str | None:
        is_one_root = self._moved.get(old.root, old.root) == new.root or not (old.root and new.root)
        before, after = self._old.root(old.root), self._new.root(new.root)
        if not (
            is_one_root
            and before
            and after
            and before.parameters.is_terraform == after.parameters.is_terraform
        ):
            return None
        if (before, after) not in self._places:
            self._places[before, after] = other_place(before, after)
        return self._places[before, after]

    @cached_property
    def _undeclared(self) -> set[str | None]:
        """The real names of the queues and functions that only the old version declares."""
        old, new = self._old.source.roots, self._new.source.roots
        before, after = (
            {
                each.text(NAME_PROPERTIES[kind])
                for root in stack.roots
                for kind in (Kind.QUEUE, Kind.FUNCTION)
                for each in (
                    stack.resources(kind, root) if old.get(root) is not new.get(root) else ()
                )
                if each.exists
            }
            for stack in (self._before, self._after)
        )
        return before - after

    def _rewritten(self, old: Subscription, new: Subscription) -> str | None:
        """Says so if the edit changes what it takes from another root."""
        target = new.target
        if (
            target
            and target.root is None
            and target.real_name
            and target.real_name in self._undeclared
        ):
            return f"{quoted(target.name)} is no longer declared, and may be deleted"
        resource = self._after.resource_of(new)
        # Where AWS's own names are known on both sides, they have been compared.
        is_compared = {
            "TopicArn": all(each.subscribed_to.real_name for each in (old, new)),
            "Endpoint": all(map(real_endpoint, (old, new))),
        }
        for key in ("FilterPolicy", "FilterPolicyScope", *is_compared):
            value = resource and resource.value(key)
            for each in unknowns_in(value) if value else ():
                if isinstance(each, Reference) and each.by is By.SHARED_NAME:
                    sides = self._before, self._after
                    was, now = (set(x.shared_values.get(each.name, ())) for x in sides)
                    if was and not now:
                        return f"it reads {quoted(each.name)}, which is no longer written"
                    if (was - now and not is_compared[key]) if key in is_compared else was != now:
                        return f"it reads {quoted(each.name)}, which changes"
        return None
