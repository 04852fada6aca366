"""Set the native reader up to read as a `Reader` does."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter._native import records as native
from snsfilter.filters import FilterSet, PlainLimits
from snsfilter.sns import Message
from snsfilter.traffic import records
from snsfilter.traffic.decoding import utf8_blocks
from snsfilter.traffic.formats import INPUT_FORMATS
from snsfilter.traffic.log import ReadLog
from snsfilter.traffic.lookalikes import TELLING_STARTS
from snsfilter.traffic.parts import Part
from snsfilter.traffic.reader import EVENT, PartReading, Reader


def block_reader(
    reader: Reader,
    filters: FilterSet,
    limits: tuple[int, int] = PlainLimits(),
    selection: int = 0,
    *,
    can_write: bool = False,
) -> native.BlockReader:
    """It hands over what is past the `limits`, and unless it `can_write`, what is selected."""
    return native.BlockReader(
        filters,
        *limits,
        records.MAX_RECORD_SIZE,
        list(INPUT_FORMATS).index(reader.input_format),
        dict(reader.attribute_types),
        reader.no_attributes,
        TELLING_STARTS,
        selection,
        can_write,
    )


def messages_in(text: bytes, reader: Reader, natively: native.BlockReader) -> Iterator[Message]:
    """Those of every topic."""
    if found := natively.messages(text, EVENT):
        return iter(found)
    return PartReading(reader, Part(EVENT), ReadLog()).messages(utf8_blocks(iter([text]), EVENT))
