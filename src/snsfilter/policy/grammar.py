"""What every part of the parser needs: its error, and the stand-in for what it cannot read."""

from __future__ import annotations

import json

from snsfilter.base.errors import PolicyError, QuotedLiteralError, Refusal
from snsfilter.base.text import quoted
from snsfilter.policy.matchers import Equals

PLACEHOLDER = Equals("<unknown>")
"""Takes the place of an unknown or faulty alternative, so that limits can still be counted."""


def syntax_error(
    problem: str, remedy: str, aws_message: str, is_quoted: bool = False
) -> PolicyError:
    return (QuotedLiteralError if is_quoted else PolicyError)(
        Refusal.SYNTAX, problem, remedy, aws_message
    )


def is_number(value: object) -> bool:
    return type(value) is int or type(value) is float


def token(value: object) -> str:
    """A value's first token, which is how SNS's errors name it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return "[" if isinstance(value, list) else "{"
    return json.dumps(value, default=lambda _: "?")


def described(value: object) -> str:
    """A value as our own errors name it."""
    if isinstance(value, list | dict):
        kind = "array" if isinstance(value, list) else "object"
        return f"an {kind}" if value else f"an empty {kind}"
    if isinstance(value, str):
        return f"the string {quoted(value)}"
    return f"the number {quoted(token(value))}" if is_number(value) else quoted(token(value))
