"""IP addresses as SNS reads them."""

from __future__ import annotations

import re
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

BITS = {4: 32, 6: 128}

_V4_SHAPE = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
_V6_SHAPE = re.compile(r"[0-9a-fA-F]*:[0-9a-fA-F:]*")


class Address(NamedTuple):
    """`number` has 128 bits. IPv4 fills the top 32, since an IPv4 range also tests IPv6 values."""

    version: int
    number: int

    def __str__(self) -> str:
        if self.version == 4:
            return str(IPv4Address(self.number >> 96))
        # Newer Pythons print IPv4-mapped addresses with a dotted tail, which SNS does not read.
        if self.number >> 32 == 0xFFFF:
            return f"::ffff:{self.number >> 16 & 0xFFFF:x}:{self.number & 0xFFFF:x}"
        return str(IPv6Address(self.number))


def looks_like_address(text: str) -> bool:
    return bool(_V4_SHAPE.fullmatch(text) or _V6_SHAPE.fullmatch(text))


def parse_address(text: str) -> Address | None:
    """Unlike `ipaddress`, SNS takes leading zeros in IPv4, and no zone or dotted tail in IPv6."""
    try:
        if _V4_SHAPE.fullmatch(text):
            return Address(4, int.from_bytes(bytes(map(int, text.split(".")))) << 96)
        if _V6_SHAPE.fullmatch(text):
            return Address(6, int(IPv6Address(text)))
    except ValueError:
        pass
    return None
