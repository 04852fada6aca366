"""One Region's prices, from the dated price file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum, auto
from os import PathLike
from pathlib import Path

from snsfilter.cost.documents import amount, read_json
from snsfilter.errors import InputError, Span
from snsfilter.text import nearest, quoted

PRICE_FILE = Path(__file__).with_name("prices.json")
DEFAULT_REGION = "us-east-1"
MILLION = 10**6


class Item(StrEnum):
    """The keys of a price file. A price's name ends with the unit that it buys."""

    BODY_FILTERING_GB = auto()
    REQUESTS_MILLION = auto()
    HTTP_MILLION = auto()
    EMAIL_MILLION = auto()
    FIREHOSE_MILLION = auto()
    PUSH_MILLION = auto()
    FIFO_PUBLISH_MILLION = auto()
    FIFO_PUBLISH_GB = auto()
    FIFO_SUBSCRIPTION_MILLION = auto()
    FIFO_SUBSCRIPTION_GB = auto()
    SQS_REQUESTS_MILLION = auto()
    SQS_FIFO_REQUESTS_MILLION = auto()
    LAMBDA_REQUESTS_MILLION = auto()
    LAMBDA_GB_SECOND = auto()
    FIREHOSE_INGESTION_GB = auto()
    FREE_REQUESTS = auto()
    FREE_HTTP = auto()
    FREE_EMAIL = auto()
    FREE_PUSH = auto()


@dataclass(frozen=True, slots=True)
class Prices:
    region: str
    date: str
    source: str
    amounts: Mapping[Item, Decimal]

    def __getitem__(self, item: Item) -> Decimal:
        if item not in self.amounts:
            raise InputError(
                f"the price file has no `{item}` for {quoted(self.region)}; "
                "add it to a copy (`--print-prices`) and pass that with `--prices`"
            )
        return self.amounts[item]


def load_prices(region: str, file: str | PathLike[str] | None = None) -> Prices:
    path = Path(file or PRICE_FILE)
    match document := read_json(path):
        case {"date": str(date), "regions": dict(regions)}:
            assert isinstance(document, dict)
        case _:
            raise InputError(
                "a price file needs a `date` and `regions`; `--print-prices` shows one",
                Span(str(path)),
            )
    region = region.strip().lower()
    if region not in regions:
        close = nearest(region, regions)
        raise InputError(
            f"the price file has no Region {quoted(region)}; "
            + (f"did you mean {quoted(close)}? Otherwise " if close else "")
            + "choose one with `--region`, or give its prices with `--prices`"
        )
    amounts = _row(document.get("every_region", {}), "every_region", path)
    amounts |= _row(regions[region], region, path)
    return Prices(region, date, str(document.get("source", "")), amounts)


def _row(row: object, name: str, path: Path) -> dict[Item, Decimal]:
    if not isinstance(row, dict):
        raise InputError(f"{quoted(name)} must be an object of prices", Span(str(path)))
    for key in row.keys() - set(Item):
        close = nearest(key, Item)
        hint = f"; did you mean `{close}`?" if close else ""
        raise InputError(f"{quoted(key)} in {quoted(name)} is no price{hint}", Span(str(path)))
    return {Item(k): amount(value, f"`{k}` in {quoted(name)}", path) for k, value in row.items()}
