"""Which messages an edit loses and gains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

from snsfilter.analysis import fingerprints
from snsfilter.analysis.delivery_edits import delivery_edits
from snsfilter.analysis.identity import is_deployed
from snsfilter.analysis.list_edits import ListValue, values_only_in
from snsfilter.analysis.pairing import Pair, pair
from snsfilter.analysis.relation import Relation, combined
from snsfilter.analysis.solver.prover import DEFAULT_STEPS, Answer, PolicyLike, Prover, as_policy
from snsfilter.analysis.solver.witness import can_hold
from snsfilter.analysis.usable import Unusable, usable_policy
from snsfilter.base.attributes import typed_attribute
from snsfilter.base.budget import Budget
from snsfilter.base.errors import Span
from snsfilter.base.secrets import masked_endpoint
from snsfilter.base.text import json_line, listed, quoted
from snsfilter.policy import Policy, Scope
from snsfilter.sns import Filter, Message, Subscription
from snsfilter.sns.delivery import MAX_RAW_ATTRIBUTES, blockage, is_raw_queue
from snsfilter.sources.filters import as_written

_SAFE = (Relation.SAME, Relation.WIDER, Relation.ADDED, Relation.REPAIRED)
_SCOPE_DROPPED = (
    "`FilterPolicyScope` is no longer given, and CloudFormation has been known to fail such an "
    "update; to be safe, write `MessageAttributes`"
)


@dataclass(frozen=True, slots=True)
class Change:
    """`lost` is a message that only the old policy passes, and `gained` one that only the new does.

    `may_lose` is false only when it is proved that nothing is lost. `old` and `new` are None in a
    change between two policies, and in one to a file that was not read, which is at `unread`.
    """

    relation: Relation
    lost: Message | None = None
    gained: Message | None = None
    may_lose: bool = True
    notes: tuple[str, ...] = ()
    old: Subscription | None = None
    new: Subscription | None = None
    lost_values: tuple[ListValue, ...] = ()
    gained_values: tuple[ListValue, ...] = ()
    environment: str | None = None
    unread: Span | None = None

    @property
    def subscription(self) -> str | None:
        """The new name, unless it was removed."""
        if named := self.new or self.old:
            return named.name
        return self.unread.file if self.unread else None

    def noting(self, *notes: str) -> Change:
        return replace(self, notes=(*self.notes, *notes))

    def doubted(self, note: str) -> Change:
        return replace(self, relation=Relation.UNKNOWN, may_lose=True).noting(note)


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
    moved: Mapping[str, str] | None = None,
) -> list[Change]:
    """Pair and compare what `load` returns. With `one_topic`, topics' names are not compared.

    `moved` gives the new path of each template or root module that has another. Raises `InputError`
    if SNS would refuse a policy that is new, since that edit cannot be deployed.
    """
    pairs = pair(list(old), list(new), one_topic, moved or {})
    added: defaultdict[str, list[Subscription]] = defaultdict(list)
    for each in pairs:
        if each.new and not each.old:
            added[each.new.address or each.new.name].append(each.new)
    changes = []
    for each in pairs:
        if each.old and each.new:
            change = _compare_pair(each, one_topic, budget)
        else:
            change = _unpaired(each, budget)
        notes = (*_pairing_notes(each, added), *change.notes)
        changes.append(replace(change, notes=notes, old=each.old, new=each.new))
    return changes


def _compare(old: Policy | None, new: Policy | None, budget: int) -> Change:
    prover = Prover()
    lost = prover.find([old], [new], Budget(budget))
    gained = prover.find([new], [old], Budget(budget))
    relations = [
        Relation.UNKNOWN if answer.is_unknown else relation
        for answer, relation in ((lost, Relation.NARROWER), (gained, Relation.WIDER))
        if not answer.is_impossible
    ]
    relation = combined(relations)
    notes = (*_policy_notes(old, new), *_open("lost", lost), *_open("gained", gained))
    return Change(relation, lost.witness, gained.witness, relation not in _SAFE, notes)


def _with_values(change: Change, old: Policy | None, new: Policy | None, budget: int) -> Change:
    """Each value takes a proof of its own, and only a subscription's report lists them."""
    prover = Prover()
    if old and new and change.lost:
        change = replace(change, lost_values=values_only_in(old, new, prover, Budget(budget)))
    if old and new and change.gained:
        change = replace(change, gained_values=values_only_in(new, old, prover, Budget(budget)))
    return change


def _open(verb: str, answer: Answer) -> Iterator[str]:
    if answer.is_unknown:
        yield f"could not tell whether messages are {verb}: {answer.reason}"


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
        for condition in policy.conditions
        if not can_hold(policy.scope, condition.path)
    }
    if never_sent:
        yield (
            f"no message has {listed(sorted(never_sent))}, since Publish refuses an attribute "
            f"of that name; a policy on the body needs the scope {Scope.BODY}"
        )


def _compare_pair(pair: Pair, one_topic: bool, budget: int) -> Change:
    old, new, by_endpoint = pair
    assert old
    assert new
    was_blocked, is_blocked = blockage(old), blockage(new)
    if was_blocked and is_blocked:
        if not _is_same_filter(old.filter, new.filter):
            _deployable(new)
        return Change(Relation.SAME, may_lose=False, notes=(f"old and new: {is_blocked.text}",))
    if was_blocked:
        gained = _unpaired(Pair(None, new), budget).noting(f"old: {was_blocked.text}")
        return replace(gained, relation=Relation.WIDER)
    if is_blocked:
        lost = _unpaired(Pair(old, None), budget).noting(f"new: {is_blocked.text}")
        return replace(lost, relation=Relation.NARROWER if lost.may_lose else Relation.SAME)
    change = _compare_filters(old, new, budget)
    if _drops_scope(old, new):
        change = change.noting(_SCOPE_DROPPED)
    if not (edits := list(delivery_edits(old, new, one_topic=one_topic, by_endpoint=by_endpoint))):
        return change
    relation = combined([change.relation, *(each.relation for each in edits)])
    if is_raw_queue(new) and not (old.raw_delivery or old.unknown_raw_delivery or change.lost):
        change = replace(change, lost=_with_too_many_attributes(old, budget))
    change = replace(change, relation=relation, may_lose=relation not in _SAFE)
    return change.noting(*(each.note for each in edits))


