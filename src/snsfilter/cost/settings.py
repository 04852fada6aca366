"""What an estimate assumes where AWS leaves billing open, and about publishers and consumers."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

from snsfilter.base import units
from snsfilter.base.errors import InputError
from snsfilter.sns.publish import MAX_BATCH_ENTRIES

CHUNK_BYTES = 65_536


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    binary_units: bool = False
    """A KB is 1,024 bytes and a GB 2^30, not 1,000 and 10^9."""
    minimum_bytes: int | None = None
    """The least that a scanned message is billed as. None is 1 KB."""
    round_up: bool = False
    """A scanned message is billed in whole KB."""
    scan_attributes: bool = False
    """Attributes count as scanned bytes."""
    scan_once: bool = False
    """A message is billed once, not once for each body-scope subscription."""
    free_tier: bool = False
    """The account's free requests go to this topic."""
    batch_size: int | None = None
    """Messages in a Publish call. None is what CloudWatch shows, or else 1."""
    sqs_batch_size: int = 1
    """Messages that a queue's consumer receives and deletes in a call."""
    lambda_mb: int = 128
    lambda_ms: int = 100
    transfer_price: Decimal | None = None
    """Dollars for each GB delivered. None leaves data transfer unpriced."""
    sms_price: Decimal | None = None
    """Dollars for each text message. None leaves SMS unpriced."""
    archive_days: int | None = None
    """How long a FIFO topic's archive keeps messages, in place of what the source says."""

    def __post_init__(self) -> None:
        for batch in (self.batch_size, self.sqs_batch_size):
            if batch is not None and not 1 <= batch <= MAX_BATCH_ENTRIES:
                raise InputError(f"a batch holds 1 to {MAX_BATCH_ENTRIES} messages, not {batch}")
        if min(self.minimum_bytes or 0, self.lambda_mb, self.lambda_ms, self.archive_days or 0) < 0:
            raise InputError("a size or a time cannot be negative")
        for name in ("transfer_price", "sms_price"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, units.price(given))

    @property
    def kilobyte(self) -> int:
        return 1024 if self.binary_units else 1000

    @property
    def gigabyte(self) -> int:
        return self.kilobyte**3

    @property
    def minimum(self) -> int:
        return self.kilobyte if self.minimum_bytes is None else self.minimum_bytes

    def scanned_bytes(self, size: int) -> int:
        """What one scan of one message is billed as."""
        return max(self.minimum, size + -size % self.kilobyte if self.round_up else size)


def chunks(size: int) -> int:
    """Each started 64 KB is one request, or one delivery."""
    return max(1, -(-size // CHUNK_BYTES))
