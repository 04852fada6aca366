"""Deliveries to URLs: their pace, their retries and their end."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from snsfilter.base.text import counted
from snsfilter.broker import limits
from snsfilter.broker.clock import Timer
from snsfilter.broker.messages import LateBody
from snsfilter.broker.store import Record
from snsfilter.broker.topics.notifications import Confirmation, Notification
from snsfilter.broker.topics.publication import Failure, Publication, Sending
from snsfilter.broker.topics.subscription import LiveSubscription
from snsfilter.sns import Protocol, envelopes, retries

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics


class Outgoing(NamedTuple):
    url: str
    headers: dict[str, str]
    body: str | LateBody
    is_mapped: bool
    """The user named this URL when starting the endpoint."""


class Unanswered(NamedTuple):
    cause: str
    remedy: str | None = None
    """Given if trying again cannot help."""


Answer = int | Unanswered
"""An HTTP status, or why there is none."""
Sender = Callable[[Outgoing, Callable[[Answer], object]], object]
"""Starts a request, and later tells its answer on the broker's thread."""


@dataclass(eq=False, slots=True)
class Post:
    number: int
    subscription: LiveSubscription
    content: Notification | Confirmation
    due: float
    failed_attempts: int = 0
    publication: Publication | None = None
    index: int = 0
    timer: Timer | None = None
    began: float = 0.0
    """When its attempt fell due, on a clock that no test moves."""

    @property
    def kind(self) -> str:
        return "post"

    @property
    def size(self) -> int:
        size = self.content.held if isinstance(self.content, Notification) else 0
        return size + limits.ENVELOPE_BYTES

    def record(self) -> Record:
        return self.subscription.number, self.content.record(), self.due, self.failed_attempts


@dataclass(slots=True)
class _Outbox:
    """Each subscription has its own, so that a stalled one holds up no other."""

    posts: dict[int, Post] = field(default_factory=dict)
    ready: deque[Post] = field(default_factory=deque)
    in_flight: int = 0
    next_slot: float = 0.0


