"""Decide which subscription of a new source is which of an old one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from snsfilter.sns import Subscription, Topic

# CloudFormation calls a resource STACK-LOGICALID-RANDOM unless the template names it.
_GENERATED_NAME = re.compile(r".+-([A-Za-z0-9]+)-[A-Za-z0-9]{12,13}(?:\.fifo)?")
_REFERENCE = re.compile(r"(?:.*\baws_\w+\.|module\.)?([\w-]+)(?:\.fifo|\.\w*[aA]rn)?")
# A source puts a stack's path before the names that two stacks use.
_STACK_PATH = re.compile(r'^(?!arn:)[^:"]*:')
_PATH_STEPS = 6

_Keys = Callable[[Subscription], set[str]]


class Pair(NamedTuple):
    """One side is None when nothing could be paired with the other."""

    old: Subscription | None
    new: Subscription | None
    by_endpoint: bool = False


def pair(old: Sequence[Subscription], new: Sequence[Subscription], one_topic: bool) -> list[Pair]:
    """By name, then by endpoint. In the new source's order, with the removed ones last."""
    if len(old) == len(new) == 1 and (_is_bare(old[0]) or _is_bare(new[0])):
        return [Pair(old[0], new[0])]
    unpaired = dict(enumerate(old))
    pairs = [Pair(None, each) for each in new]
    topics = _Topics(old, new)
    in_file = [partial(_name_in_file, steps) for steps in range(_PATH_STEPS, 0, -1)]
    endpoint_keys = [_endpoint, _resource_name, _resource_labels]
    passes: list[_Keys] = [_name, *in_file, *endpoint_keys, _name_in_arn]
    for keys in passes:
        by_endpoint = keys in endpoint_keys
        holders: dict[str, list[int]] = defaultdict(list)
        for i, before in unpaired.items():
            for key in keys(before):
                holders[key].append(i)
        links = {
            (i, j)
            for j, after in enumerate(new)
            for key in (() if pairs[j].old else keys(after))
            for i in holders.get(key, ())
            if (one_topic or not topics.differ(old[i].topic, after.topic))
            and (not by_endpoint or _could_share_endpoint(old[i], after))
        }
        olds, news = Counter(i for i, _ in links), Counter(j for _, j in links)
        for i, j in links:
            if olds[i] == news[j] == 1:
                pairs[j] = Pair(unpaired.pop(i), new[j], by_endpoint)
    return pairs + [Pair(each, None) for each in unpaired.values()]


def possibly_on(topic_arn: str, subscriptions: Sequence[Subscription]) -> list[Subscription]:
    """Those of a repository's subscriptions that could be paired with a deployed topic's."""
    topics = _Topics(
        [Subscription(topic_arn, subscribed_to=Topic.called(topic_arn))], subscriptions
    )
    return [each for each in subscriptions if not topics.differ(topic_arn, each.topic)]


def changes_endpoint(old: Subscription, new: Subscription) -> bool:
    """An ARN and a template's reference may be one endpoint, so those are no change."""
    if not old.endpoint or not new.endpoint:
        return False
    return old.endpoint != new.endpoint and _is_arn(old.endpoint) == _is_arn(new.endpoint)


class _Topics:
    def __init__(self, old: Sequence[Subscription], new: Sequence[Subscription]) -> None:
        topics = [{each.topic for each in side if each.topic} for side in (old, new)]
        self._labels = {name: _labels(_STACK_PATH.sub("", name)) for name in set.union(*topics)}
        old_labels, new_labels = (
            {x for name in side for x in self._labels[name]} for side in topics
        )
        self._on_both_sides = old_labels & new_labels

    def differ(self, old: str | None, new: str | None) -> bool:
        """A template's name for a topic may stand for any ARN that no other name fits."""
        if not old or not new or self._labels[old] & self._labels[new]:
            return False
        is_taken = bool((self._labels[old] | self._labels[new]) & self._on_both_sides)
        return is_taken or _is_arn(old) == _is_arn(new)


def _is_bare(subscription: Subscription) -> bool:
    """A policy alone in a file has only the file's name."""
    span = subscription.span
    return bool(span and not subscription.topic and subscription.name == Path(span.file).stem)


def _could_share_endpoint(old: Subscription, new: Subscription) -> bool:
    if old.protocol and new.protocol and old.protocol != new.protocol:
        return False
    # Queues of one name in two accounts are two queues, as are two that one template names.
    return old.endpoint == new.endpoint or _is_arn(old.endpoint) != _is_arn(new.endpoint)


def _is_arn(text: str | None) -> bool:
    """A whole one, with no part left to fill in."""
    return text is not None and text.startswith("arn:") and "${" not in text


def _name(subscription: Subscription) -> set[str]:
    return {subscription.name}


def _name_in_file(steps: int, subscription: Subscription) -> set[str]:
    """With the last `steps` of its file's path, since a new stack can rename the others."""
    span, name = subscription.span, _STACK_PATH.sub("", subscription.name)
    return {"/".join((*Path(span.file).absolute().parts[-steps:], name))} if span else set()


def _name_in_arn(subscription: Subscription) -> set[str]:
    """`snsfilter serve` ends a subscription's ARN with its name."""
    name = subscription.name
    return {name.rpartition(":")[2] if _is_arn(name) else name}


def _endpoint(subscription: Subscription) -> set[str]:
    """Two endpoints that both have a nameless gap need not be the same."""
    endpoint = subscription.endpoint
    return {endpoint} if endpoint and "${?}" not in endpoint else set()


def _resource_name(subscription: Subscription) -> set[str]:
    return set(map(_last_part, _endpoint(subscription)))


def _resource_labels(subscription: Subscription) -> set[str]:
    return {label for endpoint in _endpoint(subscription) for label in _labels(endpoint)}


def _last_part(address: str) -> str:
    """The name of the queue, function, stream or topic that an ARN points to."""
    if not address.startswith("arn:"):
        return address
    return re.sub("^(?:function:|deliverystream/)", "", address.split(":", 5)[-1])


def _labels(address: str) -> set[str]:
    """What a template may call a resource: `aws_sqs_queue.new_orders` and `NewOrders` are alike."""
    name = _last_part(address)
    found = filter(None, (_REFERENCE.fullmatch(name), _GENERATED_NAME.fullmatch(name)))
    labels = {each[1] for each in found}
    if ":function:" in address:
        # The Serverless Framework calls a function SERVICE-STAGE-NAME.
        labels |= {name.split("-", steps)[-1] for steps in range(2, name.count("-") + 1)}
    return {re.sub("[-_]", "", label).lower() for label in labels} or {name}
