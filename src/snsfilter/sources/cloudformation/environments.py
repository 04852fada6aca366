"""Find the values of parameters that take a template's subscriptions down each of their paths.

Each deciding parameter takes each of its values alone. Values are combined only to reach an arm
or a mapping's entry that no single one reaches, so the work grows with what the template names.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from snsfilter.base import secrets
from snsfilter.base.budget import OutOfBudgetError
from snsfilter.base.errors import Span
from snsfilter.sources.cloudformation.conditions import ANY_OTHER
from snsfilter.sources.cloudformation.decisions import Branch, Decisions
from snsfilter.sources.cloudformation.template import Template
from snsfilter.sources.problems import Unread
from snsfilter.sources.resources import DEFAULT, MAX_ENVIRONMENTS, Deployment, Root
from snsfilter.sources.stages import STAGE_VARIABLE

Assignment = Mapping[str, str]

_OTHER = "other"
_PAST_THE_LIMIT = f"its parameters lead to more than the limit of {MAX_ENVIRONMENTS} environments"


class TemplateEnvironments:
    """`named` holds those that a file gives whole. `template` is the default, with more values."""

    def __init__(
        self, template: Callable[[Assignment], Template], named: dict[str, Template]
    ) -> None:
        self._template = template
        self._default = template({})
        self._found = named
        self._decisions = decisions = Decisions(template({}))
        self._values = decisions.values
        self._default.evaluator.hide_compared(self._values)
        parameters = [*self._values, *self._default.evaluator.parameters]
        self._stage = next(filter(STAGE_VARIABLE.fullmatch, parameters), None)
        self._now = {name: self._default.evaluator.current(name) for name in self._values}
        self._lacking = [name for name, value in self._now.items() if value is None]

    def root(self, path: Path) -> Root:
        try:
            is_complete = self._explore()
        except OutOfBudgetError:
            is_complete = False
        if not is_complete:
            unread = Unread(_PAST_THE_LIMIT, Span(str(path)), remedy="fix some with `--var`")
            for each in (self._default, *self._found.values()):
                each.problems.unread.append(unread)
        return Root(
            path,
            self._default.deployment,
            {name: each.deployment for name, each in self._found.items()},
            is_default_deployed=not (self._found and self._lacks_values()),
            read_as=self._read_as,
            parameters=self._decisions.parameters(),
        )

    def _lacks_values(self) -> bool:
        """Whether the default has no value for a parameter that every other environment sets."""
        default = self._default.evaluator
        unset = [
            n for n in default.parameters if n not in default.given and default.current(n) is None
        ]
        others = [each.evaluator for each in self._found.values()]
        return bool(self._lacking) or any(
            all(each.passed.get(name) for each in others) for name in unset
        )

    def _explore(self) -> bool:
        """False if it stopped at the limit."""
        if self._stage and (stage := self._now.get(self._stage)) and not self._lacking:
            self._found.setdefault(self._name({self._stage: stage}), self._default)
        singles = (
            Branch((), ((name, v),)) for name, values in self._values.items() for v in values
        )
        for branch in (*singles, *self._decisions.branches):
            known = (*([] if self._lacking else [self._default]), *self._found.values())
            if not any(self._reaches(each, branch) for each in known):
                if (assigned := self._search(branch)) is None:
                    continue
                if len(self._found) >= MAX_ENVIRONMENTS:
                    return False
                name = self._name(assigned)
                name = self._name(assigned, in_full=True) if name in self._found else name
                self._found.setdefault(name, self._template(assigned))
        return True

    def _reaches(self, template: Template, branch: Branch) -> bool:
        evaluator, span = template.evaluator, template.document.span
        for name, value in branch.values:
            now = evaluator.current(name)
            is_other = value == ANY_OTHER and now is not None and now not in self._values[name]
            if now != value and not is_other:
                return False
        return all(
            evaluator.conditions.holds(name, span, {}) is wanted for name, wanted in branch.guards
        )

    def _search(self, branch: Branch) -> Assignment | None:
        if (found := self._decisions.search(branch)) is None:
            return None
        found = {name: next(iter(self._values[name])) for name in self._lacking} | found
        return {name: value for name, value in found.items() if value != self._now[name]} or None

    def _name(self, assigned: Assignment, *, in_full: bool = False) -> str:
        """Such as `prod` or `prod,Audit=on`."""
        parts = []
        for name in sorted(assigned, key=lambda name: (name != self._stage, name)):
            secrets.hide_in_endpoint(value := assigned[name])
            is_bare = name == self._stage and value not in ("", ANY_OTHER, DEFAULT) and not in_full
            parts.append(value if is_bare else f"{name}={_OTHER if value == ANY_OTHER else value}")
        return ",".join(parts)

    def _read_as(self, environment: str) -> Deployment | None:
        evaluator, assigned = self._default.evaluator, {}
        for part in environment.split(","):
            name, value = part.split("=", 1) if "=" in part else (self._stage or "", part)
            allowed = evaluator.conditions.allowed(name)
            is_parameter = name in evaluator.parameters or name.startswith("AWS::")
            if is_parameter and name not in evaluator.given and (value in allowed or not allowed):
                assigned[name] = ANY_OTHER if part == f"{name}={_OTHER}" and not allowed else value
        return self._template(assigned).deployment if assigned else None
