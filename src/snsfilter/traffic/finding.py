"""Turn MESSAGES arguments into parts, with each file once."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path
from typing import cast

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted
from snsfilter.traffic import s3
from snsfilter.traffic.parts import Part, Pipe, naming

_Identified = tuple[Hashable, Part]


def find_parts(
    arguments: Iterable[str | Path], remark: Callable[[str], object] | None = None
) -> list[Part]:
    """A part for each file, in order. An argument is a file, a folder, an `s3://` prefix or `-`."""
    parts: dict[Hashable, Part] = {}
    repeats = []
    for argument in map(str, arguments):
        with naming(argument):
            found = list(_parts_of(argument))
        if not found:
            raise InputError("holds no files of messages", Span(argument))
        for identity, part in found:
            if parts.setdefault(identity, part) is not part:
                repeats.append((part.file, parts[identity].file))
    if repeats and remark:
        again, first = repeats[0]
        example = first if again == first else f"{again} is {first}"
        remark(f"left out {counted(len(repeats), 'repeat')} of a file that is read ({example})")
    return list(parts.values())


def _parts_of(argument: str) -> Iterable[_Identified]:
    if argument == "-":
        if sys.stdin is None:
            raise OSError("standard input is closed")
        stream = cast("io.RawIOBase", getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))
        return [(argument, Part("<stdin>", pipe=Pipe(stream)))]
    if argument.startswith(s3.SCHEME):
        return [(url, Part(url, size)) for url, size in s3.list_objects(argument)]
    return _local_parts(argument, set())


def _local_parts(path: str, folders_seen: set[Hashable]) -> Iterator[_Identified]:
    status = os.stat(path)
    # Some network file systems number no file.
    identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
    if stat.S_ISREG(status.st_mode):
        yield identity, Part(path, status.st_size)
    elif not stat.S_ISDIR(status.st_mode):
        if folders_seen:
            raise InputError("is neither a file nor a folder", Span(path))
        yield identity, Part(path, pipe=Pipe(open(path, "rb", buffering=0)))  # noqa: SIM115
    elif identity not in folders_seen:
        folders_seen.add(identity)
        for name in sorted(os.listdir(path)):
            if not name.startswith("."):
                yield from _local_parts(os.path.join(path, name), folders_seen)
