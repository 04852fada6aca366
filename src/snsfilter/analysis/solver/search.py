"""Search for fields that meet some policies of one scope and none of some others.

Only two fields whose paths start with the same name, their root, can be in different elements of
an array. Parting fields can only make a clause fail. So if any message will do, so does one where
each root is an array with an element for each wanted policy, and one for each field that is there
only to defeat an `exists: false`. The search builds just those.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.analysis.solver.value_sets import ValueSet
from snsfilter.analysis.solver.values import NO_VALUE, find_value
from snsfilter.base.budget import Budget
from snsfilter.policy import Clause
from snsfilter.policy.matchers import Matcher
from snsfilter.reference import Scalar

Tests = dict[str, dict[str, ValueSet]]
"""A clause: by root and then by path, the values that it accepts."""

Element = int | str
"""The index of the wanted policy that an element serves, or the one path that it holds."""

Fields = dict[str, dict[Element, Scalar]]
"""By path and then by element."""


def root_of(path: str) -> str:
    return path.partition(".")[0]


class Compiler:
    """Gives equal lists one `ValueSet`, so that the search can tell them by identity."""

    def __init__(self) -> None:
        self._sets: dict[frozenset[Matcher], ValueSet] = {}

    def tests(self, clause: Clause) -> Tests:
        tests: Tests = {}
        for condition in clause:
            members = frozenset(condition.matchers)
            if members not in self._sets:
                self._sets[members] = ValueSet(condition.matchers)
            tests.setdefault(root_of(condition.path), {})[condition.path] = self._sets[members]
        return tests


class _Cell(NamedTuple):
    """What is asked of one field, and a value that would do."""

    wanted: tuple[ValueSet, ...] = ()
    forbidden: tuple[ValueSet, ...] = ()
    value: Scalar = None


class _Reason(NamedTuple):
    """One condition that a draft meets: by a value in `element` or, with None, by absence."""

    path: str
    element: Element | None
    values: ValueSet


class _Draft(Struct, frozen=True):
    """A message in the making. A path with no cell is absent, and stays so if it is `barred`."""

    cells: dict[str, dict[Element, _Cell]]
    barred: frozenset[str]

    def cell(self, path: str, element: Element) -> _Cell:
        return self.cells.get(path, {}).get(element) or _Cell()

    def with_cell(self, path: str, element: Element, cell: _Cell) -> _Draft:
        elements = self.cells.get(path, {}) | {element: cell}
        return _Draft(self.cells | {path: elements}, self.barred)

    def without(self, path: str) -> _Draft:
        return replace(self, barred=self.barred | {path})


class Search(Struct, frozen=True):
    """Each wanted policy is a list of clauses. Only the roots in `arrays` may be arrays."""

    wanted: Sequence[Sequence[Tests]]
    unwanted: Sequence[Tests]
    budget: Budget
    arrays: Collection[str] = ()
    barred: frozenset[str] = frozenset()

    def run(self) -> Fields | None:
        """Meet each wanted policy in turn, and then break each unwanted clause that holds."""
        choices = [iter([_Draft({}, self.barred)])]
        while choices:
            draft = next(choices[-1], None)
            if draft is None:
                choices.pop()
            elif len(choices) <= len(self.wanted):
                choices.append(self._meeting(draft, len(choices) - 1))
            elif (reasons := self._hardest_to_break(draft)) is not None:
                choices.append(self._breaking(draft, reasons))
            else:
                return {
                    path: {element: cell.value for element, cell in cells.items()}
                    for path, cells in draft.cells.items()
                }
        return None

    def _meeting(self, draft: _Draft, policy: int) -> Iterator[_Draft]:
        for tests in self.wanted[policy]:
            conditions = [condition for group in tests.values() for condition in group.items()]
            pending = [(draft, 0)]
            while pending:
                partial, met = pending.pop()
                if met == len(conditions):
                    yield partial
                    continue
                path, values = conditions[met]
                if filled := self._ask(partial, path, self._element(path, policy), (values,), ()):
                    pending.append((filled, met + 1))
                if values.allows_absence and path not in partial.cells:
                    pending.append((partial.without(path), met + 1))

    def _breaking(self, draft: _Draft, reasons: list[_Reason]) -> Iterator[_Draft]:
        """Each choice keeps the reasons before the one it breaks, so no message is tried twice."""
        for path, element, values in reasons:
            if element is None:
                if broken := self._ask(draft, path, self._element(path, path), (), ()):
                    yield broken
                draft = draft.without(path)
            else:
                if broken := self._ask(draft, path, element, (), (values,)):
                    yield broken
                cell = draft.cell(path, element)
                draft = draft.with_cell(path, element, cell._replace(wanted=(*cell.wanted, values)))

    def _element(self, path: str, own: Element) -> Element:
        return own if root_of(path) in self.arrays else 0

    def _ask(
        self,
        draft: _Draft,
        path: str,
        element: Element,
        wanted: tuple[ValueSet, ...],
        forbidden: tuple[ValueSet, ...],
    ) -> _Draft | None:
        """The draft with more asked of one field, unless no value can give it."""
        self.budget.spend(10 + len(draft.cells) // 20)
        if path in draft.barred:
            return None
        cell = draft.cell(path, element)
        wanted, forbidden = cell.wanted + wanted, cell.forbidden + forbidden
        value = find_value(wanted, forbidden, self.budget)
        if value is NO_VALUE:
            return None
        return draft.with_cell(path, element, _Cell(wanted, forbidden, value))

    def _hardest_to_break(self, draft: _Draft) -> list[_Reason] | None:
        """Of the unwanted clauses that hold, the one with the fewest reasons that can change."""
        holding = (self._reasons(draft, tests) for tests in self.unwanted)
        return min((reasons for reasons in holding if reasons is not None), key=len, default=None)

    def _reasons(self, draft: _Draft, tests: Tests) -> list[_Reason] | None:
        """None when the clause does not hold. What is already settled is left out."""
        reasons = []
        for group in tests.values():
            self.budget.spend(2 * len(group))
            present = {}
            for path, values in group.items():
                if path in draft.cells:
                    present[path] = values
                elif not values.allows_absence:
                    return None
                elif path not in draft.barred:
                    reasons.append(_Reason(path, None, values))
            if present:
                element = self._element_meeting(draft, present)
                if element is None:
                    return None
                reasons += [
                    _Reason(path, element, values)
                    for path, values in present.items()
                    if values not in draft.cells[path][element].wanted
                ]
        return reasons

    def _element_meeting(self, draft: _Draft, group: dict[str, ValueSet]) -> Element | None:
        for element in draft.cells[next(iter(group))]:
            if all(
                (cell := draft.cells[path].get(element)) and values.has(cell.value, self.budget)
                for path, values in group.items()
            ):
                return element
        return None
