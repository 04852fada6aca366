"""Merge values as the framework does, with lodash's `merge`."""

from __future__ import annotations

from itertools import zip_longest

from msgspec.structs import replace

from snsfilter.base.unknown import Unknown
from snsfilter.sources.documents.nodes import Entries, Items, Node, entries_of, outline


def merged(first: Node | None, second: Node) -> Node:
    """Objects merge by key and arrays by index. Any other value replaces the first."""
    match first, second:
        case Items(), Items():
            pairs = zip_longest(first.items, second.items)
            return Items([merged(old, new) if new else old for old, new in pairs], second.span)
        case Entries(), Entries():
            entries = entries_of(first)
            for key, entry in entries_of(second).items():
                earlier = entries[key].value if key in entries else None
                entries[key] = replace(entry, value=merged(earlier, entry.value))
            return Entries(list(entries.values()), second.span)
        case (Unknown() as unknown, Items() | Entries()) | (
            Items() | Entries(),
            Unknown() as unknown,
        ):
            both = f"merge({outline(first)}, {outline(second)})"
            return Unknown(unknown.reason, unknown.span, unknown.variables, both)
    return second


def extended(resource: Node, extension: Node) -> Node:
    """`resources.extensions` replaces each property whole."""
    entries = entries_of(resource)
    for key, entry in entries_of(extension).items():
        if key == "Properties" and key in entries and isinstance(entry.value, Entries):
            properties = entries_of(entries[key].value) | entries_of(entry.value)
            entry = replace(entry, value=Entries(list(properties.values()), entry.value.span))
        entries[key] = entry
    return Entries(list(entries.values()), resource.span)
