"""The messages of an event that a program holds in memory."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import orjson

from snsfilter._native import records as native
from snsfilter.filters import FilterSet
from snsfilter.sns import Message
from snsfilter.traffic.formats import INPUT_FORMATS
from snsfilter.traffic.native import block_reader, messages_in
from snsfilter.traffic.reader import Reader


def messages(
    event: Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | bytes,
    *,
    input_format: str = "auto",
    attribute_types: Mapping[str, str] | None = None,
) -> Iterator[Message]:
    """The messages in a Lambda event, an SQS response or any other format that commands read.

    `event` is parsed JSON or its text. `attribute_types` restores what a Lambda SNS event has lost.
    """
    if isinstance(event, str):
        event = event.encode(errors="surrogatepass")
    text = event if isinstance(event, bytes) else orjson.dumps(event, default=_jsonable)
    return messages_in(text, *_readers(input_format, *(attribute_types or {}).items()))


@lru_cache(maxsize=32)
def _readers(input_format: str, *types: tuple[str, str]) -> tuple[Reader, native.BlockReader]:
    if input_format not in INPUT_FORMATS:
        raise ValueError(f"input_format must be one of {', '.join(INPUT_FORMATS)}")
    reader = Reader(input_format, dict(types))
    return reader, block_reader(reader, FilterSet({}))


def _jsonable(value: object) -> object:
    """boto3 gives a Binary attribute as bytes."""
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError
