"""What an edit does to the monthly bill."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct

from snsfilter.base.errors import InputError
from snsfilter.base.text import listed, quoted
from snsfilter.base.unknown import Unknown
from snsfilter.cost import bill
from snsfilter.cost.estimation import totals
from snsfilter.cost.payoff import Basis, payoffs
from snsfilter.cost.scenario import Scenario
from snsfilter.sns import Subscription, Topic


class Side(NamedTuple):
    """One version of a topic."""

    topic: Topic
    subscriptions: Sequence[Subscription]


class TopicEdit(NamedTuple):
    old: Side
    new: Side


class BillChange(Struct, frozen=True):
    """Of the topics that an edit touches in one environment. None if one cannot be priced."""

    environment: str
    monthly_usd: Decimal | None
    notes: tuple[str, ...] = ()


def topic_edits(
    old: Mapping[Topic, Sequence[Subscription]],
    new: Mapping[Topic, Sequence[Subscription]],
    pairs: Iterable[tuple[Topic, Topic]],
) -> Iterator[TopicEdit]:
    """The topics whose bill may differ. Publishers go on publishing to one that only a side has."""
    for before, after in pairs:
        # A Region that only one side shows is the other's too.
        arn = before.arn or after.arn
        was, now = (
            Side(replace(topic, arn=topic.arn or arn), side.get(topic, ()))
            for topic, side in ((before, old), (after, new))
        )
        if _settings(was) != _settings(now):
            yield TopicEdit(_priceable(was, now), _priceable(now, was))


def _settings(side: Side) -> tuple[object, ...]:
    topic = side.topic
    region = topic.arn and topic.arn.region
    subscriptions = Counter(map(_billed_as, side.subscriptions))
    return bool(topic.fifo), _archive(topic), topic.max_size, region, subscriptions


def _billed_as(each: Subscription) -> tuple[object, ...]:
    delivery = each.protocol, each.raw_delivery, each.confirmed, bool(each.unreachable)
    return str(each.filter.text), str(each.filter.scope), bool(each.unknown_existence), *delivery


def _priceable(side: Side, other: Side) -> Side:
    """A policy that cannot be priced costs the same on both sides while it stays as it is."""
    unchanged, kept = Counter(map(_billed_as, other.subscriptions)), []
    for each in side.subscriptions:
        if each.filter.is_usable or not unchanged[_billed_as(each)]:
            kept.append(each)
        else:
            unchanged[_billed_as(each)] -= 1
    return Side(side.topic, kept)


def bill_change(
    environment: str,
    edits: Iterable[TopicEdit],
    scenario_of: Callable[[Side, TopicEdit], Scenario],
    unread_files: Sequence[str] = (),
) -> BillChange:
    """`scenario_of` raises `InputError` for a side that cannot be priced."""
    change = Decimal(0)
    notes: list[str] = []
    gaps = [f"the edit to {listed(unread_files)} was not read"] if unread_files else []
    for edit in edits:
        try:
            old, new = (scenario_of(side, edit) for side in edit)
            _check_archives(old, new)
            change += totals(new).total_usd - totals(old).total_usd
        except InputError as error:
            return BillChange(environment, None, (str(error),))
        for scenario, other in ((old, edit.new), (new, edit.old)):
            edited = _edited(scenario, other)
            notes += _doubts(scenario, {each.name for each in edited})
            gaps += (
                f"{quoted(each.name)} is counted once, but {each.unknown_existence}"
                for each in edited
                if each.unknown_existence
            )
    # With a gap, a sum of 0 would read as an all-clear.
    usd = change if change or not gaps else None
    return BillChange(environment, usd, tuple(dict.fromkeys([*gaps, *notes])))


def _edited(scenario: Scenario, other: Side) -> list[Subscription]:
    unchanged = {(each.name, _billed_as(each)) for each in other.subscriptions}
    return [s for s in scenario.subscriptions if (s.name, _billed_as(s)) not in unchanged]


def _check_archives(old: Scenario, new: Scenario) -> None:
    """An archive can be most of a bill, so one that cannot be priced must stay as it is."""
    if _archive(old.topic) == _archive(new.topic):
        return
    name = quoted(str(new.topic.name))
    for each in (old, new):
        if isinstance(policy := each.topic.archive_policy, Unknown):
            raise InputError(f"the archive policy of {name} is not known: {policy}")
        if each.is_fifo and each.archive_days and (item := bill.missing_archive_price(each)):
            raise InputError(f"the archive of {name} changes, and the price file has no `{item}`")


def _archive(topic: Topic) -> str | None:
    policy = topic.archive_policy
    return policy.expression or policy.reason if isinstance(policy, Unknown) else policy


def _doubts(scenario: Scenario, edited: Container[str]) -> Iterator[str]:
    """What the figure leaves out or assumes about the `edited` subscriptions."""
    assumed = [
        each.name
        for each in payoffs(scenario, bill.lines(scenario))
        if each.name in edited and each.match_rate.basis is Basis.ASSUMED and each.delivery_usd
    ]
    if assumed and not scenario.is_fifo:
        yield f"every message is taken to match {listed(assumed)} (`--samples`, `--match-rate`)"
    for omission in bill.omissions(scenario):
        if names := [name for name in omission.subscriptions if name in edited]:
            yield f"deliveries to {listed(names)} are not priced: {omission.reason}"
