"""What a result rests on: files that were not read, variables not used, and assumptions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from snsfilter.base.text import listed
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription
from snsfilter.sources.inventory import Inventory


def caveats(inventory: Inventory, used: Sequence[Subscription]) -> Iterator[str]:
    for error in inventory.skipped:
        yield f"left out, though it may hold subscriptions: {error}"
    yield from unused(inventory.unused_variables)
    yield from _assumed(
        "may not exist, and is counted", {s.name: s.unknown_existence for s in used}
    )
    yield from _assumed(
        "is taken to have no raw delivery", {s.name: s.unknown_raw_delivery for s in used}
    )


def unused(variables: Sequence[str]) -> Iterator[str]:
    if variables:
        yield f"no subscription depends on {listed(variables)}; check the variable's spelling"


def _assumed(assumption: str, doubts: Mapping[str, Unknown | None]) -> Iterator[str]:
    """One line for each reason."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, doubt in doubts.items():
        if doubt:
            names[str(doubt)].append(name)
    for reason, sharing in names.items():
        subject = f"each of {listed(sharing)}" if len(sharing) > 1 else listed(sharing)
        yield f"{subject} {assumption}: {reason}"
