"""Values that a policy names and that neither the samples nor the known values have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from snsfilter.base.spelling import nearest, suggestion
from snsfilter.base.text import counted, quoted
from snsfilter.explanation.message_view import decoded
from snsfilter.explanation.near_misses import Candidates
from snsfilter.explanation.probes import acceptor
from snsfilter.explanation.result import shown
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.placeholders import has_hole
from snsfilter.linter.registry import sample_rule
from snsfilter.linter.samples import Samples
from snsfilter.linter.samples.census import named
from snsfilter.policy import matchers as m
from snsfilter.policy.printer import print_matcher
from snsfilter.policy.syntax import leaves


@sample_rule("unseen-value", Severity.WARNING)
def unseen_value(samples: Samples) -> Iterator[Problem]:
    """The samples, or the known values, lack a value that the policy names."""
    for path, known in samples.known_values.items():
        yield from _not_known(samples, path, known)
    for each in samples.sampled:
        for key in each.evidence.conditions.values():
            # A catalogue knows the rare events too, so it has the last word.
            for unseen in () if key.path in samples.known_values else key.unseen_values:
                text = (
                    f"{shown(print_matcher(unseen.matcher))} matches 0 of "
                    f"{counted(key.profile.messages, 'sample')} with {quoted(key.path)}"
                )
                seen = key.profile.values
                near = unseen.slip.value if unseen.slip else _nearest(unseen.matcher, seen)
                if near is not None:
                    text += f"; the nearest value, {shown(near)}, is in {seen[near]:,}"
                mend = (
                    f"did you mean {shown(near)}?"
                    if unseen.slip
                    else "check that the publisher still sends it"
                )
                yield each.problem(text, mend, key, unseen.index)


def _not_known(samples: Samples, path: str, known: Sequence[str]) -> Iterator[Problem]:
    candidates = Candidates(known)
    # A list is text, so `404` in it may stand for the number.
    numbers: list[Any] = [each for each in map(decoded, known) if type(each) in (int, float)]
    literals = {*map(m.Equals, known), *map(m.EqualsNumber, numbers)}

    @cache
    def complaint(matcher: m.Matcher, is_excluded: bool) -> str | None:
        is_literal = isinstance(matcher, m.Equals | m.EqualsNumber)
        is_known = matcher in literals if is_literal else acceptor([matcher])(known)
        if is_known or has_hole(matcher):
            return None
        text = (
            f"{shown(print_matcher(matcher))} matches 0 of "
            f"{counted(len(known), 'known value')} of {quoted(path)}"
        )
        if slip := candidates.surest_miss(matcher):
            return f"{text}; the nearest is {shown(slip.value)}"
        # The wider search is slow, and only the lists of `anything-but` can be very long.
        near = None if is_excluded else _nearest(matcher, known)
        return text if near is None else f"{text}; the nearest is {shown(near)}"

    mend = "correct it, or add it to the known values"
    for variant in samples.variants:
        for leaf in (each for each in leaves(variant.syntax) if each.path == path):
            for index, alternative in enumerate(leaf.matchers):
                for matcher in named(alternative):
                    if text := complaint(matcher, isinstance(alternative, m.AnythingBut)):
                        span = variant.span_of((*leaf.pointer, index))
                        yield Problem(span, text, mend, subscription=variant.subscription.name)


@sample_rule("unchecked-samples", Severity.NOTE)
def unused_known_values(samples: Samples) -> Iterator[Problem]:
    keys = {leaf.path: None for each in samples.variants for leaf in leaves(each.syntax)}
    for key in samples.known_values:
        if keys and key not in keys:
            text = f"no policy tests {quoted(key)}, so its known values checked nothing"
            yield Problem(samples.variants[0].span, text, suggestion(key, keys))


def _nearest(matcher: m.Matcher, values: Iterable[object]) -> str | None:
    if not isinstance(matcher, m.Equals | m.EqualsIgnoreCase):
        return None
    return nearest(matcher.text, (value for value in values if isinstance(value, str)))
