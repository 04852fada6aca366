"""SQS's actions. Each takes and returns the JSON protocol's shapes."""

from collections.abc import Awaitable, Callable

from snsfilter.broker.core import Broker
from snsfilter.server.calls import Caller, Fields
from snsfilter.server.sqs import moves, queues, receiving, sending

Action = Callable[[Broker, Caller, Fields], Fields | Awaitable[Fields] | None]

ACTIONS: dict[str, Action] = {
    "AddPermission": queues.add_permission,
    "CancelMessageMoveTask": moves.cancel,
    "ChangeMessageVisibility": receiving.change_visibility,
    "ChangeMessageVisibilityBatch": receiving.change_visibility_batch,
    "CreateQueue": queues.create,
    "DeleteMessage": receiving.delete,
    "DeleteMessageBatch": receiving.delete_batch,
    "DeleteQueue": queues.delete,
    "GetQueueAttributes": queues.get_attributes,
    "GetQueueUrl": queues.get_url,
    "ListDeadLetterSourceQueues": queues.list_dead_letter_sources,
    "ListMessageMoveTasks": moves.list_tasks,
    "ListQueueTags": queues.list_tags,
    "ListQueues": queues.list_queues,
    "PurgeQueue": queues.purge,
    "ReceiveMessage": receiving.receive,
    "RemovePermission": queues.remove_permission,
    "SendMessage": sending.send,
    "SendMessageBatch": sending.send_batch,
    "SetQueueAttributes": queues.set_attributes,
    "StartMessageMoveTask": moves.start,
    "TagQueue": queues.tag,
    "UntagQueue": queues.untag,
}
