"""Read the messages of one topic from parts, or from an event in memory."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any

import orjson

from snsfilter.base.errors import InputError, Span
from snsfilter.sns import Message
from snsfilter.sns.arn import has_all_elements
from snsfilter.traffic.decoding import utf8_blocks
from snsfilter.traffic.formats import INPUT_FORMATS, Found, Kind
from snsfilter.traffic.log import ReadLog, several_topics
from snsfilter.traffic.lost_types import restore_types
from snsfilter.traffic.parts import Part
from snsfilter.traffic.records import Record, Records

Progress = Callable[[int], object]
"""Is told of each further count of stored bytes that were read."""

_EVENT = "<event>"
_LOOK_AHEAD_BYTES = 16 << 20
_LOOK_AHEAD_FILES = 100
_LOOK_AHEAD_RECORDS = 1000
_MOST_UNDECIDED = 1000
_STANDS_ALONE = frozenset({Kind.PUBLISH, Kind.ENVELOPE, Kind.LAMBDA_SNS, Kind.BODY})
_BODY_KEY = re.compile(rb'"(?:Message|Body|body)"\s*:')


@dataclass(frozen=True, slots=True)
class Reader:
    """How to read, and what the user knows that a format has lost. It can be pickled."""

    input_format: str = "auto"
    attribute_types: Mapping[str, str] = field(default_factory=dict)
    no_attributes: bool = False
    skip_unreadable: bool = False
    topics: Collection[str] = ()
    """ARNs or names. Messages of other topics are left out. With none, all must be of one topic."""

    def read(
        self, parts: Iterable[Part], log: ReadLog, progress: Progress | None = None
    ) -> Iterator[Message]:
        """Raises `InputError` for what cannot be read. The rest of what it meets goes to `log`."""
        return chain.from_iterable(
            self._read(part, _reporting(part.blocks(), progress), log) for part in parts
        )

    def for_topics(self, topics: Collection[str], parts: Sequence[Part]) -> Reader:
        """A reader for subscriptions that call their topic by one of these names.

        A capture of a single topic is taken whatever its name, since a template's name for a topic
        is seldom the deployed one. The start of the input shows whether it is such a capture.
        """
        if self.topics or not topics:
            return self
        # A source with several stacks puts the stack's name and a colon before a topic's.
        names = {topic if has_all_elements(topic) else topic.rpartition(":")[2] for topic in topics}
        choosy, log = replace(self, topics=names), ReadLog()
        budget = _LOOK_AHEAD_BYTES

        def spend(size: int) -> None:
            nonlocal budget
            if (budget := budget - size) < 0:
                raise InputError("looked far enough")

        # The reading itself will report any other error.
        with suppress(InputError):
            for part in parts[:_LOOK_AHEAD_FILES]:
                blocks = _reporting(part.blocks(looking_ahead=True), spend)
                for _ in choosy._read(part, blocks, log):
                    # A pipe may be live, and is not kept waiting for a record that names a topic.
                    seen_enough = part.pipe or log.kinds.total() > _LOOK_AHEAD_RECORDS
                    if log.topics or (seen_enough and not log.left_out):
                        return choosy
        return self if len(log.left_out) == 1 else choosy

    def require_one_topic(self, log: ReadLog) -> None:
        """Call with the log of the whole input."""
        if len(log.topics) > max(len(self.topics), 1):
            raise several_topics(log.topics)
        if len(log.left_out) > 1 and not log.topics and not any(map(has_all_elements, self.topics)):
            raise several_topics(log.left_out)

    def _read(
        self, part: Part, blocks: Iterator[bytes], log: ReadLog, *, any_topic: bool = False
    ) -> Iterator[Message]:
        file, kinds = part.file, log.kinds
        records = Records(utf8_blocks(blocks, file), file, partial(self._unreadable, log))
        for (line, raw, _), found in self._unpack(records, part, log):
            lines = _lines(raw, line, len(found)) if len(found) > 1 else None
            for kind, message in found:
                kinds[kind] += 1
                if lines:
                    line = lines.pop()
                if message is None:
                    continue
                message.file, message.line = file, line
                if lines is None and kind in _STANDS_ALONE:
                    message.record = raw
                if message.lost_attributes:
                    message.lost_attributes = not self.no_attributes
                    if not log.first_body and kind is Kind.BODY:
                        log.first_body = message.place
                if message.attributes and kind is Kind.LAMBDA_SNS:
                    restore_types(message, self.attribute_types)
                topic = message.topic
                if topic is None or any_topic or self._admits(topic, message, log):
                    yield message
        log.line_breaks = records.line - 1

    def _unpack(self, records: Records, part: Part, log: ReadLog) -> Iterator[tuple[Record, Found]]:
        """`{}` is an empty response among SQS responses, and a body among bodies."""
        unpack = INPUT_FORMATS[self.input_format]
        empty = Kind.EMPTY if self.input_format == "auto" else None
        neighbour: Kind | None = None
        undecided: list[Record] = []
        for record in records:
            try:
                found = unpack(record[2], record[1])
            except InputError as error:
                self._unreadable(log, InputError(error.cause, Span(part.file, record[0])))
                continue
            if not found:
                continue
            if found[0][0] is not empty:
                neighbour = found[0][0]
                if undecided:
                    yield from _decide(undecided, neighbour)
                yield record, found
                continue
            if neighbour is None and part.start:
                raise InputError("what this is depends on the record before the cut")
            undecided.append(record)
            if neighbour or len(undecided) > _MOST_UNDECIDED:
                neighbour = neighbour or Kind.BODY
                yield from _decide(undecided, neighbour)
        yield from _decide(undecided, Kind.EMPTY)

    def _unreadable(self, log: ReadLog, error: InputError) -> None:
        if self.skip_unreadable:
            log.skipped.add(error.span, error.cause)
        elif error.span and error.span.file == _EVENT:
            raise error
        else:
            raise InputError(f"{error.cause} (`--skip-unreadable` skips such lines)", error.span)

    def _admits(self, topic: str, message: Message, log: ReadLog) -> bool:
        # A message with a malformed ARN is of no topic: it goes on, for Publish to refuse.
        if topic in log.topics or not has_all_elements(topic):
            return True
        if self.topics and topic not in self.topics and topic.rpartition(":")[2] not in self.topics:
            log.left_out[topic] += 1
            return False
        log.topics.add(topic)
        if len(log.topics) > max(len(self.topics), 1):
            raise several_topics(log.topics, message.place)
        return True


def messages(
    event: Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | bytes,
    *,
    input_format: str = "auto",
    attribute_types: Mapping[str, str] | None = None,
) -> Iterator[Message]:
    """The messages in a Lambda event, an SQS response or any other format that commands read.

    `event` is parsed JSON or its text. Check `lost_types` and `lost_attributes` before you trust
    an attribute policy's verdict; `attribute_types` restores what a Lambda SNS event has lost.
    """
    if input_format not in INPUT_FORMATS:
        raise ValueError(f"input_format must be one of {', '.join(INPUT_FORMATS)}")
    if isinstance(event, str):
        event = event.encode(errors="surrogatepass")
    text = event if isinstance(event, bytes) else orjson.dumps(event, default=_jsonable)
    reader = Reader(input_format, attribute_types or {})
    return reader._read(Part(_EVENT), iter([text]), ReadLog(), any_topic=True)


def _jsonable(value: object) -> object:
    """boto3 gives a Binary attribute as bytes."""
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError


def _reporting(blocks: Iterator[bytes], progress: Progress | None) -> Iterator[bytes]:
    for block in blocks:
        yield block
        if progress:
            progress(len(block))


def _decide(records: list[Record], neighbour: Kind) -> Iterator[tuple[Record, Found]]:
    for record in records:
        as_body = INPUT_FORMATS["body"](record[2], record[1])
        yield record, as_body if neighbour is Kind.BODY else [(Kind.EMPTY, None)]
    records.clear()


def _lines(raw: bytes, first_line: int, count: int) -> list[int]:
    """The line of each body in a record of `count` messages, last first."""
    starts = [0, *(found.start() for found in _BODY_KEY.finditer(raw))]
    if len(starts) != count + 1:
        return [first_line] * count
    breaks = (raw.count(b"\n", start, end) for start, end in pairwise(starts))
    return list(accumulate(breaks, initial=first_line))[:0:-1]
