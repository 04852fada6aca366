"""The tests that a policy can apply to the values at one path."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

from snsfilter.base.addresses import BITS, Address


@dataclass(frozen=True, slots=True)
class Equals:
    text: str


@dataclass(frozen=True, slots=True)
class EqualsNumber:
    """Holds an `int` wherever a double would lose digits."""

    number: int | float


@dataclass(frozen=True, slots=True)
class EqualsKeyword:
    """Apart from `EqualsNumber` because Python takes `True` for 1."""

    keyword: bool | None


@dataclass(frozen=True, slots=True)
class EqualsAddress:
    """A string literal that is an IP address, and so matches any spelling of that address."""

    text: str
    address: Address


@dataclass(frozen=True, slots=True)
class EqualsIgnoreCase:
    text: str


@dataclass(frozen=True, slots=True)
class Prefix:
    text: str
    ignore_case: bool = False


@dataclass(frozen=True, slots=True)
class Suffix:
    text: str
    ignore_case: bool = False


@dataclass(frozen=True, slots=True)
class Wildcard:
    """The unescaped literals around the stars: `a*b*` is `("a", "b", "")`."""

    parts: tuple[str, ...]

    @property
    def stars(self) -> int:
        return len(self.parts) - 1


@dataclass(frozen=True, slots=True)
class Numeric:
    """A range of doubles. `=` has both bounds equal and included; a missing bound is infinite."""

    low: float = -inf
    high: float = inf
    includes_low: bool = False
    includes_high: bool = False


@dataclass(frozen=True, slots=True)
class Cidr:
    """A block of addresses, from `network` (host bits cleared) to `last`."""

    network: Address
    mask_bits: int

    @property
    def last(self) -> int:
        return self.network.number | (1 << BITS[6] - self.mask_bits) - 1


@dataclass(frozen=True, slots=True)
class Exists:
    present: bool


Excludable = Equals | EqualsNumber | EqualsIgnoreCase | Prefix | Suffix | Wildcard


@dataclass(frozen=True, slots=True)
class AnythingBut:
    """Accepts a value that none of `excluded`, which are all of one kind, accepts."""

    excluded: tuple[Excludable, ...]


Matcher = Excludable | EqualsKeyword | EqualsAddress | Numeric | Cidr | Exists | AnythingBut


def operands(matcher: Matcher) -> tuple[Matcher, ...]:
    """What an `anything-but` excludes. Any other alternative stands for itself."""
    return matcher.excluded if isinstance(matcher, AnythingBut) else (matcher,)
