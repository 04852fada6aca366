"""Decide which subscription of a new source is which of an old one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from snsfilter.analysis.identity import (
    is_deployed,
    labels,
    last_part,
    real_endpoint,
    same_endpoint,
    whole_arn,
)
from snsfilter.base.secrets import masked_endpoint
from snsfilter.sns import Subscription, Topic
from snsfilter.sns.arn import last_element

_INDEX = re.compile(r"\[\d+\]")
_Keys = Callable[[Subscription], set[str]]


class Pair(NamedTuple):
    """One side is None when nothing could be paired with the other."""

    old: Subscription | None
    new: Subscription | None
    by_endpoint: bool = False


def pair(
    old: Sequence[Subscription],
    new: Sequence[Subscription],
    one_topic: bool,
    moved: Mapping[str, str],
) -> list[Pair]:
    """By name, then by endpoint. In the new source's order, with the removed ones last.

    `moved` gives the new path of each root that has another. A root of `""` may be any.
    """
    if len(old) == len(new) == 1 and (is_bare(old[0]) or is_bare(new[0])):
        return [Pair(old[0], new[0])]
    unpaired = dict(enumerate(old))
    pairs = [Pair(None, each) for each in new]
    topics = _Topics(*((each.subscribed_to for each in side) for side in (old, new)))

    def may_pair(before: Subscription, after: Subscription, by_endpoint: bool) -> bool:
        return (
            (moved.get(before.root, before.root) == after.root or _may_cross(before, after))
            and (one_topic or not topics.differ(before.subscribed_to, after.subscribed_to))
            and (not by_endpoint or _could_share_endpoint(before, after))
        )

    endpoint_keys = [_endpoint, _resource_name, _resource_labels]
    passes: list[_Keys] = [_place_in_list, _address, _name, *endpoint_keys, _name_in_arn]
    for keys in passes:
        by_endpoint = keys in endpoint_keys
        # Many roots may use one address, so the first passes look in only one.
        is_rooted = keys in (_place_in_list, _address)
        holders: dict[Hashable, list[int]] = defaultdict(list)
        for i, before in unpaired.items():
            for key in keys(before):
                holders[is_rooted and moved.get(before.root, before.root), key].append(i)
        links = {
            (i, j)
            for j, after in enumerate(new)
            for key in (() if pairs[j].old else keys(after))
            for i in holders.get((is_rooted and after.root, key), ())
            if may_pair(old[i], after, by_endpoint)
        }
        olds, news = Counter(i for i, _ in links), Counter(j for _, j in links)
        for i, j in links:
            if olds[i] == news[j] == 1:
                pairs[j] = Pair(unpaired.pop(i), new[j], by_endpoint)
    return pairs + [Pair(each, None) for each in unpaired.values()]


def pair_topics(old: Collection[Topic], new: Collection[Topic]) -> list[tuple[Topic, Topic]]:
    """By listed name, then as subscriptions' topics are. One with no partner pairs with itself."""
    topics, gone, fresh = _Topics(old, new), list(old), list(new)
    passes: list[Callable[[Topic, Topic], bool]] = [
        lambda before, after: before.name == after.name,
        lambda before, after: not topics.differ(before, after),
        lambda *_: len(gone) == len(fresh) == 1,
    ]
    pairs = []
    for are_one in passes:
        for after in list(fresh):
            if before := next((each for each in gone if are_one(each, after)), None):
                pairs.append((before, after))
                gone.remove(before)
                fresh.remove(after)
    return pairs + [(each, each) for each in (*gone, *fresh)]


def possibly_on(topic_arn: str, subscriptions: Sequence[Subscription]) -> list[Subscription]:
    """Those of a repository's subscriptions that could be paired with a deployed topic's."""
    deployed = Topic.called(topic_arn)
    topics = _Topics([deployed], (each.subscribed_to for each in subscriptions))
    return [each for each in subscriptions if not topics.differ(deployed, each.subscribed_to)]


class _Topics:
    def __init__(self, old: Iterable[Topic], new: Iterable[Topic]) -> None:
        sides = [{each.name: each for each in side if each.name} for side in (old, new)]
        self._labels = {name: labels(t.local_name) for side in sides for name, t in side.items()}
        old_labels, new_labels = (
            {x for name in side for x in self._labels[name]} for side in sides
        )
        self._on_both_sides = old_labels & new_labels

    def differ(self, old: Topic, new: Topic) -> bool:
        """A template's name for a topic may stand for any ARN that no other name fits."""
        if (is_same := old.is_same(new)) is not None:
            return not is_same
        before, after = self._labels[old.name or ""], self._labels[new.name or ""]
        if before & after:
            return False
        return bool((before | after) & self._on_both_sides) or bool(old.arn) == bool(new.arn)


def _may_cross(old: Subscription, new: Subscription) -> bool:
    """From one root to another, where the same names may well mean other things."""
    if not old.root or not new.root or is_deployed(old) or is_deployed(new):
        return True
    if old.span and _is_in(Path(old.span.file), new.root):
        return False  # A module or an included file that nothing calls any more only looks a root.
    is_exact = bool(real_endpoint(old)) and (whole_arn(old.endpoint) is not None or not old.target)
    topic = old.subscribed_to.arn
    return (
        is_exact and old.endpoint == new.endpoint and bool(topic) and topic == new.subscribed_to.arn
    )


def _is_in(file: Path, root: str) -> bool:
    return any(f"/{each.as_posix()}".endswith(f"/{root}") for each in (file, file.parent))


def is_bare(subscription: Subscription) -> bool:
    """A policy alone in a file has only the file's name."""
    span = subscription.span
    return bool(span and not subscription.topic and subscription.name == Path(span.file).stem)


def _could_share_endpoint(old: Subscription, new: Subscription) -> bool:
    if old.protocol and new.protocol and old.protocol != new.protocol:
        return False
    is_same = same_endpoint(old, new)
    # Queues of one name in two accounts are two queues, as are two that one template names.
    return (
        bool(whole_arn(old.endpoint)) != bool(whole_arn(new.endpoint))
        if is_same is None
        else is_same
    )


def _place_in_list(subscription: Subscription) -> set[str]:
    """An item that is put before it changes its index, and nothing else."""
    name, count = _INDEX.subn("[]", subscription.address or subscription.name)
    return {f"{name} {each}" for each in _endpoint(subscription)} if count else set()


def _address(subscription: Subscription) -> set[str]:
    return {subscription.address or subscription.name}


def _name(subscription: Subscription) -> set[str]:
    """Without the path that it gets when another root has the same."""
    return {subscription.name.removeprefix(f"{subscription.root}:")}


def _name_in_arn(subscription: Subscription) -> set[str]:
    """`snsfilter serve` ends a subscription's ARN with its name."""
    name = subscription.name
    return {last_element(name) if whole_arn(name) else name}


def _endpoint(subscription: Subscription) -> set[str]:
    """Without a password, since SNS masks it. Two nameless gaps need not be the same."""
    endpoint = subscription.endpoint
    is_known = endpoint and "${?}" not in endpoint
    return {masked_endpoint(endpoint, query=False)} if endpoint and is_known else set()


def _resource_name(subscription: Subscription) -> set[str]:
    return set(map(last_part, _endpoint(subscription)))


def _resource_labels(subscription: Subscription) -> set[str]:
    return {label for endpoint in _endpoint(subscription) for label in labels(endpoint)}
