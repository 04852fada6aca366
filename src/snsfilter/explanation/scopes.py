"""The two scopes, as each other's alternative."""

from __future__ import annotations

from snsfilter.base.errors import PolicyError
from snsfilter.base.text import quoted, shown
from snsfilter.explanation.value_types import either, tested_types, type_of
from snsfilter.policy import Condition, Policy, Scope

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


def moved_key_remedy(
    condition: Condition, scope: Scope, scope_option: str, key: str, value: object
) -> str:
    """For a condition of this scope, whose key is in the other one as `key`, with this value."""
    remedy = f"set {scope_option} to {OTHER_SCOPE[scope]}, and test {quoted(key)}"
    tested = tested_types(condition.matchers)
    if tested and value is not None and type_of(value) not in tested:
        return f"{remedy} as {either([type_of(value)])}, such as {shown(value)}"
    return remedy
