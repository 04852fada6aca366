"""Stop before a verdict that depends on a fact that the messages' format has lost."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from snsfilter.message import Message
from snsfilter.policy import Scope
from snsfilter.router import Router
from snsfilter.subscription import Subscription
from snsfilter.traffic.lost import lost_fact, names_read, readings


class LostFactGuard:
    """`lost_fact` for a whole topic, with the engine to find the few subscriptions to ask about."""

    def __init__(self, subscriptions: Sequence[Subscription]) -> None:
        self._subscriptions = [
            each for each in subscriptions if each.policy and each.policy.scope is Scope.ATTRIBUTES
        ]

    def check(self, message: Message) -> None:
        """Raises `InputError`, with the cause and the remedy."""
        suspects = self._subscriptions
        if suspects and not message.lost_attributes:
            verdicts = [
                set(self._router.route("", attributes))
                for attributes in readings(message, self._name_sets)
            ]
            unsure = set.union(*verdicts) - set.intersection(*verdicts)
            suspects = [suspects[index] for index in sorted(map(int, unsure))]
        for subscription in suspects:
            if error := lost_fact(subscription, message):
                raise error

    @cached_property
    def _router(self) -> Router:
        return Router({str(index): each.policy for index, each in enumerate(self._subscriptions)})

    @cached_property
    def _name_sets(self) -> frozenset[frozenset[str]]:
        return frozenset(names_read(each.policy) for each in self._subscriptions if each.policy)
