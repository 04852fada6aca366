"""Move tasks, which take the messages of a dead-letter queue back, at a set rate."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from functools import partial
from typing import ClassVar

from snsfilter._native import ids
from snsfilter.broker import limits
from snsfilter.broker.errors import invalid_value
from snsfilter.broker.queue import LiveQueue
from snsfilter.broker.queues import Queues, no_such_queue
from snsfilter.broker.store import Record
from snsfilter.sns import RequestError

_MOST_AT_ONCE = 1000  # So that other clients get their turn.


@dataclass(slots=True)
class MoveTask:
    kind: ClassVar[str] = "move"

    number: int
    id: str
    source: str
    destination: str | None
    rate: int | None
    started: float
    total: int
    moved: int = 0
    status: str = "RUNNING"
    failure: str | None = None

    def record(self) -> Record:
        return astuple(self)[1:]


class Moves:
    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._clock, self._store = queues.clock, queues.store
        self._tasks: dict[int, MoveTask] = {}
        self._store.restorers[MoveTask.kind] = self._restore

    def start(self, source_arn: str, destination_arn: str | None, rate: int | None) -> MoveTask:
        source = self._queue(source_arn, "SourceArn")
        if not self._queues.dead_letter_sources(source):
            raise invalid_value("Source queue must be configured as a Dead Letter Queue.")
        if destination_arn:
            destination = self._queue(destination_arn, "DestinationArn")
            if destination is source or destination.is_fifo != source.is_fifo:
                raise invalid_value("The destination must be another queue of the source's type.")
        earlier = self.of(source_arn)
        if any(task.status == "RUNNING" for task in earlier):
            raise invalid_value(
                "There is already a task running. Only one active task is allowed for a source "
                "queue arn at a given time."
            )
        for task in earlier[limits.MOVE_TASKS_KEPT - 1 :]:
            self._store.delete(self._tasks.pop(task.number))
        number, now, visible = self._store.new_number(), self._clock.now(), source.counts()[0]
        task = MoveTask(
            number, ids.new_id(), source_arn, destination_arn or None, rate, now, visible
        )
        self._keep(task)
        self._store.save(task)
        return task

    def of(self, source_arn: str) -> list[MoveTask]:
        """The newest first."""
        created = self._queue(source_arn, "SourceArn").number
        tasks = [t for t in self._tasks.values() if t.source == source_arn and t.number > created]
        return sorted(tasks, key=lambda task: -task.number)

    def cancel(self, source_arn: str, task_id: str) -> MoveTask:
        task = next((task for task in self.of(source_arn) if task.id == task_id), None)
        if task is None:
            raise RequestError("Task does not exist.", "ResourceNotFoundException", 404)
        if task.status != "RUNNING":
            raise invalid_value("Only active tasks can be cancelled.")
        task.status = "CANCELLED"
        self._store.save(task)
        return task

    def _queue(self, arn: str, parameter: str) -> LiveQueue:
        if queue := self._queues.by_arn.get(arn):
            return queue
        text = f"The resource that you specified for the {parameter} parameter doesn't exist."
        raise RequestError(text, "ResourceNotFoundException", 404)

    def _keep(self, task: MoveTask) -> None:
        self._tasks[task.number] = task
        if task.status == "RUNNING":
            due = max(_next_due(task), self._clock.now())
            self._clock.call_at(due, partial(self._step, task))

    def _step(self, task: MoveTask) -> None:
        if task.status != "RUNNING" or self._tasks.get(task.number) is not task:
            return
        for _ in range(_MOST_AT_ONCE):
            if task.status != "RUNNING" or _next_due(task) > self._clock.now():
                break
            self._move_one(task)
        self._keep(task)
        self._store.save(task)

    def _move_one(self, task: MoveTask) -> None:
        source = self._queues.by_arn.get(task.source)
        message = source.next_visible() if source and task.moved < task.total else None
        if message is None:
            task.status = "COMPLETED"
        elif not (arn := task.destination or message.source):
            task.status, task.failure = "FAILED", "CouldNotDetermineMessageSource"
        elif not (destination := self._queues.by_arn.get(arn)):
            task.status, task.failure = "FAILED", no_such_queue().code
        else:
            message.queue.move(message, destination, is_dead=False)
            task.moved += 1
            if task.moved == task.total:
                task.status = "COMPLETED"

    def _restore(self, number: int, record: Record | None) -> None:
        self._tasks.pop(number, None)
        if record is not None:
            self._keep(MoveTask(number, *record))


def _next_due(task: MoveTask) -> float:
    return task.started + ((task.moved + 1) / task.rate if task.rate else 0)
