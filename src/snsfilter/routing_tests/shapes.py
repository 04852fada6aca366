"""Take values out of a test file strictly, since an ignored part is a test that never runs."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from typing import Any

from snsfilter.base.errors import InputError
from snsfilter.base.spelling import suggestion
from snsfilter.base.text import quoted
from snsfilter.sources.documents.nodes import Entries, Items, Node, Scalar, text_of


def mapping(node: Node, what: str, known: Collection[str] | None = None) -> dict[str, Node]:
    """The fields of a mapping, none of them repeated and all of them `known`, if that is given."""
    if not isinstance(node, Entries):
        fields = f" with the fields {', '.join(map(quoted, known))}" if known else ""
        raise InputError(f"{what} must be a mapping{fields}", node.span)
    found: dict[str, Node] = {}
    for entry in node.entries:
        if entry.key in found:
            raise InputError(f"{quoted(entry.key)} is given twice in {what}", entry.key_span)
        if known is not None and entry.key not in known:
            cause = f"{what} has no field {quoted(entry.key)}; {suggestion(entry.key, known)}"
            raise InputError(cause, entry.key_span)
        found[entry.key] = entry.value
    return found


def one_or_more(node: Node | None) -> Sequence[Node]:
    if node is None:
        return ()
    return node.items if isinstance(node, Items) else (node,)


def text(node: Node, what: str) -> str:
    """A scalar as it is typed, so that `NO` and `010` stay what they look like."""
    found = text_of(node)
    if not isinstance(node, Scalar):
        raise InputError(f"{what} must be one piece of text", node.span)
    if found is None:
        raise InputError(f"{what} is empty or null; give it a value, or leave it out", node.span)
    return node.spelling or found


def json_value(node: Node, what: str) -> Any:
    """Plain values. Refuses a scalar that YAML takes for something it may not have meant."""
    if isinstance(node, Items):
        return [json_value(item, what) for item in node.items]
    if not isinstance(node, Scalar):
        return {key: json_value(value, what) for key, value in mapping(node, what).items()}
    if node.spelling not in (None, "", "~") and not _is_json_for(node.spelling.lower(), node.value):
        taken = json.dumps(node.value)
        cause = f"YAML reads {quoted(node.spelling)} as {taken}; put it in quotes, or write {taken}"
        raise InputError(cause, node.span)
    return node.value


def _is_json_for(spelling: str, value: object) -> bool:
    try:
        return bool(json.loads(spelling) == value)
    except ValueError:
        return False
