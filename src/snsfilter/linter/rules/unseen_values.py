"""Values that a policy names and that neither the samples nor the known values have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from snsfilter.explanation.probes import acceptor
from snsfilter.explanation.reading import decoded
from snsfilter.explanation.result import shown
from snsfilter.explanation.slips import suggestion, surest_slip
from snsfilter.linter.document import HOLE
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import sample_rule
from snsfilter.linter.samples import Samples
from snsfilter.linter.samples.census import named
from snsfilter.policy import matchers as m
from snsfilter.policy.printer import print_matcher
from snsfilter.policy.syntax import leaves
from snsfilter.text import counted, nearest, quoted


@sample_rule("unseen-value", Severity.WARNING)
def unseen_value(samples: Samples) -> Iterator[Problem]:
    """The samples, or the known values, lack a value that the policy names."""
    yield from _not_known(samples)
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


def _not_known(samples: Samples) -> Iterator[Problem]:
    @cache
    def lookup(path: str) -> set[m.Matcher]:
        return set(map(m.Equals, samples.known_values[path]))

    @cache
    def verdict(path: str, matcher: m.Matcher) -> tuple[str, str] | None:
        known = samples.known_values[path]
        if matcher in lookup(path) or _accepts_any(matcher, known):
            return None
        text = (
            f"{shown(print_matcher(matcher))} matches 0 of "
            f"{counted(len(known), 'known value')} of {quoted(path)}"
        )
        slip = surest_slip([matcher], known)
        if (near := slip.value if slip else _nearest(matcher, known)) is not None:
            text += f"; the nearest is {shown(near)}"
        return text, "correct it, or add it to the known values"

    for reading in samples.readings:
        for leaf in leaves(reading.syntax):
            for index, alternative in enumerate(leaf.matchers):
                for matcher in named(alternative) if leaf.path in samples.known_values else ():
                    if not _has_hole(matcher) and (found := verdict(leaf.path, matcher)):
                        span = reading.span_of((*leaf.pointer, index))
                        yield Problem(span, *found, subscription=reading.subscription.name)


@sample_rule("unchecked-samples", Severity.NOTE)
def unused_known_values(samples: Samples) -> Iterator[Problem]:
    """The samples or the known values could not settle a check."""
    keys = {leaf.path: None for each in samples.readings for leaf in leaves(each.syntax)}
    for key in samples.known_values:
        if keys and key not in keys:
            text = f"no policy tests {quoted(key)}, so its known values checked nothing"
            yield Problem(samples.readings[0].span, text, suggestion(key, keys))


def _accepts_any(matcher: m.Matcher, known: Sequence[str]) -> bool:
    """A list is text, so `404` in it may stand for the number."""
    if isinstance(matcher, m.EqualsNumber):
        return matcher.number in (n for n in map(decoded, known) if not isinstance(n, bool))
    return acceptor([matcher])(known)


def _has_hole(matcher: m.Matcher) -> bool:
    texts = matcher.parts if isinstance(matcher, m.Wildcard) else [getattr(matcher, "text", "")]
    return any(HOLE in text for text in texts)


def _nearest(matcher: m.Matcher, values: Iterable[object]) -> str | None:
    if not isinstance(matcher, m.Equals | m.EqualsIgnoreCase):
        return None
    return nearest(matcher.text, (value for value in values if isinstance(value, str)))
