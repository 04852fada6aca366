"""Which messages an edit loses and gains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from snsfilter.analysis.pairing import Pair, changes_endpoint, pair
from snsfilter.analysis.solver.prover import (
    DEFAULT_STEPS,
    IMPOSSIBLE,
    Answer,
    PolicyLike,
    Prover,
    as_policy,
    unknown,
)
from snsfilter.analysis.solver.witness import can_hold
from snsfilter.analysis.usable import Unusable, usable_policy
from snsfilter.base.budget import Budget
from snsfilter.base.text import listed, quoted
from snsfilter.policy import Policy, Scope
from snsfilter.sns import Message, Subscription


class Relation(StrEnum):
    SAME = "same"
    NARROWER = "narrower"
    WIDER = "wider"
    DIFFERENT = "different"
    UNKNOWN = "unknown"
    ADDED = "added"
    REMOVED = "removed"


@dataclass(frozen=True, slots=True)
class Change:
    """`lost` is a message that only the old policy passes, and `gained` one that only the new does.

    `may_lose` is false only when it is proved that nothing is lost. `old` and `new` are None in a
    change between two policies.
    """

    relation: Relation
    lost: Message | None
    gained: Message | None
    may_lose: bool
    notes: tuple[str, ...] = ()
    old: Subscription | None = None
    new: Subscription | None = None

    @property
    def subscription(self) -> str | None:
        """The new name, unless it was removed."""
        named = self.new or self.old
        return named.name if named else None


def diff(
    old: PolicyLike, new: PolicyLike, scope: str = Scope.ATTRIBUTES, *, budget: int = DEFAULT_STEPS
) -> Change:
    """Compare two policies over every message. A parsed policy keeps its own scope."""
    return _compare(as_policy(old, scope), as_policy(new, scope), budget)


def diff_subscriptions(
    old: Iterable[Subscription],
    new: Iterable[Subscription],
    *,
    one_topic: bool = False,
    budget: int = DEFAULT_STEPS,
) -> list[Change]:
    """Pair and compare what `load` returns. With `one_topic`, topics' names are not compared.

    Raises `InputError` if SNS would refuse a new policy, since that edit cannot be deployed.
    """
    pairs = pair(list(old), list(new), one_topic)
    added = {each.new.name: each.new for each in pairs if each.new and not each.old}
    changes = []
    for each in pairs:
        change = _compare_pair(each, budget)
        notes = (*_pairing_notes(each, added), *change.notes)
        changes.append(replace(change, notes=notes, old=each.old, new=each.new))
    return changes


def _compare(old: Policy | None, new: Policy | None, budget: int) -> Change:
    prover = Prover()
    lost = prover.find([old], [new], Budget(budget))
    gained = prover.find([new], [old], Budget(budget))
    if lost.is_unknown or gained.is_unknown:
        relation = Relation.UNKNOWN
    elif lost.witness:
        relation = Relation.DIFFERENT if gained.witness else Relation.NARROWER
    else:
        relation = Relation.WIDER if gained.witness else Relation.SAME
    return _change(relation, lost, gained, *_policy_notes(old, new))


def _policy_notes(old: Policy | None, new: Policy | None) -> Iterator[str]:
    if old and new and old.scope is not new.scope:
        yield f"the scope changes from {old.scope} to {new.scope}"
    elif (old is None) != (new is None):
        yield f"its filter policy is {'added' if new else 'removed'}"
    # Otherwise an edit to such a key would be called `same` with no hint of why.
    never_sent = {
        condition.path
        for policy in (old, new)
        if policy and policy.scope is Scope.ATTRIBUTES
        for clause in policy.clauses
        for condition in clause
        if not can_hold(policy.scope, condition.path)
    }
    if never_sent:
        yield (
            f"no message has {listed(sorted(never_sent))}, since Publish refuses an attribute "
            f"of that name; a policy on the body needs the scope {Scope.BODY}"
        )


def _change(relation: Relation, lost: Answer, gained: Answer, *notes: str) -> Change:
    notes += tuple(
        f"could not tell whether messages are {verb}: {answer.reason}"
        for verb, answer in (("lost", lost), ("gained", gained))
        if answer.is_unknown
    )
    may_lose = relation is Relation.UNKNOWN or not lost.is_impossible
    return Change(relation, lost.witness, gained.witness, may_lose, notes)


def _compare_pair(pair: Pair, budget: int) -> Change:
    new = usable_policy(pair.new) if pair.new else None
    if isinstance(new, Unusable) and new.is_refused:
        raise new.error
    if pair.old is None:
        return _change(Relation.ADDED, IMPOSSIBLE, _example(new, budget))
    old = usable_policy(pair.old)
    if pair.new is None:
        return _change(Relation.REMOVED, _example(old, budget), IMPOSSIBLE)
    notes = []
    if isinstance(old, Unusable) and old.as_written:
        notes.append("SNS would refuse the old policy for its size; it is compared as written")
        old = old.as_written
    if isinstance(old, Unusable) or isinstance(new, Unusable):
        sides = {"old": old, "new": new}.items()
        notes += [f"{side}: {each.error}" for side, each in sides if isinstance(each, Unusable)]
        return Change(Relation.UNKNOWN, None, None, True, tuple(notes))
    change = _compare(old, new, budget)
    return replace(change, notes=(*notes, *change.notes))


def _example(policy: Policy | Unusable | None, budget: int) -> Answer:
    if isinstance(policy, Unusable):
        return unknown(str(policy.error))
    return Prover().find([policy], [], Budget(budget))


def _pairing_notes(pair: Pair, added: dict[str, Subscription]) -> Iterator[str]:
    old, new, by_endpoint = pair
    if old and new and by_endpoint:
        endpoints = dict.fromkeys(each.endpoint or "" for each in (old, new))
        yield f"paired with {quoted(old.name)} by endpoint, {' and '.join(map(quoted, endpoints))}"
    elif old and new and changes_endpoint(old, new):
        before, after = (quoted(each.endpoint or "") for each in (old, new))
        yield f"its endpoint changes from {before} to {after}; only the policies are compared"
    elif old and not new and added:
        namesake = added.get(old.name)
        if namesake and namesake.topic != old.topic:
            before, after = (quoted(each.topic or "") for each in (old, namesake))
            yield f"it moves from {before} to {after}; if that is one topic, give both to `--topic`"
        else:
            yield "it may be one of the added subscriptions, but no name or endpoint says which"
