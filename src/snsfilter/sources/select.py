"""Choose topics and subscriptions by the names that a user gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import suggestion
from snsfilter.base.text import counted, listed, printable, quoted
from snsfilter.sns import Subscription, Topic
from snsfilter.sns.topic import FIFO_SUFFIX

_NO_TOPIC = "(none)"
_REPEAT = "repeat it"


class ChoiceError(InputError):
    """The user has to choose a topic or an environment, with `option`."""

    def __init__(
        self,
        problem: str,
        option: str,
        choices: Sequence[str],
        several: str | None = None,
        span: Span | None = None,
    ) -> None:
        more = f", and {several} if one topic goes by several names" if several else ""
        lines = "".join(f"\n  {printable(choice)}" for choice in choices)
        super().__init__(f"{problem}; choose with `{option}`{more}:{lines}", span)
        self.problem = problem
        self.option = option
        self.choices = choices
        self.several = several

    def worded(self, option: str, several: str, span: Span | None = None) -> ChoiceError:
        """For a caller that takes the choice, and several at once, in another way."""
        return ChoiceError(self.problem, option, self.choices, self.several and several, span)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.option, self.choices, self.several, self.span)


class UnknownTopicError(ChoiceError):
    """No topic has the name, though one of another environment may."""


def on_topics(
    subscriptions: Sequence[Subscription], names: Collection[str], topics: Iterable[Topic] = ()
) -> list[Subscription]:
    """Those of the one topic that goes by all the `names`. It may be one of `topics`."""
    chosen = topics_called(names, subscriptions, topics)
    found = [each for each in subscriptions if each.topic in chosen]
    if len(chosen) < 2:
        return found
    merged = as_one(list(chosen.values()))
    return [replace(each, subscribed_to=merged) for each in found]


def topics_called(
    names: Collection[str], subscriptions: Sequence[Subscription], topics: Iterable[Topic] = ()
) -> dict[str | None, Topic]:
    """By their listed names. Raises `ChoiceError` for a name that fits none, or two that differ."""
    every = {each.name: each for each in (*topics, *(s.subscribed_to for s in subscriptions))}
    chosen: dict[str | None, Topic] = {}
    for name in names:
        meant = _meant(name, every.values(), subscriptions)
        if not meant:
            raise _choose(
                f"no topic is called {quoted(name)}", every, subscriptions, UnknownTopicError
            )
        if _are_distinct(meant):
            problem = f"several topics are called {quoted(name)}"
            raise _choose(problem, [each.name for each in meant], subscriptions)
        chosen |= {each.name: each for each in meant}
    return chosen


def as_one(topics: Sequence[Topic]) -> Topic:
    """One topic that goes by several names."""
    best = max(topics, key=lambda t: (t.root is not None, bool(t.fifo), t.arn is not None))
    return replace(
        best,
        arn=next(filter(None, (each.arn for each in (best, *topics))), None),
        other_names=frozenset().union(*(each.names for each in topics)),
    )


def _meant(name: str, topics: Collection[Topic], on: Sequence[Subscription]) -> list[Topic]:
    """By a listed name, else by any other, which may have a root's path before it."""
    if exact := [each for each in topics if (each.name or _NO_TOPIC) == name]:
        return exact
    if ending := [t for t in topics if t.real_name == name or f":{t.name}".endswith(f":{name}")]:
        return ending

    def is_called(topic: Topic, called: str) -> bool:
        spellings = {called, called.removeprefix("${").removesuffix("}")}
        spellings |= {called.removesuffix(FIFO_SUFFIX)} if topic.fifo else set()
        return not spellings.isdisjoint(topic.names)

    rooted = {(each.root, each.topic) for each in on} | {(t.root, t.name) for t in topics}
    root, _, rest = name.partition(":")
    return [
        each
        for each in topics
        if is_called(each, name) or ((root, each.name) in rooted and is_called(each, rest))
    ]


def _are_distinct(topics: Sequence[Topic]) -> bool:
    """Two templates' parameters of one name may be one topic, but two declarations are two."""
    declared = [each for each in topics if each.root is not None]
    facts = ({getattr(each, fact) for each in topics} for fact in ("arn", "real_name", "stage"))
    is_declared_twice = len(declared) > 1 and not all(each.real_name for each in declared)
    return is_declared_twice or any(len(values - {None}) > 1 for values in facts)


def require_one_topic(subscriptions: Sequence[Subscription]) -> None:
    if len(topics := {each.topic for each in subscriptions}) > 1:
        raise _choose(f"the subscriptions are on {len(topics):,} topics", topics, subscriptions)


def _choose(
    problem: str,
    topics: Iterable[str | None],
    subscriptions: Sequence[Subscription],
    kind: type[ChoiceError] = ChoiceError,
) -> ChoiceError:
    counts = Counter(each.topic for each in subscriptions)
    choices = sorted(f"{t or _NO_TOPIC}  ({counted(counts[t], 'subscription')})" for t in topics)
    return kind(problem, "--topic", choices, _REPEAT)


def named(
    subscriptions: Sequence[Subscription], name: str, span: Span | None = None
) -> Subscription:
    """By its listed name or, while that is unique, with or without a path before it."""
    found = [each for each in subscriptions if each.name == name] or [
        each for each in subscriptions if _is_also_called(each, name)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        choices = listed([each.name for each in found])
        raise InputError(f"several subscriptions are called {quoted(name)}: {choices}", span)
    hint = suggestion(name, [each.name for each in subscriptions])
    raise InputError(f"no subscription is called {quoted(name)}; {hint}", span)


def _is_also_called(subscription: Subscription, name: str) -> bool:
    short = {subscription.name.removeprefix(f"{subscription.root}:"), subscription.address}
    path, _, rest = name.partition(":")
    file = f"/{subscription.span.file}" if subscription.span else ""
    is_its_path = path == subscription.root or file.endswith(f"/{path}")
    return name in short or (is_its_path and rest in short)
