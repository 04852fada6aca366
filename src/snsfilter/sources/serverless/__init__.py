"""Read a Serverless Framework service, by compiling it to a template for each of its stages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.cloudformation.environments import Environments
from snsfilter.sources.cloudformation.nesting import Children
from snsfilter.sources.cloudformation.samconfig import Target
from snsfilter.sources.cloudformation.template import Template
from snsfilter.sources.documents.nodes import Node, outline, unknowns_in
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.repository import Repository
from snsfilter.sources.resources import MAX_ENVIRONMENTS, Deployment, Kind, Resource, Root
from snsfilter.sources.serverless.compiling import Compiled
from snsfilter.sources.serverless.stages import PROBE, stages_named
from snsfilter.sources.serverless.variables import Includes, Variables

_PAST_THE_LIMIT = f"it names more than the limit of {MAX_ENVIRONMENTS} stages"


def read_service(
    service: Node, path: Path, repository: Repository, given: Mapping[str, str], used: set[Path]
) -> Root:
    """`used` gains each other file that is read for it."""
    includes, children = Includes(path, repository, used), Children(repository, used)

    def compiled(stage: str | None) -> Compiled:
        return Compiled(service, Variables(service, includes, given, stage))

    def root(built: Compiled) -> Root:
        """With the environments that its resources' own parameters lead to."""

        def template(assigned: Mapping[str, str]) -> Template:
            return Template(
                built.document,
                given,
                children,
                assigned,
                target=Target({}, built.stack_name, built.region),
            )

        found = Environments(template, {}).root(path)
        return found.mapped(lambda deployment: _deployment(built, deployment))

    @cache
    def at_stage(stage: str) -> Deployment:
        return root(compiled(stage)).default

    built = compiled(None)
    default = root(built)
    if "stage" in given or "opt:stage" in given:
        return default
    stages: list[str] = []
    with suppress(InputError):  # Each stage reports its own faults.
        stages = stages_named(service, compiled(PROBE))
    environments, written = {**default.environments}, outline(service)
    if stages and built.stage:
        environments[built.stage] = default.default
    for stage in stages[:MAX_ENVIRONMENTS]:
        if stage != built.stage:
            environments[stage] = Deployment.later(partial(at_stage, stage))
            if "file(" in written:  # Which files it takes must be known now.
                with suppress(InputError):
                    at_stage(stage)
    if len(stages) > MAX_ENVIRONMENTS:
        default.default.problems.unread.append(Unread(_PAST_THE_LIMIT, Span(str(path))))
    # The framework's `dev` is no stage of a service that names others and not that one.
    is_deployed = not stages or built.stage in stages or not _has_unknown_policy(default.default)
    if not is_deployed:
        environments.pop(built.stage or "", None)

    def read_as(name: str) -> Deployment | None:
        return default.read_as(name) if "=" in name else at_stage(name)

    is_deployed &= default.is_default_deployed
    return Root(
        path, default.default, environments, is_default_deployed=is_deployed, read_as=read_as
    )


def _deployment(built: Compiled, of_template: Deployment) -> Deployment:
    problems = of_template.problems
    problems += built.problems

    def find(kind: Kind) -> Iterator[Resource]:
        for each in of_template.resources(kind):
            if kind is Kind.SUBSCRIPTION and (policy := each.entry("FilterPolicy")):
                faults = map(built.variables.broken.get, unknowns_in(policy.value))
                problems.unread += (Unread.of(error, Why.BROKEN) for error in faults if error)
            yield replace(each, short_name=built.short_names.get(each.address, each.short_name))

    return Deployment(find, problems)


def _has_unknown_policy(deployment: Deployment) -> bool:
    policies = (each.value("FilterPolicy") for each in deployment.resources(Kind.SUBSCRIPTION))
    return any(any(unknowns_in(each)) for each in policies if each)
