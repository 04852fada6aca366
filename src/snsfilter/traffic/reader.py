"""Read the messages of one topic from parts. This specifies what the native reader must give."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate, chain, pairwise

from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import listed, quoted
from snsfilter.sns import Message, Topic, publish
from snsfilter.sns.arn import has_all_elements, last_element
from snsfilter.traffic.formats import INPUT_FORMATS, REQUESTS, RecordKind, Unpacked
from snsfilter.traffic.log import ReadLog, several_topics, some_topics
from snsfilter.traffic.lost_types import restore_types
from snsfilter.traffic.parts import Part, Progress
from snsfilter.traffic.records import Record, Records, Shortcut, Within

EVENT = "<event>"
"""Stands for the file of what is read from memory."""
STANDS_ALONE = frozenset(
    {RecordKind.PUBLISH, RecordKind.ENVELOPE, RecordKind.LAMBDA_SNS, RecordKind.BODY}
)

_MOST_UNDECIDED = 1000
_BODY_KEY = re.compile(rb'"(?:Message|Body|body)"\s*:')


class Reader(Struct, frozen=True):
    """How to read, and what the user knows that a format has lost. It can be pickled."""

    input_format: str = "auto"
    attribute_types: Mapping[str, str] = field(default_factory=dict)
    no_attributes: bool = False
    skip_unreadable: bool = False
    topics: Collection[str] = ()
    """ARNs or names. Messages of other topics are left out. With none, all must be of one topic."""
    source_topic: Topic | None = None
    """Where `topics` are only the source's names for it, so that another may stand in for it."""

    def read(
        self, parts: Iterable[Part], log: ReadLog, progress: Progress | None = None
    ) -> Iterator[Message]:
        """Raises `InputError` for what cannot be read. The rest of what it meets goes to `log`."""
        return chain.from_iterable(
            PartReading(self, part, log).messages(part.text(progress)) for part in parts
        )

    def for_topic(self, topic: Topic) -> Reader:
        """A reader for the subscriptions of this topic, unless the user has named the messages'."""
        if self.topics or not topic.names:
            return self
        # A source with several stacks puts the stack's name and a colon before a topic's.
        names = {name if has_all_elements(name) else last_element(name) for name in topic.names}
        if topic.arn:
            names.discard(topic.arn.name)
        return replace(self, topics=names, source_topic=topic)

    def wants(self, arn: str) -> bool:
        return arn in self.topics or last_element(arn) in self.topics

    def may_stand_in(self, arn: str) -> bool:
        """Whether nothing in the source says that this is another topic."""
        if topic := self.source_topic:
            return topic.real_name in (None, last_element(arn))
        return not self.topics

    def are_one_topic(self, arns: Collection[str]) -> bool:
        """A source may give a topic several names, but a name is of one topic."""
        by_name = [last_element(arn) for arn in arns if arn not in self.topics]
        return len(arns) < 2 or (all(map(self.wants, arns)) and len({*by_name}) == len(by_name))

    def require_one_topic(self, log: ReadLog) -> None:
        """Call with the log of the whole input."""
        if not self.are_one_topic(log.topics):
            raise several_topics(log.topics)
        if log.topics or not log.left_out:
            return
        if self.source_topic:
            raise InputError(
                f"no message is of the subscriptions' topic, {listed(sorted(self.topics))}; if it "
                f"is one that they name ({some_topics(log.left_out)}), say so with "
                "`--message-topic` (`message_topic`, in Python)"
            )
        if len(log.left_out) > 1 and not any(map(has_all_elements, self.topics)):
            raise several_topics(log.left_out)


