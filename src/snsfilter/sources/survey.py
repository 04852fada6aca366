"""Read files and folders into one inventory."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.data_files import DataFiles, is_data_file
from snsfilter.sources.inventory import Inventory
from snsfilter.sources.live import is_arn, read_topic
from snsfilter.sources.naming import join_stacks
from snsfilter.sources.parameters import GivenVariables, read_parameters
from snsfilter.sources.repository import Repository, read_bytes
from snsfilter.sources.terraform import is_terraform, read_modules, without_planned
from snsfilter.sources.walk import Exclusions, walk

StrPath = str | os.PathLike[str]


def as_list(given: Any) -> list[Any]:
    """Where several names or paths may be given, one may stand alone."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def take_inventory(
    sources: Sequence[Path],
    scope: str | None,
    variables: Mapping[str, str] | None,
    var_files: Iterable[StrPath],
    exclusions: Exclusions | None = None,
    endpoint_url: str | None = None,
) -> Inventory:
    """Raises `InputError` if a source is missing, or is itself a broken file."""
    texts = {name: _variable_text(name, value) for name, value in (variables or {}).items()}
    survey = _Survey(
        scope,
        GivenVariables(texts),
        list(map(Path, as_list(var_files))),
        exclusions or Exclusions(),
    )
    for source in sources:
        if is_arn(source):
            survey.add_deployed(source, endpoint_url)
        else:
            survey.add(source)
    return survey.inventory(sources[0] if len(sources) == 1 else Path())


def _variable_text(name: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError(f"give variable {name!r} as a string, as it would follow `--var {name}=`")
    return value if isinstance(value, str) else json.dumps(value)


class _Survey:
    def __init__(
        self,
        scope: str | None,
        variables: GivenVariables,
        var_files: Sequence[Path],
        exclusions: Exclusions,
    ) -> None:
        self._exclusions = exclusions
        self._data_files = DataFiles(scope, read_parameters(variables, var_files))
        self._files: dict[Path, tuple[Path, Inventory]] = {}
        self._unlisted: list[InputError] = []
        self._variables, self._var_files = variables, var_files
        self._terraform: defaultdict[Repository, list[Path]] = defaultdict(list)
        self._named_terraform: set[Path] = set()

    def add(self, source: Path) -> None:
        if source in self._exclusions:
            return
        repository = Repository.around(source)
        if not source.is_dir() and is_terraform(source.name):
            read_bytes(source)  # Raises if it is missing.
            self._terraform[repository].append(source)
            self._named_terraform.add(source)
            return
        if not source.is_dir():
            self._files[_real(source)] = source, self._data_files.read_named(source, repository)
            return
        for folder, names in walk(source, self._exclusions, self._cannot_list):
            self._terraform[repository] += (folder / name for name in names if is_terraform(name))
            for path in (folder / name for name in names if is_data_file(name)):
                if not is_terraform(path.name) and (real := _real(path)) not in self._files:
                    self._files[real] = path, self._data_files.read_found(path, repository)

    def add_deployed(self, topic: Path, endpoint_url: str | None) -> None:
        self._files[topic] = topic, Inventory(read_topic(str(topic), endpoint_url))

    def _cannot_list(self, error: OSError) -> None:
        self._unlisted.append(InputError(error.strerror or str(error), Span(error.filename)))

    def inventory(self, top: Path) -> Inventory:
        modules = list(self._terraform_modules())  # They add to the included files.
        whole = Inventory(skipped=self._unlisted, unused_variables=sorted(self._variables.unused))
        stacks = {}
        for real, (path, found) in self._files.items():
            if real not in self._data_files.included:
                whole += replace(found, subscriptions=[])
                stacks[path] = found.subscriptions
        for folder, found in modules:
            whole += replace(found, subscriptions=[])
            stacks.setdefault(folder, found.subscriptions)
        return replace(whole, subscriptions=join_stacks(without_planned(stacks), top))

    def _terraform_modules(self) -> Iterator[tuple[Path, Inventory]]:
        given = self._variables, self._var_files, self._named_terraform, self._data_files.included
        # Outside Git each source has its own repository, and one may hold a module of another.
        merged: dict[Path, list[Path]] = {}
        for repository in sorted(self._terraform, key=lambda each: each.root):
            outer = next(filter(merged.__contains__, repository.root.parents), repository.root)
            merged.setdefault(outer, []).extend(self._terraform[repository])
        for root, files in merged.items():
            yield from read_modules(files, Repository(root), *given).items() if files else ()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
