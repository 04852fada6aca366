"""A source's environments, each of which is a stack."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from snsfilter.base.text import quoted
from snsfilter.sources.parameters import GivenVariables
from snsfilter.sources.problems import Problems, Unread, Why
from snsfilter.sources.references import StackMember
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.resources import DEFAULT, Deployment, Kind, Root
from snsfilter.sources.select import ChoiceError
from snsfilter.sources.stack import Stack
from snsfilter.sources.stages import is_doubtful, sites_of, stage_in, stage_of_environment
from snsfilter.sources.walk import Exclusions


class Origin(NamedTuple):
    """Where a source was read from."""

    paths: Sequence[Path] = ()
    exclusions: Exclusions = Exclusions()
    taken: Collection[Path] = ()
    """The real paths of the templates, and of the files that were read for them."""
    scripts: Sequence[Path] = ()
    """The files found that may give Terraform a variable."""


class Source:
    """The roots that name one environment alike are deployed together in it."""

    def __init__(
        self,
        roots: Mapping[str, Root],
        problems: Problems,
        aliases: Mapping[str, Collection[str]],
        variables: GivenVariables,
        origin: Origin | None = None,
    ) -> None:
        self.roots = roots
        self.origin = origin or Origin()
        self._problems = problems
        self._aliases = aliases
        self._sites = sites_of(roots)
        self._variables = variables
        self._stacks: dict[tuple[str, bool, frozenset[str]], Stack] = {}
        self._members: dict[tuple[str, Deployment], StackMember] = {}
        self._others: dict[tuple[str, str], Deployment | None] = {}
        self._naming: defaultdict[str, list[str]] = defaultdict(list)
        self._default_names: dict[str, str] = {}
        for label, root in roots.items():
            for name, deployment in root.environments.items():
                self._naming[name].append(label)
                if deployment is root.default:
                    self._default_names.setdefault(label, name)
        self.environments = list(dict.fromkeys([self._default_name(), *sorted(self._naming)]))
        """The default comes first."""

    def _default_name(self) -> str:
        """The roots' own name for it, if they agree."""
        name = next(iter(self._default_names.values()), DEFAULT)
        is_agreed = self._default_names == dict.fromkeys(self._naming.get(name, ()), name)
        return name if is_agreed else DEFAULT

    @property
    def default(self) -> Stack:
        return self.stack_as(self.environments[0])

    @property
    def unused_variables(self) -> list[str]:
        """Those that were given, and that nothing in the stacks made so far depends on."""
        return sorted(self._variables.unused)

    def stack(self, environment: str | None = None, *, keeps_doubtful: bool = False) -> Stack:
        """The one that a user asks for. Raises `ChoiceError` if the source has no such.

        `keeps_doubtful` leaves out no root whose path may only look like another stage's.
        """
        if environment is None:
            return self.default
        kept = frozenset(x for x in self.roots if keeps_doubtful and is_doubtful(x, self.roots))
        return self._stack(self._meant(environment), covers_all=True, kept=kept)

    def stack_as(self, environment: str, naming: Collection[str] = ()) -> Stack:
        """As `stacks` gives it, though only another version of the source may name it.

        The roots of `naming` are known to be deployed in it, whatever stage their paths suggest.
        """
        stages = {x: self.roots[x].stage for x in naming if x in self.roots}
        kept = frozenset(
            x
            for x, stage in stages.items()
            if stage not in (None, stage_of_environment(environment))
        )
        return self._stack(
            environment, covers_all=False, kept=kept.difference(self.naming(environment))
        )

    def naming(self, environment: str) -> Sequence[str]:
        """The roots whose own files name it."""
        return self._naming.get(environment, ())

    def stacks(self, only: str | None = None) -> Iterator[Stack]:
        """Every environment, or the one that a user asks for."""
        if only is not None:
            yield self.stack(only)
        else:
            yield from map(self.stack_as, self.environments)

    @property
    def unread(self) -> list[Unread]:
        """The files found so far that belong to no root."""
        return list(self._problems.unread)

    def replacing(
        self, labels: Collection[str], unread: Collection[Unread], other: Source
    ) -> Source:
        """With another version of a part of it, as `Options.changed` reads one."""
        roots = {label: root for label, root in self.roots.items() if label not in labels}
        problems = Problems([each for each in self.unread if each not in unread] + other.unread)
        return Source(
            {**roots, **other.roots}, problems, self._aliases, self._variables, other.origin
        )

    def only(self, labels: Collection[str]) -> Source:
        roots = {label: root for label, root in self.roots.items() if label in labels}
        return Source(roots, Problems(), self._aliases, self._variables)

    def outside_values(self) -> list[Unread]:
        """Where scripts give a value from which a policy is made."""
        if not (roots := [each for each in self.roots.values() if each.parameters.near_policies()]):
            return []
        from snsfilter.sources.outside_values import OutsideValues
        from snsfilter.sources.scripts import Scripts

        found: dict[Unread, None] = {}
        paths, exclusions, taken, hinted = self.origin
        for path in filter(os.path.exists, paths):
            scripts = Scripts(path, Repository.around(path), exclusions)
            values = OutsideValues(scripts, taken, list(map(real_path, hinted)))
            found |= dict.fromkeys(values.of_policies(roots))
        return list(found)

    def roots_outside(self, stack: Stack) -> list[str]:
        """Those with subscriptions that it leaves out, as their paths name another stage."""
        members = (
            self._member(label, root.default, self._default_names.get(label))
            for label, root in self.roots.items()
            if root.stage and label not in stack.roots
        )
        return [each.root for each in members if each.resources(Kind.SUBSCRIPTION)]

    def has(self, environment: str) -> bool:
        return bool(self._candidates(environment))

    def _meant(self, given: str) -> str:
        if len(meant := self._candidates(given)) != 1:
            for each in self._problems.unread:
                if each.why is Why.BROKEN:  # It may be the file that names it.
                    raise each.error
            problem = "several environments are" if meant else "no environment is"
            choices = meant or self.environments
            raise ChoiceError(f"{problem} called {quoted(given)}", "--env", choices)
        return meant[0]

    def _candidates(self, given: str) -> list[str]:
        """`prod` and `Stage=prod` each stand for the other."""
        parts = {part for name in self._naming for part in name.split(",")}
        if given == DEFAULT:
            return self.environments[:1]
        if given in self._naming or parts.issuperset(given.split(",")):
            return [given]
        value = given.partition("=")[2]
        if alike := [part for part in sorted(parts) if part == value or part.endswith(f"={given}")]:
            return alike
        if not self._naming and any(self._other(label, given) for label in self.roots):
            return [given]
        in_folders = stage_in(given) and stage_in(given) in (
            each.stage for each in self.roots.values()
        )
        return [given] if in_folders else []

    def _stack(self, name: str, *, covers_all: bool, kept: frozenset[str] = frozenset()) -> Stack:
        if (key := (name, covers_all, kept)) not in self._stacks:
            is_default = name in (self.environments[0], DEFAULT)
            members = [
                self._member(label, root.default, self._default_names.get(label))
                if is_default
                else self._member_in(name, label, label in kept)
                for label, root in self.roots.items()
            ]
            own = self.roots.keys() if covers_all else self._own_roots(name, is_default)
            present = [each for each in members if each]
            base = self._stacks.get((self.environments[0], False, frozenset()))
            stack = Stack(name, present, own, self._problems, self._aliases, base)
            self._stacks[key] = stack
        return self._stacks[key]

    def _own_roots(self, name: str, is_default: bool) -> Sequence[str]:
        if not is_default:
            return self.naming(name)
        # A root that is deployed in only one way is covered under that way's name.
        return [
            label
            for label, root in self.roots.items()
            if root.is_default_deployed
            and (
                sum("=" not in x for x in root.environments) > 1
                or self._default_names.get(label, name) == name
            )
        ]

    def _member_in(self, name: str, label: str, is_kept: bool) -> StackMember | None:
        """None for a root that belongs to another stage."""
        root = self.roots[label]
        if deployment := root.environments.get(name):
            return self._member(label, deployment, name)
        stage = None if is_kept else stage_of_environment(name)
        if stage and root.stage not in (None, stage):
            return None
        if deployment := self._other(label, name):
            return self._member(label, deployment, name)
        usual = self._default_names.get(label)
        if stage and stage_of_environment(usual or "") not in (None, stage):
            return None
        return self._member(label, root.default, usual)

    def _other(self, label: str, name: str) -> Deployment | None:
        if (label, name) not in self._others:
            self._others[label, name] = self.roots[label].read_as(name)
        return self._others[label, name]

    def _member(self, label: str, deployment: Deployment, name: str | None) -> StackMember:
        if (label, deployment) not in self._members:
            stage = stage_of_environment(name or "") or self.roots[label].stage
            stage = "/".join(filter(None, (stage, self._sites.get(label)))) or None
            self._members[label, deployment] = StackMember(label, stage, deployment)
        return self._members[label, deployment]
