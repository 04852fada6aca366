"""What a reading met besides its messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, listed, printable
from snsfilter.traffic.formats import RecordKind

MOST_LISTED = 1000
"""Lines are counted without limit, but only this many of a sort are kept to be shown."""

_LONGEST_CAUSE = 500
_MOST_TOPICS_SHOWN = 10
_NOT_TRAFFIC = (RecordKind.CONFIRMATION, RecordKind.EMPTY)
_PLURALS = {RecordKind.BATCH: "PublishBatch entries", RecordKind.BODY: "bare JSON bodies"}


@dataclass(slots=True)
class Listing:
    """A count of lines, with the place and the cause of the first of them."""

    verb: str = ""
    count: int = 0
    first: list[tuple[Span | None, str]] = field(default_factory=list)
    report: Callable[[str], object] | None = field(default=None, compare=False)
    """Is told of every line as it is added, in place of `remarks`."""

    @property
    def is_open(self) -> bool:
        """Whether the next line's place is wanted, which takes time to make."""
        return self.count < MOST_LISTED or self.report is not None

    def add(self, place: Span | None, cause: str = "") -> None:
        self.count += 1
        if len(cause) > _LONGEST_CAUSE:
            cause = cause[:_LONGEST_CAUSE] + "..."
        if len(self.first) < MOST_LISTED:
            self.first.append((place, cause))
        if self.report:
            self.report(f"{place}: {self.verb}: {cause}")

    def merge(self, later: Listing, lines_before: int = 0) -> None:
        self.count += later.count
        for place, cause in later.first[: MOST_LISTED - len(self.first)]:
            self.first.append((moved(place, lines_before), cause))

    def remarks(self) -> Iterator[str]:
        if self.report:
            return
        for place, cause in self.first:
            yield f"{place}: {self.verb}: {cause}"
        if unlisted := self.count - len(self.first):
            yield f"{self.verb} {unlisted:,} more"


@dataclass(slots=True)
class ReadLog:
    """Logs can be pickled and merged."""

    kinds: Counter[RecordKind] = field(default_factory=Counter)
    topics: set[str] = field(default_factory=set)
    """Those of the messages that were passed on."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The messages of other topics, by topic."""
    skipped: Listing = field(default_factory=lambda: Listing("skipped"))
    first_body: Span | None = None
    """A bare body among other formats is often a record with a misspelt field."""
    assumed_arrays: set[str] = field(default_factory=set)
    """Attributes that have lost their type, and were taken for a String.Array unasked."""
    line_breaks: int = 0
    """In the part that was read last."""
    ungrouped: Counter[str | None] = field(default_factory=Counter)
    """Requests with no group and no deduplication ID, by their topic."""
    report: Callable[[str], object] | None = field(default=None, compare=False)
    """Is told at once of each topic that is left out."""

    def add_assumed_array(self, name: str) -> None:
        if len(self.assumed_arrays) < MOST_LISTED:
            self.assumed_arrays.add(name)

    def merge(self, later: ReadLog, lines_before: int = 0) -> None:
        self.kinds += later.kinds
        self.topics |= later.topics
        self.left_out += later.left_out
        self.ungrouped += later.ungrouped
        self.skipped.merge(later.skipped, lines_before)
        self.first_body = self.first_body or moved(later.first_body, lines_before)
        for name in later.assumed_arrays:
            self.add_assumed_array(name)

    def remarks(self) -> Iterator[str]:
        """The formats that were recognised, and all that was read but not passed on."""
        yield from self.skipped.remarks()
        counts = {
            kind: counted(self.kinds[kind], kind, _PLURALS.get(kind))
            for kind in RecordKind
            if self.kinds[kind]
        }
        if RecordKind.BODY in counts and len(counts.keys() - _NOT_TRAFFIC) > 1:
            counts[RecordKind.BODY] += f" (the first at {self.first_body})"
        traffic = [text for kind, text in counts.items() if kind not in _NOT_TRAFFIC]
        yield f"read {', '.join(traffic) or 'no messages'}"
        skipped = [text for kind, text in counts.items() if kind in _NOT_TRAFFIC]
        if self.skipped.count:
            skipped.append(counted(self.skipped.count, "unreadable line"))
        if skipped:
            yield f"skipped {', '.join(skipped)}"
        if self.left_out:
            count = counted(self.left_out.total(), "message")
            yield f"left out {count} of other topics: {some_topics(self.left_out)}"
        if self.assumed_arrays:
            yield (
                f"took the array text of {listed(sorted(self.assumed_arrays))}, which no policy "
                "names, for a String.Array; `--attribute-type` can say otherwise"
            )


def several_topics(topics: Iterable[str], place: Span | None = None) -> InputError:
    return InputError(
        f"the messages are of several topics ({some_topics(topics)}); say which is the "
        "subscriptions' with `--message-topic`",
        place,
    )


def moved(place: Span | None, lines: int) -> Span | None:
    return Span(place.file, place.line + lines) if place and place.line else place


def some_topics(topics: Iterable[str]) -> str:
    names = sorted(map(printable, topics))
    return ", ".join(names[:_MOST_TOPICS_SHOWN] + ["..."] * (len(names) > _MOST_TOPICS_SHOWN))