def _compare_filters(old: Subscription, new: Subscription, budget: int) -> Change:
    if _is_same_filter(old.filter, new.filter):
        return Change(Relation.SAME, may_lose=False)
    before, after = usable_policy(old), _deployable(new)
    if not isinstance(after, Unusable):
        if not isinstance(before, Unusable):
            return _with_values(_compare(before, after, budget), before, after, budget)
        if before.as_written:
            return _rewrite(_compare(before.as_written, after, budget))
    sides = {"old": before, "new": after}.items()
    notes = [f"{side}: {each.error}" for side, each in sides if isinstance(each, Unusable)]
    if isinstance(before, Unusable) and before.is_refused and not isinstance(after, Unusable):
        return Change(Relation.REPAIRED, may_lose=False, notes=tuple(notes))
    if after is None:
        return Change(
            Relation.WIDER, may_lose=False, notes=(*notes, "its filter policy is removed")
        )
    return Change(Relation.UNKNOWN, notes=tuple(notes))


def _rewrite(as_written: Change) -> Change:
    """Of an old policy that has a meaning, but is too large to have been deployed."""
    note = (
        "SNS would refuse the old policy for its size; "
        f"compared as written, the relation is `{as_written.relation}`"
    )
    if as_written.relation is Relation.SAME:
        return as_written.noting(note)
    if as_written.lost:
        note += f", and the new one stops {json_line(as_written.lost.as_request())}"
    return Change(Relation.REPAIRED, may_lose=False, notes=(note,))


def _is_same_filter(old: Filter, new: Filter) -> bool:
    return fingerprints.of_filter(old) == fingerprints.of_filter(new)


def _deployable(new: Subscription) -> Policy | Unusable | None:
    policy = usable_policy(new)
    if isinstance(policy, Unusable) and policy.is_refused:
        raise policy.error
    return policy


def _unpaired(pair: Pair, budget: int) -> Change:
    subscription = pair.new or pair.old
    assert subscription
    relation, verb = (Relation.ADDED, "gained") if pair.new else (Relation.REMOVED, "lost")
    policy = _deployable(subscription) if pair.new else usable_policy(subscription)
    if blocked := blockage(subscription):
        return Change(relation, may_lose=False, notes=(blocked.text,))
    if isinstance(policy, Unusable):
        note = f"could not tell whether messages are {verb}: {policy.error}"
        return Change(relation, may_lose=not pair.new, notes=(note,))
    prover = Prover()
    example = prover.find([policy], [], Budget(budget))
    values = values_only_in(policy, None, prover, Budget(budget)) if example.witness else ()
    notes = tuple(_open(verb, example))
    if pair.new:
        return Change(relation, None, example.witness, False, notes, gained_values=values)
    may_lose = not example.is_impossible
    return Change(relation, example.witness, None, may_lose, notes, lost_values=values)


def _with_too_many_attributes(old: Subscription, budget: int) -> Message | None:
    policy = usable_policy(old)
    if isinstance(policy, Unusable):
        return None
    if message := Prover().find([policy], [], Budget(budget)).witness:
        taken = {*message.attributes, *(x.path for x in (policy.conditions if policy else ()))}
        names = (name for number in count(1) if (name := f"a{number}") not in taken)
        more = islice(names, max(0, MAX_RAW_ATTRIBUTES + 1 - len(message.attributes)))
        message.attributes = {
            **message.attributes,
            **{n: typed_attribute("String", "x") for n in more},
        }
    return message


def _drops_scope(old: Subscription, new: Subscription) -> bool:
    was_given, is_given = (as_written(each.filter)[1] is not None for each in (old, new))
    is_of_templates = all(
        x.topic and not is_deployed(x) and "_" not in x.filter.scope_option for x in (old, new)
    )
    return was_given and not is_given and is_of_templates and new.filter.text is not None


def _pairing_notes(pair: Pair, added: Mapping[str, Sequence[Subscription]]) -> Iterator[str]:
    old, new, by_endpoint = pair
    if old and new and by_endpoint:
        endpoints = dict.fromkeys(masked_endpoint(each.endpoint or "") for each in (old, new))
        yield f"paired with {quoted(old.name)} by endpoint, {' and '.join(map(quoted, endpoints))}"
    elif old and not new:
        namesakes = added.get(old.address or old.name, ())
        namesake = min(namesakes, key=lambda each: each.root != old.root, default=None)
        if namesake and namesake.root != old.root:
            yield f"the one of its name in {quoted(namesake.root)} is deployed apart from it"
        elif namesake and not old.subscribed_to.is_same(namesake.subscribed_to):
            before, after = (quoted(each.subscribed_to.local_name) for each in (old, namesake))
            yield (
                f"it moves from {before} to {after}, and gets nothing more from the first; "
                "if that is one topic, give both to `--topic`"
            )
        elif any(each.root == old.root or is_deployed(old) for each, *_ in added.values()):
            yield "it may be one of the added subscriptions, but no name or endpoint says which"
