"""Find the root modules: each folder that no other calls, and each Terragrunt unit."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from snsfilter.base.errors import Span
from snsfilter.sources.problems import Unread
from snsfilter.sources.repository import real_path
from snsfilter.sources.resources import MAX_ENVIRONMENTS, Deployment, Kind, Root
from snsfilter.sources.stages import stage_of_path
from snsfilter.sources.terraform.declarations import may_declare
from snsfilter.sources.terraform.deployments import Evaluation
from snsfilter.sources.terraform.environments import (
    RootEnvironments,
    is_values_file,
    owner_of,
    past_the_limit,
    settled_by_path,
)
from snsfilter.sources.terraform.folders import CONFIGURATION_FILE, UNIT_FILE, Folder, Folders
from snsfilter.sources.terraform.installed import Installed
from snsfilter.sources.terraform.parameters import RootVariables
from snsfilter.sources.terraform.remote_state import in_repository, own_place, own_state, unit_state
from snsfilter.sources.terraform.resource_types import POLICY, types_of
from snsfilter.sources.terraform.switches import read_switched, switch_environments
from snsfilter.sources.terraform.variables import Inputs, is_automatic, read_variable_files
from snsfilter.sources.walk import Exclusions, walk

if TYPE_CHECKING:
    from snsfilter.sources.terraform.units import Unit

_NO_MODULE = "no root module is at or above this file"
_GIVE = "give its values with `--var-file`"
_ASSIGNED = re.compile(r'^[ \t]*"?([\w-]+)"? *[=:]', re.MULTILINE)
_READING_FILES = ("file(", "fileset(", "fileexists(", "local_file")
_SHARING = ("aws_ssm_parameter", "output")
_WORDS_OF_INTEREST = ("sns", "sqs", "aws_lambda_permission")


class Roots:
    def __init__(
        self,
        files: Sequence[Path],
        folders: Folders,
        variables: Mapping[str, str],
        var_files: Sequence[Path],
        is_thorough: bool,
    ) -> None:
        self._is_thorough = is_thorough
        self._folders, self._variables = folders, variables
        self._from_files = read_variable_files(var_files)
        self._var_files = set(map(os.path.realpath, var_files))
        self._wanted = {os.path.abspath(file) for file in files}
        self._evaluations: defaultdict[Folder, list[Evaluation]] = defaultdict(list)
        """Those that use each folder, the defaults first."""
        files = list(dict.fromkeys([*files, *_values_around(folders.named, folders)]))
        self._units: list[Unit] = []
        self._unread_units: list[Unread] = []
        if unit_files := [file for file in files if file.name.lower() == UNIT_FILE]:
            from snsfilter.sources.terraform.units import read_units

            self._units, self._unread_units = read_units(unit_files, folders)
        self._ownerless: list[Path] = []
        self._values_files = self._by_owner([file for file in files if is_values_file(file.name)])
        holding = (folders.at(path) for path in dict.fromkeys(file.parent for file in files))
        self._given = list(dict.fromkeys([*holding, *self._values_files]))

    def _by_owner(self, files: Sequence[Path]) -> dict[Folder, list[Path]]:
        """The files of values that Terraform or Terragrunt does not load by itself."""
        of_units = {os.path.realpath(path) for unit in self._units for path in unit.variable_files}
        found = defaultdict(list)
        for file in (x for x in files if not of_units or os.path.realpath(x) not in of_units):
            folder, owner = self._folders.at(file.parent), owner_of(file, self._folders)
            if owner is None and os.path.realpath(file) not in self._var_files:
                self._ownerless.append(file)
            elif owner and not (owner is folder and is_automatic(file.name)):
                found[owner].append(file)
        return found

    def read(self, changed: Collection[Path] | None) -> list[Root]:
        if changed and any(is_values_file(path.name) for path in changed):
            changed = None  # Any module may be given it, or have a link to it.
        is_affected = (lambda *_: True) if changed is None else _Changes(changed).affect
        uncalled = self._uncalled()
        # A module that an example calls may also be deployed by itself, with its own values.
        called = [folder for folder in self._values_files if folder not in uncalled]
        modules = [root for root in (*uncalled, *called) if is_affected(root)]
        units = [unit for unit in self._units if is_affected(unit.module or unit.folder, unit)]
        tops = (*modules, *filter(None, (unit.module for unit in units)))
        reached = {each for top in tops for each in (top, *top.descendants)}
        given = [folder for folder in self._given if folder in reached]
        for folder in given:
            folder.check_syntax()
        roots = [self._of_module(folder, is_called=folder in called) for folder in modules]
        roots += map(self._of_unit, units)
        for folder in given:
            self._folders.problems.switched_off += self._switched_off(folder)
        for file in self._ownerless:
            if self._may_be_given(file):
                self._folders.problems.unread.append(
                    Unread(_NO_MODULE, Span(str(file)), remedy=_GIVE)
                )
        for unread in self._unread_units:
            if self._may_matter(Path(unread.span.file)):
                self._folders.problems.unread.append(unread)
        return [root for root in roots if root]

    def _may_be_given(self, file: Path) -> bool:
        """Whether a file of values sets a policy, or a variable that a subscription uses."""
        folder = self._folders.at(file.parent)
        names = set(_ASSIGNED.findall(folder.text_of(file) or ""))
        return folder.may_hold_policy(file) or not names.isdisjoint(self._used_variables)

    @cached_property
    def _used_variables(self) -> set[str]:
        evaluations = {each for listed in self._evaluations.values() for each in listed}
        return {
            name for each in evaluations if each.subscribing_blocks for name in each.inputs.used
        }

    def _may_matter(self, unit: Path) -> bool:
        """Of a unit that is not read, which may deploy any module."""
        folder = self._folders.at(unit.parent)
        return folder.may_hold_policy(unit) or any(each.mentions_policy for each in self._given)

    def _uncalled(self) -> list[Folder]:
        """Of folders that only call each other, the first is a root, so that the cycle shows."""
        deployed = [unit.module for unit in self._units if unit.module]
        called = {
            *deployed,
            *(c for folder in (*self._given, *deployed) for c in folder.descendants),
        }
        roots = dict.fromkeys(folder for folder in self._given if folder not in called)
        reached = {each for top in (*roots, *deployed) for each in (top, *top.descendants)}
        for folder in self._given:
            if folder not in reached and folder in folder.descendants:
                roots[folder] = None
                reached |= folder.descendants
        return list(roots)

    def _of_module(self, folder: Folder, *, is_called: bool) -> Root | None:
        inputs = Inputs(
            folder,
            Installed(folder),
            self._variables,
            self._from_files,
            is_thorough=self._is_thorough,
        )
        if not _is_of_interest(inputs):
            return None
        files = self._values_files.get(folder, [])
        if self._var_files and self._var_files.intersection(map(os.path.realpath, files)):
            files = []  # The user has chosen among them.

        def evaluate(given: Inputs) -> Evaluation:
            is_named = any(file in self._folders.named for file in given.files)
            return Evaluation(
                given, None if is_named else self._wanted, partial(self._state, folder)
            )

        found = RootEnvironments(inputs, files, evaluate)
        named = {name: each.deployment for name, each in found.named.items()}
        variables, place = (
            RootVariables([found.default, *found.named.values()]),
            partial(own_place, folder),
        )
        if is_called:
            self._note(inputs, *found.named.values())
            return Root(
                folder.path,
                Deployment.of([]),
                named,
                is_default_deployed=False,
                parameters=variables,
                place=place,
                moves=folder.moves,
            )
        self._note(inputs, found.default, *found.named.values())
        return Root(
            folder.path,
            found.default.deployment,
            named,
            is_default_deployed=found.is_default_deployed,
            read_as=found.read_as,
            files_of_values=found.of_files,
            parameters=variables,
            place=place,
            moves=folder.moves,
        )

    def _state(self, folder: Folder) -> str | None:
        return own_state(folder) if self._is_thorough or self._is_state_read else None

    @cached_property
    def _is_state_read(self) -> bool:
        return any(each.mentions("terraform_remote_state") for each in list(self._folders.read()))

    def _of_unit(self, unit: Unit) -> Root | None:
        evaluation = self._evaluation_of(unit, unit.module) if unit.module else None
        deployment = evaluation.deployment if evaluation else None
        if not (deployment := deployment if unit.module else unit.without_module()):
            return None
        stage = stage_of_path(in_repository(unit.folder.path, unit.folder))
        named = {stage: deployment} if stage else {}
        root = Root(unit.folder.path, deployment, named, place=unit.place)
        if evaluation:
            root.parameters = RootVariables([evaluation], unit.folder)
            root.moves = evaluation.inputs.folder.moves
        if evaluation and self._is_thorough:
            fixed = settled_by_path(evaluation, unit.folder)
            arms = switch_environments([(stage or "", evaluation)], fixed)
            for name, each in islice(arms, MAX_ENVIRONMENTS):
                named[name] = each.deployment
            if next(arms, None):
                deployment.problems.unread.append(
                    past_the_limit(unit.folder, [evaluation], MAX_ENVIRONMENTS)
                )
            root.read_as = lambda name: read_switched(name, evaluation, {}) if "=" in name else None
        return root

    def _evaluation_of(self, unit: Unit, module: Folder) -> Evaluation | None:
        inputs = Inputs(
            module,
            Installed(unit.folder),
            self._variables,
            self._from_files,
            files=unit.variable_files,
            exported=unit.inputs,
            is_thorough=self._is_thorough,
        )
        if module is not unit.folder and unit.folder.mentions_policy:
            for path in unit.folder.configuration_files:
                unit.folder.pass_over(path, "a unit's own files are not added to its `source`")
        if not _is_of_interest(inputs):
            return None
        state = partial(unit_state, unit.folder.path, unit.folder)
        is_whole = module not in self._given or unit.read_from[0] in self._folders.named
        evaluation = Evaluation(inputs, None if is_whole else self._wanted, state)
        self._note(inputs, evaluation)
        return evaluation

    def _note(self, inputs: Inputs, *evaluations: Evaluation) -> None:
        for folder in (inputs.folder, *inputs.folder.descendants):
            self._evaluations[folder] += evaluations

    def _switched_off(self, folder: Folder) -> Iterator[Span]:
        """The policies of blocks that never have an instance, unless `count = 0` says so."""
        for block in folder.subscription_blocks:
            policy, count = block.arguments.get(POLICY), block.arguments.get("count")
            is_meant = count and count.text == "0"
            if policy and not is_meant and os.path.abspath(block.span.file) in self._wanted:
                made = (each.subscribing_blocks for each in self._evaluations[folder])
                if not any(spans is None or block.span in spans for spans in made):
                    yield policy.span


def _values_around(named: Collection[Path], folders: Folders) -> Iterator[Path]:
    """The files that give values to the modules of files that are named one by one."""
    for path in dict.fromkeys(
        f.parent for f in sorted(named) if CONFIGURATION_FILE.fullmatch(f.name)
    ):
        module = folders.at(path)
        if module.mentions("variable"):
            yield from [path / UNIT_FILE] if UNIT_FILE in module.names else ()
            for folder, names in walk(path, Exclusions(), lambda _: None):
                files = (folder / name for name in names if is_values_file(name))
                yield from (file for file in files if owner_of(file, folders) is module)


def _is_of_interest(inputs: Inputs) -> bool:
    folders = [inputs.folder, *inputs.folder.descendants, *inputs.installed.under("")]
    words = (*_WORDS_OF_INTEREST, *(_SHARING if inputs.is_thorough else ()))
    is_mentioned = any(folder.mentions(word) for folder in folders for word in words)
    return is_mentioned or may_declare(folders, types_of(Kind.SUBSCRIPTION))


class _Changes:
    def __init__(self, files: Collection[Path]) -> None:
        self._files = files
        self._has_other_files = any(path.suffix != ".tf" for path in files)
        self._folders: set[Path] = set()
        """Those whose modules they may be a part of."""
        for path in files:
            is_code = path.suffix == ".tf" and ".terraform" not in path.parts
            self._folders.update([path.parent] if is_code else path.parents)

    def affect(self, top: Folder, unit: Unit | None = None) -> bool:
        """Whether they could change what a root module or unit deploys."""
        from snsfilter.sources.old_files import may_refer_outside

        folders = [top, *top.descendants]
        if any(x.has_missing_module or real_path(x.path) in self._folders for x in folders):
            return True
        linked = (path for x in folders for path in x.configuration_files if path.is_symlink())
        if any(real_path(path) in self._files for path in linked):
            return True
        if not self._has_other_files:
            return False
        reads_files = any(each.mentions(word) for each in folders for word in _READING_FILES)
        return bool(unit) or (reads_files and any(may_refer_outside(x.path) for x in folders))
