"""The tests that a policy can apply to the values at one path."""

from __future__ import annotations

from math import inf

from msgspec import Struct

from snsfilter.base.addresses import BITS, Address


class Equals(Struct, frozen=True):
    text: str


class EqualsNumber(Struct, frozen=True):
    """Holds an `int` wherever a double would lose digits."""

    number: int | float


class EqualsKeyword(Struct, frozen=True):
    """Apart from `EqualsNumber` because Python takes `True` for 1."""

    keyword: bool | None


class EqualsAddress(Struct, frozen=True):
    """A string literal that is an IP address, and so matches any spelling of that address."""

    text: str
    address: Address


class EqualsIgnoreCase(Struct, frozen=True):
    text: str


class Prefix(Struct, frozen=True):
    text: str
    ignore_case: bool = False


class Suffix(Struct, frozen=True):
    text: str
    ignore_case: bool = False


class Wildcard(Struct, frozen=True):
    """The unescaped literals around the stars: `a*b*` is `("a", "b", "")`."""

    parts: tuple[str, ...]

    @property
    def stars(self) -> int:
        return len(self.parts) - 1


class Numeric(Struct, frozen=True):
    """A range of doubles. `=` has both bounds equal and included; a missing bound is infinite."""

    low: float = -inf
    high: float = inf
    includes_low: bool = False
    includes_high: bool = False


class Cidr(Struct, frozen=True):
    """A block of addresses, from `network` (host bits cleared) to `last`."""

    network: Address
    mask_bits: int

    @property
    def last(self) -> int:
        return self.network.number | (1 << BITS[6] - self.mask_bits) - 1


class Exists(Struct, frozen=True):
    present: bool


Excludable = Equals | EqualsNumber | EqualsIgnoreCase | Prefix | Suffix | Wildcard


class AnythingBut(Struct, frozen=True):
    """Accepts a value that none of `excluded`, which are all of one kind, accepts."""

    excluded: tuple[Excludable, ...]


Matcher = Excludable | EqualsKeyword | EqualsAddress | Numeric | Cidr | Exists | AnythingBut


def operands(matcher: Matcher) -> tuple[Matcher, ...]:
    """What an `anything-but` excludes. Any other alternative stands for itself."""
    return matcher.excluded if isinstance(matcher, AnythingBut) else (matcher,)
