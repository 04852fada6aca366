"""SendMessage and SendMessageBatch."""

from __future__ import annotations

from hashlib import md5, sha256
from typing import NamedTuple

from snsfilter.broker import limits
from snsfilter.broker.core import Broker
from snsfilter.broker.errors import invalid_parameter, invalid_value, missing_parameter
from snsfilter.broker.memory import held_bytes
from snsfilter.broker.queue import LiveQueue
from snsfilter.server.calls import Caller, Fields, structure, text
from snsfilter.server.sqs import attributes
from snsfilter.server.sqs.fields import (
    batch_entries,
    batch_error,
    each_entry,
    fifo_id,
    named_queue,
    required,
    whole_number,
)
from snsfilter.sns import RequestError

_NOT_FOR_THIS_TYPE = "The request include parameter that is not valid for this queue type"
_LONGEST_DELAY = limits.QUEUE_SETTINGS["DelaySeconds"].most


class _Order(NamedTuple):
    group: str | None
    deduplication_id: str | None


def send(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    queue = named_queue(broker, caller, fields)
    broker.memory.check("RequestThrottled", 403)
    return _send(queue, caller, fields, _order(queue, fields), "are invalid")


def send_batch(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    queue = named_queue(broker, caller, fields)
    entries = batch_entries(fields, "SendMessageBatch")
    total = sum(map(_entry_size, entries))
    if total > limits.BATCH_BYTES:
        raise batch_error(
            "BatchRequestTooLong",
            f"Batch requests cannot be longer than {limits.BATCH_BYTES} bytes. "
            f"You have sent {total} bytes.",
        )
    try:
        orders = {entry["Id"]: _order(queue, entry) for entry in entries}
    except RequestError as error:
        raise invalid_value(error.text) from None
    broker.memory.check("RequestThrottled", 403)
    result = each_entry(
        entries,
        lambda entry: _send(queue, caller, entry, orders[entry["Id"]], "cannot be validated"),
    )
    return {name: listed for name, listed in result.items() if listed}


def _entry_size(entry: Fields) -> int:
    size = len((text(entry, "MessageBody") or "").encode())
    if "MessageAttributes" not in entry:
        return size
    try:
        return size + attributes.size(attributes.checked(structure(entry, "MessageAttributes")))
    except RequestError:
        return size  # The entry will fail by itself.


def _order(queue: LiveQueue, fields: Fields) -> _Order:
    group, given_id = fifo_id(fields, "MessageGroupId"), fifo_id(fields, "MessageDeduplicationId")
    if not queue.is_fifo:
        if given_id:
            raise invalid_parameter("MessageDeduplicationId", given_id, _NOT_FOR_THIS_TYPE)
        return _Order(group, None)
    if group is None:
        raise missing_parameter("MessageGroupId")
    if given_id is None and queue.attributes["ContentBasedDeduplication"] != "true":
        raise invalid_value(
            "The queue should either have ContentBasedDeduplication enabled or "
            "MessageDeduplicationId provided explicitly"
        )
    body = text(fields, "MessageBody") or ""
    return _Order(group, given_id or sha256(body.encode()).hexdigest())


def _send(queue: LiveQueue, caller: Caller, fields: Fields, order: _Order, fault: str) -> Fields:
    body = required(fields, "MessageBody")
    encoded = body.encode()
    result = {"MD5OfMessageBody": md5(encoded, usedforsecurity=False).hexdigest()}
    size, checked = len(encoded), None
    if given := structure(fields, "MessageAttributes"):
        checked = attributes.checked(given)
        size += attributes.size(checked)
        result["MD5OfMessageAttributes"] = attributes.digest(checked)
    if size > queue.max_size:
        raise invalid_value(
            f"One or more parameters {fault}. "
            f"Reason: Message must be shorter than {queue.max_size} bytes."
        )
    if found := attributes.NOT_IN_A_MESSAGE.search(body):
        raise RequestError(
            f"Invalid binary character '#x{ord(found[0]):X}' was found in the message body, the "
            "set of allowed characters is #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | "
            "#x10000 to #x10FFFF",
            "InvalidMessageContents",
        )
    trace = caller.trace
    if given := structure(fields, "MessageSystemAttributes"):
        system = attributes.checked(given)
        if list(system) != ["AWSTraceHeader"] or system["AWSTraceHeader"]["DataType"] != "String":
            raise invalid_value("The only message system attribute is AWSTraceHeader, a String.")
        trace = system["AWSTraceHeader"]["StringValue"]
        result["MD5OfMessageSystemAttributes"] = attributes.digest(system)
    delay = _delay(queue, fields)
    held = held_bytes(body, size) + len(trace or "")
    result["MessageId"], sequence_number = queue.put(
        body, held, checked, caller.account, *order, delay, trace
    )
    if sequence_number:
        result["SequenceNumber"] = sequence_number
    return result


def _delay(queue: LiveQueue, fields: Fields) -> int | None:
    reason = f"DelaySeconds must be >= 0 and <= {_LONGEST_DELAY}"
    delay = whole_number(fields, "DelaySeconds", 0, _LONGEST_DELAY, reason)
    if queue.is_fifo and delay:
        raise invalid_parameter("DelaySeconds", delay, _NOT_FOR_THIS_TYPE)
    return None if queue.is_fifo else delay
