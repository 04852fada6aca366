"""The two scopes, as each other's alternative."""

from __future__ import annotations

from snsfilter.base.errors import PolicyError
from snsfilter.policy import Policy, Scope

OTHER_SCOPE = {Scope.BODY: Scope.ATTRIBUTES, Scope.ATTRIBUTES: Scope.BODY}
PARTS = {Scope.BODY: "body", Scope.ATTRIBUTES: "attributes"}
"""The part of a message that each scope reads."""


def scope_remedy(policy: Policy) -> str:
    """What it takes to move a policy to the other scope."""
    other = OTHER_SCOPE[policy.scope]
    remedy = f"set FilterPolicyScope to {other}"
    try:
        Policy.parse(policy.text, other)
    except PolicyError:
        return f"{remedy}, and join its nested keys with dots"
    return remedy
