from array import array
from collections.abc import Callable

from snsfilter._native.engine import Engine
from snsfilter.sns import Message

FOR_OBSERVER: int

class Observer:
    def add_message(self, message: Message) -> None: ...

class Block:
    @property
    def text(self) -> bytes | memoryview: ...
    @property
    def stop(self) -> int: ...
    def piece(self, start: int, end: int) -> bytes | None: ...
    def seek(self, start: int) -> bool: ...
    def contexts(self) -> list[bytes]: ...
    def taken(self) -> list[int]: ...

class BlockReader:
    def __init__(
        self,
        engine: Engine,
        most_bytes: int,
        most_attributes: int,
        most_record_bytes: int,
        input_format: int,
        attribute_types: dict[str, str],
        no_attributes: bool,
        telling_starts: tuple[str, ...],
        selection: int,
        can_write: bool,
    ) -> None: ...
    def read(self, text: bytes | memoryview, start: int = 0) -> Block: ...
    def messages(self, text: bytes, file: str) -> list[Message] | None: ...
    def route_columns(
        self,
        bodies: memoryview,
        body_offsets: memoryview,
        attributes: memoryview,
        attribute_offsets: memoryview,
    ) -> tuple[array[int], bytes, list[int]]: ...

class Ledger:
    routed: int
    unrouted: int
    written: int
    first_context: int
    unrouted_lines: list[int]
    first_exclusive: list[tuple[int, int]]
    def __init__(
        self,
        count: int,
        measure: bool,
        counterparts: list[int] | None,
        selection: int,
        buffers: list[bytearray],
        observer: Observer | None,
    ) -> None: ...
    def take(
        self,
        block: Block,
        start: int,
        line: int,
        within: int,
        verdicts: bytes,
        due: int,
        on_due: Callable[[int, int, int, int], int],
        wanted_faults: int,
        most_lines: int,
    ) -> tuple[int, int] | None: ...
    def totals(self) -> tuple[list[int], list[int], list[int], dict[int, dict[int, int]]]: ...
