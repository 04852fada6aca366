"""A cap on the work of evaluating one file, where a few lines can stand for any amount of it."""

from __future__ import annotations

from typing import Self

from snsfilter.base.budget import Budget
from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.nodes import MAX_DEPTH, Node, Scalar, Text

MAX_STEPS = 300_000
_CHARACTERS_PER_STEP = 100
_TOO_DEEP = "references form a cycle, or nest deeper than the limit of about 100 levels"


class NodeBudget:
    def __init__(self) -> None:
        self._budget = Budget(MAX_STEPS)
        self._open: list[Span] = []

    def evaluating(self, node: Node) -> Self:
        """For `with`. Raises `InputError` once the file takes too many steps, or goes too deep."""
        self.spend(node)
        if len(self._open) >= MAX_DEPTH:
            raise InputError(_TOO_DEEP, node.span)
        self._open.append(node.span)
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        span = self._open.pop()
        if kind is RecursionError:
            raise InputError(_TOO_DEEP, span) from None

    def spend(self, node: Node) -> None:
        """A step for a value, and more for a long string."""
        length = 0
        if type(node) is Scalar:
            length = len(str(node.value))
        elif type(node) is Text:
            length = sum(len(str(part)) for part in node.parts)
        self._budget.spend(1 + length // _CHARACTERS_PER_STEP, node.span)
