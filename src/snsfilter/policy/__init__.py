"""Filter policies: from text, through syntax and limits, to clauses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self
from weakref import WeakValueDictionary

from msgspec import Struct

from snsfilter.base.errors import PolicyError, Refusal
from snsfilter.base.spelling import nearest
from snsfilter.base.text import quoted
from snsfilter.policy.clauses import Clause, Condition, expand
from snsfilter.policy.decode import MAX_BYTES, decode, encode, size_fault
from snsfilter.policy.limits import count_combinations, count_keys, limit_faults
from snsfilter.policy.parser import parse
from snsfilter.policy.syntax import AllOf, Scope

__all__ = [
    "Checked",
    "Clause",
    "Condition",
    "Policy",
    "Scope",
    "check",
    "check_once",
    "parse_scope",
]

# Far past the size limit, finding a policy's other faults is not worth the memory.
LONGEST_PARSED = 4 * MAX_BYTES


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
        text = policy if isinstance(policy, str) else encode(policy)
        checked = check(text, scope)
        for fault in checked.faults:
            raise fault
        return cls.of(text, Scope(scope), checked.syntax)

    @classmethod
    def of(cls, text: str, scope: Scope, syntax: AllOf) -> Self:
        return cls(text, scope, count_keys(syntax), count_combinations(syntax), expand(syntax))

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


class Checked(Struct, frozen=True, dict=True, weakref=True):
    """A policy's syntax and all its faults, the one that SNS would report coming first.

    `syntax` has placeholders where the policy is faulty or not known, and is empty if it is not
    JSON. `text` and `scope` are None where they are not known, and so is a scope that is invalid.
    """

    text: str | None
    scope: Scope | None
    syntax: AllOf
    faults: tuple[PolicyError, ...]

    @cached_property
    def policy(self) -> Policy | None:
        """None unless SNS is known to accept it."""
        if self.faults or self.text is None or self.scope is None:
            return None
        return Policy.of(self.text, self.scope, self.syntax)


def check(text: str, scope: str | None) -> Checked:
    """Parse a policy, and find every fault. The scope is None where it is not known."""
    faults = [fault] if (fault := size_fault(text)) else []
    document: object = {}
    try:
        if len(text) <= LONGEST_PARSED:
            document = decode(text)
    except PolicyError as not_json:
        faults.append(not_json)
    return check_document(document, scope, faults, text)


_IN_USE: WeakValueDictionary[tuple[str, str | None], Checked] = WeakValueDictionary()


def check_once(text: str, scope: str | None) -> Checked:
    """As `check`. A source's environments and versions repeat its policies, and share these."""
    if (checked := _IN_USE.get((text, scope))) is None:
        checked = _IN_USE[text, scope] = check(text, scope)
    return checked


def check_document(
    document: object, scope: str | None, faults: Iterable[PolicyError] = (), text: str | None = None
) -> Checked:
    """As `check`, for decoded values that may hold placeholders. `faults` were found earlier."""
    known_scope, found = None, list(faults)
    try:
        known_scope = None if scope is None else parse_scope(scope)
    except PolicyError as fault:
        found.insert(0, fault)
    syntax, syntax_faults = parse(document)
    # Body scope refuses the least, so it stands in for a scope that is not known.
    found += [*syntax_faults, *limit_faults(syntax, known_scope or Scope.BODY)]
    return Checked(text, known_scope, syntax, tuple(found))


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
