"""One subscription."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from snsfilter.base.secrets import masked_endpoint
from snsfilter.broker.store import Record
from snsfilter.sns import Arn, Filter, Protocol, Subscription, delivery_policy, envelopes, subscribe
from snsfilter.sns.arn import last_element

if TYPE_CHECKING:
    from snsfilter.broker.topics.topic import LiveTopic

_PAUSED = "a replay is running, or reached its EndingPoint, so new messages are not delivered"


class State(StrEnum):
    PENDING = "PendingConfirmation"
    CONFIRMED = "Confirmed"
    DELETED = "Deleted"
    """Through its link, so that a token can still restore it."""


@dataclass(slots=True)
class SubscriptionSettings:
    """All that is stored of a subscription."""

    arn: str
    protocol: str | None
    """None where a source does not say."""
    endpoint: str
    owner: str
    attributes: dict[str, str]
    state: str = State.CONFIRMED
    is_authenticated: bool = True
    """Whether its confirmation was, which is what SNS shows."""
    is_protected: bool = False
    """Only a signed request may end it."""
    tokens: list[str] = field(default_factory=list)
    stand_in: str | None = None
    """The ARN of the queue that takes its messages in place of its endpoint."""
    source_name: str | None = None
    """What the source that declared it calls it."""
    unreachable: str | None = None
    """Why the source shows that SNS could not deliver."""
    dead_letters_unreachable: str | None = None
    replay_status: str | None = None
    replayed_to: int = 0
    """The number of the last archived message that the replay has passed."""
    is_paused: bool = False


class LiveSubscription:
    kind = "subscription"

    def __init__(self, number: int, topic: LiveTopic, settings: SubscriptionSettings) -> None:
        self.number = number
        self.topic = topic
        self.arn = settings.arn
        self.settings = settings
        self.has_policy = False

    def configure(self, settings: SubscriptionSettings, mapped_url: str | None) -> None:
        """`mapped_url` is where the user sends it, whatever its endpoint."""
        self.settings, attributes = settings, settings.attributes
        self.state, self.protocol = settings.state, settings.protocol
        self.name = _name(settings)
        self.is_raw = subscribe.RAW in attributes
        self.is_wrapped = envelopes.is_wrapped(self.protocol, self.is_raw)
        self.has_policy = subscribe.POLICY in attributes
        self.is_mapped = mapped_url is not None
        self.queue_arn = settings.stand_in or settings.endpoint
        is_called = self.protocol in subscribe.HTTP_PROTOCOLS and settings.source_name is None
        self.url = mapped_url or (settings.endpoint if is_called else None)
        self.dead_letter_arn = subscribe.dead_letter_arn(attributes.get(subscribe.REDRIVE))
        self.delivery_policy = delivery_policy.of_subscription(attributes.get(delivery_policy.NAME))
        self.admitted_by: dict[str, object] = {}
        """By a queue's ARN: the attributes that it had when it was last found to admit SNS."""
        self.model = Subscription(
            self.arn,
            Filter.of(subscribe.filter_of(attributes)),
            protocol=self.protocol,
            raw_delivery=self.is_raw,
            confirmed=self.state == State.CONFIRMED,
            unreachable=_PAUSED if settings.is_paused else None,
        )

    @property
    def subscriber(self) -> subscribe.SubscribeRequest:
        return subscribe.SubscribeRequest(self.topic.model, self.protocol, self.settings.endpoint)

    @property
    def effective_policy(self) -> delivery_policy.DeliveryPolicy:
        return delivery_policy.effective(self.topic.delivery_policy, self.delivery_policy)

    def record(self) -> Record:
        return self.topic.number, asdict(self.settings)


def _name(settings: SubscriptionSettings) -> str:
    """For people."""
    if settings.source_name is not None:
        return last_element(settings.arn)
    arn = Arn.parse(settings.endpoint)
    if arn and settings.protocol != Protocol.APPLICATION:
        return arn.name
    return arn.resource if arn else masked_endpoint(settings.endpoint)
