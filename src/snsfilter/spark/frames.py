"""Add the matching subscriptions to a DataFrame of messages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import orjson
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import ArrayType, BinaryType, DataType, StringType, StructField, StructType

from snsfilter.base.attributes import Attributes
from snsfilter.base.errors import InputError
from snsfilter.base.extras import require_extra
from snsfilter.base.text import listed, quoted
from snsfilter.policy import Policy, Scope
from snsfilter.router import Router
from snsfilter.sns import Subscription
from snsfilter.traffic import Reader
from snsfilter.traffic.native import block_reader

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def with_subscriptions(
    messages: DataFrame,
    subscriptions: Router | Mapping[str, Policy | None] | Iterable[Subscription],
    *,
    body: str = "Message",
    attributes: str | None = "MessageAttributes",
    output: str = "subscriptions",
) -> DataFrame:
    """`messages` with one more column: the names that match each row, or null for a null body.

    The `body` column holds strings or bytes. The `attributes` column holds a struct, a map or JSON
    text, in boto3's shape or the envelope's; pass None when the messages have no attributes.
    """
    require_extra("spark", "Spark's `mapInArrow`", "pandas")
    router = subscriptions if isinstance(subscriptions, Router) else Router(subscriptions)
    if not isinstance(_type_of(messages, body, "body"), StringType | BinaryType):
        raise InputError(f"the column {quoted(body)} must hold each body as a string or as bytes")
    if output.lower() in map(str.lower, messages.columns):
        raise InputError(f"there already is a column {quoted(output)}; name another with `output`")
    is_read = any(p and p.filters and p.scope is Scope.ATTRIBUTES for p in router.policies)
    # Attributes count towards a topic's size limit, and towards the limit on raw delivery.
    is_read |= attributes in messages.columns and not isinstance(subscriptions, Mapping)
    texts = _as_json(messages, attributes) if attributes and is_read else functions.lit(None)
    # The attributes travel in the place of the new column, and the task swaps the two.
    staged = messages.withColumn(output, texts.cast("string"))
    schema = StructType([*messages.schema, StructField(output, ArrayType(StringType()))])
    route = partial(_route_batches, router, messages.columns.index(body), schema.names)
    # `mapInArrow` cannot take a column with a dot in its name.
    return staged.toDF(*(f"_{index}" for index in range(len(schema)))).mapInArrow(route, schema)


def _type_of(messages: DataFrame, name: str, argument: str) -> DataType:
    if name not in messages.columns:
        hint = ", or pass None if the messages had none" if argument == "attributes" else ""
        raise InputError(
            f"there is no column {quoted(name)} among {listed(messages.columns, 20)}; "
            f"name one with `{argument}`{hint}"
        )
    return messages.schema[name].dataType


def _as_json(messages: DataFrame, name: str) -> Column:
    """One shape for all three. A struct has a null field for each attribute that a row lacks."""
    is_text = isinstance(_type_of(messages, name, "attributes"), StringType)
    column = messages[messages.columns.index(name)]
    return column if is_text else functions.to_json(column, {"ignoreNullFields": "true"})


def _route_batches(
    router: Router, body_index: int, headings: list[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Runs once in each task, which builds the router as it unpickles it."""
    fanout = router.fanout
    reader = block_reader(Reader(), router, fanout.plain_limits, fanout.subscriptions)
    for batch in batches:
        *columns, texts = batch.columns
        bodies = columns[body_index]
        ends, indexes, handed_over = reader.route_columns(*_packed(bodies), *_packed(texts))
        names = pa.array(router.names, texts.type).take(_wrapped(pa.uint32(), indexes))
        offsets = _wrapped(pa.int64(), ends).cast(pa.int32())
        matches = pa.ListArray.from_arrays(offsets, names, mask=bodies.is_null())
        if handed_over:
            rows = matches.to_pylist()
            for row in handed_over:
                if (body := bodies[row].cast(pa.large_binary()).as_py()) is not None:
                    rows[row] = router.route(body, _attributes(texts[row].as_py()))
            matches = pa.array(rows, matches.type)
        yield pa.RecordBatch.from_arrays([*columns, matches], names=headings)


def _packed(column: pa.Array) -> tuple[memoryview, memoryview]:
    """The bytes of a column's values, and their 64-bit offsets. A null is empty."""
    wide = (column.fill_null("") if column.null_count else column).cast(pa.large_binary())
    _, offsets, data = wide.buffers()
    starts = memoryview(offsets.slice(8 * wide.offset, 8 * (len(wide) + 1))).cast("q")
    return memoryview(data or b"").cast("B"), starts


def _wrapped(data_type: pa.DataType, values: ReadableBuffer) -> pa.Array:
    buffer = pa.py_buffer(values)
    return pa.Array.from_buffers(data_type, buffer.size // data_type.byte_width, [None, buffer])


def _attributes(text: str | None) -> Attributes | None:
    """A null in a map is an attribute that the row lacks, as it is in a struct."""
    attributes: Attributes | None = orjson.loads(text) if text else None
    if isinstance(attributes, dict) and None in attributes.values():
        return {name: value for name, value in attributes.items() if value is not None}
    return attributes
