"""Read the small JSON files that an estimate takes, with their numbers as decimals."""

from __future__ import annotations

import json
from decimal import Decimal
from pathlib import Path

from snsfilter.errors import InputError, Span

_MAX_BYTES = 16 * 2**20
_LARGEST_AMOUNT = 10**18


def read_json(path: Path) -> object:
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise InputError(f"the file is larger than {_MAX_BYTES // 2**20} MiB", Span(str(path)))
    try:
        return json.loads(content, parse_float=Decimal, parse_int=Decimal)
    except json.JSONDecodeError as error:
        span = Span(str(path), error.lineno, error.colno)
        raise InputError(f"not valid JSON: {error.msg}", span) from None
    except (UnicodeDecodeError, RecursionError, ArithmeticError):
        raise InputError("the file cannot be read as JSON", Span(str(path))) from None


def amount(value: object, what: str, path: Path) -> Decimal:
    if not isinstance(value, Decimal) or not 0 <= value <= _LARGEST_AMOUNT:
        raise InputError(f"{what} must be a number from 0 to 10^18", Span(str(path)))
    return value
