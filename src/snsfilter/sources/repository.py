"""Read source files as text, within a size limit and without leaving the repository."""

from __future__ import annotations

import json
import os
import stat
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import Struct

from snsfilter.base.errors import InputError, Span

MAX_FILE_BYTES = 32 * 2**20

_PROJECT_MARKS = (
    *(".snsfilter.toml", "snsfilter.toml", ".gitignore", ".pre-commit-config.yaml", "README.md"),
    *("modules", "package.json", "pyproject.toml", "serverless-compose.yml"),
)


def read_text(path: Path) -> str:
    """A file that the user named, in UTF-8, UTF-16 or UTF-32, with `\\n` ending every line."""
    return decode_text(read_bytes(path), path)


def real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def read_bytes(path: Path) -> bytes:
    """Stops just past the size limit, which `decode_text` enforces."""
    try:
        with open(path, "rb") as file:
            # Asking for the limit would allocate it. A pipe has no size.
            size = os.fstat(file.fileno()).st_size or MAX_FILE_BYTES
            return file.read(min(size, MAX_FILE_BYTES) + 1)
    except OSError as error:
        raise InputError(error.strerror or str(error), Span(str(path))) from None


def decode_text(data: bytes, path: Path) -> str:
    if len(data) > MAX_FILE_BYTES:
        cause = f"file is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"
        raise InputError(cause, Span(str(path)))
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        place = Span(str(path), data.count(b"\n", 0, error.start) + 1)
        raise InputError(f"text is not {error.encoding.upper()}; save it as UTF-8", place) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Repository(Struct, frozen=True, dict=True):
    """The folder that templates may read from. `root` is absolute and holds no link."""

    root: Path

    @cached_property
    def _held_folders(self) -> dict[str, bool]:
        return {}

    @classmethod
    def around(cls, source: Path) -> Self:
        """What holds `source`: a Git work tree, the project being worked in, or its own folder."""
        folder = real_path(source if os.path.isdir(source) else source.parent)
        work_trees = (f for f in (folder, *folder.parents) if os.path.exists(f / ".git"))
        if work_tree := next(work_trees, None):
            return cls(work_tree)
        here = real_path(os.curdir)
        return cls(here if here in folder.parents and _is_project(here) else folder)

    def holds(self, path: Path) -> bool:
        """Links are followed. `.git` is left out because CI systems keep a token there."""
        folder, name = os.path.split(path)
        if name in ("", "..") or os.path.islink(path):
            return self._holds_real(os.path.realpath(path))
        if folder not in self._held_folders:
            self._held_folders[folder] = self._holds_real(os.path.realpath(folder))
        if not self._held_folders[folder]:
            return self._holds_real(os.path.realpath(path))  # It may be the root itself.
        return name.lower() != ".git"

    def folders_above(self, path: Path) -> list[Path]:
        """From its own up to the root."""
        return [x for x in real_path(path).parents if x.is_relative_to(self.root)]

    def _holds_real(self, real: str) -> bool:
        top = os.path.join(self.root, "")
        inside = os.path.join(real, "")
        return inside.startswith(top) and ".git" not in inside[len(top) :].lower().split(os.sep)

    def read_text(self, path: Path) -> str:
        """A file that a template names or a walk finds. Raises `InputError` for every failure."""
        return decode_text(self.read_bytes(path), path)

    def read_bytes(self, path: Path) -> bytes:
        if not self.holds(path):
            raise InputError("file is outside the repository, so it is not read", Span(str(path)))
        # Opening a pipe or a device could wait for ever.
        try:
            is_file = stat.S_ISREG(os.stat(path).st_mode)
        except PermissionError as error:
            raise InputError(str(error.strerror), Span(str(path))) from None
        except (OSError, ValueError):
            is_file = False
        if not is_file:
            raise InputError("there is no such file", Span(str(path)))
        return read_bytes(path)


def _is_project(folder: Path) -> bool:
    """A folder of downloads or of checkouts is none: there, one must not read its neighbours."""
    home = real_path(os.path.expanduser("~"))
    if folder == folder.parent or home.is_relative_to(folder):
        return False
    return any(os.path.exists(folder / name) for name in _PROJECT_MARKS)
