"""A subscription, in the one shape that every source yields."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from snsfilter.errors import InputError, PolicyError, Span
from snsfilter.policy import Policy, Scope
from snsfilter.policy.decode import encode
from snsfilter.text import quoted
from snsfilter.written import Node, Unresolved, joined, plain, unresolved_in


@dataclass(frozen=True)
class Subscription:
    """The policy and scope are given as text, or as a file writes them.

    A written policy is an object, or a string that holds JSON. None, null and the empty string
    mean no policy, or the default scope.
    """

    name: str
    written_policy: Node | str | None = field(default=None, repr=False)
    written_scope: Node | str | None = field(default=None, repr=False)
    _: KW_ONLY
    topic: str | None = None
    protocol: str | None = None
    endpoint: str | None = None
    raw_delivery: bool = False
    span: Span | None = None
    """Where the subscription is declared."""
    policy_span: Span | None = None
    """The key or argument that gives it its policy, which may be written somewhere else."""
    deployed: bool = True
    """False when its condition does not hold. Lint still checks it; `load` leaves it out."""
    unknown_existence: Unresolved | None = None
    """Why it may not be deployed at all, or more than once. It counts as one."""
    unknown_raw_delivery: Unresolved | None = None
    """Why `raw_delivery`, which is then False, may be wrong."""

    @cached_property
    def policy_text(self) -> str | None:
        """What SNS would be sent, valid or not. Raises `InputError` unless it is fully known."""
        value = self._known(self.written_policy, "policy")
        return (value or None) if isinstance(value, str | None) else encode(value)

    @cached_property
    def scope(self) -> str:
        """The scope as it is spelled. Raises `InputError` unless it is known."""
        value = self._known(self.written_scope, "scope")
        return (value or Scope.ATTRIBUTES) if isinstance(value, str | None) else encode(value)

    @cached_property
    def policy(self) -> Policy | None:
        """None when every message passes. Raises `InputError` unless it is known and valid."""
        if self.policy_text is None:
            return None
        try:
            policy = Policy.parse(self.policy_text, self.scope)
        except PolicyError as error:
            cause = f"SNS would refuse the policy of {quoted(self.name)}: {error}"
            raise InputError(cause, self.policy_span or self.span) from error
        return policy if policy.filters else None

    @property
    def implied_topic(self) -> str | None:
        """`topic`, or the one in its name: a subscription's ARN is its topic's and an id."""
        is_arn = self.name.startswith("arn:") and self.name.count(":") == 6
        return self.topic or (self.name.rpartition(":")[0] if is_arn else None)

    def _known(self, written: Node | str | None, what: str) -> object:
        if written is None or isinstance(written, str):
            return written
        if unknown := joined(unresolved_in(written)):
            cause = f"the {what} of {quoted(self.name)} is not fully known: {unknown}"
            raise InputError(cause, unknown.span)
        return plain(written)
