"""The ways in which a root module is deployed: its `.tfvars` files, workspaces and stages."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.sources.problems import Unread
from snsfilter.sources.resources import DEFAULT, MAX_ENVIRONMENTS, Deployment
from snsfilter.sources.stages import stage_in, stage_of_path
from snsfilter.sources.terraform.budget import Work
from snsfilter.sources.terraform.deployments import Evaluation
from snsfilter.sources.terraform.folders import Folder, Folders, literal
from snsfilter.sources.terraform.remote_state import in_repository
from snsfilter.sources.terraform.switches import (
    OTHER,
    STAGE_NAME,
    read_switched,
    switch_environments,
)
from snsfilter.sources.terraform.tested_names import TestedNames
from snsfilter.sources.terraform.values import (
    UnknownValue,
    digest,
    spelled,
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


def is_values_file(name: str) -> bool:
    return bool(_SUFFIX.search(name))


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
            self.default.succeeds()  # This notes each use.
        self._add_files(files)
        self.of_files = list(self.named)
        if not self._has_required_gap():
            self._add_workspaces()
        if not self.named:
            self._add_stages()
        self._limit = MAX_ENVIRONMENTS
        self._apply_limit()
        self._bases = dict(self.named)
        self._limit *= len(self.named) + 1 if inputs.is_thorough else 1
        self._add_switches(has_files=bool(files))
        self._apply_limit()

    def read_as(self, name: str) -> Deployment | None:
        if "=" in name:
            return read_switched(name, self.default, self._bases)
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
        given = inputs.given
        for name in {key for each in self.named.values() for key in each.inputs.loaded[0]} - given:
            block = inputs.folder.block(("variable",), name)
            if block and "default" not in block.arguments:
                self.is_default_deployed = False
        return not self.is_default_deployed

    def _add_workspaces(self) -> None:
        names = sorted(self._workspaces.names)
        for name in names[: MAX_ENVIRONMENTS + 1]:
            if self._workspaces.is_plausible(name, evaluation := self._in(name)):
                self.named.setdefault(DEFAULT_WORKSPACE if name == DEFAULT else name, evaluation)
        if not (names and self.named) or self._workspaces.has_other_use:
            return
        self.is_default_deployed = False
        if DEFAULT not in names and (rest := self._in(DEFAULT)).succeeds():
            self.named[DEFAULT_WORKSPACE] = rest

    def _staged(self, variable: str, value: str | UnknownValue) -> Evaluation:
        block = self._inputs.folder.block(("variable",), variable)
        given = wrap(value, block.span if block else Span(str(self._inputs.folder.path)))
        return self._evaluate(replace(self._inputs, stage={variable: given}))

    def _add_stages(self) -> None:
        """The values that the code tests a variable such as `env` against, if nothing gives it."""
        inputs = self._inputs
        self.default.succeeds()  # This notes the variables that subscriptions use.
        for variable in sorted(filter(STAGE_NAME.fullmatch, self.default.inputs.used)):
            block = inputs.folder.block(("variable",), variable)
            if not block or variable in inputs.given or variable in settled_by_path(self.default):
                continue
            tested = TestedNames(label := f"var.{variable}")
            probe = UnknownValue("", block.span, (), label, is_filled=True, on_use=tested.note_use)
            self._staged(variable, probe).succeeds()
            if not tested.names:
                continue
            self._stage_variable, own = variable, literal(block, "default")
            for name in sorted(tested.names - {own, DEFAULT})[: MAX_ENVIRONMENTS + 1]:
                if tested.is_plausible(name, evaluation := self._staged(variable, name)):
                    self.named[name] = evaluation
            if own in ("", *tested.names) and (rest := self._staged(variable, OTHER)).succeeds():
                self.named.setdefault(OTHER, rest)
            self.is_default_deployed = (
                "default" in block.arguments or tested.has_other_use or not self.named
            )
            return

    def _add_switches(self, *, has_files: bool) -> None:
        bases = list(self.named.items())
        if self.is_default_deployed:
            bases.insert(len(bases) if has_files else 0, ("", self.default))
        fixed = [self._stage_variable] if self._stage_variable else settled_by_path(self.default)
        found = switch_environments(bases, fixed)
        self.named |= islice(found, max(0, self._limit + 1 - len(self.named)))

    def _apply_limit(self) -> None:
        if len(self.named) <= self._limit:
            return
        left_out = [self.named.pop(name) for name in list(self.named)[self._limit :]]
        folder = self._inputs.folder
        folder.folders.problems.unread.append(past_the_limit(folder, left_out, self._limit))


def past_the_limit(place: Folder, left_out: Sequence[Evaluation], limit: int) -> Unread:
    folder = left_out[0].inputs.folder
    texts = [given.text for each in left_out for given in each.inputs.loaded[0].values()]
    with Work().resumed():
        texts += (spelled(each.inputs.exported) for each in left_out if each.inputs.exported)
    return Unread(
        f"only the first {limit} environments of this root module are read",
        Span(str(place.path)),
        remedy=f"give `--var-file` or `--var {WORKSPACE}=NAME` for the others",
        content=digest(repr([texts, sorted(each.text for each in (folder, *folder.descendants))])),
    )


def settled_by_path(evaluation: Evaluation, place: Folder | None = None) -> list[str]:
    """Variables such as `env` whose default, if any, is the stage that the folder's path names."""
    folder = evaluation.inputs.folder
    evaluation.succeeds()
    if not (names := list(filter(STAGE_NAME.fullmatch, evaluation.inputs.used))):
        return []
    stage = stage_of_path(in_repository((place or folder).path, folder))
    blocks = ((name, folder.block(("variable",), name)) for name in names)
    return [
        name
        for name, block in blocks
        if stage and block
        if "default" not in block.arguments or stage_in(literal(block, "default")) == stage
    ]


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
