"""A topic at a glance: how its subscriptions stand to the limits and to each other."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from snsfilter.analysis.events import Receivers, likeliest_key, receivers, requiring
from snsfilter.analysis.reading import Unusable, read_policy
from snsfilter.analysis.solver.prover import DEFAULT_STEPS, Answer, Prover, unknown
from snsfilter.base.budget import Budget
from snsfilter.base.text import counted
from snsfilter.policy import Policy, Scope
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC
from snsfilter.policy.matchers import Exists
from snsfilter.sns import Message, Subscription

MAX_COMPARED = 500
"""Subscriptions. Comparing every pair is quadratic, and SNS's own quota is 200 policies."""

_STEPS_FOR_A_QUESTION = DEFAULT_STEPS // 3
_STEPS_FOR_ALL_PAIRS = 40 * DEFAULT_STEPS
_STEPS_FOR_ALL_EVENTS = 20 * DEFAULT_STEPS


class Overlap(NamedTuple):
    """Both receive `message`, which has single values, and neither receives all the other does."""

    first: str
    second: str
    message: Message


@dataclass(slots=True)
class Overview:
    """`identical`, `contains` and `unrouted` hold for every message, arrays included.

    `overlaps` and `events` assume single values: with arrays, nearly any two policies overlap.
    Subscriptions whose policy is `Unusable` are left out of them all.
    """

    policies: dict[str, Policy | Unusable | None]
    unrouted: Answer
    """A message that reaches nobody."""
    compared: bool = False
    """False for a topic of more than `MAX_COMPARED` subscriptions, which leaves the rest empty."""
    never_match: list[str] = field(default_factory=list)
    identical: list[list[str]] = field(default_factory=list)
    contains: list[tuple[str, str]] = field(default_factory=list)
    """The first receives all that the second does, and more."""
    overlaps: list[Overlap] = field(default_factory=list)
    undecided: list[tuple[str, str]] = field(default_factory=list)
    event_key: str | None = None
    events: dict[str, Receivers] = field(default_factory=dict)

    @property
    def policy_count(self) -> int:
        """Counts a policy that is not known, though it may turn out to be none."""
        return sum(policy is not None for policy in self.policies.values())

    @property
    def room(self) -> int:
        """How many more policies the default quota allows. Negative when it is exceeded."""
        return MAX_POLICIES_PER_TOPIC - self.policy_count


def topic(subscriptions: Iterable[Subscription], *, event_key: str | None = None) -> Overview:
    """`event_key` is the key that holds event names. By default the likeliest is taken."""
    policies = {each.name: read_policy(each) for each in subscriptions}
    usable = {name: each for name, each in policies.items() if not isinstance(each, Unusable)}
    key = event_key or likeliest_key(filter(None, usable.values()))
    prover = Prover()
    unrouted = _unrouted(list(usable.values()), key, prover)
    if len(usable) < len(policies) and not unrouted.is_impossible:
        unrouted = unknown(
            f"{counted(len(policies) - len(usable), 'policy', 'policies')} not checked"
        )
    overview = Overview(policies, unrouted, len(usable) <= MAX_COMPARED, event_key=key)
    if overview.compared:
        _Comparison(usable, prover).fill(overview)
        if key is not None:
            overview.events = receivers(key, usable, prover, Budget(_STEPS_FOR_ALL_EVENTS))
    return overview


def _unrouted(policies: list[Policy | None], key: str | None, prover: Prover) -> Answer:
    """A message with some event name says more than one that SNS cannot read."""
    if key is not None:
        used = [each for each in policies if each]
        scopes = {p.scope for p in used for clause in p.clauses for c in clause if c.path == key}
        named = [requiring(key, Exists(True), s) for s in Scope if s in scopes]
        if (answer := prover.find(named, policies, Budget(DEFAULT_STEPS), arrays=False)).witness:
            return answer
    return prover.find([], policies, Budget(DEFAULT_STEPS))


class _Comparison:
    """Compares each policy with one from each group of identical ones."""

    def __init__(self, policies: Mapping[str, Policy | None], prover: Prover) -> None:
        self._policies = policies
        self._prover = prover
        self._steps_left = _STEPS_FOR_ALL_PAIRS

    def fill(self, overview: Overview) -> None:
        groups: dict[str, list[str]] = {}
        answers: dict[tuple[str, str], tuple[Answer, Answer, Answer]] = {}
        for name in self._policies:
            if self._find([name], []).is_impossible:
                overview.never_match.append(name)
                continue
            met = {}
            for leader, group in groups.items():
                if (both := self._find([leader, name], [])).is_impossible:
                    continue
                only_leader, only_name = self._find([leader], [name]), self._find([name], [leader])
                if only_leader.is_impossible and only_name.is_impossible:
                    group.append(name)
                    break
                met[leader, name] = (both, only_leader, only_name)
            else:
                groups[name] = [name]
                answers |= met
        overview.identical = [group for group in groups.values() if len(group) > 1]
        for (first, second), (both, only_first, only_second) in answers.items():
            pairs = product(groups[first], groups[second])
            if only_first.is_unknown or only_second.is_unknown or both.witness is None:
                overview.undecided += pairs
            elif only_second.is_impossible:
                overview.contains += pairs
            elif only_first.is_impossible:
                overview.contains += product(groups[second], groups[first])
            else:
                overview.overlaps += (Overlap(*names, both.witness) for names in pairs)

    def _find(self, matching: list[str], missing: list[str]) -> Answer:
        """Containment is proved with arrays, and overlap without."""
        budget = Budget(steps := min(_STEPS_FOR_A_QUESTION, self._steps_left))
        wanted, unwanted = ([self._policies[name] for name in each] for each in (matching, missing))
        answer = self._prover.find(wanted, unwanted, budget, arrays=bool(missing))
        self._steps_left -= steps - budget.left
        return answer
