"""The actions on move tasks."""

from __future__ import annotations

from base64 import b64decode, b64encode

import orjson

from snsfilter.broker import limits
from snsfilter.broker.core import Broker
from snsfilter.broker.errors import invalid_value
from snsfilter.broker.moves import MoveTask
from snsfilter.server.calls import Caller, Fields, text
from snsfilter.server.sqs.fields import required, whole_number


def start(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    rate = whole_number(fields, "MaxNumberOfMessagesPerSecond", 1, limits.MOVES_PER_SECOND)
    task = broker.moves.start(required(fields, "SourceArn"), text(fields, "DestinationArn"), rate)
    return {"TaskHandle": _handle(task)}


def cancel(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    try:
        handle = orjson.loads(b64decode(required(fields, "TaskHandle")))
        source, task_id = str(handle["sourceArn"]), str(handle["taskId"])
    except (ValueError, LookupError, TypeError):
        raise invalid_value("Value for parameter TaskHandle is invalid.") from None
    return {"ApproximateNumberOfMessagesMoved": broker.moves.cancel(source, task_id).moved}


def list_tasks(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    most = whole_number(fields, "MaxResults", 1, limits.MOVE_TASKS_KEPT) or 1
    return {"Results": [_shown(t) for t in broker.moves.of(required(fields, "SourceArn"))[:most]]}


def _handle(task: MoveTask) -> str:
    return b64encode(orjson.dumps({"taskId": task.id, "sourceArn": task.source})).decode()


def _shown(task: MoveTask) -> Fields:
    shown = {
        "TaskHandle": _handle(task) if task.status == "RUNNING" else None,
        "Status": task.status,
        "SourceArn": task.source,
        "DestinationArn": task.destination,
        "MaxNumberOfMessagesPerSecond": task.rate,
        "ApproximateNumberOfMessagesMoved": task.moved,
        "ApproximateNumberOfMessagesToMove": task.total,
        "FailureReason": task.failure,
        "StartedTimestamp": int(task.started * 1000),
    }
    return {name: value for name, value in shown.items() if value is not None}
