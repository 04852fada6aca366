"""How a Git work tree differs from a revision, and the files as they were then."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, listed, printable, quoted
from snsfilter.sources.data_files import is_data_file
from snsfilter.sources.old_files import OldFiles, may_refer_outside, paths_named_in
from snsfilter.sources.other_forms import may_be_code
from snsfilter.sources.repository import real_path
from snsfilter.sources.terraform import is_terraform
from snsfilter.sources.walk import Exclusions, is_walked, walk

_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# Writing even a temporary index would run the user's hooks and start their file monitor.
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=")
# Git sets these for a hook, and they hold only in the hook's own folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_UNTRACKED = ("--others", "--exclude-standard")
_PASS_FETCH = "pass `--fetch` to let Git download from its remote"
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_SUBMODULE = "160000"
_PLAIN_FILE = "100"
_VARIABLES = (".tfvars", ".tfvars.json")


class _Entry(NamedTuple):
    mode: str
    blob: str


class Revision:
    """Of the repository around `source`. Git's names for files are relative to `work_tree`.

    With `fetch`, Git may download from its remote what a partial clone lacks.
    """

    def __init__(self, ref: str, source: Path, exclusions: Exclusions, fetch: bool = False) -> None:
        self.ref = ref
        self._source, self._exclusions, self._fetch = real_path(source), exclusions, fetch
        self.work_tree = next(f for f in (self._source, *self._source.parents) if f.is_dir())
        self.work_tree = Path(self._git("rev-parse", "--show-toplevel"))
        try:
            self._tree = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")
        except InputError:
            raise InputError(self._why_not_found()) from None
        inside = self._source.relative_to(self.work_tree).as_posix()
        self._prefix = "" if inside == "." else f"{inside}/"

    def _why_not_found(self) -> str:
        ref, start = self.ref, re.split("[~^]", self.ref)[0]
        with suppress(InputError):
            self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
            return f"this partial clone lacks the files of {quoted(ref)}; {_PASS_FETCH}"
        remotes = self._git("remote").split()
        remote, _, branch = start.partition("/")
        is_shallow = self._git("rev-parse", "--is-shallow-repository") == "true"
        command = ["git", "fetch"]
        if is_shallow:
            command.append("--depth=1" if start == ref else "--unshallow")
        if branch and remote in remotes:
            command += remote, f"{branch}:refs/remotes/{start}"
        elif not (is_shallow and remotes):
            return f"{quoted(ref)} is not a revision of this repository"
        elif start == ref:
            command += remotes[0], ref if _COMMIT.fullmatch(ref) else f"{ref}:{ref}"
        is_partial = ".promisor=true" in self._git("config", "--list")
        more = ", and pass `--fetch`" if is_partial and not self._fetch else ""
        return f"{quoted(ref)} is not in this clone; run `{printable(shlex.join(command))}`{more}"

    @cached_property
    def size(self) -> int:
        """How many files the source had."""
        return sum(map(self._is_in_source, self._entries))

    @cached_property
    def changed(self) -> set[Path]:
        """Edited, added and deleted files, and those that may hold subscriptions unknown to Git."""
        names = {*self._edited - self._not_checked_out, *self._list("ls-files", *_UNTRACKED)}
        names.update(name for name in self._ignored if self._is_in_source(name))
        if self._prefix and self.is_unversioned(self._source):
            names.add(self._prefix)
        changed: set[Path] = set()
        for name in names:
            path = self.work_tree / name
            if path.is_dir() and not path.is_symlink():
                changed.update(self._sources_in(path))
            elif name not in self._ignored or _may_be_read(path.name):
                changed.add(path)
        return changed

    @cached_property
    def out_of_sight(self) -> list[Path]:
        """The files that have changed and may matter, but that a sparse checkout leaves out."""
        edited = sorted(filter(self._is_needed, self._edited & self._not_checked_out))
        if not all(map(self._is_in_source, edited)) and not self._refers_out_of_sight():
            edited = list(filter(self._is_in_source, edited))
        return [self.work_tree / each for each in edited]

    def _refers_out_of_sight(self) -> bool:
        """What it refers to may in turn refer to anything."""
        hidden = {str(x) for name in self._not_checked_out for x in (name, *Path(name).parents)}
        return any(
            os.path.relpath(each, self.work_tree) in hidden and not os.path.lexists(each)
            for each in paths_named_in(self._source, self.work_tree)
        )

    def deleted_namesake(self, file: str) -> str | None:
        """Git's name for a file that is gone, and that this one may have been."""
        alike = (x for x in sorted(self._edited) if x.rpartition("/")[2] == Path(file).name)
        return next((x for x in alike if not os.path.lexists(self.work_tree / x)), None)

    def is_unversioned(self, file: str | Path) -> bool:
        """It is ignored, or in a submodule that changed, so no revision says what it held."""
        edited = (x for x in self._lineage(file) if x in self._edited)
        return self.is_ignored(file) or any((self.work_tree / x).is_dir() for x in edited)

    def is_ignored(self, file: str | Path) -> bool:
        return any(x in self._ignored or f"{x}/" in self._ignored for x in self._lineage(file))

    def _lineage(self, file: str | Path) -> list[str]:
        """Git's name for it, and for each folder above it."""
        real = real_path(file)
        paths = (each for each in (real, *real.parents) if self.work_tree in each.parents)
        return [each.relative_to(self.work_tree).as_posix() for each in paths]

    @contextmanager
    def scratch(self) -> Iterator[OldFiles]:
        """An empty folder to `check_out` into."""
        with TemporaryDirectory(prefix="snsfilter-") as scratch:
            old = OldFiles(self.ref, self.work_tree, real_path(scratch) / self.work_tree.name)
            # The folder marks how far templates may reach.
            (old.copy / ".git").mkdir(parents=True)
            yield old

    def check_out(self, old: OldFiles, folders: Iterable[Path] | None = None) -> bool:
        """Copy the changed files, these folders and the files above them; or all, if they may
        refer to more.

        Returns whether the copy is whole.
        """
        tops = None if folders is None else [self._lineage(each) for each in folders]
        if tops is not None and all(tops):
            inside = tuple(f"{each[0]}/" for each in tops)
            above = {"", *(folder for each in tops for folder in each[1:])}
            edited = self._edited
            self._copy(
                old, lambda x: x.startswith(inside) or x.rpartition("/")[0] in above or x in edited
            )
            if not any(may_refer_outside(old.copy / each) for each in inside):
                return False
        self._copy(old, lambda _: True)
        return True

    def _copy(self, old: OldFiles, is_wanted: Callable[[str], bool]) -> None:
        names = [x for x in self._entries if x not in self._not_checked_out and is_wanted(x)]
        missing = set() if self._fetch else self._missing(names)
        submodules = {name for name in names if self._entries[name].mode == _SUBMODULE}
        # Its own index leaves the user's untouched.
        index = {"GIT_INDEX_FILE": str(old.copy / ".git" / "index")}
        self._git("read-tree", "--no-sparse-checkout", self._tree, **index)
        wanted = "".join(f"{x}\0" for x in names if x not in missing and x not in submodules)
        arguments = "checkout-index", "--force", "-z", "--stdin", f"--prefix={old.copy}/"
        self._git(*arguments, stdin=wanted, **index)
        for name in (*submodules - self._edited, *filter(is_wanted, self._shared_with_old())):
            old.share(name)

    def _shared_with_old(self) -> Iterator[str]:
        """Terraform loads these by itself, so without them the same code would differ."""
        for name in self._ignored:
            if name.endswith(_VARIABLES):
                yield name
            elif f"/{name}".endswith("/.terraform/"):
                yield f"{name}modules"

    def _missing(self, names: Iterable[str]) -> set[str]:
        """Those whose old contents a partial clone lacks. Raises `InputError` if one matters."""
        listing = self._git("rev-list", "--objects", "--quiet", "--missing=print", self._tree)
        blobs = {line[1:] for line in listing.split("\n")}
        missing = {name for name in names if self._entries[name].blob in blobs}
        if needed := sorted(filter(self._is_needed, missing)):
            raise InputError(
                f"this partial clone lacks {counted(len(needed), 'file')} of {quoted(self.ref)}, "
                f"{listed(needed, 3)}; {_PASS_FETCH}"
            )
        return missing

    def _is_needed(self, name: str) -> bool:
        path = self.work_tree / name
        return may_be_code(path.name) and path not in self._exclusions

    def _is_in_source(self, name: str) -> bool:
        return f"{name}/".startswith(self._prefix)

    def _sources_in(self, folder: Path) -> Iterator[Path]:
        if folder == self._source or is_walked(folder):
            for each, names in walk(folder, self._exclusions, lambda _: None):
                yield from (each / name for name in names if _may_be_read(name))

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        lines = (line.split("\t", 1) for line in self._list("ls-tree", "-r", self._tree))
        return {name: _Entry(facts[:6], facts.rpartition(" ")[2]) for facts, name in lines}

    @cached_property
    def _unwatched(self) -> set[str]:
        """Git does not look at these: a sparse checkout leaves them out, or the user said so."""
        return {line[2:] for line in self._list("ls-files", "-v") if line[0] != "H"}

    @cached_property
    def _not_checked_out(self) -> set[str]:
        return {name for name in self._unwatched if not os.path.lexists(self.work_tree / name)}

    @cached_property
    def _ignored(self) -> set[str]:
        return set(self._list("ls-files", *_UNTRACKED, "--ignored", "--directory"))

    @cached_property
    def _edited(self) -> set[str]:
        """Git also lists what was only touched, and cannot tell without writing its index."""
        options = "--name-only", "--no-renames", "--ignore-submodules=none"
        names = set(self._list("diff-index", *options, self._tree, "--"))
        names |= self._unwatched - self._not_checked_out
        files = [
            name
            for name in names
            if name in self._entries
            and self._entries[name].mode.startswith(_PLAIN_FILE)
            and name.isprintable()
            and not name.startswith('"')
            and os.access(self.work_tree / name, os.R_OK)
            and (self.work_tree / name).is_file()
        ]
        if files:
            paths = "".join(f"{name}\n" for name in files)
            blobs = self._git("hash-object", "--stdin-paths", stdin=paths).split("\n")
            names -= {
                x for x, blob in zip(files, blobs, strict=True) if self._entries[x].blob == blob
            }
        return names

    def _list(self, command: str, *arguments: str) -> list[str]:
        return self._git(command, "-z", *arguments).split("\0")[:-1]

    def _git(self, *arguments: str, stdin: str = "", **environment: str) -> str:
        inherited = {name: x for name, x in os.environ.items() if name not in _HOOK_VARIABLES}
        inherited |= {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_OPTIONAL_LOCKS": "0"}
        try:
            done = subprocess.run(
                ["git", *_NO_HOOKS, *arguments],
                cwd=self.work_tree,
                env=inherited | ({} if self._fetch else _OFFLINE) | environment,
                input=os.fsencode(stdin),
                capture_output=True,
                check=True,
            )
        except FileNotFoundError:
            raise InputError("`--against` needs git, which is not installed") from None
        except subprocess.CalledProcessError as error:
            cause = os.fsdecode(error.stderr).strip().removeprefix("fatal: ")
            raise InputError(f"git: {cause}", Span(str(self.work_tree))) from None
        return os.fsdecode(done.stdout).removesuffix("\n")


def _may_be_read(name: str) -> bool:
    return (is_data_file(name) or is_terraform(name)) and not name.endswith(_VARIABLES)
