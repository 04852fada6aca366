from array import array
from collections.abc import Collection
from typing import Protocol

from snsfilter._native.engine import Engine
from snsfilter.sns import Message

FOR_OBSERVER: int

class Observer:
    protocols: Collection[str | None]
    def add_message(self, message: Message) -> None: ...

class Block:
    @property
    def text(self) -> bytes | memoryview: ...
    @property
    def stop(self) -> int: ...
    def piece(self, start: int, end: int) -> bytes | None: ...
    def seek(self, start: int) -> bool: ...
    def context(self, number: int) -> bytes: ...
    def taken(self, number: int) -> int: ...

class Judge(Protocol):
    def verdict_on(self, context: int, /) -> int: ...
    def refuse(self, context: int, line: int, /) -> None: ...
    def keep(self, start: int, end: int, index: int, line: int, /) -> int: ...

class BlockReader:
    def __init__(
        self,
        engine: Engine,
        most_bytes: int,
        most_raw_attributes: int,
        text_keys: list[str],
        subscribers: list[tuple[int, bool, int]],
        most_record_bytes: int,
        input_format: int,
        attribute_types: dict[str, str],
        no_attributes: bool,
        telling_starts: tuple[str, ...],
        selection: int,
        can_write: bool,
        envelope_topic: str,
        unknown_topic: str,
        are_observed: list[bool],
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
        reader: BlockReader,
        measure: bool,
        counterparts: list[int] | None,
        buffers: list[bytearray],
        observer: Observer | None,
    ) -> None: ...
    def take(
        self,
        block: Block,
        start: int,
        line: int,
        within: int,
        due: int,
        most_lines: int,
        judge: Judge,
    ) -> tuple[int, int] | None: ...
    def totals(self) -> tuple[list[int], list[int], list[int], dict[int, dict[int, int]]]: ...
