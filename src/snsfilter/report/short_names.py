"""Short names for a topic's subscriptions, which keep the part that tells them apart."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from snsfilter.base.secrets import masked_endpoint, without_hidden
from snsfilter.sns import Arn, Subscription

_SHORT_ENOUGH = 24
_FEWEST_USUAL = 4
_RESOURCE_TYPE = re.compile(r"\b(?:aws_sns_topic_subscription|module)\.")
_WORD = re.compile(r"([-_.]*)([A-Z]+(?![a-z])\d*|[A-Z]?[^-_.A-Z]+)")
_PLAIN_WORDS = {"subscription", "sub", "queue", "topic", "event", "events", "sns", "sqs", "this"}


def short_names(subscriptions: Sequence[Subscription]) -> dict[str, str]:
    """By full name. No two are alike, and one that is already short stays as it is."""
    by_root: defaultdict[str, list[Subscription]] = defaultdict(list)
    for each in subscriptions:
        by_root["" if Arn.parse(each.name) else each.root].append(each)
    owners = _owners(list(by_root)) if by_root else {}
    topic_words = {w for each in subscriptions[:1] for w in _words(each.topic or "")} | _PLAIN_WORDS
    choices = {}
    for root, members in by_root.items():
        owner, own_names = owners[root], list(map(_own_name, members))
        shared = set.intersection(*map(_words, own_names)) if len(members) > 1 else set()
        for each, name in zip(members, own_names, strict=True):
            is_short = len(name) <= _SHORT_ENOUGH or "://" in name or "@" in name
            if len(each.name) <= _SHORT_ENOUGH:
                shortest = each.name
            elif owner:
                shortest = _joined(owner, _without(name, topic_words | shared | _words(root)))
            else:
                shortest = name if is_short else _without(name, _PLAIN_WORDS | shared) or name
            choices[each.name] = [shortest, _joined(owner, name), _joined(root, name)]
    return _distinct(choices)


def _own_name(subscription: Subscription) -> str:
    """A deployed subscription is known by its endpoint, since its ARN ends in a random ID."""
    if Arn.parse(subscription.name) and (endpoint := subscription.endpoint):
        arn = Arn.parse(endpoint)
        return without_hidden(arn.name if arn else masked_endpoint(endpoint))
    name = subscription.name.removeprefix(f"{subscription.root}:")
    return _RESOURCE_TYPE.sub("", without_hidden(name))


def _owners(roots: Sequence[str]) -> dict[str, str]:
    """What each path has that the others lack, without a first or last word that most have."""
    folders = ["/".join(each) for each in _trimmed([PurePosixPath(root).parts for root in roots])]
    words = _trimmed([re.split(r"(?=[-_./])", each) for each in folders])
    for _ in range(2):
        ((word, count),) = Counter(tuple(each[:1]) for each in words).most_common(1)
        is_usual = count >= max(_FEWEST_USUAL, len(roots) * 2 / 3)
        words = [(x[1:] if is_usual and x[1:] and tuple(x[:1]) == word else x)[::-1] for x in words]
    return {
        root: "".join(left).strip("-_./") or whole
        for root, whole, left in zip(roots, folders, words, strict=True)
    }


def _trimmed(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Without the start and the end that they all share."""
    for _ in range(2):
        shared = len(list(takewhile(lambda x: len(set(x)) == 1, zip(*rows, strict=False))))
        rows = [row[shared:][::-1] for row in rows]
    return list(rows)


def _words(name: str) -> set[str]:
    parts = re.split("[/:]", name)
    return {word.lower() for part in parts for _, word in _WORD.findall(part)}


def _without(name: str, words: Collection[str]) -> str:
    kept = (gap + word for gap, word in _WORD.findall(name) if word.lower() not in words)
    return "".join(kept).lstrip("-_.")


def _joined(*parts: str) -> str:
    return ":".join(filter(None, parts))


def _distinct(choices: dict[str, list[str]]) -> dict[str, str]:
    """The first choice of each that no other has, or else its full name."""
    uses = Counter(choice for name, each in choices.items() for choice in {name, *each})

    def first(candidates: Iterable[str], name: str) -> str:
        return next((choice for choice in candidates if choice and uses[choice] == 1), name)

    return {name: first(each, name) for name, each in choices.items()}
