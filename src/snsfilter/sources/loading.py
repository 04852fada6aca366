"""Hand each file of some sources to its reader, and gather the roots that they yield."""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.policy.decode import encode
from snsfilter.sns.arn import looks_like_arn
from snsfilter.sources.config import Config, find_config
from snsfilter.sources.data_files import DataFiles, bare_policy, is_data_file
from snsfilter.sources.documents.nodes import Scalar
from snsfilter.sources.environments import Origin, Source
from snsfilter.sources.live import read_topic
from snsfilter.sources.other_forms import find_unread, may_be_code
from snsfilter.sources.parameters import GivenVariables, read_parameters
from snsfilter.sources.problems import Problems, Unread, Why
from snsfilter.sources.repository import Repository, read_bytes, real_path
from snsfilter.sources.resources import Deployment, Kind, Root, unique
from snsfilter.sources.stages import stage_of_path
from snsfilter.sources.terraform import is_terraform, read_modules, without_planned
from snsfilter.sources.walk import Exclusions, walk

if TYPE_CHECKING:
    from snsfilter.sources.terraform.folders import Folders

StrPath = str | os.PathLike[str]


def as_list(given: Any) -> list[Any]:
    """Where several names or paths may be given, one may stand alone."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)


class Options(Struct, frozen=True):
    scope: str | None = None
    """Of a bare policy."""
    variables: Mapping[str, str] = field(default_factory=dict)
    var_files: Sequence[StrPath] = ()
    endpoint_url: str | None = None
    config: Config | None = None
    """By default, the nearest to the first source."""
    exclusions: Exclusions = field(default_factory=Exclusions)
    changed: Collection[Path] | None = None
    """Lets roots be left out that none of these files can affect. They need not exist."""
    is_thorough: bool = False
    """For a diff: try every switch in every environment, and read values that any root shares."""


def read(sources: Sequence[StrPath], options: Options | None = None) -> Source:
    """Raises `InputError` if a source is missing, may not be read, or is itself a broken file."""
    return SourceReader(sources).read(options or Options())


class SourceReader:
    """Reads the same sources several times, and each Terraform file only once."""

    def __init__(self, sources: Sequence[StrPath]) -> None:
        self._paths = list(map(Path, sources))
        self._modules = _Modules()

    def read(self, options: Options) -> Source:
        return _read(self._paths, options, _Survey(options, self._modules))


class _Modules(Struct):
    """The Terraform folders that were read, and what was learnt on the way."""

    named: set[Path] = field(default_factory=set)
    included: set[Path] = field(default_factory=set)
    problems: Problems = field(default_factory=Problems)
    walks: dict[Path, list[tuple[Path, list[str]]]] = field(default_factory=dict)
    """By source. Once a file is found to hold nothing, it is left out."""
    _folders: dict[Path, Folders] = field(default_factory=dict)

    def folders(self, top: Path) -> Folders:
        from snsfilter.sources.terraform.folders import Folders

        if top not in self._folders:
            self._folders[top] = Folders(Repository(top), self.named, self.included, self.problems)
        return self._folders[top]


def _read(paths: Sequence[Path], options: Options, survey: _Survey) -> Source:
    config = options.config or find_config(next(iter(paths), Path()))
    for path in paths if options.changed is None or options.changed else ():
        survey.add(path)
    roots = _without_packaged(without_planned(survey.roots()))
    for each in survey.problems.unread:
        if each.why is Why.DENIED and Path(each.span.file) not in config.exclusions():
            raise each.error
    survey.problems.unread[:] = [
        replace(each, why=Why.SKIPPED) if each.why is Why.DENIED else each
        for each in survey.problems.unread
    ]
    top, taken = paths[0] if len(paths) == 1 else Path(), Counter[str]()
    # The folders above every source say nothing of a stage.
    above = os.path.commonpath([os.path.abspath(each) for each in paths or [top]])
    for root in roots:
        root.stage = stage_of_path(os.path.relpath(root.path, above))
    labelled = {unique(_label(root.path, top), taken): root for root in roots}
    origin = Origin(paths, options.exclusions, survey.taken, survey.scripts)
    return Source(labelled, survey.problems, config.topics, survey.variables, origin)


def read_policy(policy: Mapping[str, Any], scope: str | None) -> Source:
    """A source with one subscription, which has this policy."""
    root = bare_policy(Scalar(encode(policy), Span("<policy>")), Path("policy"), scope)
    return Source({"": root}, Problems(), {}, GivenVariables({}))


def _label(path: Path, top: Path) -> str:
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()


def _variable_text(name: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError(f"give variable {name!r} as a string, as it would follow `--var {name}=`")
    return value if isinstance(value, str) else json.dumps(value)


class _Survey:
    def __init__(self, options: Options, modules: _Modules) -> None:
        self._options, self._modules = options, modules
        self._var_files = list(map(Path, options.var_files))
        self._changed = None if options.changed is None else set(map(real_path, options.changed))
        self.problems = modules.problems
        self.variables = GivenVariables(
            {name: _variable_text(name, value) for name, value in options.variables.items()}
        )
        self.taken: set[Path] = set()
        self.scripts: list[Path] = []
        parameters = read_parameters(self.variables, self._var_files)
        self._data_files = DataFiles(options.scope, parameters, self.scripts, options.is_thorough)
        self._read: dict[Path, list[Root | Unread]] = {}
        self._terraform: defaultdict[Repository, list[Path]] = defaultdict(list)

    def add(self, source: Path) -> None:
        if looks_like_arn(source):
            deployed = read_topic(str(source), self._options.endpoint_url)
            self._read[source] = [Root(source, Deployment.of(deployed))]
        elif source not in self._options.exclusions:
            repository = Repository.around(source)
            if os.path.isdir(source):
                self._add_folder(source, repository)
            elif is_terraform(source.name):
                read_bytes(source)  # Raises if it is missing.
                self._terraform[repository].append(source)
                self._modules.named.add(source)
            else:
                self._read[real_path(source)] = self._data_files.read_named(source, repository)

    def _add_folder(self, source: Path, repository: Repository) -> None:
        changed = self._changed
        is_only_terraform = changed is not None and all(map(_leaves_templates_alone, changed))
        of_code = partial(find_unread, scripts=self.scripts)
        walks = self._modules.walks
        if source not in walks:
            walks[source] = list(walk(source, self._options.exclusions, self._cannot_list))
        for folder, names in walks[source]:
            plain = set()
            self._terraform[repository] += (folder / name for name in names if is_terraform(name))
            for name in () if is_only_terraform else filterfalse(is_terraform, names):
                if (is_data := is_data_file(name)) or may_be_code(name):
                    path = folder / name
                    read = self._data_files.read_found if is_data else of_code
                    if found := read(path, repository):
                        self._read.setdefault(real_path(path), found)
                    else:
                        plain.add(name)
            if plain and self._options.is_thorough:
                names[:] = filterfalse(plain.__contains__, names)

    def _cannot_list(self, error: OSError) -> None:
        why = Why.DENIED if isinstance(error, PermissionError) else Why.SKIPPED
        self.problems.unread.append(Unread(error.strerror or str(error), Span(error.filename), why))

    def roots(self) -> list[Root]:
        modules = list(self._terraform_roots())  # They add to the included files.
        included = self._data_files.included.union(
            self._modules.included, map(real_path, self._var_files)
        )
        found = [each for real, read in self._read.items() if real not in included for each in read]
        self.problems.unread += (each for each in found if isinstance(each, Unread))
        roots = [each for each in found if isinstance(each, Root)]
        self.taken |= included.union(real_path(each.path) for each in roots)
        return [*roots, *modules]

    def _terraform_roots(self) -> Iterator[Root]:
        # Outside Git each source has its own repository, and one may hold a module of another.
        merged: dict[Path, list[Path]] = {}
        for repository in sorted(self._terraform, key=lambda each: each.root):
            outer = next(filter(merged.__contains__, repository.root.parents), repository.root)
            merged.setdefault(outer, []).extend(self._terraform[repository])
        for root, files in filter(lambda pair: pair[1], merged.items()):
            folders = self._modules.folders(root)
            yield from read_modules(
                files,
                folders,
                self.variables,
                self._var_files,
                self._changed,
                self._options.is_thorough,
            )


def _leaves_templates_alone(file: Path) -> bool:
    """No template can include a `.tf` file, but one may give a template its parameters."""
    if file.suffix != ".tf":
        return False
    return not os.path.isfile(file) or b"aws_cloudformation_stack" not in read_bytes(file)


def _without_packaged(roots: list[Root]) -> list[Root]:
    """`sam package` copies a template, by custom to a file with `packaged` in its name."""
    copies = [
        each for each in roots if "packaged" in each.path.name.lower() and each.path.is_file()
    ]

    def without_originals(copy: Root) -> Root:
        beside = [r for r in roots if r.path.parent == copy.path.parent and r not in copies]

        def addresses(kind: Kind) -> set[str]:
            return {each.address for root in beside for each in root.default.resources(kind)}

        return copy.without(lambda resource: resource.address in addresses(resource.kind))

    return [without_originals(each) if each in copies else each for each in roots]
