"""Write a file so that a failure never leaves part of one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TextIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a UTF-8 text file that takes the place of `path` only if the block ends well.

    A device, a pipe or a stream of this process, such as /dev/stdout, is written to instead.
    """
    target = Path(os.path.realpath(path))
    draft = draft_beside(target)
    try:
        if (stream := _stream(Path(path))) is not None:
            with _open(stream, "w") as file:
                yield file
            return
        try:
            with _open(draft, "x") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise


def draft_beside(target: Path) -> Path:
    """An unused, hidden name on the same file system, so that renaming it is atomic."""
    return target.parent / f".snsfilter-{os.urandom(6).hex()}.partial"


def _stream(path: Path) -> int | Path | None:
    """What to open, if replacing `path` would destroy a device or lose what else is sent there."""
    named = [int(path.name)] if path.parent.name == "fd" and path.name.isdecimal() else []
    for descriptor in (*named, 1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                # Opening it anew would empty a file that the shell has redirected output to.
                return os.dup(descriptor)
    return path if path.exists() and not path.is_file() else None


def _open(file: int | Path, mode: Literal["w", "x"]) -> TextIO:
    return open(file, mode, encoding="utf-8", errors="backslashreplace", newline="")
