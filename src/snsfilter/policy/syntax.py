"""A policy as it is written, with its nesting and `$or`."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from snsfilter.base.errors import Pointer
from snsfilter.policy.matchers import Matcher

SCOPE_OPTION = "FilterPolicyScope"
"""As SNS spells it. Some sources do otherwise."""


class Scope(StrEnum):
    """The part of a message that a policy reads."""

    ATTRIBUTES = "MessageAttributes"
    BODY = "MessageBody"


class Placeholder(Struct, frozen=True):
    """Stands in a policy for a value that is known only at deploy time.

    The parser takes it for the smallest valid thing that fits there, so any fault that it
    still finds is certain.
    """


class Leaf(Struct, frozen=True):
    """A key that holds alternatives. `path` is dot-joined; `depth` counts only real nesting."""

    path: str
    depth: int
    matchers: tuple[Matcher, ...]
    pointer: Pointer


class AllOf(Struct, frozen=True):
    """An object: the policy itself, a nested object or a branch of `$or`."""

    members: tuple[Syntax, ...]
    pointer: Pointer = ()


class AnyOf(Struct, frozen=True):
    """A `$or`."""

    branches: tuple[AllOf, ...]
    pointer: Pointer = ()


Syntax = Leaf | AllOf | AnyOf


def leaves(syntax: Syntax) -> Iterator[Leaf]:
    """Every leaf, in text order."""
    waiting = [syntax]
    while waiting:
        if isinstance(part := waiting.pop(), Leaf):
            yield part
        else:
            waiting += (part.members if isinstance(part, AllOf) else part.branches)[::-1]
