"""Write a file so that a failure never leaves part of one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a UTF-8 text file that takes the place of `path` only if the block ends well."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    draft = draft_beside(target)
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def draft_beside(target: Path) -> Path:
    """An unused, hidden name on the same file system, so that renaming it is atomic."""
    return target.with_name(f".snsfilter-{os.urandom(6).hex()}.partial")
