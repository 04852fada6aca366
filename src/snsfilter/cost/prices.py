"""One Region's prices, from the dated price file."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum, auto
from os import PathLike
from pathlib import Path
from typing import Any

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import nearest
from snsfilter.base.text import quoted

PRICE_FILE = Path(__file__).with_name("prices.json")
DEFAULT_REGION = "us-east-1"
MILLION = 10**6

_MAX_FILE_BYTES = 16 << 20
_LARGEST_AMOUNT = 10**18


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
    FIFO_ARCHIVE_GB = auto()
    FIFO_STORAGE_GB_MONTH = auto()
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


def read_price_file(file: str | PathLike[str]) -> dict[str, Any]:
    match document := _read_json(Path(file)):
        case {"date": str(), "regions": dict()} if isinstance(document, dict):
            return document
    cause = "a price file needs a `date` and `regions`; `--print-prices` shows one"
    raise InputError(cause, Span(str(file)))


def load_prices(region: str, file: str | PathLike[str] | None = None) -> Prices:
    path = Path(file or PRICE_FILE)
    document, place = read_price_file(path), Span(str(path))
    regions = document["regions"]
    region = region.strip().lower()
    if region not in regions:
        close = nearest(region, regions)
        raise InputError(
            f"the price file has no Region {quoted(region)}; "
            + (f"did you mean {quoted(close)}? Otherwise " if close else "")
            + "choose one with `--region`, or give its prices with `--prices`"
        )
    amounts = _row(document.get("every_region", {}), "every_region", place)
    amounts |= _row(regions[region], region, place)
    return Prices(region, document["date"], str(document.get("source") or ""), amounts)


def _read_json(path: Path) -> object:
    """With its numbers as decimals."""
    with path.open("rb") as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise InputError(f"the file is larger than {_MAX_FILE_BYTES >> 20} MiB", Span(str(path)))
    try:
        return json.loads(content, parse_float=Decimal, parse_int=Decimal)
    except json.JSONDecodeError as error:
        span = Span(str(path), error.lineno, error.colno)
        raise InputError(f"not valid JSON: {error.msg}", span) from None
    except (UnicodeDecodeError, RecursionError, ArithmeticError):
        raise InputError("the file cannot be read as JSON", Span(str(path))) from None


def _row(row: object, name: str, place: Span) -> dict[Item, Decimal]:
    if not isinstance(row, dict):
        raise InputError(f"{quoted(name)} must be an object of prices", place)
    for key, amount in row.items():
        what = f"{quoted(key)} in {quoted(name)}"
        if key not in set(Item):
            hint = f"; did you mean `{close}`?" if (close := nearest(key, Item)) else ""
            raise InputError(f"{what} is no price{hint}", place)
        if not isinstance(amount, Decimal) or not 0 <= amount <= _LARGEST_AMOUNT:
            raise InputError(f"{what} must be a number from 0 to 10^18", place)
    return {Item(key): amount for key, amount in row.items()}
