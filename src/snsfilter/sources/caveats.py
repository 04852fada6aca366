"""What a result rests on: files that were not read, variables not used, and assumptions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from snsfilter.base.text import counted, listed, quoted
from snsfilter.sns import Subscription
from snsfilter.sns.delivery import MAX_RAW_ATTRIBUTES
from snsfilter.sources.environments import Source
from snsfilter.sources.problems import Unread
from snsfilter.sources.stack import Stack

_NO_PROTOCOL = (
    f"its protocol is not known, and SQS would lose a message with over {MAX_RAW_ATTRIBUTES} "
    "attributes"
)


def caveats(source: Source, stack: Stack, used: Sequence[Subscription]) -> Iterator[str]:
    yield from left_out(stack.problems.unread)
    yield from map(str, source.outside_values())
    if outside := source.roots_outside(stack):
        yield f"left out, as the path names another stage: {listed(outside, 3)}"
    yield from _perhaps_the_same(stack, used)
    yield from unused(source.unused_variables)
    yield from assumptions(used)


def _perhaps_the_same(stack: Stack, used: Sequence[Subscription]) -> Iterator[str]:
    """A name that two topics answer to is given to neither."""
    chosen = {each.topic: each.subscribed_to for each in used}
    names = frozenset().union(*(each.names for each in chosen.values()))
    stages = {None, *(each.stage for each in chosen.values())}
    others = {each.topic: each.subscribed_to for each in stack.written if each.deployed}
    for name, topic in others.items():
        is_open = name not in chosen and not (topic.root or topic.arn)
        written = (each.name in chosen for each in stack.topics_shared_as(topic.local_name))
        is_alike = topic.local_name in names or topic.real_name in names or any(written)
        if name and is_open and is_alike and not names >= topic.names | {name}:
            text = f"left out the subscriptions of {quoted(name)}, which may be this topic too"
            yield text if topic.stage in stages else f"{text}, though its path names another stage"


def other_environments(source: Source, option: str = "--env") -> Iterator[str]:
    """For a command that was given no environment, and reads only the default."""
    default, *others = source.environments
    if others:
        yield f"read the environment {quoted(default)}; `{option}` chooses {listed(others, 8)}"


def left_out(unread: Sequence[Unread]) -> Iterator[str]:
    """One line for each cause."""
    by_cause: defaultdict[str, list[Unread]] = defaultdict(list)
    for each in unread:
        by_cause[each.cause].append(each)
    for first, *others in by_cause.values():
        files = [each.span.file for each in others]
        more = f" (and {counted(len(files), 'other')}: {listed(files, 3)})" if files else ""
        yield f"left out, though it may hold subscriptions: {first}{more}"


def unused(variables: Sequence[str]) -> Iterator[str]:
    if variables:
        yield f"no subscription depends on {listed(variables)}; check the variable's spelling"


def assumptions(used: Sequence[Subscription]) -> Iterator[str]:
    yield from _assumed(
        "may not exist, and is counted", {s.name: s.unknown_existence for s in used}
    )
    yield from _assumed(
        "is taken to have no raw delivery", {s.name: s.unknown_raw_delivery for s in used}
    )
    yield from _assumed(
        "has raw delivery, and is taken not to be a queue",
        {s.name: _NO_PROTOCOL for s in used if s.raw_delivery and not s.protocol},
    )


def _assumed(assumption: str, doubts: Mapping[str, object]) -> Iterator[str]:
    """One line for each reason."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, doubt in doubts.items():
        if doubt:
            names[str(doubt)].append(name)
    for reason, sharing in names.items():
        subject = f"each of {listed(sharing)}" if len(sharing) > 1 else listed(sharing)
        yield f"{subject} {assumption}: {reason}"
