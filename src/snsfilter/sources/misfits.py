"""Endpoints and dead-letter queues that do not fit their topic, whatever any policy allows."""

from __future__ import annotations

from contextlib import suppress

from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted
from snsfilter.sns import Queue, Subscription, Topic, subscribe
from snsfilter.sns.errors import SettingError
from snsfilter.sns.symbols import is_known, untagged
from snsfilter.sns.topic import fifo_named
from snsfilter.sources.obstacles import Barrier, Obstacle, Route
from snsfilter.sources.references import StackMember
from snsfilter.sources.resources import Kind
from snsfilter.sources.symbolic import Symbolic


def fifo_mismatch(subscription: Subscription) -> SettingError | None:
    """Why SNS would refuse it, if only one end is FIFO."""
    target, topic = subscription.target, subscription.subscribed_to
    endpoint = fifo_named("", True) if isinstance(target, Queue) and target.fifo else None
    if not (subscription.deployed and (endpoint or topic.fifo)):
        return None
    asked = subscribe.SubscribeRequest(topic, subscription.protocol, endpoint)
    return next(subscribe.topic_faults(asked), None)


def not_an_arn(
    symbolic: Symbolic, member: StackMember, subscription: Subscription
) -> SettingError | None:
    """Why SNS would refuse it, if it has a queue's URL or a function's name for the ARN."""
    is_wanted = subscription.deployed and subscription.target
    if is_wanted and (found := member.at(Kind.SUBSCRIPTION, subscription.address)):
        with suppress(InputError):
            text, tag = untagged(symbolic.text(member, found.value("Endpoint")))
            if tag:  # Any other text may be a stand-in.
                asked = subscribe.SubscribeRequest(Topic(), subscription.protocol, text)
                return next(subscribe.faults(asked, {}), None)
    return None


def unfit_for_dead_letters(symbolic: Symbolic, route: Route) -> Obstacle | None:
    """Why a queue cannot take them, though Subscribe may not say."""
    is_fifo = isinstance(route.target, Queue) and route.target.fifo
    if is_fifo and route.subscription.subscribed_to.fifo is False:
        return Obstacle(Barrier.FIFO, f"{route.name} is FIFO, and the topic is not")
    with suppress(InputError):
        nodes = route.node, route.topic, route.resource.value("Endpoint")
        queue, topic, endpoint = (symbolic.place(symbolic.text(route.member, e)) for e in nodes)
        # It is in its topic's Region, and belongs to the owner of one of its two ends.
        own = route.resource.place.account
        owners = [own] if own else [topic.account, endpoint.account]
        regions = [] if route.resource.value("IsRegionAssumed") else [topic.region]
        for noun, its, ours in (
            ("Region", queue.region, regions),
            ("account", queue.account, owners),
        ):
            if ours and its not in ours and all(e and is_known(e) for e in (its, *ours)):
                text = f"{route.name} is in the {noun} {quoted(its)}, and the subscription is not"
                return Obstacle(Barrier.OTHER_PLACE, text)
    return None
