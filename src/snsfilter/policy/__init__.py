"""Filter policies: from text, through syntax and limits, to clauses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from snsfilter.errors import PolicyError, Refusal
from snsfilter.policy.clauses import Clause, Condition, expand
from snsfilter.policy.decode import decode, encode, size_fault
from snsfilter.policy.limits import count_combinations, count_keys, limit_faults
from snsfilter.policy.parser import parse
from snsfilter.policy.syntax import Scope
from snsfilter.text import nearest, quoted

__all__ = ["Clause", "Condition", "Policy", "Scope", "parse_scope"]


@dataclass(frozen=True, slots=True)
class Policy:
    """A policy that SNS accepts, with the `keys` and `combinations` that SNS counts in it."""

    text: str
    scope: Scope
    keys: int
    combinations: int
    clauses: tuple[Clause, ...] = field(repr=False, compare=False)

    @classmethod
    def parse(cls, policy: str | Mapping[str, Any], scope: str = Scope.ATTRIBUTES) -> Self:
        """Raises the `PolicyError` that SNS would report first."""
        known_scope = parse_scope(scope)
        text = policy if isinstance(policy, str) else encode(policy)
        if fault := size_fault(text):
            raise fault
        syntax, faults = parse(decode(text))
        for fault in faults or limit_faults(syntax, known_scope):
            raise fault
        return cls(
            text, known_scope, count_keys(syntax), count_combinations(syntax), expand(syntax)
        )

    @property
    def filters(self) -> bool:
        """False for `{}` and the empty string, which let every message through."""
        return self.keys > 0

    @property
    def conditions(self) -> list[Condition]:
        """Each one once, in the order of the clauses."""
        return list(dict.fromkeys(condition for clause in self.clauses for condition in clause))

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds only what SNS itself stores, so it does not depend on our classes' fields.
        return self.parse, (self.text, str(self.scope))


def parse_scope(scope: str) -> Scope:
    try:
        return Scope(scope)
    except ValueError:
        close = nearest(str(scope), Scope) or nearest(f"Message{scope}", Scope)
        raise PolicyError(
            Refusal.SCOPE,
            f"{quoted(str(scope))} is not a scope",
            f"did you mean `{close}`?" if close else "use `MessageAttributes` or `MessageBody`",
            f"Invalid value [{scope}]. Please use either MessageBody or MessageAttributes",
        ) from None
