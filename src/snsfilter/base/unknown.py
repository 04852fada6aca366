"""What stands wherever a source cannot say."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from snsfilter.base.errors import Span


class Unknown(Struct, frozen=True):
    """A value that cannot be worked out. `variables` names each `--var` that would settle it."""

    reason: str
    span: Span
    variables: tuple[str, ...] = ()
    expression: str = ""
    """All that it is computed from, on one line. Equal expressions of one root have one value."""

    @property
    def remedy(self) -> str | None:
        options = " ".join(f"--var {name}=VALUE" for name in self.variables)
        return f"give `{options}`" if options else None

    def __str__(self) -> str:
        return f"{self.reason}; {self.remedy}" if self.remedy else self.reason


def merge_unknowns(unknowns: Iterable[Unknown]) -> Unknown | None:
    """The first reason, with the variables of them all."""
    every = list(unknowns)
    variables = tuple(dict.fromkeys(name for each in every for name in each.variables))
    return Unknown(every[0].reason, every[0].span, variables) if every else None
