"""What a reading met besides its messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, listed, printable
from snsfilter.sns import Message
from snsfilter.traffic.formats import Kind

MOST_LISTED = 1000
"""Lines are counted without limit, but only this many of a sort are kept to be shown."""

_LONGEST_CAUSE = 500
_MOST_TOPICS_SHOWN = 10
_NOT_TRAFFIC = (Kind.CONFIRMATION, Kind.EMPTY)
_PLURALS = {Kind.BATCH: "PublishBatch entries", Kind.BODY: "bare JSON bodies"}


@dataclass(slots=True)
class Listing:
    """A count of lines, with the place and the cause of the first of them."""

    count: int = 0
    first: list[tuple[Span | None, str]] = field(default_factory=list)

    def add(self, place: Span | None, cause: str) -> None:
        self.count += 1
        if len(self.first) < MOST_LISTED:
            is_long = len(cause) > _LONGEST_CAUSE
            self.first.append((place, cause[:_LONGEST_CAUSE] + "..." if is_long else cause))

    def add_messages(self, messages: Sequence[Message]) -> None:
        self.count += len(messages)
        self.first += [(each.place, "") for each in messages[: MOST_LISTED - len(self.first)]]

    def merge(self, later: Listing, lines_before: int = 0) -> None:
        self.count += later.count
        for place, cause in later.first[: MOST_LISTED - len(self.first)]:
            self.first.append((_moved(place, lines_before), cause))

    def remarks(self, verb: str) -> Iterator[str]:
        for place, cause in self.first:
            yield f"{place}: {verb}: {cause}"
        if unlisted := self.count - len(self.first):
            yield f"{verb} {unlisted:,} more"


@dataclass(slots=True)
class ReadLog:
    """Logs can be pickled and merged."""

    kinds: Counter[Kind] = field(default_factory=Counter)
    topics: set[str] = field(default_factory=set)
    """Those of the messages that were passed on."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The messages of other topics, by topic."""
    skipped: Listing = field(default_factory=Listing)
    first_body: Span | None = None
    """A bare body among other formats is often a record with a misspelt field."""
    assumed_arrays: set[str] = field(default_factory=set)
    """Attributes that have lost their type, and were taken for a String.Array unasked."""
    line_breaks: int = 0
    """In the part that was read last."""

    def add_assumed_array(self, name: str) -> None:
        if len(self.assumed_arrays) < MOST_LISTED:
            self.assumed_arrays.add(name)

    def merge(self, later: ReadLog, lines_before: int = 0) -> None:
        self.kinds += later.kinds
        self.topics |= later.topics
        self.left_out += later.left_out
        self.skipped.merge(later.skipped, lines_before)
        self.first_body = self.first_body or _moved(later.first_body, lines_before)
        for name in later.assumed_arrays:
            self.add_assumed_array(name)

    def remarks(self) -> Iterator[str]:
        """The formats that were recognised, and all that was read but not passed on."""
        yield from self.skipped.remarks("skipped")
        counts = {
            kind: counted(self.kinds[kind], kind, _PLURALS.get(kind))
            for kind in Kind
            if self.kinds[kind]
        }
        if Kind.BODY in counts and len(counts.keys() - _NOT_TRAFFIC) > 1:
            counts[Kind.BODY] += f" (the first at {self.first_body})"
        traffic = [text for kind, text in counts.items() if kind not in _NOT_TRAFFIC]
        yield f"read {', '.join(traffic) or 'no messages'}"
        skipped = [text for kind, text in counts.items() if kind in _NOT_TRAFFIC]
        if self.skipped.count:
            skipped.append(counted(self.skipped.count, "unreadable line"))
        if skipped:
            yield f"skipped {', '.join(skipped)}"
        if self.left_out:
            count = counted(self.left_out.total(), "message")
            yield f"left out {count} of other topics: {_some(self.left_out)}"
        if self.assumed_arrays:
            yield (
                f"took the array text of {listed(sorted(self.assumed_arrays))}, which no policy "
                "names, for a String.Array; `--attribute-type` can say otherwise"
            )


def several_topics(topics: Iterable[str], place: Span | None = None) -> InputError:
    return InputError(
        f"the messages are of several topics ({_some(topics)}); say which is the subscriptions' "
        "with `--message-topic`",
        place,
    )


def _moved(place: Span | None, lines: int) -> Span | None:
    return Span(place.file, place.line + lines) if place and place.line else place


def _some(topics: Iterable[str]) -> str:
    names = sorted(map(printable, topics))
    return ", ".join(names[:_MOST_TOPICS_SHOWN] + ["..."] * (len(names) > _MOST_TOPICS_SHOWN))
