"""Traffic from the output of `aws cloudwatch get-metric-statistics`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from math import gcd
from os import PathLike, fspath
from typing import Any

import orjson
from msgspec import Struct

from snsfilter.base import units
from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, quoted
from snsfilter.base.units import Quantity
from snsfilter.cost.volume import (
    LARGEST_MESSAGE,
    MatchRates,
    Traffic,
    parse_match_rates,
    scale_to_month,
)
from snsfilter.sns.publish import MAX_BATCH_ENTRIES
from snsfilter.traffic import Part, Reader, ReadLog, find_parts
from snsfilter.traffic.decoding import utf8_blocks

_PUBLISHED, _SIZE = _METRICS = ("NumberOfMessagesPublished", "PublishSize")
_NOT_OUTPUT = "this is not the JSON output of `aws cloudwatch get-metric-statistics`"
_START_OF_OUTPUT = re.compile(
    rb'[^"]*"(Label"\s*:\s*"\w+"\s*,\s*")?(Datapoints|MetricDataResults)"\s*:\s*\['
)
_LARGEST_SUM = 10**18
# Two commands that each start "30 days ago" get slightly different timestamps.
_DRIFT = timedelta(minutes=5)


class _Point(Struct, frozen=True):
    total: Decimal
    calls: Decimal
    """0 when `SampleCount` was not asked for."""


def from_cloudwatch(
    files: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    covers: str | None = None,
    monthly_messages: Quantity | None = None,
    match_rate: MatchRates = None,
) -> Traffic:
    """`files` hold both metrics. `covers` is the time that they were asked for, such as `7d`."""
    names = [files] if isinstance(files, str | PathLike) else files
    return from_metrics(
        find_parts(fspath(name) for name in names), covers, monthly_messages, match_rate
    )


def from_metrics(
    parts: Sequence[Part],
    covers: str | None,
    monthly_messages: Quantity | None,
    match_rate: MatchRates,
) -> Traffic:
    published, sizes = _read_metrics(parts)
    count = round(sum(point.total for point in published.values()))
    size = round(sum(point.total for point in sizes.values()))
    if not 0 < count <= size <= count * LARGEST_MESSAGE:
        raise InputError(
            f"CloudWatch shows {size:,} bytes in {counted(count, 'message')}, "
            "which gives no message size; are both metrics of one topic?"
        )
    if monthly_messages is None:
        covers = _time_covered(sorted(published), covers)
    monthly, scaling = scale_to_month(count, monthly_messages, covers)
    # Two neighbouring sizes give exactly the mean.
    mean, larger = divmod(size, count)
    spread = {mean: count - larger} | ({mean + 1: larger} if larger else {})
    return Traffic(
        monthly_messages=monthly,
        sizes=spread,
        body_sizes=spread,
        match_rates=parse_match_rates(match_rate),
        batch_size=_batch_size(count, sizes.values(), published.values()),
        sizes_vary_unseen=True,
        assumptions=(
            f"Traffic is CloudWatch's: {counted(count, 'message')} of {size:,} bytes in all, "
            f"{scaling}.",
            "CloudWatch gives only the mean size, attributes included, so every message is taken "
            "to have it. The high figure allows for any spread around the minimum.",
        ),
    )


def holds_metrics(parts: Sequence[Part]) -> bool:
    """Read as messages, CloudWatch's output would pass for a few small ones."""
    for part in (parts[0], parts[-1]):
        # Reading the part in earnest will report what is wrong with it.
        with suppress(InputError):
            blocks = utf8_blocks(part.blocks(looking_ahead=True), part.file)
            if _START_OF_OUTPUT.match(next(blocks, b"")):
                return True
    return False


def _batch_size(count: int, *metrics: Iterable[_Point]) -> Decimal:
    """Both metrics take one sample for each call, so either will do."""
    for points in metrics:
        if all(calls := [point.calls for point in points]):
            return max(Decimal(1), min(count / sum(calls, Decimal(0)), Decimal(MAX_BATCH_ENTRIES)))
    return Decimal(1)


