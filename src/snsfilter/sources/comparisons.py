"""Obstacles to delivery that show only beside the other subscriptions. None is a proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from snsfilter.base.errors import InputError
from snsfilter.base.text import counted, listed, quoted
from snsfilter.sns import Queue, Subscription
from snsfilter.sns.arn import Arn
from snsfilter.sns.topic import is_topic_name
from snsfilter.sources.obstacles import Barrier, Obstacle, Route
from snsfilter.sources.reach import Reach
from snsfilter.sources.resources import Kind, Reference, Resource

_NO_TOPICS_NAME = "no.topic"
_ODDS = 3
"""How many times as many must agree with each other as with the one that is blamed."""
_MOST_PEERS = 40


class Comparisons:
    def __init__(self, reach: Reach, subscriptions: Sequence[Subscription]) -> None:
        self._reach = reach
        self._subscriptions = subscriptions
        self._votes: dict[str | None, Counter[str]] = {}
        self._leaving_out: dict[tuple[str, str], bool] = {}

    def obstacle(self, route: Route) -> Obstacle | None:
        """Of a queue whose policy alone settles nothing."""
        with suppress(InputError):
            return self._odd_name(route) or self._lone_module(route)
        return None

    @cached_property
    def _routes(self) -> list[Route]:
        certain = (each for each in self._subscriptions if not each.unknown_existence)
        every = (route for each in certain for route in self._reach.routes(each))
        return [route for route in every if isinstance(route.target, Queue)]

    def _odd_name(self, route: Route) -> Obstacle | None:
        """A topic has one name, so policies that each admit it by another cannot all be right."""
        topic = route.subscription.topic
        if not (names := self._names_admitted(route)):
            return None
        if topic not in self._votes:
            peers = (each for each in self._routes if each.subscription.topic == topic)
            self._votes[topic] = Counter(n for each in peers for n in self._names_admitted(each))
        votes = self._votes[topic]
        usual, count = next(iter(votes.most_common(1)), ("", 0))
        if count < _ODDS * max(1, *(votes[name] for name in names)):
            return None
        text = (
            f"the policy of {route.name} admits only {listed(names, 3)}, "
            f"but {counted(count, 'other')} know this topic as {quoted(usual)}"
        )
        holder = next(iter(self._reach.attached(route))).resource
        return Obstacle(Barrier.POLICY, text, holder=holder)

    def _names_admitted(self, route: Route) -> list[str]:
        """Empty unless the queue's one policy admits topics by their names, and no other."""
        reach = self._reach
        attached = reach.attached(route)
        is_open = route.subscription.subscribed_to.real_name is None
        if not (is_open and list(attached.values()) == [True]):
            return []
        (grant,) = attached
        names = dict.fromkeys(_topic_names(grant.document))
        if not (names and grant.refuses(reach.request(route, _NO_TOPICS_NAME))):
            return []
        return [name for name in names if not grant.refuses(reach.request(route, name))]

    def _lone_module(self, route: Route) -> Obstacle | None:
        """A module is not read, but its other callers show that it leaves the policy to them."""
        if self._reach.attached(route) or not (call := _call_behind(route)):
            return None
        source, output = call.text("Source") or "", _output(route)
        if (source, output) not in self._leaving_out:
            alike = {
                (each.member, each.target.name): each
                for each in self._routes
                if _output(each) == output
            }
            has_policy = Counter(islice(self._have_policies(source, alike.values()), _MOST_PEERS))
            self._leaving_out[source, output] = has_policy[True] > max(1, has_policy[False])
        if call.value("Granting") or not self._leaving_out[source, output]:
            return None
        text = (
            f"no policy was found that lets this topic send to {route.name}, "
            "though its module's other callers attach one"
        )
        return Obstacle(Barrier.NO_POLICY, text)

    def _have_policies(self, source: str, routes: Iterable[Route]) -> Iterator[bool]:
        for route in routes:
            if (call := _call_behind(route)) and call.text("Source") == source:
                yield any(self._reach.attached(route).values())


def _topic_names(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _topic_names(each)
    elif isinstance(data, str) and (arn := Arn.parse(data)) and arn.service == "sns":
        yield from filter(is_topic_name, [arn.resource])


def _output(route: Route) -> str:
    return route.node.name.rpartition(".")[2] if isinstance(route.node, Reference) else ""


def _call_behind(route: Route) -> Resource | None:
    node = route.node
    if route.target.root is None and isinstance(node, Reference) and node.name[:7] == "module.":
        calls = route.member.deployment.resources(Kind.UNREAD_MODULE)
        return next((each for each in calls if each.address == node.name.rpartition(".")[0]), None)
    return None
