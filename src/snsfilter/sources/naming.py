"""Join the subscriptions of several stacks, so that each counts once and has its own name."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription


def join_stacks(stacks: Mapping[Path, Sequence[Subscription]], top: Path) -> list[Subscription]:
    """A stack is a file or a Terraform module. Its path is put before a name that two of them use.

    So `Topic` in one template is never taken for `Topic` in another. An ARN needs no such help.
    """
    stacks = _without_repeats(_without_packaged(stacks))
    name_uses = Counter(name for each in stacks.values() for name in {s.name for s in each})
    topic_uses = Counter(topic for each in stacks.values() for topic in {s.topic for s in each})
    taken: Counter[str] = Counter()
    joined = []
    for path, subscriptions in stacks.items():
        label = (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()
        for each in subscriptions:
            name, topic = each.name, each.topic
            if name_uses[name] > 1:
                name = f"{label}:{name}"
            if topic and topic_uses[topic] > 1 and not topic.startswith("arn:"):
                topic = f"{label}:{topic}"
            while taken[name]:
                taken[name] += 1
                name = f"{name}#{taken[name]}"
            taken[name] = 1
            is_same = (name, topic) == (each.name, each.topic)
            joined.append(
                each
                if is_same
                else replace(each, name=name, subscribed_to=replace(each.subscribed_to, name=topic))
            )
    return joined


def _without_packaged(
    stacks: Mapping[Path, Sequence[Subscription]],
) -> dict[Path, Sequence[Subscription]]:
    """`sam package` copies a template, by custom to a file with `packaged` in its name."""
    copies = {path for path in stacks if "packaged" in path.name.lower()}
    originals = {(path.parent, s.name) for path in stacks.keys() - copies for s in stacks[path]}
    return {
        **stacks,
        **{p: [s for s in stacks[p] if (p.parent, s.name) not in originals] for p in copies},
    }


def _without_repeats(
    stacks: Mapping[Path, Sequence[Subscription]],
) -> dict[Path, list[Subscription]]:
    """One ARN is one subscription, unless two files disagree about its policy."""
    by_arn: defaultdict[str, list[Subscription]] = defaultdict(list)
    for subscriptions in stacks.values():
        for each in subscriptions:
            if each.name.startswith("arn:"):
                by_arn[each.name].append(each)
    repeats: set[int] = set()
    for copies in (copies for copies in by_arn.values() if len(copies) > 1):
        known = [each for each in copies if not isinstance(each.filter.text, Unknown)]
        distinct = {(each.policy_text, each.scope): each for each in reversed(known)}
        repeats |= set(map(id, copies)) - set(map(id, distinct.values() or copies[:1]))
    return {path: [s for s in each if id(s) not in repeats] for path, each in stacks.items()}
