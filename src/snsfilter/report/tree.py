"""Draw the outline of a decision tree, as indented text or for Graphviz."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from snsfilter.base.text import printable
from snsfilter.tree.outline import CheckOutline, Outline

_UNFILTERED = "no policy"


def as_text(trees: Mapping[str, Outline], unfiltered: Sequence[str]) -> Iterator[str]:
    if unfiltered:
        yield _UNFILTERED
        yield f"  -> {printable(', '.join(unfiltered))}"
    for scope, root in trees.items():
        yield scope
        yield from _indented(root, "  ")


def _indented(node: Outline, indent: str) -> Iterator[str]:
    for check in node["checks"]:
        yield indent + _check(check)
    for switch in node["switches"]:
        yield f"{indent}switch on {printable(switch['path'])}"
        for label, child in switch["edges"].items():
            yield f"{indent}  {printable(label)}"
            yield from _indented(child, indent + "    ")


def _check(check: CheckOutline) -> str:
    conditions = json.dumps(check["conditions"], ensure_ascii=False)
    test = f"if {conditions} " if check["conditions"] else ""
    join = " (within one element of any shared array)" if check["same_element"] else ""
    return printable(f"{test}-> {', '.join(check['subscriptions'])}{join}")


def as_dot(trees: Mapping[str, Outline], unfiltered: Sequence[str]) -> Iterator[str]:
    numbers = count(1)

    def draw(node: Outline, parent: int, label: str) -> Iterator[str]:
        here = next(numbers)
        checks = "".join(_escaped(_check(check)) + "\\l" for check in node["checks"])
        yield f'  n{here} [label="{checks}"];' if checks else f"  n{here} [shape=point];"
        yield f'  n{parent} -> n{here} [label="{_escaped(label)}"];'
        for switch in node["switches"]:
            fork = next(numbers)
            yield f'  n{fork} [shape=ellipse, label="{_escaped(switch["path"])}"];'
            yield f"  n{here} -> n{fork};"
            for guard, child in switch["edges"].items():
                yield from draw(child, fork, guard)

    yield "digraph policies {"
    yield "  rankdir=LR;"
    yield "  node [shape=box];"
    yield '  n0 [shape=ellipse, label="message"];'
    if unfiltered:
        everyone = CheckOutline(subscriptions=list(unfiltered), conditions={}, same_element=False)
        yield from draw(Outline(checks=[everyone], switches=[]), 0, _UNFILTERED)
    for scope, root in trees.items():
        yield from draw(root, 0, scope)
    yield "}"


def _escaped(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
