"""Which of a root module's variables bear on its subscriptions."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec.structs import replace

from snsfilter.base.errors import InputError
from snsfilter.sources.resources import NAME_PROPERTIES, Kind, Parameters
from snsfilter.sources.terraform.deployments import Evaluation
from snsfilter.sources.terraform.environments import settled_by_path
from snsfilter.sources.terraform.folders import Folder
from snsfilter.sources.terraform.switches import STAGE_NAME, Tests
from snsfilter.sources.terraform.values import UnknownValue

_NAMES = {**NAME_PROPERTIES, Kind.SHARED_VALUE: "Name"}


class RootVariables(Parameters):
    """Of one root module, from its evaluation in each environment."""

    is_terraform = True

    def __init__(self, evaluations: Sequence[Evaluation], place: Folder | None = None) -> None:
        self._place = place
        self._evaluations = evaluations
        self._inputs = evaluations[0].inputs

    def declares(self, name: str) -> bool:
        return bool(self._inputs.folder.block(("variable",), name))

    def is_subscribing(self) -> bool:
        return any(each.subscribing_blocks != set() for each in self._evaluations)

    def used(self) -> Collection[str]:
        found: set[str] = set()
        for each in self._evaluations:
            with suppress(InputError):
                if not each.succeeds() or each.subscribing_blocks or _has_topics(each):
                    _evaluate_names(each)
                    found |= each.inputs.used
        return found.difference(self._inputs.options)

    def near_policies(self) -> Collection[str]:
        for each in self._evaluations:
            each.succeeds()
        found = {name for each in self._evaluations for name in each.policy_variables}
        return found.difference(self._inputs.options)

    def makes_policy(self, name: str) -> bool:
        block = self._inputs.folder.block(("variable",), name)
        if not block or self.is_switch(name):
            return False
        unknown = UnknownValue("", block.span, (), f"given({name})")
        return any(
            each.again(replace(each.inputs, stage={**each.inputs.stage, name: unknown})).policies()
            != each.policies()
            for each in self._evaluations
            if name in each.policy_variables
        )

    def is_switch(self, name: str) -> bool:
        using = [each for each in self._evaluations if name in each.inputs.used]
        is_open = any(name not in each.inputs.given for each in using)
        return any(
            (name in each.inputs.stage and STAGE_NAME.fullmatch(name))
            or (tests := Tests(each)).is_key(name)
            or (is_open and tests.is_flag(name))
            for each in using
        )

    def varying(self) -> Collection[str]:
        stages = filter(STAGE_NAME.fullmatch, self.near_policies())
        settled = settled_by_path(self._evaluations[0], self._place)
        given = {name for each in self._evaluations for name in each.inputs.given}
        return [x for x in stages if x not in given and x not in settled]


def _has_topics(evaluation: Evaluation) -> bool:
    return any(map(evaluation.deployment.resources, (Kind.TOPIC, Kind.SHARED_VALUE)))


def _evaluate_names(evaluation: Evaluation) -> None:
    """A topic or endpoint with another name is another one."""
    for kind, key in _NAMES.items():
        for each in evaluation.deployment.resources(kind):
            each.entry(key)
