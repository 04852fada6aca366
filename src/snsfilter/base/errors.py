"""The errors that bad input raises, and the places that they point to."""

from __future__ import annotations

from enum import StrEnum
from typing import Any

from msgspec import Struct

from snsfilter.base.text import printable

Pointer = tuple[str | int, ...]
"""The keys and array indexes that lead from the top of a policy to one of its parts."""


class Span(Struct, frozen=True):
    """A stretch of a file. Lines and columns count from 1; `end_column` is past the end."""

    file: str
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


class InputError(ValueError):
    """A file, message or argument cannot be used. Commands print it and exit with status 2."""

    def __init__(self, cause: str, span: Span | None = None) -> None:
        super().__init__(cause, span)
        self.cause = cause
        self.span = span

    def __str__(self) -> str:
        return f"{self.span}: {self.cause}" if self.span else self.cause


class Refusal(StrEnum):
    """Why SNS refuses a policy, in the order that it reports them. Also the lint rules' names."""

    SCOPE = "invalid-scope"
    SIZE = "policy-too-large"
    JSON = "invalid-json"
    SYNTAX = "invalid-syntax"
    NESTING = "nested-attribute-policy"
    KEYS = "too-many-keys"
    COMBINATIONS = "too-many-combinations"
    WILDCARDS = "wildcard-too-complex"


class PolicyError(ValueError):
    """SNS would refuse this policy. `aws_message` is its text, and `mend` the remedy."""

    def __init__(
        self, rule: Refusal, problem: str, mend: str, aws_message: str, pointer: Pointer = ()
    ) -> None:
        super().__init__(problem)
        self.rule = rule
        self.problem = problem
        self.mend = mend
        self.aws_message = aws_message
        self.pointer = pointer

    def __str__(self) -> str:
        place = f"at {format_pointer(self.pointer)}: " if self.pointer else ""
        return f"{place}{self.problem}; {self.mend}"

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self.rule, self.problem, self.mend, self.aws_message, self.pointer)
        return type(self), arguments, self.__dict__

    def api_message(self, *, subscribe: bool = False) -> str:
        """The whole error message of SetSubscriptionAttributes, or of Subscribe."""
        subject = {
            Refusal.SCOPE: "FilterPolicyScope: ",
            Refusal.NESTING: "",
            Refusal.WILDCARDS: "",
        }.get(self.rule, "FilterPolicy: ")
        reason = "Attributes Reason: " if subscribe else ""
        return f"Invalid parameter: {reason}{subject}{self.aws_message}"


class QuotedLiteralError(PolicyError):
    """A number or a Boolean is written as a string."""


def format_pointer(pointer: Pointer) -> str:
    """Spell a pointer as RFC 6901 does."""
    steps = (str(step).replace("~", "~0").replace("/", "~1") for step in pointer)
    return printable("".join(f"/{step}" for step in steps))