def _time_covered(times: list[datetime], covers: str | None) -> str:
    """The output names neither its period nor its ends, and leaves idle periods out."""
    gaps = [round((later - time).total_seconds()) for time, later in pairwise(times)]
    if covers is not None:
        if units.seconds(covers) < sum(gaps):
            raise InputError(
                f"CloudWatch's data points span {units.spell_seconds(sum(gaps))}, "
                f"which is more than `--covers {covers}`"
            )
        return covers
    shown = sum(gaps) + gcd(*gaps)
    evidence = f"{counted(len(times), 'data point')} from {times[0]:%Y-%m-%d %H:%M}"
    example = units.spell_seconds(shown) if shown else "1h"
    raise InputError(
        f"CloudWatch's output ({evidence}) does not say how much time it covers; give the time "
        f"from `--start-time` to `--end-time`, as in `--covers {example}` or `--covers month`"
    )


def _read_metrics(parts: Sequence[Part]) -> list[dict[datetime, _Point]]:
    metrics: dict[str, dict[datetime, _Point]] = {}
    for document, place in _documents(parts):
        label, points = _read_metric(document, place)
        known = metrics.setdefault(label, {})
        for time, point in points:
            if known.setdefault(time, point) != point:
                raise InputError(
                    f"`{label}` has two values for {time.isoformat()}; "
                    "give one topic's data, for stretches that do not overlap",
                    place,
                )
    for label in _METRICS:
        if label not in metrics:
            raise InputError(f"`{label}` is missing: give the output for both metrics")
        if not metrics[label]:
            raise InputError(f"`{label}` has no data points: check the topic, Region and dates")
    ours, theirs = (sorted(metrics[label]) for label in _METRICS)
    if len(ours) != len(theirs) or any(
        abs(a - b) > _DRIFT for a, b in zip(ours, theirs, strict=True)
    ):
        raise InputError(
            f"`{_PUBLISHED}` and `{_SIZE}` are for different times; "
            "fetch both with the same `--start-time`, `--end-time` and `--period`"
        )
    return [metrics[label] for label in _METRICS]


def _documents(parts: Sequence[Part]) -> Iterator[tuple[object, Span | None]]:
    log = ReadLog()
    for record in Reader("body", skip_unreadable=True).read(parts, log):
        try:
            yield orjson.loads(record.body), record.place
        except orjson.JSONDecodeError:
            raise InputError(_NOT_OUTPUT, record.place) from None
    if log.skipped.count:
        place, cause = log.skipped.first[0]
        raise InputError(f"{_NOT_OUTPUT}: {cause}", place)


def _read_metric(document: object, place: Span | None) -> tuple[str, list[tuple[datetime, _Point]]]:
    match document:
        case {"Label": str(label), "Datapoints": list(points)} if label in _METRICS:
            return label, [_read_point(point, place) for point in points]
        case {"Label": str(label), "Datapoints": list()}:
            cause = f"the metric is {quoted(label)}, not `{_PUBLISHED}` or `{_SIZE}`"
        case {"MetricDataResults": _}:
            cause = (
                "the output of `get-metric-data` does not say which statistic it holds; "
                "use `get-metric-statistics`"
            )
        case _:
            cause = _NOT_OUTPUT
    raise InputError(cause, place)


def _read_point(point: object, place: Span | None) -> tuple[datetime, _Point]:
    if not isinstance(point, dict) or "Sum" not in point:
        raise InputError(
            "a data point has no `Sum`; fetch it with `--statistics Sum SampleCount` "
            "(`Average` is for a call, which may hold ten messages)",
            place,
        )
    stamp: Any = point.get("Timestamp")
    try:
        # Version 1 of the AWS CLI prints seconds since 1970.
        is_epoch = isinstance(stamp, int | float) and not isinstance(stamp, bool)
        time = datetime.fromtimestamp(stamp, UTC) if is_epoch else datetime.fromisoformat(stamp)
    except (ValueError, TypeError, OverflowError, OSError):
        raise InputError(f"{quoted(str(stamp))} is not a `Timestamp`", place) from None

    def statistic(name: str) -> Decimal:
        value = point.get(name, 0)
        if type(value) not in (int, float) or not 0 <= value <= _LARGEST_SUM:
            raise InputError(f"`{name}` must be a number from 0 to 10^18", place)
        return Decimal(str(value))

    zoned = time.replace(tzinfo=time.tzinfo or UTC)
    return zoned, _Point(statistic("Sum"), statistic("SampleCount"))
