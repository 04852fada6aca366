"""Offer a free attribute policy in place of a body policy, where it means the same."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate, combinations
from typing import Any

from snsfilter.base.errors import PolicyError
from snsfilter.base.text import counted, listed, quoted
from snsfilter.cost.attribute_names import Mirror, Mirrors
from snsfilter.cost.payoff import Payoff
from snsfilter.cost.scenario import Scenario, is_partly_known, scope_of
from snsfilter.policy import Condition, Policy, Scope
from snsfilter.policy.decode import decode
from snsfilter.policy.matchers import Exists, Matcher
from snsfilter.policy.printer import print_matchers
from snsfilter.samples.survey import Survey, as_attribute, body_values
from snsfilter.sns.delivery import MAX_RAW_ATTRIBUTES, is_raw_queue

HOW_TO_SEND = (
    "Send a string as a String and a number as a Number, and leave the attribute out when the body "
    "has no such field. Send a String.Array, with the values as a JSON array, when there are "
    "several, or one is true, false, null or empty, or has a quote, backslash, control character "
    "or emoji. Start sending it before you change the policy. One malformed attribute makes every "
    "attribute policy drop the message."
)
_ABSENT = Exists(False)


@dataclass(frozen=True, slots=True)
class Advice:
    """An attribute policy that delivers the same messages, while the `conditions` hold."""

    subscription: str
    policy: Mapping[str, Any]
    attributes: tuple[Mirror, ...]
    conditions: tuple[str, ...]
    monthly_saving_usd: Decimal

    def attributes_for(self, body: str | bytes) -> dict[str, dict[str, str]]:
        """What the publisher must add to `MessageAttributes` for this body."""
        names = {mirror.path: mirror.name for mirror in self.attributes}
        return {names[path]: as_attribute(v) for path, v in body_values(body, names).items()}


@dataclass(frozen=True, slots=True)
class Withheld:
    subscription: str
    reason: str


class _MeaningWouldChange(Exception):
    pass


def advise(scenario: Scenario, payoffs: Sequence[Payoff]) -> Iterator[Advice | Withheld]:
    """An answer for each body policy. All the advice can be followed together."""
    if not scenario.scanners:
        return
    adviser = _Adviser(scenario)
    for subscription, payoff in zip(scenario.subscriptions, payoffs, strict=True):
        if payoff.scope is not Scope.BODY:
            continue
        if is_partly_known(subscription) or subscription.policy is None:
            yield Withheld(payoff.name, "the policy is not fully known before it is deployed")
            continue
        try:
            yield adviser.convert(subscription.policy, payoff)
        except _MeaningWouldChange as reason:
            yield Withheld(payoff.name, str(reason))


class _Adviser:
    def __init__(self, scenario: Scenario) -> None:
        matchers: dict[Scope, dict[str, list[Matcher]]] = {s: defaultdict(list) for s in Scope}
        self._stirred_by_any: list[str] = []
        for each in scenario.billed:
            policy = None if is_partly_known(each) else each.policy
            for condition in policy.conditions if policy else ():
                matchers[Scope(each.scope)][condition.path] += condition.matchers
            if scope_of(each) is Scope.ATTRIBUTES and (not policy or _matches_absence(policy)):
                self._stirred_by_any.append(each.name)
        self._survey = Survey(scenario.traffic.examples, matchers[Scope.BODY])
        self._room = scenario.topic.max_size - self._survey.largest_bytes
        chooser = Mirrors(self._survey, matchers[Scope.ATTRIBUTES])
        self._mirrors = {p: chooser.choose(p, found) for p, found in matchers[Scope.BODY].items()}
        self._raw_queues = [
            each.name
            for each in scenario.subscriptions
            if is_raw_queue(each)
            or (each.raw_delivery and each.protocol is None)  # It may be a queue.
        ]
        self._read_by_policies = frozenset(matchers[Scope.ATTRIBUTES])
        self._added: set[Mirror] = set()

    def convert(self, policy: Policy, payoff: Payoff) -> Advice:
        mirrors = {each.path: self._mirrors[each.path] for each in policy.conditions}
        self._check_policy(policy)
        rewritten = _rewrite(policy, {path: mirror.name for path, mirror in mirrors.items()})
        conditions = list(self._check_arrays(policy))
        if new := {mirror for mirror in mirrors.values() if not mirror.carried}:
            conditions += self._check_additions(self._added | new)
        self._added |= new
        attributes = tuple(mirrors.values())
        return Advice(payoff.name, rewritten, attributes, tuple(conditions), payoff.scan_usd)

    def _check_policy(self, policy: Policy) -> None:
        if _matches_absence(policy):
            raise _MeaningWouldChange(
                "`exists: false` lets it match a body with none of its keys, and a message with "
                "no attributes matches no attribute policy"
            )
        for condition in policy.conditions:
            if "\\" in json.dumps(print_matchers(condition.matchers), ensure_ascii=False):
                raise _MeaningWouldChange(
                    f"a value of {quoted(condition.path)} has a quote, backslash or control "
                    "character, which SNS does not read alike in an attribute"
                )
        if malformed := self._survey.malformed:
            raise _MeaningWouldChange(
                "an attribute policy would drop each message with a malformed attribute, "
                f"as in {counted(malformed, 'sample')}"
            )
        if self._survey.structured:
            raise _MeaningWouldChange(
                "with `MessageStructure=json` each protocol has its own body, but not its own "
                "attributes"
            )

    def _check_arrays(self, policy: Policy) -> Iterator[str]:
        """Keys under one array must hold in one element, and attributes have no elements."""
        for parent, paths in _shared_parents(policy).items():
            keys = " and ".join(map(quoted, paths))
            if parent in self._survey.array_paths:
                raise _MeaningWouldChange(
                    f"{keys} must hold in the same element of the array {quoted(parent)}"
                )
            if not any(self._survey.fields[path] for path in paths):
                raise _MeaningWouldChange(
                    f"{keys} must hold in the same element if {quoted(parent)} is an array, "
                    "and no sample shows that it is not"
                )
            samples = counted(self._survey.count, "sample")
            yield f"{quoted(parent)} is never an array, as in the {samples} checked"

    def _check_additions(self, added: set[Mirror]) -> Iterator[str]:
        """New attributes reach every subscription of the topic."""
        survey = self._survey
        if self._stirred_by_any and (survey.some_have_none or not survey.shows_attributes):
            raise _MeaningWouldChange(
                f"new attributes could change what {listed(self._stirred_by_any)} receives, since "
                "`exists: false` matches only a message that has some attribute"
            )
        if sum(mirror.largest_bytes for mirror in added) > self._room:
            raise _MeaningWouldChange("new attributes could push a message past the size limit")
        if self._raw_queues:
            names = {mirror.name for mirror in added}
            sent = survey.name_sets if survey.shows_attributes else {self._read_by_policies}
            most = max(len(names | others) for others in sent)
            queues = f"raw delivery to {listed(self._raw_queues)}"
            if most > MAX_RAW_ATTRIBUTES:
                raise _MeaningWouldChange(
                    f"a message could have {most} attributes, and {queues} loses one with more "
                    f"than {MAX_RAW_ATTRIBUTES}"
                )
            yield f"no message has over {MAX_RAW_ATTRIBUTES} attributes, the limit of {queues}"


def _matches_absence(policy: Policy) -> bool:
    return any(all(_ABSENT in each.matchers for each in clause) for clause in policy.clauses)


def _shared_parents(policy: Policy) -> dict[str, tuple[str, str]]:
    """Each path that two keys of one clause both pass through."""
    shared = {}
    for clause in policy.clauses:
        paths = [each.path for each in clause if set(each.matchers) != {_ABSENT}]
        for pair in combinations(paths, 2):
            ours, theirs = (accumulate(path.split("."), "{}.{}".format) for path in pair)
            for parent, other in zip(ours, theirs, strict=False):
                if parent != other:
                    break
                shared[parent] = pair
    return shared


def _rewrite(policy: Policy, names: Mapping[str, str]) -> dict[str, Any]:
    document = _flatten(decode(policy.text), "", names)
    wanted = {
        frozenset(Condition(names[each.path], each.matchers) for each in clause)
        for clause in policy.clauses
    }
    try:
        rewritten = Policy.parse(document, Scope.ATTRIBUTES)
    except PolicyError as error:
        raise _MeaningWouldChange(f"SNS would refuse the flat policy: {error.problem}") from None
    if set(map(frozenset, rewritten.clauses)) != wanted:
        raise _MeaningWouldChange("its `$or`s cannot be written without nesting")
    return document


def _flatten(document: Any, prefix: str, names: Mapping[str, str]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in document.items():
        if key == "$or":
            flat[key] = [_flatten(branch, prefix, names) for branch in value]
        elif isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.", names)
        else:
            flat[names[prefix + key]] = value
    return flat
