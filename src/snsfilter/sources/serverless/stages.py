"""Find the values that a service names for its stage, or for another option."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.sources.documents.nodes import Node, Scalar, child, fields_of, items_of, text_of
from snsfilter.sources.probe import PROBE, values_fitting
from snsfilter.sources.serverless.compiling import Compiled
from snsfilter.sources.serverless.variables import STAGE


def values_named(service: Node, option: str, probed: Compiled) -> list[str]:
    """`probed` is compiled with `PROBE` as the option's value."""
    variables = probed.variables
    sections = ("params", "stages") if option == STAGE else ()
    listed = (name for key in sections for name in fields_of(variables.at(service, key)))
    in_template = _compared(probed.document, child(probed.document, "Mappings"))
    return sorted({*listed, *variables.values_seen, *in_template})


def _compared(node: Node, mappings: Node | None) -> Iterator[str]:
    """In conditions, and as the keys of mappings."""
    if isinstance(node, Scalar):
        return
    texts = [text_of(each) or "" for each in items_of(child(node, "Fn::Equals"))]
    for text in texts:
        yield from values_fitting(text, (other for other in texts if PROBE not in other))
    level = [mappings] if mappings else []
    for key in items_of(child(node, "Fn::FindInMap"))[:3]:
        entries = [pair for each in level for pair in fields_of(each).items()]
        yield from values_fitting(text := text_of(key) or "", (name for name, _ in entries))
        level = [value for name, value in entries if name == text or PROBE in text or not text]
    for inner in (*items_of(node), *fields_of(node).values()):
        yield from _compared(inner, mappings)
