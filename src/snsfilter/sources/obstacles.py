"""A way from a topic to a queue or function, and what may stand in it."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from snsfilter.base.text import quoted
from snsfilter.sns import Function, Queue, Subscription
from snsfilter.sources.documents.nodes import Node
from snsfilter.sources.references import StackMember
from snsfilter.sources.resources import Kind, Resource


class Barrier(Enum):
    NO_POLICY = auto()
    POLICY = auto()
    DENY = auto()
    RIVAL_POLICIES = auto()
    NO_PERMISSION = auto()
    MANAGED_KEY = auto()
    KEY_POLICY = auto()
    FIFO = auto()
    OTHER_PLACE = auto()


class Obstacle(NamedTuple):
    barrier: Barrier
    text: str
    is_proved: bool = False
    """Otherwise something that the source does not show may yet let SNS in."""
    holder: Resource | None = None
    """The policy or key to change."""


Answer = Obstacle | bool
"""True if SNS is let in, and False if that is not known."""


class Route(NamedTuple):
    """From a subscription's topic to its endpoint, or to its dead-letter queue."""

    subscription: Subscription
    member: StackMember
    resource: Resource
    node: Node | None
    """What gives the target."""
    target: Queue | Function
    is_for_dead_letters: bool = False

    @property
    def topic(self) -> Node | None:
        return self.resource.value("TopicArn")

    @property
    def kind(self) -> Kind:
        return Kind.QUEUE if isinstance(self.target, Queue) else Kind.FUNCTION

    @property
    def key(self) -> tuple[Resource, bool]:
        return self.resource, self.is_for_dead_letters

    @property
    def name(self) -> str:
        noun = "function" if isinstance(self.target, Function) else "queue"
        return f"{'dead-letter ' * self.is_for_dead_letters}{noun} {quoted(self.target.name)}"
