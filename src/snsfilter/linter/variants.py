"""List the ways in which a subscription's conditions can turn out.

Environments cover only the values that files name, and decide no condition that is unknown.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.base.unknown import Unknown
from snsfilter.sources.documents.nodes import (
    Choice,
    Encoded,
    Entries,
    Items,
    Node,
    Omitted,
    Scalar,
    is_deferred,
)

MAX_VARIANTS = 64


class Arms(Struct, frozen=True):
    """A policy and scope with no choices left."""

    policy: Node
    scope: Node
    taken: tuple[bool, ...]
    """For each choice on the way, whether it took `then`."""
    current: bool
    """Known values lead to it."""
    is_possible: bool
    """No known value leads away from it."""


def chosen_arms(policy: Node, scope: Node) -> tuple[list[Arms], bool]:
    """The distinct outcomes, those with fewer changed conditions first, and whether that is all."""
    found: dict[tuple[bool, ...], Arms] = {}
    waiting: deque[dict[str, int]] = deque([{}])
    for _ in range(MAX_VARIANTS):
        chooser = _Chooser(waiting.popleft())
        chosen = chooser.root(policy), chooser.root(scope)
        taken = tuple(chooser.arms)
        found.setdefault(taken, Arms(*chosen, taken, chooser.current, chooser.is_possible))
        for other in chooser.alternatives():
            if len(waiting) > MAX_VARIANTS:
                break
            waiting.append(other)
        if not waiting:
            break
    return list(found.values()), not waiting


class _Chooser:
    """Takes the `fixed` case of each condition, and the first fitting case of any other."""

    def __init__(self, fixed: dict[str, int]) -> None:
        self.fixed = fixed
        self.free: dict[str, tuple[int, int]] = {}
        self.arms: list[bool] = []
        self.current = self.is_possible = True

    def alternatives(self) -> Iterator[dict[str, int]]:
        earlier = dict(self.fixed)
        for condition, (case, count) in self.free.items():
            yield from ({**earlier, condition: other} for other in range(count) if other != case)
            earlier[condition] = case

    def root(self, node: Node) -> Node:
        chosen = self.choose(node)
        return Scalar(None, chosen.span) if isinstance(chosen, Omitted) else chosen

    def choose(self, node: Node) -> Node:
        if is_deferred(node):
            return node
        match node:
            case Choice():
                return self.choose(node.then if self.decide(node) else node.otherwise)
            case Items():
                items = map(self.choose, node.items)
                return Items([item for item in items if not isinstance(item, Omitted)], node.span)
            case Entries():
                entries = (replace(e, value=self.choose(e.value)) for e in node.entries)
                return Entries([e for e in entries if not isinstance(e.value, Omitted)], node.span)
            case Encoded():
                return Encoded(self.root(node.value), node.span)
        return node

    def decide(self, choice: Choice) -> bool:
        case = self.fixed.get(choice.condition)
        if case is None:
            fitting = (i for i, holds in enumerate(choice.cases) if holds is choice.holds)
            case, _ = self.free.setdefault(choice.condition, (next(fitting, 0), len(choice.cases)))
        self.arms.append(choice.cases[case])
        self.current &= choice.cases[case] is choice.holds
        self.is_possible &= isinstance(choice.holds, Unknown) or choice.cases[case] is choice.holds
        return choice.cases[case]
