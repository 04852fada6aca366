"""The files of a Git repository as they were at a revision."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted

# Reading an old revision must not download anything.
_OFFLINE = {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_NO_LAZY_FETCH": "1"}
# Writing even a temporary index would run the user's hooks and start their file monitor.
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=")
# Git sets these for a hook, and they hold only in the hook's own folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass(frozen=True, slots=True)
class Revision:
    """`copy` holds what `work_tree` held at `ref`."""

    ref: str
    work_tree: Path
    copy: Path

    def find(self, path: Path) -> Path | None:
        """The old version of a file or folder, if Git had one."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.work_tree):
            return None
        old = self.copy / real.relative_to(self.work_tree)
        if not Path(os.path.realpath(old)).is_relative_to(self.copy):
            raise InputError(
                f"at {quoted(self.ref)} it links out of the repository", Span(str(path))
            )
        return old if old.exists() else None

    def unversioned(self, files: Iterable[str]) -> set[str]:
        """Those that Git ignores or that lie in a submodule, so no revision says what they held."""
        versioned = {self.work_tree / name for name in _files(self.work_tree, "--cached")}
        return {file for file in files if Path(os.path.realpath(file)) not in versioned}

    def named(self, text: str) -> str:
        """Spell the paths of the copy as Git does, `REF:path`."""
        return text.replace(f"{self.copy}{os.sep}", f"{self.ref}:").replace(
            str(self.copy), self.ref
        )


@contextmanager
def checked_out(ref: str, source: Path) -> Iterator[Revision]:
    """Copies the whole repository around `source`, whose modules and includes may be anywhere."""
    real = Path(os.path.realpath(source))
    folder = next(each for each in (real, *real.parents) if each.is_dir())
    work_tree = Path(_git(folder, "rev-parse", "--show-toplevel"))
    try:
        tree = _git(work_tree, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")
    except InputError:
        cause = f"{quoted(ref)} is not a revision of this repository; a shallow clone must fetch it"
        raise InputError(cause) from None
    with TemporaryDirectory(prefix="snsfilter-") as scratch:
        copy = Path(os.path.realpath(scratch), work_tree.name)
        # The folder marks how far templates may reach. Its index leaves the user's untouched.
        (copy / ".git").mkdir(parents=True)
        index = {"GIT_INDEX_FILE": str(copy / ".git" / "index")}
        _git(work_tree, "read-tree", "--no-sparse-checkout", tree, **index)
        _git(work_tree, "checkout-index", "--all", f"--prefix={copy}/", **index)
        _copy_ignored_variables(work_tree, copy)
        yield Revision(ref, work_tree, copy)


def _copy_ignored_variables(work_tree: Path, copy: Path) -> None:
    """Terraform loads these by itself, so both sides need them or the same code would differ."""
    for name in _files(work_tree, "--ignored", "--", "*.tfvars", "*.tfvars.json"):
        file, old = work_tree / name, Path(os.path.realpath(copy / name))
        if file.is_file() and old.is_relative_to(copy) and old.parent.is_dir() and not old.exists():
            shutil.copyfile(file, old)


def _files(work_tree: Path, *options: str) -> list[str]:
    listing = _git(work_tree, "ls-files", "-z", "--others", "--exclude-standard", *options)
    return listing.split("\0")[:-1]


def _git(folder: Path, *arguments: str, **environment: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = subprocess.run(
            ["git", *_NO_HOOKS, *arguments],
            cwd=folder,
            env=inherited | _OFFLINE | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
    except FileNotFoundError:
        raise InputError("`--against` needs git, which is not installed") from None
    except subprocess.CalledProcessError as error:
        cause = os.fsdecode(error.stderr).strip().removeprefix("fatal: ")
        raise InputError(f"git: {cause}", Span(str(folder))) from None
    return os.fsdecode(done.stdout).removesuffix("\n")
