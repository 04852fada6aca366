"""Read a Serverless Framework service, by compiling it to a template for each of its stages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.cloudformation.environments import TemplateEnvironments
from snsfilter.sources.cloudformation.nesting import Children
from snsfilter.sources.cloudformation.samconfig import DeployTarget
from snsfilter.sources.cloudformation.template import Template
from snsfilter.sources.documents.nodes import Node, child, outline, unknowns_in
from snsfilter.sources.probe import PROBE
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.repository import Repository
from snsfilter.sources.resources import (
    DEFAULT,
    MAX_ENVIRONMENTS,
    Deployment,
    Kind,
    Parameters,
    Resource,
    Root,
)
from snsfilter.sources.serverless.compiling import Compiled
from snsfilter.sources.serverless.stages import values_named
from snsfilter.sources.serverless.variables import STAGE, Includes, Variables
from snsfilter.sources.stages import STAGE_VARIABLE

_PAST_THE_LIMIT = f"it names more than the limit of {MAX_ENVIRONMENTS} stages"
_OTHER = "other"
"""A stage that the service does not name, and so gives the values under `default` or the like."""


def read_service(
    service: Node, path: Path, repository: Repository, given: Mapping[str, str], used: set[Path]
) -> Root:
    """`used` gains each other file that is read for it."""
    return _Service(service, path, repository, given, used).root()


class _Service:
    def __init__(
        self,
        node: Node,
        path: Path,
        repository: Repository,
        given: Mapping[str, str],
        used: set[Path],
    ) -> None:
        self._node, self._path, self._given = node, path, given
        self._includes = Includes(path, repository, used)
        self._children = Children(repository, used)
        self._deployments: dict[tuple[str, str], Deployment] = {}
        self._built = self._compiled({})
        self._default = self._root_of(self._built)

    def root(self) -> Root:
        default, stage = self._default, self._built.stage
        named = dict(self._named())
        environments = dict(default.environments)
        for name, setting in islice(named.items(), MAX_ENVIRONMENTS):
            environments[name] = Deployment.later(partial(self._with, *setting))
        if len(named) > MAX_ENVIRONMENTS:
            default.default.problems.unread.append(Unread(_PAST_THE_LIMIT, Span(str(self._path))))
        if named and "file(" in outline(self._node):  # Which files they take must be known now.
            for setting in islice(named.values(), MAX_ENVIRONMENTS):
                with suppress(InputError):  # Each reports its own faults.
                    self._with(*setting)
        has_stages = any(option == STAGE for option, _ in named.values())
        # The framework's `dev` is no stage of a service that names others and lacks values for it.
        is_deployed = not named or stage in named or self._policies(default.default) is not None
        if stage and has_stages and is_deployed:
            environments[stage] = default.default
        is_deployed &= default.is_default_deployed
        own = default.parameters
        used = {*own.used(), *(name for _, name in self._built.asked)}
        switches = {*filter(own.is_switch, used), *self._built.variables.selectors}
        switches |= {STAGE} if has_stages else set()
        varying = {*own.varying(), *used.intersection([STAGE])}
        return Root(
            self._path,
            default.default,
            environments,
            is_default_deployed=is_deployed,
            read_as=self._read_as,
            parameters=Parameters(
                used, switches, own.near_policies(), varying, is_subscribing=own.is_subscribing()
            ),
            watched=self._built.switches,
        )

    def _named(self) -> Iterator[tuple[str, tuple[str, str]]]:
        """Each environment's name, with the option and the value that lead to it."""
        options = dict.fromkeys([STAGE, *sorted(self._built.variables.selectors)])
        for option in islice(options, MAX_ENVIRONMENTS):
            if option in self._given or f"opt:{option}" in self._given:
                continue
            with suppress(InputError):
                values = values_named(self._node, option, self._compiled({option: PROBE}))
                named = [value for value in values if value != DEFAULT]
                if named and self._is_default_left_over(option, named):
                    named.append(_OTHER)
                is_bare = STAGE_VARIABLE.fullmatch(option)
                yield from ((v if is_bare else f"{option}={v}", (option, v)) for v in named)

    def _is_default_left_over(self, option: str, named: list[str]) -> bool:
        """Whether a value that is not named gives subscriptions that no named one does."""
        policies = self._policies(self._with(option, _OTHER))
        others = chain([self._default.default], (self._with(option, value) for value in named))
        return policies is not None and policies not in map(self._policies, others)

    @staticmethod
    def _policies(deployment: Deployment) -> list[str] | None:
        """None if any is not known."""
        deployed = (each for each in deployment.resources(Kind.SUBSCRIPTION) if each.exists)
        found = [each.value("FilterPolicy") for each in deployed]
        return None if any(any(unknowns_in(x)) for x in found if x) else list(map(outline, found))

    def _read_as(self, name: str) -> Deployment | None:
        option, equals, value = name.partition("=")
        if not equals:
            return None if STAGE in self._given else self._with(STAGE, name)
        if option in self._built.variables.selectors:
            return self._with(option, value)
        return self._default.read_as(name)

    def _with(self, option: str, value: str) -> Deployment:
        if (option, value) not in self._deployments:
            self._deployments[option, value] = self._root_of(
                self._compiled({option: value})
            ).default
        return self._deployments[option, value]

    def _compiled(self, assigned: Mapping[str, str]) -> Compiled:
        return Compiled(self._node, Variables(self._node, self._includes, self._given, assigned))

    def _root_of(self, built: Compiled) -> Root:
        """With the environments that its resources' own parameters lead to."""
        if names := {name for source, name in built.asked if source == "env"}:
            built.problems.unread += self._includes.dotenv_files(names)
        profile = built.variables.at(self._node, "provider", "profile")
        place = built.stack_name, built.region, built.is_region_assumed
        target = DeployTarget({}, *place, outline(profile) if profile else DEFAULT)

        def template(assigned: Mapping[str, str]) -> Template:
            return Template(built.document, self._given, self._children, assigned, target)

        return (
            TemplateEnvironments(template, {}).root(self._path).mapped(partial(_deployment, built))
        )


def _deployment(built: Compiled, of_template: Deployment) -> Deployment:
    problems = of_template.problems
    problems += built.problems

    def find(kind: Kind) -> Iterator[Resource]:
        for each in of_template.resources(kind):
            if kind is Kind.SUBSCRIPTION and (policy := each.entry("FilterPolicy")):
                faults = map(built.variables.broken.get, unknowns_in(policy.value))
                problems.unread += (Unread.of(error, Why.BROKEN) for error in faults if error)
            short_name = built.short_names.get(each.address, each.short_name)
            written = partial(child, built.written.get(each.address))
            yield replace(each, short_name=short_name, written=written)

    return Deployment(find, problems)