class PartReading:
    """The reading of one part, in order."""

    def __init__(self, reader: Reader, part: Part, log: ReadLog) -> None:
        self.neighbour: RecordKind | None = None
        """Of the latest record that was not `{}`, which is a body only among bodies."""
        self._reader = reader
        self._part = part
        self._log = log
        self._undecided: list[Record] = []

    def messages(
        self, blocks: Iterator[bytes], shortcut: Shortcut | None = None
    ) -> Iterator[Message]:
        """`blocks` are UTF-8. A `shortcut` sets `neighbour`, and logs the records that it takes."""

        def once_decided(left: int, line: int, within: Within) -> tuple[int, int] | None:
            return shortcut(left, line, within) if shortcut and not self._undecided else None

        reader, log, file = self._reader, self._log, self._part.file
        records = Records(blocks, file, self._unreadable, shortcut and once_decided)
        for (line, raw, _), unpacked in self._unpack(records):
            lines = _lines(raw, line, len(unpacked)) if len(unpacked) > 1 else None
            for kind, message in unpacked:
                log.kinds[kind] += 1
                if lines:
                    line = lines.pop()
                if message is None:
                    continue
                message.file, message.line = file, line
                if lines is None and kind in STANDS_ALONE:
                    message.record = raw
                if message.lost_attributes:
                    message.lost_attributes = not reader.no_attributes
                    if not log.first_body and kind is RecordKind.BODY:
                        log.first_body = message.place
                if message.attributes and kind is RecordKind.LAMBDA_SNS:
                    restore_types(message, reader.attribute_types)
                if message.topic is None or file == EVENT or self._admits(message.topic, message):
                    if kind in REQUESTS and not publish.has_ids(message):
                        log.ungrouped[message.topic] += 1
                    yield message
        log.line_breaks = records.line - 1

    def _unpack(self, records: Records) -> Iterator[tuple[Record, Unpacked]]:
        unpack = INPUT_FORMATS[self._reader.input_format]
        empty = RecordKind.EMPTY if self._reader.input_format == "auto" else None
        for record in records:
            try:
                unpacked = unpack(record[2], record[1])
            except InputError as error:
                self._unreadable(InputError(error.cause, Span(self._part.file, record[0])))
                continue
            if not unpacked:
                continue
            if unpacked[0][0] is not empty:
                self.neighbour = unpacked[0][0]
                if self._undecided:
                    yield from self._decide()
                yield record, unpacked
                continue
            if self.neighbour is None and self._part.start:
                raise InputError("what this is depends on the record before the cut")
            self._undecided.append(record)
            if self.neighbour or len(self._undecided) > _MOST_UNDECIDED:
                self.neighbour = self.neighbour or RecordKind.BODY
                yield from self._decide()
        yield from self._decide()

    def _decide(self) -> Iterator[tuple[Record, Unpacked]]:
        for record in self._undecided:
            if self.neighbour is RecordKind.BODY:
                yield record, INPUT_FORMATS["body"](record[2], record[1])
            else:
                yield record, [(RecordKind.EMPTY, None)]
        self._undecided.clear()

    def _unreadable(self, error: InputError) -> None:
        if self._reader.skip_unreadable:
            self._log.skipped.add(error.span, error.cause)
        elif self._part.file == EVENT:
            raise error
        else:
            raise InputError(f"{error.cause} (`--skip-unreadable` skips such lines)", error.span)

    def _admits(self, topic: str, message: Message) -> bool:
        log, reader = self._log, self._reader
        # A message with a malformed ARN is of no topic: it goes on, for Publish to refuse.
        if topic in log.topics or not has_all_elements(topic):
            return True
        # Once the topic itself has been seen, no other stands in for it.
        is_found = any(map(reader.wants, log.topics))
        if not reader.wants(topic) and (is_found or not reader.may_stand_in(topic)):
            if log.report and topic not in log.left_out:
                log.report(
                    f"{message.place}: leaving out the messages of {quoted(topic)}; "
                    "`--message-topic` chooses the topic"
                )
            log.left_out[topic] += 1
            return False
        log.topics.add(topic)
        if not reader.are_one_topic(log.topics):
            raise several_topics(log.topics, message.place)
        return True


def _lines(raw: bytes, first_line: int, count: int) -> list[int]:
    """The line of each body in a record of `count` messages, last first."""
    starts = [0, *(found.start() for found in _BODY_KEY.finditer(raw))] if b"\n" in raw else []
    if len(starts) != count + 1:
        return [first_line] * count
    breaks = (raw.count(b"\n", start, end) for start, end in pairwise(starts))
    return list(accumulate(breaks, initial=first_line))[:0:-1]
