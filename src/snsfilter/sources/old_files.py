"""A temporary copy of a repository's files as they were at a revision."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.other_forms import may_be_code
from snsfilter.sources.repository import real_path
from snsfilter.sources.walk import Exclusions, walk

# A zero byte is of an encoding that would hide the rest.
_REFERS_OUTSIDE = re.compile(rb"""\.\.[/\\]|[/"']\.\.["']|dirname|path\.cwd|\0""")
_PATH = re.compile(r"(?:(get_repo_root\(\)\}/)|(?=\.\./))([\w./-]+)")


class OldFiles(NamedTuple):
    """`copy` holds what `work_tree` held at `ref`."""

    ref: str
    work_tree: Path
    copy: Path

    def place_of(self, path: Path) -> Path:
        """Where its old version would be. A path outside the repository has only the one."""
        real = real_path(path)
        return (
            self.copy / real.relative_to(self.work_tree)
            if real.is_relative_to(self.work_tree)
            else path
        )

    def now_at(self, old: Path) -> Path:
        real = real_path(old)
        return (
            self.work_tree / real.relative_to(self.copy) if real.is_relative_to(self.copy) else old
        )

    def find(self, path: Path) -> Path | None:
        """The old version of a file or folder, if Git had one."""
        if (old := self.place_of(path)) is path:
            return None
        if not real_path(old).is_relative_to(self.copy):
            cause = f"at {quoted(self.ref)} it links out of the repository"
            raise InputError(cause, Span(str(path)))
        return old if old.exists() else None

    def share(self, name: str) -> None:
        """Give the old side a file or folder as it is now."""
        now, old = self.work_tree / name, real_path(self.copy / name)
        if old.is_relative_to(self.copy) and not old.exists():
            if now.is_dir():
                shutil.copytree(now, old, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            elif now.is_file() and old.parent.is_dir():
                shutil.copyfile(now, old)

    def named(self, text: str) -> str:
        """Spell the paths of the copy as Git does, `REF:path`."""
        text = text.replace(f"{self.copy}{os.sep}", f"{self.ref}:")
        return text.replace(str(self.copy), self.ref)


def may_refer_outside(folder: Path) -> bool:
    return any(
        path.is_symlink()
        or path.name.lower() == "terragrunt.hcl"
        or (may_be_code(path.name) and _REFERS_OUTSIDE.search(path.read_bytes()))
        for path in _files_in(folder)
    )


def paths_named_in(source: Path, top: Path) -> Iterator[Path]:
    """Where the files of a source lead out of their folders, and where those lead."""
    waiting, seen = [source], {source}
    for place in waiting:
        for file in _files_in(place if place.is_dir() else place.parent):
            is_read = may_be_code(file.name) and file.is_file() and os.access(file, os.R_OK)
            text = file.read_text("latin-1") if is_read and not file.is_symlink() else ""
            paths = [(top if at_top else file.parent) / x for at_top, x in _PATH.findall(text)]
            for path in map(real_path, [file] if file.is_symlink() else paths):
                if path not in seen and path.is_relative_to(top):
                    seen.add(path)
                    waiting += [path] if path.exists() else ()
                    yield path


def _files_in(folder: Path) -> Iterator[Path]:
    for each, names in walk(folder, Exclusions(), lambda _: None):
        yield from (each / name for name in names)
