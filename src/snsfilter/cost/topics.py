"""The bill of several topics of one account."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from msgspec import Struct

from snsfilter.cost.bill import total
from snsfilter.cost.estimation import Estimate, estimate_of
from snsfilter.cost.prices import Item
from snsfilter.cost.scenario import Scenario


class WholeBill(Struct, frozen=True):
    estimates: tuple[Estimate, ...]
    unpriced_topics: tuple[str, ...] = ()
    """Those of the source whose traffic was not given."""

    @property
    def total_usd(self) -> Decimal:
        return total(each.total_usd for each in self.estimates)

    @property
    def body_filtering_usd(self) -> Decimal:
        return total(each.body_filtering_usd for each in self.estimates)

    @property
    def avoidable_usd(self) -> Decimal:
        return total(each.avoidable_usd for each in self.estimates)


def whole_bill(scenarios: Iterable[Scenario], unpriced_topics: Iterable[str] = ()) -> WholeBill:
    """The account has each free allowance once, so a topic gets what those before it have left."""
    used: defaultdict[Item, Decimal] = defaultdict(Decimal)
    estimates = []
    for scenario in scenarios:
        prices = scenario.prices
        left = {item: max(prices[item] - amount, Decimal(0)) for item, amount in used.items()}
        prices = replace(prices, amounts={**prices.amounts, **left})
        estimates.append(estimate_of(replace(scenario, prices=prices)))
        for line in estimates[-1].lines:
            if line.allowance and line.free:
                used[line.allowance] += min(line.quantity, line.free)
    return WholeBill(tuple(estimates), tuple(unpriced_topics))
