"""The ways in which a root module is deployed: its `.tfvars` files, workspaces and stages."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.nodes import outline
from snsfilter.sources.filters import filter_of
from snsfilter.sources.problems import Unread
from snsfilter.sources.resources import DEFAULT, MAX_ENVIRONMENTS, Deployment, Kind
from snsfilter.sources.stages import stage_of_path
from snsfilter.sources.terraform.deployments import Evaluation
from snsfilter.sources.terraform.evaluator import INDEX
from snsfilter.sources.terraform.folders import Folder, Folders, literal
from snsfilter.sources.terraform.remote_state import in_repository
from snsfilter.sources.terraform.switches import other_values, placeholders
from snsfilter.sources.terraform.values import (
    Series,
    Table,
    UnknownValue,
    Value,
    digest,
    known_text,
    wrap,
)
from snsfilter.sources.terraform.variables import WORKSPACE, Inputs

DEFAULT_WORKSPACE = "default-workspace"
"""The environment that stands for the workspaces which the code does not name."""

_SUFFIX = re.compile(r"(\.auto)?\.tfvars(\.json)?$", re.IGNORECASE)
_SAYS_NOTHING = re.compile(
    r"env(ironment)?s?|(tf[-_]?)?vars?([-_]?files)?|variables|values|inputs|configs?|settings"
    r"|terraform|main|workspaces|stages",
    re.IGNORECASE,
)
_SHARED = re.compile(r"common|shared|globals?|base|defaults|all|secrets?", re.IGNORECASE)
_STAGE_VARIABLE = re.compile(r"(\w+_)?(env|environment|stage)([-_]name)?", re.IGNORECASE)
_OTHER_STAGE = "other"
_TESTS = (
    INDEX,
    "lookup({}, {})",
    "lookup({}, {}, {})",
    "contains({}, {})",
    "({} == {})",
    "({} != {})",
)
_PROPERTIES = ("TopicArn", "Endpoint", "FilterPolicy", "FilterPolicyScope", "RawMessageDelivery")


def is_values_file(name: str) -> bool:
    return bool(_SUFFIX.search(name))


@dataclass
class TestedNames:
    """Learns the values that `expression` may have from what the code tests it against."""

    expression: str
    names: set[str] = field(default_factory=set)
    has_other_use: bool = False
    """It is tested in a way that shows no names."""

    def note_use(self, pattern: str, operands: Sequence[Value]) -> None:
        tested = [each for each in operands[:2] if not isinstance(each, UnknownValue)]
        is_bare = any(
            isinstance(e, UnknownValue) and e.expression == self.expression for e in operands[:2]
        )
        if pattern not in _TESTS or not tested or not is_bare:
            self.has_other_use = True
        elif isinstance(tested[0], Table):
            self.names.update(tested[0].members)
        else:
            items = tested[0].items if isinstance(tested[0], Series) else tested
            self.names.update(filter(None, map(known_text, items)))


class RootEnvironments:
    """`files` are those of values that Terraform does not load by itself."""

    def __init__(
        self, inputs: Inputs, files: Sequence[Path], evaluate: Callable[[Inputs], Evaluation]
    ) -> None:
        self._inputs, self._evaluate = inputs, evaluate
        self._workspaces = TestedNames(WORKSPACE)
        self.default = evaluate(replace(inputs, on_workspace_use=self._workspaces.note_use))
        self.named: dict[str, Evaluation] = {}
        self.is_default_deployed = True
        self._stage_variable: str | None = None
        folder = inputs.folder
        folders = (folder, *folder.descendants, *inputs.installed.under(""))
        self._has_workspaces = any(each.mentions(WORKSPACE) for each in folders)
        if self._has_workspaces:
            _succeeds(self.default)  # This notes each use.
        self._add_files(files)
        if not self._has_required_gap():
            self._add_workspaces()
        if not self.named and not stage_of_path(in_repository(folder.path, folder)):
            self._add_stages()
        self._add_switches(has_files=bool(files))
        self._apply_limit()

    def read_as(self, name: str) -> Deployment | None:
        if "=" in name:
            return self._read_switched(name)
        if self._stage_variable:
            return self._staged(self._stage_variable, name).deployment
        return self._in(name).deployment if self._has_workspaces else None

    def _in(self, workspace: str | None, *files: Path) -> Evaluation:
        inputs = self._inputs
        return self._evaluate(
            replace(inputs, workspace_name=workspace, files=(*inputs.files, *files))
        )

    def _add_files(self, files: Sequence[Path]) -> None:
        folder = self._inputs.folder
        shared = [file for file in files if _SHARED.fullmatch(_SUFFIX.sub("", file.name))]
        shared = shared if len(shared) < len(files) else []
        for name, file in _named([file for file in files if file not in shared], folder.path):
            is_workspace = name in self._workspaces.names
            under = [each for each in shared if each.parent in file.parents]
            evaluation = self._in(name if is_workspace else None, *under, file)
            loaded, unread = evaluation.inputs.loaded
            in_file = [
                key for key, given in loaded.items() if Path(given.span.file) in (*under, file)
            ]
            # A backend's settings are also kept in such files.
            if unread or any(folder.block(("variable",), key) for key in in_file):
                self.named[name] = evaluation

    def _has_required_gap(self) -> bool:
        """Whether the defaults leave out a variable that a file gives."""
        inputs = self._inputs
        given = _given(inputs)
        for name in {key for each in self.named.values() for key in each.inputs.loaded[0]} - given:
            block = inputs.folder.block(("variable",), name)
            if block and "default" not in block.arguments:
                self.is_default_deployed = False
        return not self.is_default_deployed

    def _add_workspaces(self) -> None:
        names = sorted(self._workspaces.names)
        for name in names[: MAX_ENVIRONMENTS + 1]:
            self.named.setdefault(DEFAULT_WORKSPACE if name == DEFAULT else name, self._in(name))
        if not names or self._workspaces.has_other_use:
            return
        self.is_default_deployed = False
        if DEFAULT not in names and _succeeds(rest := self._in(DEFAULT)):
            self.named[DEFAULT_WORKSPACE] = rest

    def _staged(self, variable: str, value: str | UnknownValue) -> Evaluation:
        block = self._inputs.folder.block(("variable",), variable)
        given = wrap(value, block.span if block else Span(str(self._inputs.folder.path)))
        return self._evaluate(replace(self._inputs, stage={variable: given}))

    def _add_stages(self) -> None:
        """The values that the code tests a variable such as `env` against, if nothing gives it."""
        inputs = self._inputs
        _succeeds(self.default)  # This notes the variables that subscriptions use.
        for variable in sorted(filter(_STAGE_VARIABLE.fullmatch, self.default.inputs.used)):
            block = inputs.folder.block(("variable",), variable)
            if not block or variable in _given(inputs):
                continue
            tested = TestedNames(label := f"var.{variable}")
            probe = UnknownValue("", block.span, (), label, is_filled=True, on_use=tested.note_use)
            _succeeds(self._staged(variable, probe))
            if not tested.names:
                continue
            self._stage_variable, own = variable, literal(block, "default")
            for name in sorted(tested.names - {own, DEFAULT})[: MAX_ENVIRONMENTS + 1]:
                self.named[name] = self._staged(variable, name)
            if own in ("", *tested.names) and _succeeds(
                rest := self._staged(variable, _OTHER_STAGE)
            ):
                self.named.setdefault(_OTHER_STAGE, rest)
            self.is_default_deployed = "default" in block.arguments or tested.has_other_use
            return

    def _add_switches(self, *, has_files: bool) -> None:
        """Each other value of a variable that nothing sets, if it changes a subscription."""
        waiting = list(self.named.items())
        if self.is_default_deployed:
            waiting.insert(len(waiting) if has_files else 0, ("", self.default))
        outcomes = {_outcome(each) for _, each in waiting}
        settled = {key for _, each in waiting for key in _given(each.inputs)}
        for name, base in waiting:
            fresh = sorted(base.inputs.used - settled)
            settled.update(fresh)
            keys = filterfalse(_STAGE_VARIABLE.fullmatch, fresh)
            tried = [{key: x} for key in keys for x in other_values(self._inputs.folder, key)]
            # Some arms need several at once, as `a && b` does.
            together = {key: value for each in tried for key, value in each.items()}
            for switched in (*tried, together) if len(together) > 1 else tried:
                evaluation = self._switched(base, switched)
                parts = (name, *(f"{key}={value}" for key, value in switched.items()))
                label, outcome = ",".join(filter(None, parts)), _outcome(evaluation)
                waiting.append((label, evaluation))
                if outcome and outcome not in outcomes:
                    outcomes.add(outcome)
                    self.named[label] = evaluation
                if len(self.named) > MAX_ENVIRONMENTS:
                    return

    def _switched(self, base: Evaluation, values: Mapping[str, str]) -> Evaluation:
        given = dict(base.inputs.stage)
        for name, text in values.items():
            if block := self._inputs.folder.block(("variable",), name):
                given[name] = wrap({"true": True, "false": False}.get(text, text), block.span)
        inputs = replace(base.inputs, stage=given, on_workspace_use=None)
        evaluation = self._evaluate(inputs)
        usual = base.inputs.used if _has_valid_policies(evaluation) else ()
        if blanks := dict(
            placeholders(inputs.folder, inputs.used.difference(usual, _given(inputs)))
        ):
            return self._evaluate(replace(inputs, stage=given | blanks))
        return evaluation

    def _read_switched(self, name: str) -> Deployment | None:
        parts = [part.partition("=") for part in name.split(",")]
        base = self.named.get(parts[0][0], self.default)
        values = {key: value for key, sign, value in parts if sign}
        is_open = _succeeds(base) and values.keys() & (base.inputs.used - _given(base.inputs))
        if is_open:
            return self._switched(base, values).deployment
        return None if base is self.default else base.deployment

    def _apply_limit(self) -> None:
        if len(self.named) <= MAX_ENVIRONMENTS:
            return
        left_out = [self.named.pop(name) for name in list(self.named)[MAX_ENVIRONMENTS:]]
        folder = self._inputs.folder
        texts = [given.text for each in left_out for given in each.inputs.loaded[0].values()]
        cause = f"only the first {MAX_ENVIRONMENTS} environments of this root module are read"
        unread = Unread(
            cause,
            Span(str(folder.path)),
            remedy=f"give `--var-file` or `--var {WORKSPACE}=NAME` for the others",
            content=digest(repr([texts, *(each.text for each in (folder, *folder.descendants))])),
        )
        folder.folders.problems.unread.append(unread)


def _succeeds(evaluation: Evaluation) -> bool:
    with suppress(InputError):  # It is raised again to whoever asks for the resources.
        for subscription in evaluation.deployment.resources(Kind.SUBSCRIPTION):
            for name in _PROPERTIES:
                subscription.entry(name)
    return not evaluation.work.has_failure


def _given(inputs: Inputs) -> set[str]:
    return {*inputs.options, *inputs.from_files, *inputs.loaded[0], *inputs.stage}


def _has_valid_policies(evaluation: Evaluation) -> bool:
    found = evaluation.deployment.resources(Kind.SUBSCRIPTION) if _succeeds(evaluation) else ()
    return all(not (checked := filter_of(each).checked) or checked.policy for each in found)


def _outcome(evaluation: Evaluation) -> tuple[object, ...]:
    """Empty if it has no subscription, or Terraform would fail."""
    if not _succeeds(evaluation):
        return ()
    with suppress(InputError):
        return tuple(
            (each.address, *(outline(each.value(name)) for name in _PROPERTIES))
            for each in evaluation.deployment.resources(Kind.SUBSCRIPTION)
        )
    return ()


def variables_of(evaluations: Sequence[Evaluation]) -> set[str]:
    """As `Root.variables`."""
    found: set[str] = set()
    for each in evaluations:
        if not _succeeds(each) or each.subscribing_blocks:
            found |= each.inputs.used.difference(each.inputs.options)
    return found


def _named(files: Sequence[Path], root: Path) -> Iterator[tuple[str, Path]]:
    """`envs/prod.tfvars` and `prod/terraform.tfvars` are both `prod`."""
    paths = [Path(os.path.relpath(file, root)) for file in files]
    names = [_short_name(path) for path in paths]
    uses = Counter(names)
    for file, path, name in zip(files, paths, names, strict=True):
        yield name if uses[name] == 1 and name not in ("", DEFAULT) else path.as_posix(), file


def _short_name(path: Path) -> str:
    parts = (*path.parent.parts, _SUFFIX.sub("", path.name))
    return "/".join(part for part in parts if not _SAYS_NOTHING.fullmatch(part))


def owner_of(file: Path, folders: Folders) -> Folder | None:
    """The nearest module at or above a file of values."""
    path = file.parent
    for _ in Path(os.path.abspath(file)).parents:
        if not folders.repository.holds(path):
            break
        if folders.at(path).has_configuration:
            return folders.at(path)
        path = Path(os.path.normpath(path / ".."))
    return None
