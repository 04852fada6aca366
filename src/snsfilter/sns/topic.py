"""A topic's names and settings."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self

from snsfilter.base.errors import Span
from snsfilter.sns.arn import Arn

DEFAULT_MAX_SIZE = 256 * 1024
MAX_SIZES = range(1024, 1024 * 1024 + 1)
"""What a topic's `MaximumMessageSize` may be."""
FIFO_SUFFIX = ".fifo"


@dataclass(frozen=True, slots=True)
class Topic:
    """A setting is None where the source does not show it."""

    name: str | None = None
    """What commands list it as. None when its subscriptions name no topic."""
    _: KW_ONLY
    other_names: frozenset[str] = frozenset()
    arn: Arn | None = None
    fifo: bool | None = None
    content_based_deduplication: bool | None = None
    max_size: int = DEFAULT_MAX_SIZE
    span: Span | None = field(default=None, compare=False)

    @classmethod
    def called(cls, name: str | None) -> Self:
        """All that a name alone tells: only a real name says whether the topic is FIFO."""
        arn = Arn.parse(name)
        is_fifo = bool(name and name.endswith(FIFO_SUFFIX))
        return cls(name, arn=arn, fifo=is_fifo if arn or is_fifo else None)

    def limited_to(self, max_size: int | None) -> Self:
        """With a size limit that the user gives in place of the source's."""
        return replace(self, max_size=max_size) if max_size else self

    @property
    def names(self) -> frozenset[str]:
        return self.other_names.union(str(name) for name in (self.name, self.arn) if name)
