"""A month of traffic, in the one shape that a guess, samples and CloudWatch all give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from snsfilter.base import units
from snsfilter.base.errors import InputError
from snsfilter.base.units import Quantity
from snsfilter.sns import Message
from snsfilter.sns.topic import MAX_SIZES

LARGEST_MESSAGE = MAX_SIZES[-1]

Sizes = Mapping[int, int]
"""How many messages have each size, in bytes."""
Measure = Callable[[int], int | Decimal]
"""How much of something one message of a given size uses."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Traffic:
    """The histograms hold what was seen; `monthly` scales them to `monthly_messages`."""

    monthly_messages: Decimal
    sizes: Sizes
    """With attributes, as Publish counts a message."""
    body_sizes: Sizes
    assumptions: tuple[str, ...]
    delivered: Mapping[str, Sizes] | None = None
    """For samples: the sizes of those that each subscription receives."""
    examples: Sequence[Message] = ()
    """For samples: the first of them, which the advice is checked against."""
    max_size: int | None = None
    """For samples: the size limit that they were routed under."""
    match_rates: Mapping[str | None, Decimal] = field(default_factory=dict)
    """As given: by subscription, and under None for every other one with a policy."""
    batch_size: Decimal = Decimal(1)
    sizes_vary_unseen: bool = False
    """The histograms have the right mean, but not the real spread."""

    @property
    def seen(self) -> int:
        return sum(self.sizes.values())

    @property
    def mean_size(self) -> Decimal:
        return Decimal(total(self.sizes, int)) / self.seen

    def monthly(self, sizes: Sizes, measure: Measure) -> Decimal:
        # Dividing last keeps the result exact wherever it can be.
        return total(sizes, measure) * self.monthly_messages / self.seen


def total(sizes: Sizes, measure: Measure) -> int | Decimal:
    return sum(measure(size) * count for size, count in sizes.items())


MatchRates = Quantity | Mapping[str | None, Quantity] | None
"""One rate for every subscription with a policy, or rates by name, with None for the rest."""


def guess(
    monthly_messages: Quantity, message_bytes: Quantity, *, match_rate: MatchRates = None
) -> Traffic:
    """Traffic whose messages all have one size."""
    count, size = units.count(monthly_messages), units.size(message_bytes)
    if not 1 <= size <= LARGEST_MESSAGE:
        raise InputError(f"a message has 1 to {LARGEST_MESSAGE:,} bytes, not {size:,}")
    return Traffic(
        monthly_messages=Decimal(count),
        sizes={size: 1},
        body_sizes={size: 1},
        match_rates=parse_match_rates(match_rate),
        assumptions=(f"Traffic is a guess: {count:,} messages a month, each of {size:,} bytes.",),
    )


def parse_match_rates(rates: MatchRates) -> dict[str | None, Decimal]:
    if rates is None:
        return {}
    by_name = rates if isinstance(rates, Mapping) else {None: rates}
    return {name: units.share(rate) for name, rate in by_name.items()}


def scale_to_month(
    count: int, monthly_messages: Quantity | None, covers: str | None
) -> tuple[Decimal, str]:
    """The monthly count, and how it follows from the `count` that was seen."""
    if monthly_messages is not None and covers is None:
        monthly = Decimal(units.count(monthly_messages))
        return monthly, f"taken as typical of {monthly:,} a month"
    if covers is not None and monthly_messages is None:
        length = units.seconds(covers)
        monthly = count * units.MONTH / length
        stretch = units.spell_seconds(length)
        return monthly, f"taken as all the traffic of {stretch}, so {monthly:,.0f} in 30 days"
    raise InputError(
        "give either `--monthly-messages N`, or the time whose whole traffic this is, "
        "as in `--covers 1h` or `--covers month`"
    )
