"""The two scopes, as each other's alternative."""

from __future__ import annotations

from snsfilter.base.errors import PolicyError
from snsfilter.base.text import quoted
from snsfilter.policy import Policy, Scope

OTHER_SCOPE = {Scope.BODY: Scope.ATTRIBUTES, Scope.ATTRIBUTES: Scope.BODY}
PARTS = {Scope.BODY: "body", Scope.ATTRIBUTES: "attributes"}
"""The part of a message that each scope reads."""


def scope_remedy(policy: Policy, scope_option: str) -> str:
    """How to move a policy to the other scope. `scope_option` is as its source spells it."""
    other = OTHER_SCOPE[policy.scope]
    remedy = f"set {scope_option} to {other}"
    try:
        Policy.parse(policy.text, other)
    except PolicyError:
        return f"{remedy}, and join its nested keys with dots"
    return remedy


def moved_key_remedy(key: str, scope: Scope, scope_option: str) -> str:
    """For a policy of this scope, whose key is in the other one under this name."""
    return f"set {scope_option} to {OTHER_SCOPE[scope]}, and test {quoted(key)}"
