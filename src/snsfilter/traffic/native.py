"""Set the native reader up to read as a `Reader` does."""

from __future__ import annotations

from snsfilter._native import records as native
from snsfilter.filters import FilterSet, PlainLimits
from snsfilter.traffic import records
from snsfilter.traffic.formats import INPUT_FORMATS
from snsfilter.traffic.lookalikes import TELLING_STARTS
from snsfilter.traffic.reader import Reader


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
