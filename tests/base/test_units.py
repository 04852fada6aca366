from decimal import Decimal

import pytest

from snsfilter import InputError
from snsfilter.base.units import count, seconds, share, size


@pytest.mark.parametrize(
    ("parse", "spellings", "value"),
    [
        (count, ["50M", "50m", "50 million", "50,000,000", "50_000_000", "5e7", 5e7], 50_000_000),
        (count, ["1.5B", "1.5bn", "1 500 000 000", " 1500M "], 1_500_000_000),
        (size, ["2KB", "2 kb", "2k", "2,000", "2000B", "2000 bytes", 2000], 2000),
        (size, ["64KiB", "0.0625MiB"], 65_536),
        (share, ["12.5%", "12.5 %", "0.125", ".125", 0.125], Decimal("0.125")),
        (seconds, ["month", "1mo", "30d", "30 days", "720H"], 2_592_000),
    ],
)
def test_spellings(parse, spellings, value):
    assert {parse(typed) for typed in spellings} == {value}


@pytest.mark.parametrize(
    ("parse", "spellings"),
    [
        (count, ["", "M", "e5", "-1", "1,5M", "1.000", "1.000.000", "1.5", "nan", "1e99", "5KB"]),
        (size, ["2,5KB", "1.024", "2GB", "inf"]),
        (share, ["10", "101%", "0,1", "-5%"]),
        (seconds, ["1m", "30", "0d", "soon"]),
    ],
)
def test_wrong_and_ambiguous_spellings_are_refused(parse, spellings):
    for typed in spellings:
        with pytest.raises(InputError):
            parse(typed)
