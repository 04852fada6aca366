"""ReceiveMessage with its long poll, and the actions on a receipt handle."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import partial
from hashlib import md5

from snsfilter.broker import limits
from snsfilter.broker.core import Broker
from snsfilter.broker.errors import invalid_parameter, missing_parameter
from snsfilter.broker.messages import LateBody, QueuedMessage
from snsfilter.broker.queue import LiveQueue, sequence_number
from snsfilter.broker.queues import no_such_queue
from snsfilter.server.calls import Caller, Fields
from snsfilter.server.sqs import attributes
from snsfilter.server.sqs.fields import (
    batch_entries,
    each_entry,
    fifo_id,
    named_queue,
    required,
    strings,
    whole_number,
)
from snsfilter.sns import RequestError

# The queue, the second of the receive, the message, and its count of receives.
_HANDLE = re.compile(r"AQEB([0-9]{1,20})_([0-9]{1,20})_([0-9]{1,20})_([0-9]{1,20})=")
_LONGEST_WAIT = limits.QUEUE_SETTINGS["ReceiveMessageWaitTimeSeconds"].most
_LONGEST_HIDING = limits.QUEUE_SETTINGS["VisibilityTimeout"].most
_WAIT_RANGE = f"Must be >= 0 and <= {_LONGEST_WAIT}, if provided"

_Received = list[tuple[Fields, str | LateBody]]
"""Each message as the reply shows it, but for its body."""


def receive(broker: Broker, caller: Caller, fields: Fields) -> Fields | Awaitable[Fields]:
    queue = named_queue(broker, caller, fields)
    most = whole_number(fields, "MaxNumberOfMessages", 1, limits.MESSAGES_PER_RECEIVE) or 1
    visibility = whole_number(fields, "VisibilityTimeout", 0, _LONGEST_HIDING)
    wait = whole_number(fields, "WaitTimeSeconds", 0, _LONGEST_WAIT, _WAIT_RANGE)
    attempt = fifo_id(fields, "ReceiveRequestAttemptId") if queue.is_fifo else None
    system = {*strings(fields, "AttributeNames"), *strings(fields, "MessageSystemAttributeNames")}
    names = frozenset(strings(fields, "MessageAttributeNames"))

    def take() -> _Received:
        messages = queue.receive(most, visibility, attempt)
        start = f"AQEB{queue.number}_{int(broker.clock.now())}_"
        return [(_shown(message, start, system, names), message.body) for message in messages]

    received = take()
    if not received and (wait := queue.wait if wait is None else wait):
        return _long_poll(broker, queue, broker.clock.now() + wait, take)
    return _reply_off_loop(received) if _is_slow(received) else _reply(received)


async def _long_poll(
    broker: Broker, queue: LiveQueue, deadline: float, take: Callable[[], _Received]
) -> Fields:
    result: asyncio.Future[_Received] = asyncio.get_running_loop().create_future()

    def attempt(is_last: bool = False) -> None:
        if not result.done():
            try:
                if broker.queues.by_arn.get(queue.arn) is not queue:
                    raise no_such_queue()
                received = take()
                broker.store.commit()
            except RequestError as error:
                result.set_exception(error)
            else:
                if not received and not is_last:
                    return
                result.set_result(received)
        queue.waiters.pop(attempt, None)

    timer = broker.clock.call_at(deadline, partial(attempt, True))
    queue.add_waiter(attempt)
    try:
        attempt()
        received = await result
    finally:
        timer.cancel()
        queue.waiters.pop(attempt, None)
    return await _reply_off_loop(received) if _is_slow(received) else _reply(received)


def _is_slow(received: _Received) -> bool:
    return any(not isinstance(body, str) and body.is_slow for _, body in received)


async def _reply_off_loop(received: _Received) -> Fields:
    return await asyncio.to_thread(_reply, received)


def _reply(received: _Received) -> Fields:
    for shown, body in received:
        shown["Body"] = made = body.encode()
        shown["MD5OfBody"] = md5(made, usedforsecurity=False).hexdigest()
    return {"Messages": [shown for shown, _ in received]} if received else {}


def _shown(message: QueuedMessage, start: str, system: set[str], names: frozenset[str]) -> Fields:
    shown: Fields = {
        "MessageId": message.id,
        "ReceiptHandle": f"{start}{message.number}_{message.receives}=",
    }
    if system:
        known = _system_attributes(message)
        if "All" in system or (known := {n: value for n, value in known.items() if n in system}):
            shown["Attributes"] = known
    if names and message.attributes and (chosen := attributes.selected(message.attributes, names)):
        shown["MD5OfMessageAttributes"] = attributes.digest(chosen)
        shown["MessageAttributes"] = chosen
    return shown


def _system_attributes(message: QueuedMessage) -> dict[str, str]:
    known = {
        "SenderId": message.sender,
        "ApproximateFirstReceiveTimestamp": str(int((message.first_received or 0) * 1000)),
        "ApproximateReceiveCount": str(message.receives),
        "SentTimestamp": str(int(message.sent * 1000)),
    }
    if message.group:
        known["MessageGroupId"] = message.group
    if message.deduplication_id:
        known["MessageDeduplicationId"] = message.deduplication_id
        known["SequenceNumber"] = sequence_number(message)
    if message.trace:
        known["AWSTraceHeader"] = message.trace
    if message.source:
        known["DeadLetterQueueSourceArn"] = message.source
    return known


def delete(broker: Broker, caller: Caller, fields: Fields) -> None:
    _delete(named_queue(broker, caller, fields), broker.clock.now(), fields)


def delete_batch(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    action = partial(_delete, named_queue(broker, caller, fields), broker.clock.now())
    return each_entry(batch_entries(fields, "DeleteMessageBatch"), action)


def change_visibility(broker: Broker, caller: Caller, fields: Fields) -> None:
    _change_visibility(named_queue(broker, caller, fields), broker.clock.now(), fields)


def change_visibility_batch(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    action = partial(_change_visibility, named_queue(broker, caller, fields), broker.clock.now())
    return each_entry(batch_entries(fields, "ChangeMessageVisibilityBatch"), action)


def _delete(queue: LiveQueue, now: float, fields: Fields) -> None:
    if message := _held(queue, now, fields)[0]:
        queue.delete(message)


def _change_visibility(queue: LiveQueue, now: float, fields: Fields) -> None:
    message, handle = _held(queue, now, fields)
    seconds = whole_number(fields, "VisibilityTimeout", 0, _LONGEST_HIDING)
    if seconds is None:
        raise missing_parameter("VisibilityTimeout")
    if message is None:
        reason = "Message does not exist or is not available for visibility timeout change"
        raise invalid_parameter("ReceiptHandle", handle[0], reason)
    if int(now) - int(handle[2]) + seconds > _LONGEST_HIDING:
        total = "Total VisibilityTimeout for the message is beyond the limit"
        raise invalid_parameter(
            "VisibilityTimeout", seconds, f"{total} [{_LONGEST_HIDING} seconds]"
        )
    queue.hide(message, now + seconds)


def _held(
    queue: LiveQueue, now: float, fields: Fields
) -> tuple[QueuedMessage | None, re.Match[str]]:
    """The message that a handle names. Only a FIFO queue minds that the handle is old."""
    given = required(fields, "ReceiptHandle")
    handle = _HANDLE.fullmatch(given)
    if not handle or int(handle[1]) != queue.number:
        cause = f'The input receipt handle "{given}" is not a valid receipt handle.'
        raise RequestError(cause, "ReceiptHandleIsInvalid", 404)
    message = queue.messages.get(int(handle[3]))
    if queue.is_fifo and message and (message.receives != int(handle[4]) or message.visible <= now):
        raise invalid_parameter("ReceiptHandle", given, "The receipt handle has expired")
    return message, handle
