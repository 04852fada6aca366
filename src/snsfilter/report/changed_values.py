"""Find where a change, and each value that it loses or gains, is written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from snsfilter.analysis import Change
from snsfilter.analysis.list_edits import ListValue
from snsfilter.base.errors import Span
from snsfilter.policy.syntax import leaves
from snsfilter.sns import Subscription

if TYPE_CHECKING:
    from snsfilter.linter.spans import SourceLines


class PlacedValue(NamedTuple):
    key: str
    value: Any
    span: Span | None


class Places:
    def of(self, change: Change) -> Span | None:
        subject = change.new or change.old
        return (subject.filter.span or subject.span) if subject else change.unread

    def of_values(self, change: Change) -> tuple[list[PlacedValue], list[PlacedValue]]:
        """The lost ones, and the gained ones."""
        return (
            list(self._placed(change.lost_values, change.old, change.new)),
            list(self._placed(change.gained_values, change.new, change.old)),
        )

    def _placed(
        self, values: Sequence[ListValue], passing: Subscription | None, other: Subscription | None
    ) -> Iterator[PlacedValue]:
        if not values:
            return
        from snsfilter.linter.policy_variant import variants_of

        variants = [
            next((x for x in variants_of(side, self._lines) if x.current), None) if side else None
            for side in (passing, other)
        ]
        pointers = [
            {(x.path, x.matchers): x.pointer for x in leaves(each.syntax)} if each else {}
            for each in variants
        ]
        found = {}
        for value in values:
            side = value.operand is not None
            if (key := (side, id(value.condition))) not in found:
                found[key] = pointers[side].get((value.key, value.condition.matchers))
            span = None
            if (variant := variants[side]) and (pointer := found[key]):
                inside = () if value.operand is None else ("anything-but", value.operand)
                span = variant.span_of((*pointer, value.item, *inside))
            yield PlacedValue(value.key, value.value, span)

    @cached_property
    def _lines(self) -> SourceLines:
        from snsfilter.linter.spans import SourceLines

        return SourceLines()
