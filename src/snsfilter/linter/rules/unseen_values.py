"""Values that a policy names and that neither the samples nor the known values have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from snsfilter.base.spelling import Difference, nearest, suggestion
from snsfilter.base.text import counted, quoted, shown
from snsfilter.explanation.message_view import decoded
from snsfilter.explanation.near_misses import NearMiss, SeenValues
from snsfilter.explanation.probes import acceptor
from snsfilter.linter.evidence import Samples
from snsfilter.linter.evidence.known_values import KnownValues
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.placeholders import has_hole
from snsfilter.linter.registry import known_values_rule, sample_rule
from snsfilter.policy import matchers as m
from snsfilter.policy.printer import shown_matcher


@sample_rule("unseen-value", Severity.WARNING)
def unseen_value(samples: Samples) -> Iterator[Problem]:
    """A value is not among the known values, or is missing from samples that should have it."""
    for each in samples.sampled:
        for key in each.evidence.conditions.values():
            # A catalogue knows the rare events too, so it has the last word.
            for unseen in () if key.path in samples.known_keys else key.unseen_values:
                text = (
                    f"{shown_matcher(unseen.matcher)} matches 0 of "
                    f"{counted(key.profile.messages, 'sample')} with {quoted(key.path)}"
                )
                seen, miss = key.profile.values, unseen.near_miss
                if (near := miss.value if miss else _nearest(unseen.matcher, seen)) is not None:
                    text += f"; the nearest value, {shown(near)}, is in {seen[near]:,}"
                remedy = _correction(miss) if miss else "check that the publisher still sends it"
                yield each.problem(text, remedy, key, unseen.index)


def _correction(miss: NearMiss) -> str:
    question = f"did you mean {shown_matcher(miss.meant)}?"
    is_plain = miss.how in (Difference.CASE, Difference.MARKS, Difference.LETTER)
    return question if is_plain else f"it {miss.how}; {question}"


@known_values_rule("unseen-value", Severity.WARNING)
def unknown_value(known: KnownValues) -> Iterator[Problem]:
    catalogues = {path: _Catalogue(path, values) for path, values in known.values.items()}
    complaint = cache(lambda path, *value: catalogues[path].complaint(*value))
    for variant, leaf, index, matcher in known.listed():
        if found := complaint(leaf.path, matcher, isinstance(leaf.matchers[index], m.AnythingBut)):
            span = variant.span_of((*leaf.pointer, index))
            yield Problem(span, *found, subscription=variant.subscription.name)


class _Catalogue:
    def __init__(self, path: str, values: Sequence[str]) -> None:
        self._path, self._values, self._candidates = path, values, SeenValues(values)
        # A list is text, so `404` in it may stand for the number.
        numbers: list[Any] = [each for each in map(decoded, values) if type(each) in (int, float)]
        self._literals = {*map(m.Equals, values), *map(m.EqualsNumber, numbers)}

    def complaint(self, matcher: m.Matcher, is_excluded: bool) -> tuple[str, str] | None:
        """The message and the help."""
        is_literal = isinstance(matcher, m.Equals | m.EqualsNumber)
        is_known = matcher in self._literals if is_literal else acceptor([matcher])(self._values)
        if is_known or has_hole(matcher):
            return None
        text = (
            f"{shown_matcher(matcher)} matches 0 of "
            f"{counted(len(self._values), 'known value')} of {quoted(self._path)}"
        )
        if miss := self._candidates.surest_miss(matcher):
            remedy = f"{_correction(miss)} Otherwise add it to the known values"
            return f"{text}; the nearest is {shown(miss.value)}", remedy
        # The wider search is slow, and only the lists of `anything-but` can be very long.
        if (near := None if is_excluded else _nearest(matcher, self._values)) is not None:
            text += f"; the nearest is {shown(near)}"
        return text, "correct it, or add it to the known values"


@known_values_rule("unchecked-samples", Severity.NOTE)
def unused_known_values(known: KnownValues) -> Iterator[Problem]:
    keys = {leaf.path: None for each in known.everywhere for leaf in each.leaves}
    for key in known.values:
        if keys and key not in keys:
            text = f"no policy tests {quoted(key)}, so its known values checked nothing"
            yield Problem(known.everywhere[0].span, text, suggestion(key, keys))


def _nearest(matcher: m.Matcher, values: Iterable[object]) -> str | None:
    if not isinstance(matcher, m.Equals | m.EqualsIgnoreCase):
        return None
    return nearest(matcher.text, (value for value in values if isinstance(value, str)))
