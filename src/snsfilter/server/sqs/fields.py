"""Read the parameters that SQS's actions share."""

from __future__ import annotations

import re
from collections.abc import Callable

from snsfilter.broker import limits
from snsfilter.broker.core import Broker
from snsfilter.broker.errors import invalid_parameter, missing_parameter
from snsfilter.broker.queue import LiveQueue
from snsfilter.broker.queue_settings import WHOLE_NUMBER
from snsfilter.server.calls import Caller, Fields, malformed, structure, text
from snsfilter.sns import RequestError

_FIFO_ID = re.compile(r"[!-~]{1,128}")
_ENTRY_ID = re.compile(r"[A-Za-z0-9_-]{1,80}")


def required(fields: Fields, name: str) -> str:
    if value := text(fields, name):
        return value
    raise missing_parameter(name)


def whole_number(fields: Fields, name: str, least: int, most: int, reason: str = "") -> int | None:
    value = fields.get(name)
    if value is None:
        return None
    if type(value) is str and WHOLE_NUMBER.fullmatch(value):
        value = int(value)
    if type(value) is not int:
        raise malformed(f"{name} must be a whole number")
    if not least <= value <= most:
        reason = reason or f"Must be between {least} and {most}, if provided"
        raise invalid_parameter(name, value, reason)
    return value


def fifo_id(fields: Fields, name: str) -> str | None:
    value = text(fields, name)
    if value is not None and not _FIFO_ID.fullmatch(value):
        reason = "can only include alphanumeric and punctuation characters. 1 to 128 in length"
        raise invalid_parameter(name, value, f"{name} {reason}")
    return value


def strings(fields: Fields, name: str) -> list[str]:
    values = fields.get(name) or []
    if type(values) is not list or any(type(value) is not str for value in values):
        raise malformed(f"{name} must be a list of strings")
    return values


def string_map(fields: Fields, name: str) -> dict[str, str]:
    values = structure(fields, name)
    if any(type(value) is not str for value in values.values()):
        raise malformed(f"{name} must be a map of strings")
    return values


def queue_url(base: str, home_region: str, queue: LiveQueue) -> str:
    """Only a queue outside the endpoint's own Region has its Region in its URL."""
    region = "" if queue.region == home_region else f"/{queue.region}"
    return f"{base}{region}/{queue.account}/{queue.name}"


def named_queue(broker: Broker, caller: Caller, fields: Fields) -> LiveQueue:
    """The URL's host does not matter, and a bare name will do."""
    start, _, name = required(fields, "QueueUrl").rstrip("/").rpartition("/")
    start, _, account = start.rpartition("/")
    account = account or caller.account
    if not caller.is_signed and (
        queue := broker.queues.by_name.get((account, start.rpartition("/")[2], name))
    ):
        return queue
    return broker.queues.get(account, caller.region, name)


def batch_entries(fields: Fields, action: str) -> list[Fields]:
    entries = fields.get("Entries") or []
    if type(entries) is not list:
        raise malformed("Entries must be a list")
    if not entries:
        raise batch_error(
            "EmptyBatchRequest",
            f"There should be at least one {action}RequestEntry in the request.",
        )
    if len(entries) > limits.BATCH_ENTRIES:
        raise batch_error(
            "TooManyEntriesInBatchRequest",
            f"Maximum number of entries per request are {limits.BATCH_ENTRIES}. "
            f"You have sent {len(entries)}.",
        )
    ids = set()
    for entry in entries:
        id = entry.get("Id") if type(entry) is dict else None
        if type(id) is not str or not _ENTRY_ID.fullmatch(id):
            raise batch_error(
                "InvalidBatchEntryId",
                "A batch entry id can only contain alphanumeric characters, hyphens and "
                "underscores. It can be at most 80 letters long.",
            )
        if id in ids:
            raise batch_error("BatchEntryIdsNotDistinct", f"Id {id} repeated.")
        ids.add(id)
    return entries


def batch_error(code: str, message: str) -> RequestError:
    return RequestError(message, f"AWS.SimpleQueueService.{code}")


def each_entry(entries: list[Fields], action: Callable[[Fields], Fields | None]) -> Fields:
    """An entry that fails does not stop the others."""
    successful, failed = [], []
    for entry in entries:
        try:
            result = action(entry) or {}
        except RequestError as error:
            failure = {"SenderFault": True, "Code": error.code, "Message": error.text}
            failed.append({"Id": entry["Id"], **failure})
        else:
            result["Id"] = entry["Id"]
            successful.append(result)
    return {"Successful": successful, "Failed": failed}
