"""SNS's half of the broker: topics, subscriptions, and the delivery of what is published."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from snsfilter.base.secrets import masked
from snsfilter.broker import limits
from snsfilter.broker.queues import Queues
from snsfilter.broker.topics.archives import Archives
from snsfilter.broker.topics.deliveries import QueueDeliveries
from snsfilter.broker.topics.mobile import Mobile
from snsfilter.broker.topics.notifications import Notifications
from snsfilter.broker.topics.posts import Posts, Sender
from snsfilter.broker.topics.provisioning import Provisioning
from snsfilter.broker.topics.publication import Publication
from snsfilter.broker.topics.publishing import Publishing
from snsfilter.broker.topics.registry import Registry
from snsfilter.broker.topics.subscriptions import LiveSubscriptions
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC


@dataclass(frozen=True, slots=True)
class TopicOptions:
    unsigned: bool = False
    """Envelopes on queues get a placeholder for a signature."""
    access_checks: bool = True
    policy_quota: int = MAX_POLICIES_PER_TOPIC
    deliver: Mapping[str, str] = field(default_factory=dict)
    """URLs, by the name of a source's subscription or by a function's ARN."""
    public_url: str | None = None
    """What links in messages start with. By default, the URL that the publisher used."""


class Topics:
    """The parts, each of which reaches the others through this."""

    def __init__(self, queues: Queues, options: TopicOptions, sender: Sender, url: str) -> None:
        self.queues = queues
        self.clock, self.store, self.memory = queues.clock, queues.store, queues.memory
        self.options = options
        self.url = options.public_url or url
        self.recent: deque[Publication] = deque(maxlen=limits.RECENT_MESSAGES)
        self.on_publish: Callable[[Publication], object] | None = None
        self.on_notice: Callable[[str], object] = lambda text: None
        """Told of what happens apart from a Publish, such as a retry or a dead letter."""
        self.notifications = Notifications(self)
        self.registry = Registry(self)
        self.subscriptions = LiveSubscriptions(self)
        self.deliveries = QueueDeliveries(self)
        self.posts = Posts(self, sender)
        self.archives = Archives(self)
        self.publishing = Publishing(self)
        self.mobile = Mobile(self)
        self.provisioning = Provisioning(self)

    def notice(self, text: str) -> None:
        self.store.then(self.on_notice, masked(text))
