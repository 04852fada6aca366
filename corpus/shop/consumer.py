"""Read one SQS queue, and hand each message to the handlers whose policies match.

    python corpus/shop/consumer.py QUEUE_URL

The queue needs one subscription with no filter policy, enveloped or raw. A message is deleted only
when all its handlers have succeeded. Otherwise SQS delivers it again and they all run again, so a
handler must be safe to repeat, and the queue should have a dead-letter queue.
"""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Callable, Mapping
from typing import Any

import boto3

import snsfilter

Handler = Callable[[snsfilter.Message], None]

log = logging.getLogger("consumer")


class Consumer:
    def __init__(
        self, sqs: Any, queue_url: str, handlers: Mapping[Handler, snsfilter.Policy | None]
    ) -> None:
        self._sqs = sqs
        self._queue_url = queue_url
        self._handlers = {str(index): handler for index, handler in enumerate(handlers)}
        self._router = snsfilter.Router(dict(zip(self._handlers, handlers.values(), strict=True)))

    def poll(self, wait_seconds: int = 20) -> int:
        """Handle one batch, and return how many messages were deleted."""
        response = self._sqs.receive_message(
            QueueUrl=self._queue_url,
            MaxNumberOfMessages=10,
            WaitTimeSeconds=wait_seconds,
            MessageAttributeNames=["All"],  # Without this, raw delivery shows no attributes.
            AttributeNames=["MessageGroupId"],
        )
        done, failed_groups = [], set()
        for received in response.get("Messages", []):
            # In a FIFO queue, a message must not overtake a failed one of its group.
            group = received.get("Attributes", {}).get("MessageGroupId", received["MessageId"])
            if group not in failed_groups and self._handle(received):
                done.append({"Id": str(len(done)), "ReceiptHandle": received["ReceiptHandle"]})
            else:
                failed_groups.add(group)
        if not done:
            return 0
        deleted = self._sqs.delete_message_batch(QueueUrl=self._queue_url, Entries=done)
        for failure in deleted.get("Failed", []):
            log.warning("a handled message was not deleted, and will come again: %s", failure)
        return len(deleted.get("Successful", []))

    def _handle(self, received: dict[str, Any]) -> bool:
        try:
            for message in snsfilter.messages({"Messages": [received]}):
                for name in self._router.route(message.body, message.attributes):
                    self._handlers[name](message)
        except Exception:
            log.exception("message %s stays in the queue", received["MessageId"])
            return False
        return True


def check_for_fraud(message: snsfilter.Message) -> None:
    print("fraud check:", json.loads(message.body)["orderId"], flush=True)


def page_on_call(message: snsfilter.Message) -> None:
    print("page on-call:", json.loads(message.body)["orderId"], flush=True)


def thank_gold_customer(message: snsfilter.Message) -> None:
    print("thank gold customer:", json.loads(message.body)["orderId"], flush=True)


HANDLERS: dict[Handler, snsfilter.Policy | None] = {
    check_for_fraud: snsfilter.compile({"amount": [{"numeric": [">=", 500]}]}),
    page_on_call: snsfilter.compile({"amount": [{"numeric": [">=", 5000]}]}),
    thank_gold_customer: snsfilter.compile({"customer": {"tier": ["gold"]}}, scope="MessageBody"),
}

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    consumer = Consumer(boto3.client("sqs"), sys.argv[1], HANDLERS)
    while True:
        consumer.poll()
