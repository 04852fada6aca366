"""The changes that would cut a topic's bill, largest first. All can be made together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum

from snsfilter.base.text import counted, listed
from snsfilter.cost.advice import Advice
from snsfilter.cost.bill import publish_line, total
from snsfilter.cost.payoff import Payoff
from snsfilter.cost.scenario import Scenario
from snsfilter.sns.publish import MAX_BATCH_ENTRIES


class SavingKind(StrEnum):
    ATTRIBUTES = "filter-on-attributes"
    NO_FILTER = "remove-filter"
    BATCHES = "publish-in-batches"


@dataclass(frozen=True, slots=True)
class Saving:
    kind: SavingKind
    change: str
    monthly_usd: Decimal
    subscriptions: tuple[str, ...] = ()


def savings(
    scenario: Scenario, payoffs: Sequence[Payoff], advice: Sequence[Advice]
) -> tuple[Saving, ...]:
    advised = {each.subscription for each in advice}
    found = [
        *_on_attributes(advice),
        *_without_filters([each for each in payoffs if each.name not in advised]),
        *_in_batches(scenario),
    ]
    worthwhile = (each for each in found if each.monthly_usd > 0)
    return tuple(sorted(worthwhile, key=lambda each: -each.monthly_usd))


def _on_attributes(advice: Sequence[Advice]) -> Iterator[Saving]:
    """Policies that need the same new attributes are one change for the publisher."""
    groups: defaultdict[tuple[str, ...], list[Advice]] = defaultdict(list)
    for each in advice:
        groups[tuple(sorted(a.name for a in each.attributes if not a.carried))].append(each)
    for needed, group in groups.items():
        names = tuple(each.subscription for each in group)
        whom = _whom(names)
        change = f"Filter {whom} on attributes that the samples already carry"
        if needed:
            kind = "attributes" if needed[1:] else "an attribute"
            change = f"Send {listed(needed)} as {kind}, and filter {whom} on attributes"
        amount = total(each.monthly_saving_usd for each in group)
        yield Saving(SavingKind.ATTRIBUTES, change, amount, names)


def _without_filters(payoffs: Sequence[Payoff]) -> Iterator[Saving]:
    losing = {each.name: each.loss_usd for each in payoffs if each.loss_usd and not each.is_close}
    if names := tuple(losing):
        change = (
            f"Filter in the consumer, not in SNS, for {_whom(names)}: "
            "the scan costs more than the deliveries"
        )
        yield Saving(SavingKind.NO_FILTER, change, total(losing.values()), names)


def _in_batches(scenario: Scenario) -> Iterator[Saving]:
    if not scenario.is_fifo:
        batched = replace(scenario.settings, batch_size=MAX_BATCH_ENTRIES)
        amount = publish_line(scenario).usd - publish_line(replace(scenario, settings=batched)).usd
        change = f"Publish in batches of {MAX_BATCH_ENTRIES}, with PublishBatch"
        yield Saving(SavingKind.BATCHES, change, amount)


def _whom(names: Sequence[str]) -> str:
    return listed(names) if len(names) == 1 else counted(len(names), "subscription")
