"""Choose subscriptions by their topic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from snsfilter.errors import InputError
from snsfilter.subscription import Subscription
from snsfilter.text import counted, printable, quoted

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
    return [each for each in subscriptions if (each.topic or _NO_TOPIC) in chosen]


def require_one_topic(subscriptions: Sequence[Subscription]) -> None:
    if (count := len({subscription.topic for subscription in subscriptions})) > 1:
        raise InputError(f"the subscriptions are on {count:,} topics; {_choices(subscriptions)}")


def _choices(subscriptions: Sequence[Subscription]) -> str:
    counts = Counter(subscription.topic or _NO_TOPIC for subscription in subscriptions)
    return "choose with `--topic`, and repeat it if one topic goes by several names:" + "".join(
        f"\n  {printable(topic)}  ({counted(count, 'subscription')})"
        for topic, count in sorted(counts.items())
    )
