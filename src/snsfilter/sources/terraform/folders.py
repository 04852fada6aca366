"""A folder of Terraform files, which is one module."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.inventory import Inventory
from snsfilter.sources.repository import MAX_FILE_BYTES, Repository, decode_text
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.blocks import Argument, Block
from snsfilter.sources.terraform.expressions import Constant
from snsfilter.sources.terraform.plan import SUBSCRIPTION_TYPES
from snsfilter.sources.terraform.source_files import Header, SourceFile, is_override
from snsfilter.sources.terraform.values import Primitive

_CONFIGURATION_FILE = re.compile(r"[^.#].*\.(tf|tofu)(\.json)?", re.IGNORECASE | re.DOTALL)
_RELATED = re.compile("|".join([r"ilter[-_]?[pP]olic", *SUBSCRIPTION_TYPES]))
_NEIGHBOUR_TYPES = ("aws_sns_topic", "aws_sqs_queue")
_FOLLOWED_SOURCE = re.compile(r'source"?\s*[=:]\s*"(\.|[^"\n]*sns)')


@dataclass
class Folders:
    """Each folder, read once."""

    repository: Repository
    named: Collection[Path]
    """Files that the user named, which matter whatever they mention."""
    included: set[Path]
    """Gains each file that is read as a template."""
    _read: dict[str, Folder] = field(default_factory=dict)

    def at(self, path: Path) -> Folder:
        real = os.path.realpath(path)
        if real not in self._read:
            self._read[real] = Folder(path, self)
        return self._read[real]

    def read(self) -> Iterable[Folder]:
        return self._read.values()


class Folder:
    def __init__(self, path: Path, folders: Folders) -> None:
        self.path = path
        self.folders = folders
        self.unread: dict[Path, InputError] = {}
        self.problems = Inventory()
        """The unread files that matter, and the policies that are not evaluated."""
        self._sources: dict[Block, str] = {}
        self._called: dict[str, Folder | None] = {}
        self._named: dict[tuple[Header, str], list[Block]] = {}
        self._declaring: dict[Header, dict[str, list[SourceFile]]] = {}

    @cached_property
    def names(self) -> list[str]:
        """Of everything in the folder, in the order that Terraform reads it."""
        try:
            return sorted(os.listdir(self.path))
        except OSError as error:
            self.problems.skipped.append(InputError(str(error.strerror), Span(str(self.path))))
            return []

    @cached_property
    def _files(self) -> list[SourceFile]:
        # OpenTofu reads `main.tofu` in place of `main.tf`.
        hidden = {name.replace(".tofu", ".tf") for name in self.names if ".tofu" in name}
        files = []
        for name in filter(_CONFIGURATION_FILE.fullmatch, self.names):
            path = self.path / name
            if name not in hidden and (text := self._read_text(path)) is not None:
                files.append(SourceFile(path, text, self.report))
        return files

    @cached_property
    def _related(self) -> dict[SourceFile, None]:
        """The files that mention a subscription or policy."""
        return dict.fromkeys(file for file in self._files if _RELATED.search(file.text))

    def _read_text(self, path: Path) -> str | None:
        try:
            data = self.folders.repository.read_bytes(path)
        except InputError as error:
            if not os.path.isdir(path):
                self.unread[path] = error
                self.problems.skipped.append(error)
            return None
        try:
            return decode_text(data, path)
        except InputError as error:
            self.report(error, path, data.decode("latin-1").replace("\0", ""))
            return None

    def report(self, error: InputError, path: Path, text: str) -> None:
        self.unread[path] = error
        if path in self.folders.named or _RELATED.search(text):
            self.problems.broken.append(error)
        elif len(text) > MAX_FILE_BYTES:
            self.problems.skipped.append(error)

    def pass_over(self, path: Path, cause: str) -> None:
        """Says so if the file may hold a policy."""
        if path in self.folders.named or _RELATED.search(self._read_text(path) or ""):
            self.problems.skipped.append(InputError(cause, Span(str(path))))

    def check_syntax(self) -> None:
        """Parses each file that would matter if it were broken."""
        for file in self._files:
            if file.path in self.folders.named or file in self._related:
                file.parse()

    @cached_property
    def broken_override(self) -> InputError | None:
        """It could replace any value of the module."""
        for file in self._files:
            if is_override(file.path):
                file.parse()
        return next((error for path, error in self.unread.items() if is_override(path)), None)

    def blocks(self, header: Header) -> list[Block]:
        names = dict.fromkeys(name for file in self._files for name in file.blocks(header))
        return [block for name in names for block in self._blocks_named(header, name)]

    def block(self, header: Header, name: str) -> Block | None:
        return next(iter(self._blocks_named(header, name)), None)

    def _blocks_named(self, header: Header, name: str) -> list[Block]:
        """With overrides applied. Terraform allows only one, but each is worth checking."""
        if header not in self._declaring:
            self._declaring[header] = {}
            for file in self._files:
                for declared in file.may_declare(header):
                    self._declaring[header].setdefault(declared, []).append(file)
        if (header, name) not in self._named:
            plain: list[Block] = []
            overrides: list[Block] = []
            for file in self._declaring[header].get(name, ()):
                found = overrides if is_override(file.path) else plain
                found += file.blocks(header).get(name, ())
            self._named[header, name] = [reduce(Block.overridden_by, overrides, b) for b in plain]
        return self._named[header, name]

    @cached_property
    def locals(self) -> dict[str, Argument]:
        files = sorted(self._files, key=lambda file: is_override(file.path))
        blocks = (block for file in files for block in file.blocks(("locals",)).get("", ()))
        return {name: argument for block in blocks for name, argument in block.arguments.items()}

    @cached_property
    def subscription_blocks(self) -> list[Block]:
        return [block for kind in SUBSCRIPTION_TYPES for block in self.blocks(("resource", kind))]

    @cached_property
    def calls(self) -> list[Block]:
        """Its `module` blocks, unless none of them could lead to a subscription."""
        could = self._related or any(_FOLLOWED_SOURCE.search(file.text) for file in self._files)
        return self.blocks(("module",)) if could else []

    @cached_property
    def neighbours(self) -> list[Block]:
        """The topics and queues that may have been given a subscription's policy by mistake."""
        found = (
            file.blocks(("resource", kind)) for file in self._related for kind in _NEIGHBOUR_TYPES
        )
        return [block for by_name in found for blocks in by_name.values() for block in blocks]

    def source_of(self, call: Block) -> str:
        if call not in self._sources:
            self._sources[call] = _literal_source(call)
        return self._sources[call]

    def called(self, call: Block) -> Folder | None:
        """The folder of a local module. None for any other, or if it may not be read."""
        source = self.source_of(call)
        if is_local(source) and source not in self._called:
            path = Path(os.path.normpath(self.path / source.replace("\\", "/")))
            is_readable = self.folders.repository.holds(path) and os.path.isdir(path)
            self._called[source] = self.folders.at(path) if is_readable else None
        return self._called.get(source)

    @cached_property
    def children(self) -> list[Folder]:
        return [child for call in self.calls if (child := self.called(call))]

    @cached_property
    def descendants(self) -> set[Folder]:
        """Each folder that it calls, directly or not. That includes itself in a cycle."""
        seen: set[Folder] = set()
        waiting = list(self.children)
        while waiting:
            if (folder := waiting.pop()) not in seen:
                seen.add(folder)
                waiting += folder.children
        return seen

    @cached_property
    def may_subscribe(self) -> bool:
        """Other modules are not evaluated. One that is not read, or is in a cycle, could."""
        return self in self.descendants or any(
            folder._related or len(folder.children) < len(folder.calls)
            for folder in (self, *self.descendants)
        )


def _literal_source(call: Block) -> str:
    try:
        with budget.Work().resumed():
            source = call.arguments["source"].expression
    except (KeyError, InputError, RecursionError):
        return ""
    if isinstance(source, Constant) and isinstance(source.value, Primitive):
        return str(source.value.value)
    return ""


def is_local(source: str) -> bool:
    return source in (".", "..") or source.startswith(("./", "../", ".\\", "..\\"))
