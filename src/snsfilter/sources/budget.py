"""A cap on the work of evaluating one file, where a few lines can stand for any amount of it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from snsfilter.base import budget
from snsfilter.base.errors import InputError
from snsfilter.sources.documents.nodes import MAX_DEPTH, Node, Scalar, Text

MAX_STEPS = 300_000
_CHARACTERS_PER_STEP = 100
_TOO_DEEP = "references form a cycle, or nest deeper than the limit of about 100 levels"


class NodeBudget:
    def __init__(self) -> None:
        self._budget = budget.Budget(MAX_STEPS)
        self._depth = 0

    @contextmanager
    def evaluating(self, node: Node) -> Iterator[None]:
        """Raises `InputError` once the file has taken too many steps, or goes too deep."""
        self.spend(node)
        if self._depth >= MAX_DEPTH:
            raise InputError(_TOO_DEEP, node.span)
        self._depth += 1
        try:
            yield
        except RecursionError:
            raise InputError(_TOO_DEEP, node.span) from None
        finally:
            self._depth -= 1

    def spend(self, node: Node) -> None:
        """A step for a value, and more for a long string."""
        steps = 1
        if isinstance(node, Scalar | Text):
            parts = node.parts if isinstance(node, Text) else [node.value]
            steps += sum(len(str(part)) for part in parts) // _CHARACTERS_PER_STEP
        self._budget.spend(steps, node.span)
