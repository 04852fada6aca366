"""Find the stages that a service names, by compiling it with a stage that none can have."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from snsfilter.sources.documents.nodes import Node, child, fields_of, items_of, text_of
from snsfilter.sources.resources import DEFAULT

if TYPE_CHECKING:
    from snsfilter.sources.serverless.compiling import Compiled

PROBE = "zzProbedStage"


def stages_fitting(pattern: str, names: Iterable[str]) -> Iterator[str]:
    """What `PROBE` must be for `pattern` to be one of the names."""
    before, *others = map(re.escape, pattern.split(PROBE))
    fitting = re.compile(before + r"([\w-]+)" + r"\1".join(others))
    return (found[1] for name in names if others and (found := fitting.fullmatch(name)))


def stages_named(service: Node, probed: Compiled) -> list[str]:
    variables = probed.variables
    listed = (
        name for key in ("params", "stages") for name in fields_of(variables.at(service, key))
    )
    in_template = _compared(probed.document, child(probed.document, "Mappings"))
    return sorted({*listed, *variables.stages_seen, *in_template} - {DEFAULT})


def _compared(node: Node, mappings: Node | None) -> Iterator[str]:
    """In conditions, and as the keys of mappings."""
    texts = [text_of(each) or "" for each in items_of(child(node, "Fn::Equals"))]
    for text in texts:
        yield from stages_fitting(text, (other for other in texts if PROBE not in other))
    level = [mappings] if mappings else []
    for key in items_of(child(node, "Fn::FindInMap"))[:3]:
        entries = [pair for each in level for pair in fields_of(each).items()]
        yield from stages_fitting(text := text_of(key) or "", (name for name, _ in entries))
        level = [value for name, value in entries if name == text or PROBE in text or not text]
    for inner in (*items_of(node), *fields_of(node).values()):
        yield from _compared(inner, mappings)
