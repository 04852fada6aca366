"""Ask the engine about parts of a policy, since the reference is slow on big input."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from functools import lru_cache

from snsfilter.policy import Clause, Condition, Policy, Scope
from snsfilter.policy.matchers import Matcher
from snsfilter.router import Router


def probe(scope: Scope, *clauses: Clause) -> Policy:
    """SNS never sees this policy, so it needs no text and keeps to no limit."""
    return Policy("", scope, keys=1, combinations=len(clauses), clauses=clauses)


@lru_cache(maxsize=1024)
def clause_router(scope: Scope, clause: Clause) -> Router:
    return Router({"": probe(scope, clause)})


def acceptor(matchers: Iterable[Matcher]) -> Callable[[object], bool]:
    """Tells whether any of the matchers accepts a scalar, or any scalar of a list."""
    if not (alternatives := tuple(matchers)):
        return lambda value: False
    router = clause_router(Scope.BODY, (Condition("value", alternatives),))
    return lambda value: bool(router.route(json.dumps({"value": value})))
