"""A temporary copy of a repository's files as they were at a revision."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.other_forms import may_be_code
from snsfilter.sources.repository import real_path
from snsfilter.sources.walk import Exclusions, walk

# Other roots can read an `output`, and a zero byte is of an encoding that would hide the rest.
_REFERS_OUTSIDE = re.compile(
    rb"""\.\.[/\\]|[/"']\.\.["']|dirname|path\.cwd|(?:^|\n)\s*output\s|\0"""
)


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
    for each, names in walk(folder, Exclusions(), lambda _: None):
        for path in (each / name for name in names):
            if path.is_symlink() or path.name.lower() == "terragrunt.hcl":
                return True
            if may_be_code(path.name) and _REFERS_OUTSIDE.search(path.read_bytes()):
                return True
    return False
