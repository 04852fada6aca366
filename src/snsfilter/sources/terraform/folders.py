"""A folder of Terraform files, which is one module.

A file is parsed only once something that it mentions is looked for, so a large repository costs
little more than reading it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path

from snsfilter.errors import InputError, Span
from snsfilter.sources.inventory import Inventory
from snsfilter.sources.repository import MAX_FILE_BYTES, Repository, decode_text
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.blocks import Argument, Block, json_blocks, native_blocks
from snsfilter.sources.terraform.expressions import Constant
from snsfilter.sources.terraform.plan import SUBSCRIPTION_TYPES
from snsfilter.sources.terraform.values import Primitive

_CONFIGURATION_FILE = re.compile(r"[^.#].*\.(tf|tofu)(\.json)?", re.IGNORECASE | re.DOTALL)
_OVERRIDE_FILE = re.compile(r"(.*_)?override\.(tf|tofu)(\.json)?", re.IGNORECASE)
_RELATED = re.compile("|".join([r"ilter[-_]?[pP]olic", *SUBSCRIPTION_TYPES]))
_FOLLOWED_SOURCE = re.compile(r'source"?\s*[=:]\s*"(\.|[^"\n]*sns)')


@dataclass
class _File:
    path: Path
    text: str
    folder: Folder

    @cached_property
    def is_override(self) -> bool:
        return bool(_OVERRIDE_FILE.fullmatch(self.path.name))

    @cached_property
    def blocks(self) -> list[Block]:
        read = json_blocks if self.path.suffix.lower() == ".json" else native_blocks
        try:
            return list(read(self.text, str(self.path)))
        except InputError as error:
            self.folder.report(error, self.path, self.text)
            return []


@dataclass
class Folders:
    """Each folder, read once."""

    repository: Repository
    named: Collection[Path]
    """Files that the user named, which matter whatever they mention."""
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
        """The unread files that matter."""
        self._sources: dict[Block, str] = {}
        self._blocks: dict[tuple[str, ...], list[Block]] = {}
        self._by_name: dict[tuple[str, ...], dict[str, Block]] = {}

    @cached_property
    def names(self) -> list[str]:
        """Of everything in the folder, in the order that Terraform reads it."""
        try:
            return sorted(os.listdir(self.path))
        except OSError as error:
            self.problems.skipped.append(InputError(str(error.strerror), Span(str(self.path))))
            return []

    @cached_property
    def _files(self) -> list[_File]:
        # OpenTofu reads `main.tofu` in place of `main.tf`.
        hidden = {name.replace(".tofu", ".tf") for name in self.names if ".tofu" in name}
        files = []
        for name in filter(_CONFIGURATION_FILE.fullmatch, self.names):
            path = self.path / name
            if name not in hidden and (text := self._read_text(path)) is not None:
                files.append(_File(path, text, self))
        return files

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
            if file.path in self.folders.named or _RELATED.search(file.text):
                _ = file.blocks

    @cached_property
    def broken_override(self) -> InputError | None:
        """It could replace any value of the module."""
        for file in self._files:
            _ = file.is_override and file.blocks
        return next((e for p, e in self.unread.items() if _OVERRIDE_FILE.fullmatch(p.name)), None)

    def blocks(self, *header: str) -> list[Block]:
        """Those that start with `header`, such as `resource` and a type, with overrides applied."""
        if header not in self._blocks:
            plain: list[Block] = []
            overrides: dict[tuple[str, ...], list[Block]] = {}
            for file in self._files:
                for block in file.blocks if header[-1] in file.text else ():
                    if (block.kind, *block.labels)[: len(header)] != header:
                        continue
                    if file.is_override:
                        overrides.setdefault(block.labels, []).append(block)
                    else:
                        plain.append(block)
            self._blocks[header] = [
                reduce(Block.overridden_by, overrides.get(block.labels, ()), block)
                for block in plain
            ]
        return self._blocks[header]

    def block(self, *header: str, name: str) -> Block | None:
        if header not in self._by_name:
            self._by_name[header] = {block.labels[-1]: block for block in self.blocks(*header)}
        return self._by_name[header].get(name)

    @cached_property
    def locals(self) -> dict[str, Argument]:
        files = sorted(self._files, key=lambda file: file.is_override)
        blocks = (block for file in files if "locals" in file.text for block in file.blocks)
        return {
            name: argument
            for block in blocks
            if block.kind == "locals"
            for name, argument in block.arguments.items()
        }

    @cached_property
    def subscription_blocks(self) -> list[Block]:
        return [block for kind in SUBSCRIPTION_TYPES for block in self.blocks("resource", kind)]

    @cached_property
    def calls(self) -> list[Block]:
        """Its `module` blocks, unless none of them could lead to a subscription."""
        texts = (file.text for file in self._files if "module" in file.text)
        could = any(_FOLLOWED_SOURCE.search(text) or _RELATED.search(text) for text in texts)
        return self.blocks("module") if could else []

    def source_of(self, call: Block) -> str:
        if call not in self._sources:
            self._sources[call] = _literal_source(call)
        return self._sources[call]

    def called(self, call: Block) -> Folder | None:
        """The folder of a local module. None for any other, or if it may not be read."""
        source = self.source_of(call).replace("\\", "/")
        if not is_local(source):
            return None
        path = Path(os.path.normpath(self.path / source))
        is_readable = self.folders.repository.holds(path) and os.path.isdir(path)
        return self.folders.at(path) if is_readable else None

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
            folder.subscription_blocks or len(folder.children) < len(folder.calls)
            for folder in (self, *self.descendants)
        )


def _literal_source(call: Block) -> str:
    try:
        with budget.fresh():
            source = call.arguments["source"].expression
    except (KeyError, InputError, RecursionError):
        return ""
    if isinstance(source, Constant) and isinstance(source.value, Primitive):
        return str(source.value.value)
    return ""


def is_local(source: str) -> bool:
    return source in (".", "..") or source.startswith(("./", "../", ".\\", "..\\"))
