"""Take a message to a subscription's queue, or else to its dead-letter queue."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import orjson

from snsfilter.broker import limits
from snsfilter.broker.queue import LiveQueue
from snsfilter.broker.topics.notifications import Confirmation, Notification
from snsfilter.broker.topics.publication import Failure, Publication, Sending
from snsfilter.broker.topics.subscription import LiveSubscription
from snsfilter.broker.topics.topic import DEAD_LETTERED, FAILED, NOT_DEAD_LETTERED
from snsfilter.sns import Message, access, publish
from snsfilter.sns.delivery import queue_ids, text_for
from snsfilter.sns.setting_values import compact

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics

SENDER_ID = "AROASNSFILTERDELIVERY:AWS-CLOUDCAST"
_SENDING = Sending()
_REPEATED = Failure("the queue dropped it, having seen its deduplication ID in the last 5 minutes")
"""SNS counts this as delivered, so it makes no dead letter."""
_OR_SKIP = "or pass --no-access-checks"


class QueueDeliveries:
    def __init__(self, owner: Topics) -> None:
        self._owner = owner
        self._queues = owner.queues.by_arn
        self._body = owner.notifications.body

    def deliver(
        self,
        subscription: LiveSubscription,
        notification: Notification,
        publication: Publication | None = None,
        index: int = 0,
    ) -> Failure | Sending | None:
        """None once it has arrived. What comes of a post is told to `publication`, at `index`."""
        if subscription.url is None:
            failure = self._put(subscription, subscription.queue_arn, notification)
        elif not (failure := self._unreachable(subscription)):
            self._owner.posts.add(subscription, notification, publication, index)
            return _SENDING
        if failure and failure is not _REPEATED:
            return self.give_up(subscription, notification, failure)
        subscription.topic.delivered += 1
        return failure

    def confirm(self, subscription: LiveSubscription, body: Confirmation) -> None:
        if subscription.url is not None:
            self._owner.posts.add(subscription, body)
            return
        topic, found = subscription.topic, self._open(subscription, subscription.queue_arn)
        if isinstance(found, Failure):
            self._owner.notice(f"{topic.name}: {subscription.name} got no confirmation: {found}")
        else:
            message_id = body.fields["MessageId"] if found.is_fifo else None
            found.put(body, limits.ENVELOPE_BYTES, None, SENDER_ID, message_id, message_id)
            self._owner.notice(
                f"{topic.name}: {subscription.name} gets nothing until it is confirmed; "
                f"its SubscribeURL is on queue {found.name}"
            )

    def give_up(
        self, subscription: LiveSubscription, notification: Notification, failure: Failure
    ) -> Failure:
        """The dead letter is what the subscriber would have got, with nothing added."""
        counts, target = subscription.topic.counts, subscription.dead_letter_arn
        counts[FAILED] += 1
        if target is None:
            return failure
        second = self._put(subscription, target, notification)
        counts[NOT_DEAD_LETTERED if second else DEAD_LETTERED] += 1
        moved = f"moved to the dead-letter queue {target.rpartition(':')[2]}"
        return replace(failure, dead_letter=f"not {moved} ({second})" if second else moved)

    def _put(
        self, subscription: LiveSubscription, arn: str, notification: Notification
    ) -> Failure | None:
        queue = self._queues.get(arn)
        if queue is None or subscription.admitted_by.get(arn) is not queue.attributes:
            found = self._open(subscription, arn)
            if isinstance(found, Failure):
                return found
            queue = found
        message = notification.message
        if notification.size > queue.max_size and _size(subscription, message) > queue.max_size:
            return Failure(f"the message is over the MaximumMessageSize of queue {queue.name}")
        group, deduplication_id = queue_ids(message, queue.is_fifo)
        if queue.is_fifo and not deduplication_id:
            return Failure(f"queue {queue.name} is FIFO, and the topic is not")
        waiting = len(queue.messages)
        queue.put(
            self._body(subscription, notification),
            notification.held + (limits.ENVELOPE_BYTES if subscription.is_wrapped else 0),
            (message.attributes or None) if subscription.is_raw else None,
            SENDER_ID,
            group,
            deduplication_id,
            None,
            notification.trace,
        )
        return _REPEATED if len(queue.messages) == waiting else None

    def _open(self, subscription: LiveSubscription, arn: str) -> LiveQueue | Failure:
        """The queue, if SNS may send to it."""
        queue = self._queues.get(arn)
        if queue is None:
            return Failure(f"queue {arn} does not exist")
        if arn == subscription.settings.stand_in:
            failure = self._unreachable(subscription)
        else:
            failure = self._denied(subscription, queue)
        if failure:
            return failure
        subscription.admitted_by[arn] = queue.attributes
        return queue

    def _unreachable(self, subscription: LiveSubscription) -> Failure | None:
        cause = self._owner.options.access_checks and subscription.settings.unreachable
        return Failure(cause, f"fix the source, {_OR_SKIP}") if cause else None

    def _denied(self, subscription: LiveSubscription, queue: LiveQueue) -> Failure | None:
        if not self._owner.options.access_checks:
            return None
        text, key = queue.attributes.get("Policy"), queue.attributes.get("KmsMasterKeyId")
        policy = orjson.loads(text) if text else None
        denial = access.to_queue(policy, key, queue.arn, subscription.topic.arn).denial
        if denial is None:
            return None
        if queue.arn == subscription.queue_arn and (proved := self._unreachable(subscription)):
            return proved
        cause = subscription.settings.dead_letters_unreachable
        if cause and queue.arn == subscription.dead_letter_arn:
            return Failure(cause, f"fix the source, {_OR_SKIP}")
        if denial.grant is None:
            is_key = denial.cause is access.DenialCause.MANAGED_KEY
            remedy = (
                "use SqsManagedSseEnabled or a key of your own" if is_key else "narrow the Deny"
            )
        elif policy is None:
            whole = {"Version": "2012-10-17", "Statement": [denial.grant]}
            remedy = f"set its Policy to {compact(whole)}"
        else:
            remedy = f"add to its Policy the statement {compact(denial.grant)}"
        return Failure(f"queue {queue.name} refused SNS: {denial}", f"{remedy} {_OR_SKIP}")


def _size(subscription: LiveSubscription, message: Message) -> int:
    """Without the texts for other protocols."""
    return publish.size(text_for(message, subscription.protocol), message.attributes)
