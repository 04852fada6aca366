"""A subscription, in the one shape that every source yields."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from snsfilter.errors import InputError, PolicyError, Span
from snsfilter.policy import Policy, Scope
from snsfilter.text import quoted


@dataclass(frozen=True)
class Subscription:
    name: str
    policy_text: str | None = None
    scope: str = Scope.ATTRIBUTES
    topic: str | None = None
    protocol: str | None = None
    endpoint: str | None = None
    raw_delivery: bool = False
    span: Span | None = None

    @cached_property
    def policy(self) -> Policy | None:
        """None when every message passes. Raises `InputError` unless it is known and valid."""
        try:
            policy = Policy.parse(self.policy_text or "", self.scope)
        except PolicyError as error:
            raise InputError(f"{quoted(self.name)}: {error}", self.span) from error
        return policy if policy.filters else None
