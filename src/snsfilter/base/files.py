"""Write a file so that it replaces no input, and a failure never leaves part of one."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TextIO

from snsfilter.base.errors import InputError, Span

_REPORT_SUFFIXES = (".html", ".htm", ".xml")
_INPUT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz", ".yaml", ".yml", ".toml", ".tf", ".tfvars")


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]] | None = None) -> None:
    """Raise `InputError` if writing to `path` could destroy something that a command reads.

    A report in HTML or XML gives the `inputs` that the command names, and may replace an earlier
    report. Any other output may replace nothing.
    """
    if inputs is None:
        if os.path.lexists(path):
            cause = "exists already, and earlier output is never overwritten; name another folder"
            raise InputError(cause, Span(str(path)))
    elif any(_is_same_file(path, each) for each in inputs):
        raise InputError("is an input too; name another file to write", Span(str(path)))
    elif _may_be_input(path):
        # The shell makes `--html *.jsonl` write to the first capture, and read only the others.
        cause = (
            "may be an input, and is not overwritten; name a report, such as report.html or .xml"
        )
        raise InputError(cause, Span(str(path)))


def _is_same_file(path: Path, other: str | os.PathLike[str]) -> bool:
    with suppress(OSError, ValueError):
        return path.is_file() and path.samefile(other)
    return False


def _may_be_input(path: Path) -> bool:
    """No input is markup, so this also covers those that are reached through other inputs."""
    if isinstance(stream := _stream(path), int):
        os.close(stream)
    if stream is not None:
        return False
    suffix = Path(os.path.realpath(path)).suffix.lower()
    if suffix in _REPORT_SUFFIXES or suffix in _INPUT_SUFFIXES or not path.is_file():
        return suffix in _INPUT_SUFFIXES
    with path.open("rb") as file:
        return file.read(1) not in b"<"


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
                    os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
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
