"""The one question: is there a message that matches these policies and none of those?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec.structs import replace

from snsfilter import reference
from snsfilter.analysis.solver.search import Compiler, Fields, Search, Tests, root_of
from snsfilter.analysis.solver.witness import can_hold, write_attributes, write_body
from snsfilter.base.budget import Budget, OutOfBudgetError
from snsfilter.policy import Policy, Scope
from snsfilter.sns import Message
from snsfilter.sns.publish import refusal

PolicyLike = Policy | Mapping[str, Any] | str | None
"""A parsed policy, its JSON text or values, or None for no policy."""

DEFAULT_STEPS = 600_000
"""For one question, since the problem contains SAT. A step is about a microsecond."""

OUT_OF_BUDGET = "the work budget ran out"


class Outcome(StrEnum):
    WITNESS = "witness"
    IMPOSSIBLE = "impossible"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Answer:
    """`reason` says why the outcome is unknown."""

    outcome: Outcome
    witness: Message | None = None
    reason: str | None = None

    @property
    def is_impossible(self) -> bool:
        return self.outcome is Outcome.IMPOSSIBLE

    @property
    def is_unknown(self) -> bool:
        return self.outcome is Outcome.UNKNOWN


IMPOSSIBLE = Answer(Outcome.IMPOSSIBLE)


def unknown(reason: str) -> Answer:
    return Answer(Outcome.UNKNOWN, reason=reason)


def find(
    matching: Iterable[PolicyLike] = (),
    missing: Iterable[PolicyLike] = (),
    *,
    scope: str = Scope.ATTRIBUTES,
    arrays: bool = True,
    budget: int = DEFAULT_STEPS,
) -> Answer:
    """Find a publishable message that matches all of `matching` and none of `missing`.

    `scope` is that of the policies that are not parsed yet. With `arrays=False`, only messages
    with at most one value at each path count. After `budget` steps the answer is unknown.
    """
    if isinstance(matching, str | Mapping | Policy) or isinstance(missing, str | Mapping | Policy):
        raise TypeError("`matching` and `missing` are lists of policies, as in `find([a], [b])`")
    wanted = [as_policy(policy, scope) for policy in matching]
    unwanted = [as_policy(policy, scope) for policy in missing]
    return Prover().find(wanted, unwanted, Budget(budget), arrays=arrays)


def as_policy(given: PolicyLike, scope: str) -> Policy | None:
    """None when every message passes."""
    policy = given if isinstance(given, Policy | None) else Policy.parse(given, scope)
    return policy if policy and policy.filters else None


class _Prepared(NamedTuple):
    clauses: list[Tests]
    paths: frozenset[str]
    unreachable: frozenset[str]
    tests_absence: bool


class Prover:
    """Answers many questions, and prepares each policy once."""

    def __init__(self) -> None:
        self._compiler = Compiler()
        self._prepared: dict[tuple[str, Scope], _Prepared] = {}

    def find(
        self,
        wanted: Sequence[Policy | None],
        unwanted: Sequence[Policy | None],
        budget: Budget,
        *,
        arrays: bool = True,
    ) -> Answer:
        passing = [policy for policy in wanted if policy]
        failing = [policy for policy in unwanted if policy]
        if len(failing) < len(unwanted):
            return IMPOSSIBLE
        try:
            message = self._message(passing, failing, budget, arrays)
        except OutOfBudgetError:
            return unknown(OUT_OF_BUDGET)
        return IMPOSSIBLE if message is None else _replayed(message, passing, failing)

    def matches_nothing(self, policy: Policy, budget: Budget) -> bool:
        """Whether that is proved. Quicker than `find`, as it writes no witness."""
        with suppress(OutOfBudgetError):
            return _fields([self._prepare(policy)], [], budget, arrays=False) is None
        return False

    def _message(
        self, wanted: list[Policy], unwanted: list[Policy], budget: Budget, arrays: bool
    ) -> Message | None:
        """The body and the attributes are independent, so each is a question of its own."""
        message = Message("{}")
        for scope in Scope:
            passing = [self._prepare(policy) for policy in wanted if policy.scope is scope]
            failing = [self._prepare(policy) for policy in unwanted if policy.scope is scope]
            if passing:
                fields = _fields(passing, failing, budget, arrays)
                if fields is None:
                    return None
                if scope is Scope.BODY:
                    message.body = write_body(fields)
                else:
                    paths = {path for policy in passing + failing for path in policy.paths}
                    message.attributes = write_attributes(fields, paths)
            elif scope is Scope.BODY and any(policy.tests_absence for policy in failing):
                fields = _fields([], failing, budget, arrays=False)
                message.body = "not JSON" if fields is None else write_body(fields)
        return message

    def _prepare(self, policy: Policy) -> _Prepared:
        key = (policy.text, policy.scope)
        if key not in self._prepared:
            clauses = list(map(self._compiler.tests, policy.clauses))
            conditions = [c for tests in clauses for group in tests.values() for c in group.items()]
            paths = frozenset(path for path, _ in conditions)
            self._prepared[key] = _Prepared(
                clauses,
                paths,
                frozenset(path for path in paths if not can_hold(policy.scope, path)),
                any(values.allows_absence for _, values in conditions),
            )
        return self._prepared[key]


def _fields(
    wanted: list[_Prepared], unwanted: list[_Prepared], budget: Budget, arrays: bool
) -> Fields | None:
    search = Search(
        [policy.clauses for policy in wanted],
        [clause for policy in unwanted for clause in policy.clauses],
        budget,
        barred=frozenset().union(*(policy.unreachable for policy in wanted + unwanted)),
    )
    # An array helps only by parting two elements, and one wanted policy fills just one.
    arrays_can_help = len(wanted) > 1 or any(policy.tests_absence for policy in unwanted)
    if (fields := search.run()) is not None or not (arrays and arrays_can_help):
        return fields
    roots = {root_of(path) for policy in wanted + unwanted for path in policy.paths}
    if (fields := replace(search, arrays=roots).run()) is None:
        return None
    with suppress(OutOfBudgetError):
        for root in sorted(roots):
            if (plainer := replace(search, arrays=roots - {root}).run()) is not None:
                fields, roots = plainer, roots - {root}
    return fields


def _replayed(message: Message, wanted: list[Policy], unwanted: list[Policy]) -> Answer:
    if text := refusal(message):
        return unknown(f"Publish would refuse the only example found: {text}")
    verdicts = [reference.matches(p, message.body, message.attributes) for p in wanted + unwanted]
    if verdicts != [True] * len(wanted) + [False] * len(unwanted):
        return unknown("the example found fails under the reference, which is a bug in snsfilter")
    return Answer(Outcome.WITNESS, message)
