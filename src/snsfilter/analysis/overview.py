"""A topic at a glance: how its subscriptions stand to the limits and to each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from snsfilter.analysis.events import (
    Receivers,
    event_names,
    event_patterns,
    likeliest_key,
    receivers,
    requiring,
)
from snsfilter.analysis.overlaps import Comparison, Relations
from snsfilter.analysis.solver.prover import DEFAULT_STEPS, Answer, Prover, unknown
from snsfilter.analysis.usable import Unusable, usable_policy
from snsfilter.base.budget import Budget
from snsfilter.base.text import counted
from snsfilter.policy import Policy, Scope
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC
from snsfilter.policy.matchers import Exists
from snsfilter.sns import Dropped, Subscription
from snsfilter.sns.delivery import blockage
from snsfilter.sns.subscription import topic_of

MAX_COMPARED = 500
"""Subscriptions. Comparing every pair is quadratic, and SNS's own quota is 200 policies."""

_STEPS_FOR_ALL_EVENTS = 20 * DEFAULT_STEPS


@dataclass(slots=True, kw_only=True)
class Overview(Relations):
    """`identical`, `contains` and `unrouted` hold for every message, arrays included.

    `overlaps` and `events` assume single values: with arrays, nearly any two policies overlap.
    Subscriptions whose policy is `Unusable` are left out of them all.
    """

    policies: dict[str, Policy | Unusable | None]
    unrouted: Answer
    """A message that reaches nobody."""
    blocked: dict[str, Dropped]
    """Those that get nothing, whatever their policy. They are among `never_match`."""
    compared: bool = False
    """Whether pairs were compared. They are not in a topic of more than `MAX_COMPARED`."""
    event_key: str | None = None
    events: dict[str, Receivers] = field(default_factory=dict)
    event_patterns: dict[str, list[str]] = field(default_factory=dict)
    """Each pattern for event names, as JSON, with those whose policy has it."""
    any_event: list[str] = field(default_factory=list)
    """Those that do not look at the event's name."""

    @property
    def unchecked(self) -> list[str]:
        return [name for name, policy in self.policies.items() if isinstance(policy, Unusable)]

    @property
    def policy_count(self) -> int:
        """Counts a policy that is not known, though it may turn out to be none."""
        return sum(policy is not None for policy in self.policies.values())

    @property
    def room(self) -> int:
        """How many more policies the default quota allows. Negative when it is exceeded."""
        return MAX_POLICIES_PER_TOPIC - self.policy_count


def topic(
    subscriptions: Iterable[Subscription],
    *,
    event_key: str | None = None,
    events: Sequence[str] = (),
    pairs: bool = True,
) -> Overview:
    """`event_key` is the key that holds event names. By default the likeliest is taken.

    `events` are the names to ask about, by default those that the policies give. Without `pairs`,
    subscriptions are not compared with each other.
    """
    given = list(subscriptions)
    topic_of(given)
    policies = {each.name: usable_policy(each) for each in given}
    blocked = {each.name: dropped for each in given if (dropped := blockage(each))}
    usable = {n: p for n, p in policies.items() if not isinstance(p, Unusable) and n not in blocked}
    key = event_key or likeliest_key(filter(None, usable.values()))
    prover = Prover()
    unrouted = _unrouted(list(usable.values()), key, prover)
    if (unchecked := len(policies) - len(usable) - len(blocked)) and not unrouted.is_impossible:
        unrouted = unknown(f"{counted(unchecked, 'policy', 'policies')} not checked")
    overview = Overview(policies=policies, unrouted=unrouted, blocked=blocked, event_key=key)
    overview.never_match += blocked
    overview.compared = pairs and len(usable) <= MAX_COMPARED
    if overview.compared:
        Comparison(usable, prover).fill(overview)
    if key is not None:
        names = events or event_names(key, usable.values())
        overview.events = receivers(key, names, usable, prover, Budget(_STEPS_FOR_ALL_EVENTS))
        overview.event_patterns = {} if events else event_patterns(key, usable)
        overview.any_event = [
            name
            for name, policy in usable.items()
            if not policy or all(each.path != key for each in policy.conditions)
        ]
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
