"""What became of a published message."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from snsfilter.base.secrets import masked_endpoint
from snsfilter.base.text import printable
from snsfilter.explanation import Explanation, explain
from snsfilter.policy import Policy
from snsfilter.sns import (
    DELIVERED,
    Arn,
    Dropped,
    Filtered,
    FilteredOut,
    Message,
    Outcome,
    Subscription,
)
from snsfilter.sns.delivery import text_for


class Subscriber(NamedTuple):
    arn: str
    endpoint: str

    @property
    def name(self) -> str:
        """The name of the queue or function, or else the whole endpoint."""
        arn = Arn.parse(self.endpoint)
        return arn.resource.removeprefix("function:") if arn else self.endpoint

    def answers_to(self, name: str | None) -> bool:
        """`name` is a subscription's ARN, an endpoint, a queue's name or URL, or None for any."""
        if name is None:
            return True
        is_queue_url = ":sqs:" in self.endpoint and name.endswith(f"/{self.name}")
        return is_queue_url or name in (self.arn, self.endpoint, self.name)


class Miss(NamedTuple):
    """A message that one subscription did not get."""

    subscriber: Subscriber
    message: Message
    """With the body that was chosen for the subscription's protocol."""
    policy: Policy | None
    reason: FilteredOut | str
    """The metric that counts it as filtered out, or why it passed and was not delivered."""

    @property
    def filtered_out(self) -> bool:
        return isinstance(self.reason, FilteredOut)

    @property
    def explanation(self) -> Explanation:
        """The policy's verdict, worked out on demand since few misses are ever asked about."""
        return explain(self.policy, self.message.body, self.message.attributes)

    def __str__(self) -> str:
        why = self.explanation if self.filtered_out else f"failed: {printable(self.reason)}"
        return f"{printable(masked_endpoint(self.subscriber.name))}: {why}"


class RecordedPublication(NamedTuple):
    """The subscribers that a message was offered to, each with its model and what it got."""

    message: Message
    subscribers: Sequence[Subscriber] = ()
    models: Sequence[Subscription] = ()
    outcomes: Sequence[Outcome | str] = ()
    """Text says why the endpoint failed."""
    is_duplicate: bool = False
    is_continued: bool = False
    """This only adds an HTTP endpoint's answer to a message that is already recorded."""

    @property
    def received_by(self) -> list[Subscriber]:
        outcomes = zip(self.subscribers, self.outcomes, strict=True)
        return [subscriber for subscriber, outcome in outcomes if outcome is DELIVERED]

    def misses(self) -> Iterator[Miss]:
        """Made on demand, since a message misses most subscribers and few are asked about."""
        sent = cache(partial(as_sent, self.message))
        for subscriber, model, outcome in zip(
            self.subscribers, self.models, self.outcomes, strict=True
        ):
            match outcome:
                case Filtered(metric=reason) | Dropped(text=reason) | str(reason):
                    yield Miss(subscriber, sent(model.protocol), model.policy, reason)


def as_sent(message: Message, protocol: str | None) -> Message:
    """With the text that was chosen for the protocol."""
    return replace(message, body=text_for(message, protocol), structure=None)
