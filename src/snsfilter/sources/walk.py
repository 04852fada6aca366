"""Find the files under a folder that may hold subscriptions."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

# Downloaded code, and copies of templates that deploy tools make.
_SKIPPED = {
    *(".git", ".terraform", ".terragrunt-cache", "node_modules", "site-packages", ".venv", "venv"),
    *(".aws-sam", ".serverless"),
}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Exclusions:
    """Glob patterns, each group relative to its folder. One with no slash matches at any depth."""

    def __init__(self, groups: Iterable[tuple[Path, Sequence[str]]] = ()) -> None:
        self._groups = [
            (os.path.realpath(folder), [os.path.normpath(pattern) for pattern in patterns])
            for folder, patterns in groups
            if patterns
        ]

    def __bool__(self) -> bool:
        return bool(self._groups)

    def __contains__(self, path: Path) -> bool:
        for folder, patterns in self._groups:
            relative = Path(os.path.relpath(os.path.realpath(path), folder))
            names = [*map(str, (relative, *relative.parents[:-1])), *relative.parts]
            if any(fnmatchcase(name, pattern) for name in names for pattern in patterns):
                return True
        return False


def walk(
    top: Path, exclusions: Exclusions, on_error: Callable[[OSError], None]
) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with the names of its files, in a fixed order. Links to folders are not taken."""
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError as error:
            on_error(error)
            continue
        if folder is not top and any(mark in is_folder for mark in _ENVIRONMENT_MARKS):
            continue
        names = sorted(name for name in is_folder if not _is_skipped(name, is_folder))
        if exclusions:
            names = [name for name in names if folder / name not in exclusions]
        yield folder, [name for name in names if not is_folder[name]]
        waiting += [folder / name for name in reversed(names) if is_folder[name]]


def is_walked(folder: Path) -> bool:
    """Whether a walk that comes upon it goes in."""
    return folder.name not in _SKIPPED and not any(
        (folder / x).exists() for x in _ENVIRONMENT_MARKS
    )


def _is_skipped(name: str, siblings: dict[str, bool]) -> bool:
    # Beside its templates, the CDK writes a tree that repeats them and copies of other code.
    is_cdk_extra = "cdk.out" in siblings and (name == "tree.json" or name.startswith("asset."))
    return name in _SKIPPED or (is_cdk_extra and "manifest.json" in siblings)
