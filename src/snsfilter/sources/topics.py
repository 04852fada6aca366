"""Choose subscriptions by their topic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from snsfilter.base.errors import InputError
from snsfilter.base.text import counted, printable, quoted
from snsfilter.sns import Subscription, Topic

_NO_TOPIC = "(none)"


def on_topics(subscriptions: Sequence[Subscription], names: Collection[str]) -> list[Subscription]:
    """A name is a topic as it is listed, or its last part, as `orders` is of an ARN."""
    topics = {subscription.topic or _NO_TOPIC for subscription in subscriptions}
    chosen: set[str] = set()
    for name in names:
        meant = {name} & topics or {topic for topic in topics if topic.endswith(f":{name}")}
        if not meant:
            raise InputError(f"no topic is called {quoted(name)}; {_choices(subscriptions)}")
        if sum(topic.startswith("arn:") for topic in meant) > 1:
            alike = [each for each in subscriptions if each.topic in meant]
            raise InputError(f"several topics are called {quoted(name)}; {_choices(alike)}")
        chosen |= meant
    found = [each for each in subscriptions if (each.topic or _NO_TOPIC) in chosen]
    if len(chosen) < 2:
        return found
    merged = _merged([each.subscribed_to for each in found])
    return [replace(each, subscribed_to=merged) for each in found]


def _merged(topics: Sequence[Topic]) -> Topic:
    """One topic that goes by several names."""
    best = max(topics, key=lambda each: (bool(each.fifo), each.arn is not None))
    return replace(best, other_names=frozenset().union(*(each.names for each in topics)))


def require_one_topic(subscriptions: Sequence[Subscription]) -> None:
    if (count := len({subscription.topic for subscription in subscriptions})) > 1:
        raise InputError(f"the subscriptions are on {count:,} topics; {_choices(subscriptions)}")


def _choices(subscriptions: Sequence[Subscription]) -> str:
    counts = Counter(subscription.topic or _NO_TOPIC for subscription in subscriptions)
    return "choose with `--topic`, and repeat it if one topic goes by several names:" + "".join(
        f"\n  {printable(topic)}  ({counted(count, 'subscription')})"
        for topic, count in sorted(counts.items())
    )
