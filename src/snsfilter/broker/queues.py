"""Every queue of every account and Region."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from snsfilter.broker import queue_settings
from snsfilter.broker.clock import Clock
from snsfilter.broker.deduplication import Deduplication
from snsfilter.broker.errors import invalid_parameter
from snsfilter.broker.memory import Memory
from snsfilter.broker.messages import LateBody, QueuedMessage
from snsfilter.broker.queue import LiveQueue
from snsfilter.broker.store import Record, Store
from snsfilter.sns import RequestError
from snsfilter.sns.arn import partition


def queue_arn(account: str, region: str, name: str) -> str:
    return f"arn:{partition(region)}:sqs:{region}:{account}:{name}"


def no_such_queue() -> RequestError:
    return RequestError(
        "The specified queue does not exist.", "AWS.SimpleQueueService.NonExistentQueue"
    )


class Queues:
    restore_body: Callable[[Record], LateBody]
    """Set by whoever puts late bodies on queues."""

    def __init__(
        self, clock: Clock, store: Store, memory: Memory, deduplication: Deduplication
    ) -> None:
        self.clock = clock
        self.store = store
        self.memory = memory
        self.deduplication = deduplication
        self.by_arn: dict[str, LiveQueue] = {}
        self.by_name: dict[tuple[str, str, str], LiveQueue] = {}
        """By account, Region and name."""
        self._by_number: dict[int, LiveQueue] = {}
        store.restorers |= {"queue": self._restore_queue, "message": self._restore_message}

    def get(self, account: str, region: str, name: str) -> LiveQueue:
        if queue := self.by_name.get((account, region, name)):
            return queue
        raise no_such_queue()

    def create(
        self,
        account: str,
        region: str,
        name: str,
        attributes: Mapping[str, str],
        tags: Mapping[str, str] | None = None,
    ) -> LiveQueue:
        """CreateQueue: a queue that exists is returned, if it has the given attributes."""
        settings = queue_settings.initial(name, attributes)
        if queue := self.by_name.get((account, region, name)):
            for key in attributes:
                if settings.get(key) != queue.attributes.get(key):
                    raise RequestError(
                        "A queue already exists with the same name and a different value for "
                        f"attribute {key}",
                        "QueueAlreadyExists",
                    )
            return queue
        arn = queue_arn(account, region, name)
        queue = LiveQueue(self, self.store.new_number(), arn, int(self.clock.now()))
        self._check_redrive(queue, attributes, settings)
        queue.configure(settings)
        queue.tags = dict(tags or {})
        self._add(queue)
        self.store.save(queue)
        return queue

    def set_attributes(self, queue: LiveQueue, attributes: Mapping[str, str]) -> None:
        settings = queue_settings.updated(queue.attributes, attributes)
        self._check_redrive(queue, attributes, settings)
        queue.configure(settings)
        queue.modified = int(self.clock.now())
        self.store.save(queue)

    def delete(self, queue: LiveQueue) -> None:
        queue.purge()
        self._remove(queue)
        self.store.delete(queue)

    def dead_letter_sources(self, queue: LiveQueue) -> list[LiveQueue]:
        return [q for q in self.by_arn.values() if q.redrive and q.redrive.target == queue.arn]

    def _check_redrive(
        self, queue: LiveQueue, given: Mapping[str, str], settings: Mapping[str, str]
    ) -> None:
        redrive = queue_settings.redrive(settings)
        if redrive is None or "RedrivePolicy" not in given:
            return
        target = self.by_arn.get(redrive.target)
        if target is None:
            fault = "Dead letter target does not exist"
        elif (target.account, target.region) != (queue.account, queue.region):
            fault = "Dead-letter target owner should be same as the source"
        elif target.is_fifo != queue.is_fifo:
            fault = "Dead-letter queue must be same type of queue as the source"
        elif not queue_settings.admits_source(target.attributes, queue.arn):
            fault = "The dead-letter queue's RedriveAllowPolicy does not allow this queue"
        else:
            return
        raise invalid_parameter("RedrivePolicy", given["RedrivePolicy"], fault)

    def _add(self, queue: LiveQueue) -> None:
        self._by_number[queue.number] = self.by_arn[queue.arn] = queue
        self.by_name[queue.account, queue.region, queue.name] = queue

    def _remove(self, queue: LiveQueue) -> None:
        del self._by_number[queue.number], self.by_arn[queue.arn]
        del self.by_name[queue.account, queue.region, queue.name]
        queue.wake_at(self.clock.now())

    def _restore_queue(self, number: int, record: Record | None) -> None:
        queue = self._by_number.get(number)
        if record is None:
            if queue:
                for message in queue.in_order():
                    queue.release(message)
                self._remove(queue)
            return
        arn, created, modified, attributes, tags = record
        queue = queue or LiveQueue(self, number, arn, created)
        queue.modified, queue.tags = modified, tags
        queue.configure(attributes)
        self._add(queue)

    def _restore_message(self, number: int, record: Record | None) -> None:
        queues = self._by_number.values() if record is None else [self._by_number[record[0]]]
        for queue in queues:
            if message := queue.messages.get(number):
                queue.release(message)
        if record is not None:
            _, id, body, *rest = record
            body = body if isinstance(body, str) else self.restore_body(body)
            queue.hold(QueuedMessage(queue, number, id, body, *rest))
