"""The resources that a template declares, with each `Fn::ForEach` unrolled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sources.cloudformation.conditions import Bindings
from snsfilter.sources.cloudformation.intrinsics import Intrinsics
from snsfilter.sources.detect import LOOP
from snsfilter.sources.documents.nodes import (
    Items,
    Node,
    Scalar,
    child,
    chosen_arm,
    entries_of,
    items_of,
    outline,
    text_of,
    unknowns_in,
)

_LOOP_VARIABLE = re.compile(r"([$&])\{(\w+)\}")


class Declaration(Struct, frozen=True, dict=True):
    name: str
    span: Span
    body: Node
    bound: Bindings

    @cached_property
    def kind(self) -> str | None:
        return text_of(child(self.body, "Type"))

    @property
    def properties(self) -> Node | None:
        return child(self.body, "Properties")


def declarations_in(
    section: Node | None, evaluator: Intrinsics, bound: Bindings
) -> Iterator[Declaration]:
    """A loop over values that are not known runs once."""
    for name, entry in entries_of(section).items():
        evaluator.budget.spend(entry.value)
        match items_of(entry.value):
            case [Scalar(str(variable)), collection, body] if name.startswith(LOOP):
                values = chosen_arm(evaluator.value(collection, bound))
                unknown = Unknown(f"{quoted(name)} is not given a list", collection.span)
                one = next(unknowns_in(values or unknown), unknown)
                for value in values.items if isinstance(values, Items) else [one]:
                    evaluator.budget.spend(value)
                    yield from declarations_in(body, evaluator, {**bound, variable: value})
            case _ if name == "Fn::Transform":
                added = Unknown(
                    "`Fn::Transform` adds resources at deploy time",
                    entry.key_span,
                    (),
                    outline(entry.value),
                )
                yield Declaration(name, entry.key_span, added, bound)
            case _:
                yield Declaration(_logical_id(name, bound), entry.key_span, entry.value, bound)


def _logical_id(written: str, bound: Bindings) -> str:
    def substitute(found: re.Match[str]) -> str:
        value = bound.get(found[2])
        text = value if isinstance(value, str) else text_of(value)
        if text is None:
            return found[0]
        return text if found[1] == "$" else re.sub(r"[^A-Za-z0-9]", "", text)

    return _LOOP_VARIABLE.sub(substitute, written)
