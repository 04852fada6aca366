"""Set the native reader up to read as a `Reader` does."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from snsfilter._native import records as native
from snsfilter.filters import FilterSet, PlainLimits
from snsfilter.sns import Message, Subscription
from snsfilter.sns.delivery import is_raw_queue, protocols_of
from snsfilter.traffic import records
from snsfilter.traffic.decoding import utf8_blocks
from snsfilter.traffic.formats import INPUT_FORMATS
from snsfilter.traffic.log import ReadLog
from snsfilter.traffic.lookalikes import TELLING_STARTS
from snsfilter.traffic.parts import Part
from snsfilter.traffic.reader import EVENT, PartReading, Reader


class Writing(NamedTuple):
    """What blocks keep of each message. Unless they `can_write`, Python gets what is selected."""

    selection: int = 0
    can_write: bool = False
    forms: Sequence[int] = ()
    """For each subscription, where lines are as delivered."""
    envelope_topic: str = ""
    unknown_topic: str = ""
    observed: Collection[str | None] = ()
    """The protocols whose text an observer is given."""


def block_reader(
    reader: Reader,
    filters: FilterSet,
    limits: tuple[int, int] = PlainLimits(),
    subscriptions: Sequence[Subscription] = (),
    writing: Writing = Writing(),  # noqa: B008
) -> native.BlockReader:
    """The `filters` are those of the `subscriptions`."""
    protocols = protocols_of(subscriptions)
    subscribers = [
        (protocols.index(each.protocol), is_raw_queue(each), form)
        for each, form in zip(subscriptions, writing.forms or [0] * len(subscriptions), strict=True)
    ]
    return native.BlockReader(
        filters,
        *limits,
        [protocol or "default" for protocol in (*protocols, None)],
        subscribers,
        records.MAX_RECORD_SIZE,
        list(INPUT_FORMATS).index(reader.input_format),
        dict(reader.attribute_types),
        reader.no_attributes,
        TELLING_STARTS,
        writing.selection,
        writing.can_write,
        writing.envelope_topic,
        writing.unknown_topic,
        [each in writing.observed for each in protocols],
    )


def messages_in(text: bytes, reader: Reader, natively: native.BlockReader) -> Iterator[Message]:
    """Those of every topic."""
    if found := natively.messages(text, EVENT):
        return iter(found)
    return PartReading(reader, Part(EVENT), ReadLog()).messages(utf8_blocks(iter([text]), EVENT))
