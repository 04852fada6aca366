"""A folder of Terraform files, which is one module."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property, reduce
from pathlib import Path

from msgspec import Struct, field

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.problems import Problems, Unread, Why
from snsfilter.sources.repository import MAX_FILE_BYTES, Repository, decode_text
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.blocks import Argument, Block
from snsfilter.sources.terraform.expressions import Constant
from snsfilter.sources.terraform.resource_types import SUBSCRIPTION_TYPES
from snsfilter.sources.terraform.source_files import Header, SourceFile, is_override
from snsfilter.sources.terraform.values import known_text

UNIT_FILE = "terragrunt.hcl"
CONFIGURATION_FILE = re.compile(r"[^.#].*\.(tf|tofu)(\.json)?", re.IGNORECASE | re.DOTALL)
_RELATED = re.compile("|".join([r"ilter[-_]?[pP]olic", *SUBSCRIPTION_TYPES]))
_FIRST_ARGUMENT = re.compile(r'[\w" -]+\{\s*(\w+) *= *"([^"\\$%\n]*)" *\n')
_OTHER_TOOL = re.compile(
    r"null_resource|terraform_data|aws_cloudformation_stack\w*|aws_cloudcontrolapi_resource"
    r"|(kubernetes|kubectl)_manifest|helm_release"
)
_SETS_POLICY = re.compile(r"[fF]ilterPolicy|--filter-policy")
_NEIGHBOUR_TYPES = ("aws_sns_topic", "aws_sqs_queue")
_LOCAL_SOURCE = re.compile(r'source"?\s*[=:]\s*"\.')


class Folders(Struct):
    """Each folder, read once."""

    repository: Repository
    named: Collection[Path]
    """Files that the user named, which matter whatever they mention."""
    included: set[Path]
    """Gains each file that is read as a template."""
    problems: Problems
    _read: dict[str, Folder] = field(default_factory=dict)
    _by_path: dict[Path, Folder] = field(default_factory=dict)

    def at(self, path: Path) -> Folder:
        if (folder := self._by_path.get(path)) is None:
            if (real := os.path.realpath(path)) not in self._read:
                self._read[real] = Folder(path, self)
            folder = self._by_path[path] = self._read[real]
        return folder

    def read(self) -> Iterable[Folder]:
        return self._read.values()


class Folder:
    def __init__(self, path: Path, folders: Folders) -> None:
        self.path = path
        self.folders = folders
        self.unread: dict[Path, InputError] = {}
        self._problems = folders.problems.unread
        self._calls: dict[re.Pattern[str], list[Block]] = {}
        self._listed: dict[tuple[Header, str | None], list[Block]] = {}
        self._mentioned: dict[str, bool] = {}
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
            why = Why.DENIED if isinstance(error, PermissionError) else Why.SKIPPED
            self._problems.append(Unread(str(error.strerror), Span(str(self.path)), why))
            return []

    @cached_property
    def _files(self) -> list[SourceFile]:
        # OpenTofu reads `main.tofu` in place of `main.tf`.
        hidden = {name.replace(".tofu", ".tf") for name in self.names if ".tofu" in name}
        files = []
        for name in filter(CONFIGURATION_FILE.fullmatch, self.names):
            path = self.path / name
            if name not in hidden and (text := self.text_of(path)) is not None:
                is_json = name.lower().endswith(".json")
                files.append(SourceFile(path, text, self.report, is_json, is_override(name)))
        return files

    @cached_property
    def _related(self) -> dict[SourceFile, None]:
        """The files that mention a subscription or policy."""
        return dict.fromkeys(file for file in self._files if _RELATED.search(file.text))

    @cached_property
    def has_configuration(self) -> bool:
        return any(map(CONFIGURATION_FILE.fullmatch, self.names))

    @property
    def configuration_files(self) -> list[Path]:
        return [file.path for file in self._files]

    @property
    def text(self) -> str:
        return "".join(file.text for file in self._files)

    @property
    def mentions_policy(self) -> bool:
        return bool(self._related)

    def mentions(self, word: str) -> bool:
        if word not in self._mentioned:
            self._mentioned[word] = any(word in file.text for file in self._files)
        return self._mentioned[word]

    def texts_with(self, word: str) -> list[str]:
        return [file.text for file in self._files if word in file.text]

    def text_of(self, path: Path) -> str | None:
        try:
            data = self.folders.repository.read_bytes(path)
        except InputError as error:
            if not os.path.isdir(path):
                self.unread[path] = error
                self._problems.append(Unread.of(error))
            return None
        try:
            return decode_text(data, path)
        except InputError as error:
            self.report(error, path, data.decode("latin-1").replace("\0", ""))
            return None

    def report(self, error: InputError, path: Path, text: str) -> None:
        if self.unread.setdefault(path, error) is not error:
            return
        if (denied := Unread.of(error)).why is Why.DENIED:
            self._problems.append(denied)
        elif path in self.folders.named or _RELATED.search(text):
            self._problems.append(Unread.of(error, Why.BROKEN))
        elif len(text) > MAX_FILE_BYTES:
            self._problems.append(Unread.of(error))

    def pass_over(self, path: Path, cause: str) -> None:
        if self.may_hold_policy(path):
            self._problems.append(Unread(cause, Span(str(path))))

    def may_hold_policy(self, path: Path) -> bool:
        return path in self.folders.named or bool(_RELATED.search(self.text_of(path) or ""))

    def check_syntax(self) -> None:
        """Parses each file that would matter if it were broken."""
        named = self.folders.named
        for file in self._files:
            if file in self._related or (named and file.path in named):
                file.parse()

    @cached_property
    def broken_override(self) -> InputError | None:
        """It could replace any value of the module."""
        for file in self._files:
            if file.is_override:
                file.parse()
        return next((error for path, error in self.unread.items() if is_override(path.name)), None)

    def blocks(self, header: Header, word: str | None = None) -> list[Block]:
        """Of the files that have `word`, if one is given."""
        if (header, word) not in self._listed:
            files = self._files if self.mentions(header[-1]) else []
            if word:
                pattern = re.compile(rf"{word}\b(?<!\w{word})")
                files = [file for file in files if pattern.search(file.text)]
            names = dict.fromkeys(name for file in files for name in file.blocks(header))
            found = [block for name in names for block in self._blocks_named(header, name)]
            self._listed[header, word] = found
        return self._listed[header, word]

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
                found = overrides if file.is_override else plain
                found += file.blocks(header).get(name, ())
            self._named[header, name] = [reduce(Block.overridden_by, overrides, b) for b in plain]
        return self._named[header, name]

    @cached_property
    def locals(self) -> dict[str, Argument]:
        files = sorted(self._files, key=lambda file: file.is_override)
        blocks = (block for file in files for block in file.blocks(("locals",)).get("", ()))
        return {name: argument for block in blocks for name, argument in block.arguments.items()}

    def moves(self) -> dict[str, str]:
        """As `Root.moves`."""
        ends = ((each.get("from"), each.get("to")) for each in self.blocks(("moved",)))
        return {old.text: new.text for old, new in ends if old and new and old.text}

    @cached_property
    def subscription_blocks(self) -> list[Block]:
        return [block for kind in SUBSCRIPTION_TYPES for block in self.blocks(("resource", kind))]

    def calls(self, words: re.Pattern[str]) -> list[Block]:
        """The `module` blocks whose text has these words. Other files are not parsed."""
        if words not in self._calls:
            names = dict.fromkeys(
                name
                for file in (self._files if self.mentions("module") else ())
                if "module" in file.text and words.search(file.text)
                for name, blocks in file.blocks(("module",)).items()
                if any(words.search(block.text) for block in blocks)
            )
            self._calls[words] = [
                b for name in names for b in self._blocks_named(("module",), name)
            ]
        return self._calls[words]

    @cached_property
    def local_calls(self) -> list[Block]:
        return [call for call in self.calls(_LOCAL_SOURCE) if is_local(self.source_of(call))]

    @cached_property
    def neighbours(self) -> list[Block]:
        """The topics and queues that may have been given a subscription's policy by mistake."""
        found = (
            file.blocks(("resource", kind)) for file in self._related for kind in _NEIGHBOUR_TYPES
        )
        return [block for by_name in found for blocks in by_name.values() for block in blocks]

    @cached_property
    def other_deployers(self) -> list[Block]:
        """The resources that mention a policy, and run a command or hand a text to another tool."""
        return [
            block
            for file in self._related
            for header, by_name in file.parse().items()
            for blocks in by_name.values()
            for block in blocks
            if header[0] == "resource"
            and (_OTHER_TOOL.fullmatch(header[1]) or "local-exec" in block.text)
            and _SETS_POLICY.search(block.text)
        ]

    def source_of(self, call: Block) -> str:
        if call not in self._sources:
            self._sources[call] = literal(call, "source")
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
        return [child for call in self.local_calls if (child := self.called(call))]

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
    def has_missing_module(self) -> bool:
        return len(self.children) < len(self.local_calls)


def literal(block: Block, name: str) -> str:
    """An argument that has to be a plain string. Empty if it is not."""
    if block.is_whole and (first := _FIRST_ARGUMENT.match(block.text)) and first[1] == name:
        return first[2]
    if name not in block.text:
        return ""
    try:
        with budget.Work().resumed():
            given = block.arguments[name].expression
    except (KeyError, InputError):
        return ""
    return (known_text(given.value) or "") if isinstance(given, Constant) else ""


def is_local(source: str) -> bool:
    return source in (".", "..") or source.startswith(("./", "../", ".\\", "..\\"))
