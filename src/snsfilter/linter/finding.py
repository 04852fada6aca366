"""What lint reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct

from snsfilter.base.errors import Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Coverage(StrEnum):
    """How much of a policy could be checked: all of it, its shape, or nothing."""

    CHECKED = "checked"
    PARTIAL = "partial"
    UNRESOLVED = "unresolved"


class Problem(Struct, frozen=True):
    """What a rule yields: where, what, and what to do next.

    A rule over a topic names the `subscription` at fault, so that a comment there can silence it.
    """

    span: Span
    message: str
    help: str | None = None
    aws_message: str | None = None
    subscription: str | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem. Several subscriptions share it when their policy is written in one place."""

    rule: str
    severity: Severity
    span: Span
    message: str
    help: str | None = None
    aws_message: str | None = None
    subscriptions: tuple[str, ...] = ()
    environments: tuple[str, ...] = ()
    """Those that have it. Empty for a fault of a file, or of what no environment deploys."""
    also_at: tuple[Span, ...] = ()
    """The other places of a note."""

    @property
    def environment(self) -> str | None:
        return next(iter(self.environments), None)

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line or 1

    @property
    def column(self) -> int:
        return self.span.column or 1

    def __str__(self) -> str:
        return f"{self.span}: {self.severity}[{self.rule}]: {self.message}"


class Findings(list[Finding]):
    """Findings in file order. `policies` counts the policies by how far they were checked."""

    def __init__(
        self,
        findings: Iterable[Finding] = (),
        coverage: Iterable[Coverage] = (),
        unused_variables: Iterable[str] = (),
        environments: Iterable[str] = (),
        unread: int = 0,
    ) -> None:
        super().__init__(findings)
        self.unused_variables = list(unused_variables)
        self.environments = list(environments)
        self.unread = unread
        """How many files and blocks that may hold a policy were not read."""
        counts = Counter(coverage)
        self.policies = {kind.value: counts[kind] for kind in Coverage}

    @property
    def all_checked(self) -> bool:
        """There is a policy, and nothing was unresolved or skipped, whatever rules are off."""
        return not self.unread and 0 < self.policies[Coverage.CHECKED] == sum(
            self.policies.values()
        )
