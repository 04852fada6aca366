"""A request to an AWS service as its action sees it, and the pieces of a Query reply."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from snsfilter.broker.core import Broker
from snsfilter.sns import RequestError

Fields = dict[str, Any]
"""A JSON object, or a form whose names are split at dots: `A.b=c` is `{"A": {"b": "c"}}`."""


class Caller(NamedTuple):
    account: str
    region: str
    is_signed: bool
    service: str
    """From the signature's scope, or empty."""
    url: str
    """The endpoint as this client reaches it, with no final slash."""
    home_region: str
    """The endpoint's own Region, which is also that of unsigned requests."""
    trace: str | None = None
    """The request's X-Ray header."""


Action = Callable[[Broker, Caller, Fields], str | Awaitable[str | None] | None]
"""Returns the XML inside `<ActionResult>`, or `None` if the action has no result element."""


class QueryService(NamedTuple):
    name: str
    version: str
    namespace: str
    actions: Mapping[str, Action]


def malformed(what: str) -> RequestError:
    return RequestError(what, "MalformedInput")


def text(fields: Fields, name: str) -> str | None:
    value = fields.get(name)
    if value is None or type(value) is str:
        return value
    raise malformed(f"{name} must be a string")


def structure(fields: Fields, name: str) -> Fields:
    value = fields.get(name) or {}
    if type(value) is not dict:
        raise malformed(f"{name} must be a structure")
    return value


def members(fields: Fields, *path: str, of: type = dict) -> list[Any]:
    """The items `Tags.member.1`, `Tags.member.2` and so on, given `"Tags", "member"`."""
    for name in path:
        fields = structure(fields, name)
    items = []
    # Shorter first puts numbers in order without reading them.
    for index in sorted(sorted(fields), key=len) if len(fields) > 1 else fields:
        item = fields[index]
        if type(item) is not of or not index.isdigit():
            raise malformed(f"{'.'.join(path)} must be a numbered list")
        items.append(item)
    return items


def pairs(fields: Fields, *path: str, key: str = "key", value: str = "value") -> dict[str, str]:
    """A map of strings, such as `Attributes.entry.1.key` and `.value`."""
    return {text(item, key) or "": text(item, value) or "" for item in members(fields, *path)}


_NOT_IN_XML = dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {9, 10}, "\ufffd") | {13: "&#xD;"}


def escaped(value: str) -> str:
    value = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return value if value.isprintable() else value.translate(_NOT_IN_XML)


def xml(fields: Mapping[str, Any]) -> str:
    """Elements for a dict: a list repeats its element, and `None` is left out."""
    return "".join(_element(name, value) for name, value in fields.items())


def _element(name: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return "".join(_element(name, item) for item in value)
    if isinstance(value, bool):
        value = str(value).lower()
    elif isinstance(value, bytes):
        value = value.decode()
    return f"<{name}>{xml(value) if isinstance(value, dict) else escaped(str(value))}</{name}>"
