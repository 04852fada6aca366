"""One version of the scripts and settings that may deploy a source, and how they use each other."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from snsfilter.base.errors import InputError
from snsfilter.sources.other_forms import MAX_SCANNED_BYTES, is_vendored, may_be_code
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.script_syntax import definitions_of, references_in, without_comments
from snsfilter.sources.walk import Exclusions, walk

_SCRIPT_FOLDERS = re.compile(
    r"(?i)\.(?:github|gitlab|circleci|buildkite|azure.*|ci)|ci(?:cd)?|scripts?|bin|deploy|pipelines?"
)
_ARGUMENT = re.compile(r"\$\{?[1-9@*]|\bargv\b|\bARGV\b|\$OPTARG")
_PATH = re.compile(r"[\w./*-]+")
_PLACEHOLDER = re.compile(r"\$(?:\{\{.*?\}\}|\{.*?\}|\(\w+\)|\w+)")
_DOTENV = re.compile(r"\.env(?:rc|\..*)?|.*\.env")
# A file that a tool reads by itself is called by that tool's name.
_TOOLS = {
    "makefile": "make",
    "justfile": "just",
    "taskfile.yml": "task",
    "taskfile.yaml": "task",
    "package.json": "npm run|yarn|pnpm",
}
_MOST_FOLLOWED = 50
_MANIFEST_BYTES = 2**16
_AT_ONCE = getattr(os, "O_NONBLOCK", 0)  # Opening a pipe could wait for ever.


class Scripts:
    """Of a source in `repository`, and those above it in the usual places.

    Paths are real. `place_of` says where this version of each one is.
    """

    def __init__(
        self,
        source: Path,
        repository: Repository,
        exclusions: Exclusions,
        more: Collection[Path] = (),
    ) -> None:
        self._source, self._real = source, real_path(source)
        self._repository, self._exclusions, self._more = repository, exclusions, more
        self._texts: dict[Path, str] = {}
        self._related: dict[Path, list[Path]] = {}
        self._now: Scripts | None = None
        self.place_of: Callable[[Path], Path] = Path

    def before(self, place_of: Callable[[Path], Path]) -> Scripts:
        """With another version of the files that `more` gave."""
        old = Scripts(self._source, self._repository, self._exclusions, self._more)
        old._now = self
        old.place_of = lambda file: place_of(file) if file in self._more else file
        return old

    @cached_property
    def files(self) -> list[Path]:
        """Without `.tf` files, unless `more` gives them."""
        if self._now:
            return self._now.files
        inside = self._walk(self._real) if self._real.is_dir() else ()
        more = (x for x in self._more if may_be_code(x.name) and x not in self._exclusions)
        found = filter(self._may_deploy, (*inside, *self.outside()))
        return list(dict.fromkeys([*found, *sorted(more)]))

    def terraform_files(self) -> Iterator[Path]:
        for folder, names in walk(self._real, self._exclusions, lambda _: None):
            yield from (folder / name for name in names if name.endswith(".tf"))

    def _may_deploy(self, file: Path) -> bool:
        """Most files of a large repository are plain Kubernetes manifests."""
        if file.suffix not in (".yaml", ".yml") or file in self._more:
            return True
        try:
            handle = os.open(file, os.O_RDONLY | _AT_ONCE)
        except OSError:
            return True
        try:
            data = os.read(handle, _MANIFEST_BYTES)
        except OSError:
            return True
        finally:
            os.close(handle)
        if len(data) == _MANIFEST_BYTES:
            return True
        return b"apiVersion:" not in data or b"-var" in data or b"TF_VAR_" in data

    def outside(self) -> Iterator[Path]:
        for folder in self._repository.folders_above(self._real):
            names = sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else ()
            for name in filter(may_be_code, names):
                if _SCRIPT_FOLDERS.fullmatch(name) and os.path.isdir(folder / name):
                    yield from self._walk(folder / name)
                elif os.path.isfile(folder / name) and folder / name not in self._exclusions:
                    yield folder / name

    def _walk(self, top: Path) -> Iterator[Path]:
        for folder, names in walk(top, self._exclusions, lambda _: None):
            yield from (folder / name for name in names if name[-3:] != ".tf" and may_be_code(name))

    def text(self, file: Path) -> str:
        """Without comments. Empty if it cannot be read."""
        if self._now and file not in self._more:
            return self._now.text(file)
        if file not in self._texts:
            place = self.place_of(file)
            repository = self._repository if place == file else Repository.around(place)
            try:
                is_small = os.path.getsize(place) <= MAX_SCANNED_BYTES
                text = repository.read_text(place) if is_small else ""
            except (InputError, OSError):
                text = ""
            self._texts[file] = without_comments(text)
        return self._texts[file]

    def folders_above(self, file: Path) -> list[Path]:
        return self._repository.folders_above(file)

    def is_own(self, file: Path) -> bool:
        return not is_vendored(file, self._repository)

    def shown(self, file: Path) -> str:
        """As the user would spell it."""
        place = self.place_of(file)
        return str(place) if self._source.is_absolute() or place != file else os.path.relpath(file)

    def made_from(
        self, value: str, file: Path, without: re.Pattern[str]
    ) -> tuple[list[str], list[Path]]:
        """The value and what defines each variable in it; and the other files that those name.

        A definition is not looked for in what `without` matches.
        """
        parts, seen = [(value, file)], set[object]()
        for part, place in parts:
            if len(seen) >= _MOST_FOLLOWED:
                parts += ((self.text(each), each) for each in self._around(file))
                break
            for scope, name in references_in(part):
                definers = [place] if scope == "matrix." else self._around(place)
                for each in (x for x in definers if (x, name) not in seen):
                    if found := list(definitions_of(scope, name, without.sub("", self.text(each)))):
                        seen.add((each, name))
                        parts += ((text, each) for text in found)
            if _ARGUMENT.search(part) and ("call", place) not in seen:
                seen.add(("call", place))
                parts += self._calls(place)
        named = {each for part, place in parts for each in self.named_in(part, place)}
        return [part for part, _ in parts], sorted(named.difference(place for _, place in parts))

    def named_in(self, text: str, file: Path) -> Iterator[Path]:
        """A path may start at any folder above the file, or with a variable."""
        for word in dict.fromkeys(_PATH.findall(_PLACEHOLDER.sub("*", text))):
            name = word.lstrip("*").lstrip("/")
            if not re.search(r"\.\w+$", name):
                continue
            if "*" in name:
                pattern = f"*/{name.lstrip('./')}"
                yield from (x for x in self.files if fnmatchcase(x.as_posix(), pattern))
                continue
            paths = (real_path(each / name) for each in self._repository.folders_above(file))
            yield from [x for x in paths if os.path.isfile(self.place_of(x))][:1]

    def _around(self, file: Path) -> list[Path]:
        """It, what calls it, what those take in, and the files of variables above them."""
        if file not in self._related:
            callers = [file]
            for each in callers:
                found = dict.fromkeys(caller for _, caller in self._calls(each))
                callers += [x for x in found if x not in callers][: _MOST_FOLLOWED - len(callers)]
            taken = (x for each in callers for x in self._taken_by(each))
            self._related[file] = list(dict.fromkeys([*callers, *taken]))
        return self._related[file]

    def _taken_by(self, file: Path) -> Iterator[Path]:
        text = self.text(file)
        modules = re.findall(r"(?m)^\s*(?:from|import) +\.*([\w.]+)", text)
        imported = " ".join(f"{each.replace('.', '/')}.py" for each in modules)
        yield from self.named_in(f"{text} {imported}", file)
        yield from (x for x in self._dotenv_files if x.parent in file.parents or ".env" in text)

    @cached_property
    def _dotenv_files(self) -> Sequence[Path]:
        return [each for each in self.files if _DOTENV.fullmatch(each.name)]

    def _calls(self, file: Path) -> Iterator[tuple[str, Path]]:
        """The arguments of each command that runs it."""
        name = file.parent.name if file.stem == "action" else file.name
        word = "terragrunt" if file.suffix == ".hcl" else _TOOLS.get(name.lower())
        call = re.compile(rf"(?<![\w-])(?:{word or re.escape(name)})(?![\w-])((?:.*\\\n)*.*)")
        words = word.split("|") if word else [name]
        for each in self.files:
            if each != file and any(map(self.text(each).__contains__, words)):
                yield from ((line, each) for line in call.findall(self.text(each)))
