"""Topics, subscriptions and messages, and each rule of SNS over them. Nothing here does I/O."""

from snsfilter.sns.arn import Arn
from snsfilter.sns.errors import RequestError
from snsfilter.sns.message import Message
from snsfilter.sns.outcomes import (
    DELIVERED,
    Delivered,
    Dropped,
    DropReason,
    Filtered,
    FilteredOut,
    Outcome,
)
from snsfilter.sns.subscription import Filter, Protocol, Subscription, topic_of
from snsfilter.sns.targets import Function, Key, Queue
from snsfilter.sns.topic import Topic

__all__ = [
    "DELIVERED",
    "Arn",
    "Delivered",
    "DropReason",
    "Dropped",
    "Filter",
    "Filtered",
    "FilteredOut",
    "Function",
    "Key",
    "Message",
    "Outcome",
    "Protocol",
    "Queue",
    "RequestError",
    "Subscription",
    "Topic",
    "topic_of",
]
