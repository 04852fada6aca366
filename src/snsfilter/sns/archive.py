"""A FIFO topic's `ArchivePolicy`, and a subscription's `ReplayPolicy`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import NamedTuple

from snsfilter.sns.errors import SettingError, invalid_value
from snsfilter.sns.setting_values import json_object, whole_number

ARCHIVE, REPLAY = "ArchivePolicy", "ReplayPolicy"
_DAYS = range(1, 366)
_NOT_JSON = "Unable to parse JSON"


class Replay(NamedTuple):
    """In seconds since 1970. The start is included, and the end is not."""

    start: float
    end: float | None


def retention_days(text: str | None) -> int | None:
    """None for no archive. Raises `SettingError`."""
    policy = json_object(ARCHIVE, text or "{}", _NOT_JSON)
    days = whole_number(policy.get("MessageRetentionPeriod"))
    if policy and days not in _DAYS:
        remedy = "set `MessageRetentionPeriod` to a number of days from 1 to 365"
        raise invalid_value(ARCHIVE, "MessageRetentionPeriod value is invalid", remedy)
    return days


def replay(text: str | None) -> Replay | None:
    """None for no replay. Raises `SettingError`."""
    policy = json_object(REPLAY, text or "{}", _NOT_JSON)
    if not policy:
        return None
    if not {"PointType", "StartingPoint"} <= policy.keys():
        remedy = "give `PointType` and `StartingPoint`"
        raise invalid_value(REPLAY, "JSON is missing required fields", remedy)
    if policy["PointType"] != "Timestamp":
        raise invalid_value(REPLAY, "Invalid PointType", "set `PointType` to `Timestamp`")
    start = _moment(policy, "StartingPoint")
    end = None if policy.get("EndingPoint") is None else _moment(policy, "EndingPoint")
    if end is not None and end < start:
        raise _invalid_point("EndingPoint", "end the replay after its start")
    return Replay(start, end)


def check_start(wanted: Replay, archived_since: float | None, now: float) -> None:
    """Raise `SettingError` unless the archive reaches back to the start."""
    if archived_since is None:
        raise _invalid_point("StartingPoint", "give the topic an `ArchivePolicy` first")
    # The archive's beginning may be given to the second.
    if not int(archived_since) <= wanted.start <= now:
        raise _invalid_point("StartingPoint", "start between `BeginningArchiveTime` and now")


def _moment(policy: dict[str, object], name: str) -> float:
    try:
        moment = datetime.fromisoformat(str(policy[name]))
    except ValueError:
        raise _invalid_point(name, "write it as `2026-03-01T09:30:00Z`") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _invalid_point(name: str, remedy: str) -> SettingError:
    return invalid_value(REPLAY, f"Invalid {name} value", remedy)
