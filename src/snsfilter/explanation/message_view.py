"""A message as policies of one scope see it, or the reason that they cannot read it."""

from __future__ import annotations

from functools import cached_property

import orjson
from msgspec import Struct, field

from snsfilter.base.attributes import Attributes, typed_texts
from snsfilter.base.text import quoted, shown
from snsfilter.explanation.fields import Document, all_fields, find
from snsfilter.explanation.probes import clause_router
from snsfilter.explanation.result import Cause, CauseKind
from snsfilter.policy import Clause, Scope
from snsfilter.reference import Scalar, attribute_value
from snsfilter.sns import FilteredOut

_EXCERPT = 20
_MOST_PATHS = 2_000
_SINKS_MESSAGE = "one malformed attribute fails every attribute policy, even one that omits it"


class Unreadable(Struct, frozen=True):
    """No policy of this scope can match."""

    metric: FilteredOut
    causes: tuple[Cause, ...]


class MessageView(Struct, frozen=True, dict=True):
    scope: Scope
    body: str | bytes
    attributes: Attributes | None
    document: Document
    _values: dict[str, tuple[Scalar, ...]] = field(default_factory=dict)

    def values(self, path: str) -> tuple[Scalar, ...]:
        """The distinct scalars at a path."""
        if path not in self._values:
            scalars = (found.value for found in find(self.document, path) if found.is_scalar)
            # Python takes `True` for 1, and SNS does not.
            distinct = {(isinstance(value, bool), value): value for value in scalars}
            self._values[path] = tuple(distinct.values())
        return self._values[path]

    def meets(self, clause: Clause) -> bool:
        return bool(clause_router(self.scope, clause).route(self.body, self.attributes))

    @cached_property
    def paths(self) -> list[str]:
        """The first paths that hold a value."""
        return list(dict.fromkeys(path for path, _ in all_fields(self.document)))[:_MOST_PATHS]

    @cached_property
    def inner_documents(self) -> dict[str, Document | list[object]]:
        """By path, the objects and arrays that are written as JSON text inside strings."""
        inner = ((path, decoded(value)) for path, value in all_fields(self.document))
        return {path: each for path, each in inner if isinstance(each, dict | list)}


def read(
    scope: Scope, body: str | bytes, attributes: Attributes | None
) -> MessageView | Unreadable:
    document = _read_body(body) if scope is Scope.BODY else _read_attributes(attributes)
    if isinstance(document, Unreadable):
        return document
    return MessageView(scope, body, attributes, document)


def decoded(value: object) -> object:
    """What a string holds when it is read as JSON. Any other value is returned as it is."""
    try:
        return orjson.loads(value) if isinstance(value, str) else value
    except orjson.JSONDecodeError:
        return value


def _read_body(body: str | bytes) -> Document | Unreadable:
    kind = CauseKind.INVALID_BODY
    try:
        # orjson gives no position for a fault of encoding.
        text = str(body.encode() if isinstance(body, str) else body, "utf-8")
        document = orjson.loads(text)
    except (UnicodeDecodeError, UnicodeEncodeError) as error:
        before = error.object[: error.start]
        offset = len(before.encode() if isinstance(before, str) else before)
        problem = f"the body is not UTF-8 at byte {offset:,}"
    except orjson.JSONDecodeError as error:
        offset, excerpt = len(text[: error.pos].encode()), text[error.pos : error.pos + _EXCERPT]
        at = f", at {quoted(excerpt)}" if excerpt else ""
        problem = f"the body is not JSON at byte {offset:,}{at}: {error.msg}"
    else:
        if isinstance(document, dict):
            return document
        if isinstance(decoded(document), dict):
            kind = CauseKind.ENCODED_TWICE
            problem = "the body is encoded twice: it is a JSON string that holds a JSON object"
        else:
            what = "an array" if isinstance(document, list) else shown(document)
            problem = f"the body is {what}, and a body policy reads only a JSON object"
    return Unreadable(FilteredOut.INVALID_MESSAGE_BODY, (Cause(kind, problem),))


def _read_attributes(attributes: Attributes | None) -> Document | Unreadable:
    document: Document = {}
    causes: list[Cause] = []
    for name, data_type, text in typed_texts(attributes):
        try:
            document[name] = attribute_value(data_type, text)
        except ValueError:
            problem = f"attribute {quoted(name)} {_malformation(data_type, text)}"
            ending = "" if causes else f"; {_SINKS_MESSAGE}"
            causes.append(Cause(CauseKind.INVALID_ATTRIBUTE, problem + ending, name))
    if causes:
        return Unreadable(FilteredOut.INVALID_ATTRIBUTES, tuple(causes))
    if document:
        return document
    has = "only Binary attributes, which filters ignore" if attributes else "no attributes"
    cause = Cause(CauseKind.NO_ATTRIBUTES, f"the message has {has}, so no attribute policy matches")
    return Unreadable(FilteredOut.NO_MESSAGE_ATTRIBUTES, (cause,))


def _malformation(data_type: str, text: str) -> str:
    base_type = data_type.partition(".")[0]
    if data_type in ("String.Array", "Number.Array"):
        return f"is a {data_type}, but {quoted(text)} is not a JSON array"
    if base_type == "Number":
        return f"is a Number, but {quoted(text)} is not a number as JSON writes one"
    if base_type != "String":
        return f"has the unknown type {quoted(data_type)}"
    if isinstance(decoded(text), list):
        return f"is a String with unescaped quotes, {quoted(text)}, and should be a String.Array"
    return f"is a String with an unescaped quote, backslash or control character, {quoted(text)}"
