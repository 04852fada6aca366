"""How much the waiting messages take, against the limit."""

from snsfilter.broker import limits
from snsfilter.sns import RequestError


def held_bytes(body: str, size: int) -> int:
    """Of a message of this size. One emoji makes Python keep four bytes for each character."""
    return size if body.isascii() else max(size, body.__sizeof__())


class Memory:
    """Whoever keeps a message adds its size to `used`, and takes it off again."""

    __slots__ = ("limit", "used")

    def __init__(self, limit: int = limits.MEMORY_BYTES) -> None:
        self.limit = limit
        self.used = 0

    def check(self, code: str, status: int) -> None:
        """Call before accepting a message, so that nothing accepted is ever dropped."""
        if self.used >= self.limit:
            raise RequestError(
                "Rate exceeded: waiting messages, archives and deduplication IDs fill the memory "
                f"limit of {self.limit:,} bytes. Delete some messages, or raise --memory-limit.",
                code,
                status,
            )
