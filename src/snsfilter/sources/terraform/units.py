"""Find which module each Terragrunt unit deploys, and report those that are not read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.resources import Deployment
from snsfilter.sources.terraform.budget import Work
from snsfilter.sources.terraform.folders import Folder, Folders
from snsfilter.sources.terraform.remote_state import own_place
from snsfilter.sources.terraform.terragrunt import TerragruntFile
from snsfilter.sources.terraform.unread_modules import POLICY_INPUT, UnreadModule, may_subscribe
from snsfilter.sources.terraform.values import (
    InvalidError,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    derived_unknown,
    digest,
    known_text,
    spelled,
    wrap,
)
from snsfilter.sources.terraform.variables import automatic_files


class Unit(Struct, frozen=True):
    folder: Folder
    module: Folder | None
    """None if its source is not at hand."""
    source: str
    inputs: Value
    variable_files: Sequence[Path]
    read_from: Sequence[Path]
    """Its own file, and those that it includes."""
    configuration: TerragruntFile | None = None

    def place(self) -> dict[str, str]:
        """As `Root.place`."""
        place = own_place(self.module) if self.module else {}
        with suppress(InputError), Work().resumed():
            return place | (self.configuration.place() if self.configuration else {})
        return place

    @property
    def _mentions_policy(self) -> bool:
        texts = map(self.folder.folders.repository.read_text, self.read_from)
        return any(map(POLICY_INPUT.search, texts))

    def without_module(self) -> Deployment | None:
        """What its inputs show that it may deploy."""
        work = Work()
        with work.resumed():
            module = self._as_unread()
            subscriptions = list(module.subscriptions())
            deployment = Deployment.of([each.resource(work) for each in subscriptions])
            is_hidden = isinstance(self.inputs, UnknownValue) and self._mentions_policy
            if not subscriptions and (is_hidden or may_subscribe(self.source, [*module.key_spans])):
                deployment.problems.unread.append(module.unread())
        return deployment if subscriptions or deployment.problems.unread else None

    def _as_unread(self) -> UnreadModule:
        span = Span(str(self.read_from[0]), 1)
        members = self.inputs.members if isinstance(self.inputs, Table) else {}
        inputs = {name: member.value for name, member in members.items()} or {"": self.inputs}
        return UnreadModule(
            self.source,
            "terragrunt",
            span,
            wrap({**inputs, "source": self.source}, span),
            {name: member.key_span for name, member in members.items()},
            self.folder.folders.repository.root,
        )


def read_units(files: Sequence[Path], folders: Folders) -> tuple[list[Unit], list[Unread]]:
    """A file that another includes is no unit of its own."""
    found = [each for file in files for each in _read(file, folders.at(file.parent))]
    units = [each for each in found if isinstance(each, Unit)]
    included = {os.path.realpath(path) for unit in units for path in unit.read_from[1:]}
    own = [unit for unit in units if os.path.realpath(unit.read_from[0]) not in included]
    unread = [each for each in found if isinstance(each, Unread)]
    return own, [each for each in unread if os.path.realpath(each.span.file) not in included]


def _read(file: Path, folder: Folder) -> Iterator[Unit | Unread]:
    configuration = TerragruntFile(file, folder)
    try:
        with Work().resumed(Span(str(file))):
            source, inputs = configuration.source(), configuration.inputs()
            try:
                extra = configuration.variable_files()
            except UnknownError as stop:
                extra, inputs = [], derived_unknown(stop.unknown, "{} {}", stop.unknown, inputs)
            text = known_text(source) or (spelled(source) if source else "")
            module = _module(folder, source)
            own = automatic_files(folder) if module is not folder else []
            yield Unit(
                folder, module, text, inputs, [*own, *extra], configuration.files(), configuration
            )
    except InputError as error:
        yield from _of_unreadable(file, folder, error)


def _of_unreadable(file: Path, folder: Folder, error: InputError) -> Iterator[Unit | Unread]:
    """It may give any value to the module beside it, and may name any other."""
    try:
        text = folder.folders.repository.read_text(file)
    except InputError:
        text = ""
    if folder.has_configuration:
        reason = f"Terragrunt's inputs are not read ({error})"
        inputs = UnknownValue(reason, Span(str(file)), (), f"inputs({digest(text)})")
        yield Unit(folder, folder, "", inputs, [], [file])
    else:
        why = Why.BROKEN if isinstance(error, InvalidError) and "ilter" in text else Why.SKIPPED
        place = error.span if error.span and error.span.file == str(file) else Span(str(file))
        cause = error.cause if place is error.span else str(error)
        yield Unread(cause, place, why)


def _module(unit: Folder, source: Value | None) -> Folder | None:
    if source is None:
        return unit if unit.has_configuration else None
    if not (text := known_text(source)) or "::" in text or "://" in text or "\0" in text:
        return None
    path = os.path.normpath(unit.path / text)
    path = path if unit.path.is_absolute() else os.path.relpath(path)
    is_readable = unit.folders.repository.holds(Path(path)) and os.path.isdir(path)
    return unit.folders.at(Path(path)) if is_readable else None
