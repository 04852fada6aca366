"""The values of a root module's variable that take another arm than its default does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from snsfilter.sources.terraform.folders import Folder, literal
from snsfilter.sources.terraform.values import UnknownValue, Value

_OPPOSITE = {"true": "false", "false": "true"}
_EMPTY = ('""', "[]", "{}", "null")
_COMPARED = r'var\.{0}\s*[=!]=\s*"([\w.-]+)"|"([\w.-]+)"\s*[=!]=\s*var\.{0}(?![\w.\[-])'


def other_values(folder: Folder, variable: str) -> list[str]:
    """Empty without a default, since both arms of an unknown condition are read."""
    block = folder.block(("variable",), variable)
    if not block or not (default := block.arguments.get("default")):
        return []
    if opposite := _OPPOSITE.get(default.text.strip('" ')):
        return [opposite]
    pairs = re.findall(_COMPARED.format(re.escape(variable)), folder.text)
    compared, own = set(map("".join, pairs)), literal(block, "default")
    return sorted(compared - {own} | {"other"} if own in compared else compared)


def placeholders(folder: Folder, variables: Iterable[str]) -> Iterator[tuple[str, Value]]:
    """Whoever switches something on also fills in its empty defaults, so they are unknown."""
    for name in variables:
        block = folder.block(("variable",), name)
        if block and (default := block.arguments.get("default")) and default.text.strip() in _EMPTY:
            label = f"var.{name}"
            yield name, UnknownValue(f"`{label}` has no value", block.span, (name,), label)
