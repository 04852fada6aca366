"""Turn a written policy into what the parser reads, with stand-ins for what is not known."""

from __future__ import annotations

import json
import re
from typing import Any

from snsfilter.base.errors import PolicyError
from snsfilter.base.unknown import Unknown
from snsfilter.policy.decode import decode
from snsfilter.policy.grammar import PLACEHOLDER
from snsfilter.policy.matchers import Matcher, Wildcard
from snsfilter.policy.syntax import Placeholder
from snsfilter.sources.documents.nodes import (
    Encoded,
    Entries,
    Items,
    Node,
    Text,
    fields_of,
    to_python,
    unknowns_in,
)

HOLE = PLACEHOLDER.text
"""Stands in a string for a part that is not known."""

_WHOLE_VALUE = "<unknown value>"
_QUOTE_OR_ESCAPE = re.compile(r'\\.|"')


def has_hole(matcher: Matcher) -> bool:
    texts = matcher.parts if isinstance(matcher, Wildcard) else [getattr(matcher, "text", "")]
    return any(HOLE in text for text in texts)


def json_text(text: Text) -> str:
    """JSON for a partly known text. A gap is part of a string, or else a whole value."""
    pieces = []
    in_string = False
    for part in text.parts:
        if isinstance(part, str):
            in_string ^= _QUOTE_OR_ESCAPE.findall(part).count('"') % 2 == 1
            pieces.append(part)
        else:
            pieces.append(HOLE if in_string else f'"{_WHOLE_VALUE}"')
    return "".join(pieces)


def partial_document(policy: Node) -> object:
    """`Unknown` if not even the shape is known. Raises `PolicyError` if it cannot be JSON."""
    if not isinstance(policy, Text):
        return _loosened(_values(policy.value if isinstance(policy, Encoded) else policy))
    text = json_text(policy)
    try:
        return _loosened(decode(text))
    except RecursionError:
        return Placeholder()
    except PolicyError:
        # A gap outside a string may hold commas, keys or brackets.
        if _WHOLE_VALUE in text:
            return Placeholder()
        raise


def known_text(policy: Node) -> str:
    """The policy's text without what is not known, which can only add to it."""
    if isinstance(policy, Text):
        return "".join(part for part in policy.parts if isinstance(part, str))
    values = _values(policy.value if isinstance(policy, Encoded) else policy)
    text = json.dumps(values, separators=(",", ":"), ensure_ascii=False, default=lambda _: 0)
    return text.replace(HOLE, "")


def _values(node: Node) -> Any:
    match node:
        case Unknown():
            return Placeholder()
        case Text():
            return "".join(part if isinstance(part, str) else HOLE for part in node.parts)
        case Encoded() if any(unknowns_in(node)):
            return HOLE
        case Items():
            return list(map(_values, node.items))
        case Entries():
            return {key: _values(value) for key, value in fields_of(node).items()}
    return to_python(node)


def _loosened(value: object, in_operator: bool = False, key: str = "") -> object:
    """Give up on a partly known string wherever its exact text decides the verdict."""
    if isinstance(value, str):
        is_unknown = value == _WHOLE_VALUE or (in_operator and key == "cidr" and HOLE in value)
        return Placeholder() if is_unknown else value
    if isinstance(value, dict):
        if any(_WHOLE_VALUE in name or (in_operator and HOLE in name) for name in value):
            return Placeholder()
        return {name: _loosened(member, in_operator, name) for name, member in value.items()}
    if isinstance(value, list):
        items = [_loosened(item, key != "$or") for item in value]
        if in_operator and key == "numeric":
            items[::2] = [Placeholder() if HOLE in str(item) else item for item in items[::2]]
        return items
    return value
