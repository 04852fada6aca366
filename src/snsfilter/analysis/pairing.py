"""Decide which subscription of a new source is which of an old one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from snsfilter.subscription import Subscription

# CloudFormation calls a resource STACK-LOGICALID-RANDOM unless the template names it.
_GENERATED_NAME = re.compile(r".+-([A-Za-z0-9]+)-[A-Za-z0-9]{12,13}(?:\.fifo)?")
_REFERENCE = re.compile(r"(?:.*\baws_\w+\.|module\.)?([\w-]+?)(?:\.fifo|\.\w*[aA]rn)?")
_QUEUE_URL = re.compile(r"https?://[^/]+/[0-9]{12}/([\w.-]+)")


class Pair(NamedTuple):
    """One side is None when nothing could be paired with the other."""

    old: Subscription | None
    new: Subscription | None
    by_endpoint: bool = False


_Keys = Callable[[Subscription], Iterable[str]]


def pair(old: Sequence[Subscription], new: Sequence[Subscription], one_topic: bool) -> list[Pair]:
    """By name, then by endpoint. In the new source's order, with the removed ones last."""
    if len(old) == len(new) == 1 and (_is_bare(old[0]) or _is_bare(new[0])):
        return [Pair(old[0], new[0])]
    unpaired = dict(enumerate(old))
    pairs = [Pair(None, each) for each in new]

    def could_be_one(before: Subscription, after: Subscription, keys: _Keys) -> bool:
        if not one_topic and on_different_topics(before, after):
            return False
        return keys is _name or _could_share_endpoint(before, after)

    for keys in (_name, _endpoint, _resource_name, _resource_labels):
        holders: dict[str, list[int]] = defaultdict(list)
        for i, before in unpaired.items():
            for key in keys(before):
                holders[key].append(i)
        links = {
            (i, j)
            for j, after in enumerate(new)
            for key in (() if pairs[j].old else keys(after))
            for i in holders.get(key, ())
            if could_be_one(old[i], after, keys)
        }
        alike = {(i, j) for i, j in links if _topic_labels(old[i]) & _topic_labels(new[j])}
        for i, j in _unambiguous(links) | _unambiguous(alike):
            pairs[j] = Pair(unpaired.pop(i), new[j], by_endpoint=keys is not _name)
    return pairs + [Pair(each, None) for each in unpaired.values()]


def on_different_topics(old: Subscription, new: Subscription) -> bool:
    """An ARN cannot be told apart from a template's reference, which may stand for it."""
    if not old.topic or not new.topic or _is_address(old.topic) != _is_address(new.topic):
        return False
    return not _topic_labels(old) & _topic_labels(new)


def _unambiguous(links: set[tuple[int, int]]) -> set[tuple[int, int]]:
    olds, news = Counter(i for i, _ in links), Counter(j for _, j in links)
    return {(i, j) for i, j in links if olds[i] == news[j] == 1}


def _is_bare(subscription: Subscription) -> bool:
    """A policy alone in a file has only the file's name."""
    span = subscription.span
    return bool(
        span and not subscription.endpoint and subscription.name == PurePath(span.file).stem
    )


def _could_share_endpoint(old: Subscription, new: Subscription) -> bool:
    if old.protocol and new.protocol and old.protocol.lower() != new.protocol.lower():
        return False
    # Queues of one name in two accounts are two queues.
    both_are_arns = all((each.endpoint or "").startswith("arn:") for each in (old, new))
    return old.endpoint == new.endpoint or not both_are_arns


def _is_address(text: str) -> bool:
    return text.startswith("arn:") or "://" in text


def _name(subscription: Subscription) -> list[str]:
    return [subscription.name]


def _endpoint(subscription: Subscription) -> list[str]:
    return [subscription.endpoint] if subscription.endpoint else []


def _resource_name(subscription: Subscription) -> list[str]:
    return list(map(_last_part, _endpoint(subscription)))


def _resource_labels(subscription: Subscription) -> set[str]:
    return _labels(subscription.endpoint)


def _topic_labels(subscription: Subscription) -> set[str]:
    return _labels(subscription.topic)


def _last_part(address: str) -> str:
    """The name of the queue, function, stream or topic that an ARN or a queue's URL points to."""
    if address.startswith("arn:"):
        return re.sub(r"^(?:function:|deliverystream/)", "", address.split(":", 5)[-1])
    url = _QUEUE_URL.fullmatch(address)
    return url[1] if url else address


def _labels(address: str | None) -> set[str]:
    """What a template may call a resource: `aws_sqs_queue.new_orders` and `NewOrders` are alike."""
    if not address:
        return set()
    name = _last_part(address)
    found = filter(None, (_REFERENCE.fullmatch(name), _GENERATED_NAME.fullmatch(name)))
    return {re.sub("[-_]", "", each[1]).lower() for each in found} or {name}
