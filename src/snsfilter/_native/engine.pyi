from collections.abc import Iterable, Sequence
from typing import Self

from snsfilter.base.attributes import Attributes
from snsfilter.sns import FilteredOut, Message
from snsfilter.tree.program import Program

VECTORS: str
HAS_NO_ATTRIBUTES: int
HAS_INVALID_ATTRIBUTES: int
HAS_INVALID_BODY: int

class Engine:
    def __new__(
        cls,
        names: tuple[str, ...],
        unfiltered: Sequence[int],
        attribute_program: Program | None,
        body_program: Program | None,
        byte_limit: int,
        attribute_limit: int,
    ) -> Self: ...
    @property
    def names(self) -> tuple[str, ...]: ...
    def route(
        self, body: str | bytes | Message, attributes: Attributes | None = None
    ) -> list[str]: ...
    def filtered_out(
        self, body: str | bytes | Message, attributes: Attributes | None = None
    ) -> dict[str, FilteredOut]: ...
    def passing(
        self, body: str | bytes, attributes: Attributes | None
    ) -> tuple[list[int], int]: ...
    def route_batch(
        self, bodies: Iterable[str | bytes], attributes: Iterable[Attributes | None] | None = None
    ) -> list[list[str]]: ...
    def _every_reason(self, faults: int) -> dict[str, FilteredOut]: ...
    def _route_indexes(
        self, bodies: Iterable[str | bytes], attributes: Iterable[Attributes | None] | None
    ) -> tuple[bytes, bytes, bytes]: ...
    def _route_packed(
        self, data: memoryview, offsets: memoryview, attributes: Iterable[Attributes | None] | None
    ) -> tuple[bytes, bytes, bytes]: ...
