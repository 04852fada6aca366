"""Read counts, sizes, shares, prices and stretches of time as people type them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal

from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted

Quantity = str | int | float | Decimal
"""A number, or text such as `50M`, `2KB` and `10%`."""

DAY = 86_400
MONTH = 30 * DAY

_LARGEST = 10**18
# A separator counts only before three digits, so that `1,5M` is refused and not taken for 15M.
_NUMBER_AND_UNIT = re.compile(
    r"(?P<number>(?:[1-9]\d{0,2}(?:[,_ ]\d{3})+|\d*)(?:\.\d+)?(?:e[+-]?\d\d?)?) ?(?P<unit>[a-z%]*)",
    re.ASCII,
)


def _units(multiples: Mapping[str, int]) -> dict[str, Decimal]:
    return {unit: Decimal(n) for units, n in multiples.items() for unit in units.split("|")}


_COUNTS = _units(
    {"": 1, "k|thousand": 10**3, "m|million": 10**6, "b|bn|g|billion": 10**9, "t|trillion": 10**12}
)
_SIZES = _units({"|b|byte|bytes": 1, "k|kb": 10**3, "kib": 2**10, "m|mb": 10**6, "mib": 2**20})
_SHARES = {"": Decimal(1), "%": Decimal("0.01")}
_PRICES = {"": Decimal(1)}
# There is no `m`, which could be a minute or a month.
_SECONDS = _units(
    {
        "s|second|seconds": 1,
        "min|minute|minutes": 60,
        "h|hour|hours": 3600,
        "d|day|days": DAY,
        "w|week|weeks": 7 * DAY,
        "mo|month|months": MONTH,
    }
)


def count(typed: Quantity) -> int:
    number = _parse(typed, _COUNTS, "a count", "`50M`, `1.5 billion` or `2,000,000`")
    if number != number.to_integral_value():
        raise InputError(f"{quoted(str(typed))} is not a whole number")
    return int(number)


def size(typed: Quantity) -> int:
    """In bytes. A KB is 1,000 of them, and a KiB 1,024."""
    return round(_parse(typed, _SIZES, "a size", "`500`, `2KB` or `64KiB`"))


def share(typed: Quantity) -> Decimal:
    number = _parse(typed, _SHARES, "a share", "`10%` or `0.1`")
    if number > 1:
        raise InputError(f"{quoted(str(typed))} is more than all; write it like `10%` or `0.1`")
    return number


def price(typed: Quantity) -> Decimal:
    """In dollars."""
    text = f"{typed:f}" if isinstance(typed, Decimal) else str(typed)
    return _parse(text.strip().removeprefix("$"), _PRICES, "a price", "`0.09`")


def seconds(typed: str) -> Decimal:
    text = f"1{typed}" if typed.isalpha() else typed
    number = _parse(text, _SECONDS, "a stretch of time", "`90min`, `1h`, `7d` or `month`")
    if number < 1:
        raise InputError(f"{quoted(typed)} is less than a second")
    return number


def spell_seconds(length: Decimal | int) -> str:
    """In the largest unit that divides it, so that `seconds` reads it back."""
    units = (unit for unit in ("d", "h", "min") if length % _SECONDS[unit] == 0)
    unit = next(units, "s")
    return f"{(length / _SECONDS[unit]).normalize():f}{unit}"


def _parse(typed: Quantity, units: Mapping[str, Decimal], kind: str, examples: str) -> Decimal:
    found = _NUMBER_AND_UNIT.fullmatch(str(typed).strip().lower())
    if not found or not found["number"][:1].strip("e") or found["unit"] not in units:
        raise InputError(f"{quoted(str(typed))} is not {kind}; write it like {examples}")
    is_bare = isinstance(typed, str) and not found["unit"] and units not in (_SHARES, _PRICES)
    if is_bare and re.fullmatch(r"\d{1,3}\.\d{3}", found["number"]):
        raise InputError(f"{quoted(str(typed))} is ambiguous; write thousands with no dot")
    number = Decimal(re.sub("[,_ ]", "", found["number"])) * units[found["unit"]]
    if number > _LARGEST:
        raise InputError(f"{quoted(str(typed))} is too large")
    return number
