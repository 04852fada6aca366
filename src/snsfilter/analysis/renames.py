"""Follow a topic, queue or function to the new address that an edit gives it in its root."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from snsfilter.analysis.identity import ends_of
from snsfilter.sns import Subscription

_NAMES = ("TopicName", "QueueName", "FunctionName")


def readdressed(
    old: Sequence[Subscription],
    new: Sequence[Subscription],
    moves_in: Callable[[str], Mapping[str, str]],
) -> list[Subscription]:
    """The old ones, with their topics and endpoints at their new addresses.

    Such a one has a `moved` block in its root, or a name in AWS that is written as before.
    """
    kept = {(each.root, *ends_of(each)) for each in new}
    addresses: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for name, address in (pair for each in new for pair in _declared(each)):
        addresses[name].add(address)

    def followed(each: Subscription) -> Subscription:
        moves = dict(moves_in(each.root))
        for name, address in _declared(each):
            if len(found := addresses[name]) == 1 and address not in found:
                moves[address] = min(found)
        return _with_moves(each, moves) if moves else each

    return [each if (each.root, *ends_of(each)) in kept else followed(each) for each in old]


def _declared(subscription: Subscription) -> Iterator[tuple[tuple[str, ...], str]]:
    """Its topic's and its endpoint's names as they are written, each with its address."""
    for key in _NAMES:
        end = subscription.subscribed_to if key == "TopicName" else subscription.target
        name = subscription.spelled.get(key)
        if end and end.address and end.root == subscription.root and name and "${?}" not in name:
            yield (subscription.root, key, name), end.address


def _with_moves(subscription: Subscription, moves: Mapping[str, str]) -> Subscription:
    sources = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    address = re.compile(rf"(?<![\w.-])(?:{sources})(?![\w-])")

    def moved(text: str) -> str:
        return address.sub(lambda found: moves[found[0]], text)

    topic, endpoint = subscription.subscribed_to, subscription.endpoint
    if topic.name and not topic.real_name:
        names = frozenset(map(moved, topic.other_names))
        topic = replace(topic, name=topic.prefix + moved(topic.local_name), other_names=names)
    if endpoint and not (subscription.target and subscription.target.real_name):
        endpoint = moved(endpoint)
    spelled = {key: moved(text) for key, text in subscription.spelled.items()}
    return replace(subscription, subscribed_to=topic, endpoint=endpoint, spelled=spelled)