class Posts:
    def __init__(self, owner: Topics, sender: Sender) -> None:
        self._owner, self._clock, self._store = owner, owner.clock, owner.store
        self._send = sender
        self._posts: dict[int, Post] = {}
        self._outboxes: dict[int, _Outbox] = {}
        owner.store.restorers["post"] = self._restore

    def add(
        self,
        subscription: LiveSubscription,
        content: Notification | Confirmation,
        publication: Publication | None = None,
        index: int = 0,
    ) -> None:
        post = Post(self._store.new_number(), subscription, content, self._clock.now())
        post.publication, post.index = publication, index
        self._hold(post)
        self._store.save(post)

    def waiting(self, subscription: LiveSubscription) -> int:
        outbox = self._outboxes.get(subscription.number)
        return len(outbox.posts) if outbox else 0

    def cancel(self, subscription: LiveSubscription) -> None:
        if outbox := self._outboxes.get(subscription.number):
            for post in list(outbox.posts.values()):
                self._end(post, Failure("the subscription was deleted"))
            del self._outboxes[subscription.number]

    def _hold(self, post: Post) -> None:
        outbox = self._outboxes.setdefault(post.subscription.number, _Outbox())
        self._posts[post.number] = outbox.posts[post.number] = post
        self._owner.memory.used += post.size
        post.timer = self._clock.call_at(post.due, partial(self._pace, outbox, post))

    def _release(self, post: Post) -> None:
        del self._posts[post.number], self._outboxes[post.subscription.number].posts[post.number]
        self._owner.memory.used -= post.size
        if post.timer:
            post.timer.cancel()

    def _pace(self, outbox: _Outbox, post: Post) -> None:
        if per_second := post.subscription.effective_policy.per_second:
            post.due = max(post.due, outbox.next_slot)
            outbox.next_slot = post.due + 1 / per_second
        post.timer = self._clock.call_at(post.due, partial(self._line_up, outbox, post))

    def _line_up(self, outbox: _Outbox, post: Post) -> None:
        post.began = self._clock.now() - self._clock.offset
        outbox.ready.append(post)
        self._start(outbox)

    def _start(self, outbox: _Outbox) -> None:
        while outbox.ready and outbox.in_flight < limits.POSTS_IN_FLIGHT:
            post = outbox.ready.popleft()
            if self._posts.get(post.number) is not post:
                continue
            if url := post.subscription.url:
                outbox.in_flight += 1
                self._send(self._request(post, url), partial(self._answered, outbox, post))
            else:  # The endpoint was started again without this subscription's URL.
                self._end(post, None)
                if isinstance(post.content, Notification):
                    self._owner.deliveries.deliver(post.subscription, post.content)

    def _request(self, post: Post, url: str) -> Outgoing:
        subscription, content = post.subscription, post.content
        body: str | LateBody
        if isinstance(content, Confirmation):
            kind, message_id, body = content.fields["Type"], content.fields["MessageId"], content
        else:
            kind, message_id = envelopes.NOTIFICATION, content.message.message_id
            body = self._owner.notifications.body(subscription, content)
        if subscription.protocol == Protocol.LAMBDA:
            headers = {"Content-Type": "application/json"}
        else:
            content_type = str(subscription.effective_policy.content_type)
            headers = envelopes.http_headers(
                kind, message_id, subscription.arn, content_type, subscription.is_raw
            )
        return Outgoing(url, headers, body, subscription.is_mapped)

    def _answered(self, outbox: _Outbox, post: Post, answer: Answer) -> None:
        # From a timer, so that what it changes is committed.
        self._clock.call_later(0, partial(self._settle, outbox, post, answer))

    def _settle(self, outbox: _Outbox, post: Post, answer: Answer) -> None:
        outbox.in_flight -= 1
        if self._posts.get(post.number) is post:
            self._judge(post, answer)
        self._start(outbox)

    def _judge(self, post: Post, answer: Answer) -> None:
        subscription = post.subscription
        is_function = subscription.protocol == Protocol.LAMBDA
        policy = retries.TO_AWS_SERVICES if is_function else subscription.effective_policy.retries
        delay = policy.delay(post.failed_attempts) if policy else None
        if isinstance(answer, Unanswered):
            failure = Failure(*answer)
            delay = None if answer.remedy else delay
        else:
            failure = Failure(f"it answered {answer}")
            if retries.is_delivered(answer):
                if not is_function or answer < 300:
                    self._arrive(post, answer)
                    return
                delay = None  # Lambda's client errors, such as for a function that is gone.
        post.failed_attempts += 1
        if delay is None:
            self._give_up(post, failure)
        else:
            self._retry(post, failure.cause, delay)

    def _arrive(self, post: Post, status: int) -> None:
        self._end(post, None)
        if isinstance(post.content, Notification):
            post.subscription.topic.delivered += 1
        if status >= 300:
            self._notice(post, f"it answered {status}, which SNS counts as delivered")

    def _retry(self, post: Post, cause: str, delay: int) -> None:
        if post.failed_attempts == 1:
            self._notice(post, f"{cause}; trying again in {delay:,} s")
        if post.publication:
            post.publication.unsettled[post.index] = Sending(post.failed_attempts, cause)
        self._release(post)
        # Not from now: after one jump of the clock, every retry that it spans is due.
        post.due += self._clock.now() - self._clock.offset - post.began + delay
        self._hold(post)
        self._store.save(post)

    def _give_up(self, post: Post, failure: Failure) -> None:
        if isinstance(post.content, Notification):
            failure = self._owner.deliveries.give_up(post.subscription, post.content, failure)
        self._notice(post, f"failed after {counted(post.failed_attempts, 'attempt')}: {failure}")
        self._end(post, failure)

    def _end(self, post: Post, failure: Failure | None) -> None:
        self._release(post)
        self._store.delete(post)
        if post.publication and failure:
            post.publication.unsettled[post.index] = failure
        elif post.publication:
            post.publication.unsettled.pop(post.index, None)

    def _notice(self, post: Post, text: str) -> None:
        subscription, content = post.subscription, post.content
        what = content.message.message_id if isinstance(content, Notification) else "confirmation"
        self._owner.notice(f"{subscription.topic.name} {what} to {subscription.name} - {text}")

    def _restore(self, number: int, record: Record | None) -> None:
        if post := self._posts.get(number):
            self._release(post)
        if record is not None:
            owner, (subscription, stored, due, failed_attempts) = self._owner, record
            content = (
                owner.notifications.restore_confirmation(stored)
                if isinstance(stored, dict)
                else owner.notifications.restore(stored)
            )
            subscription = owner.subscriptions.by_number[subscription]
            due = max(due, self._clock.now())
            self._hold(Post(number, subscription, content, due, failed_attempts))
