"""Turn MESSAGES arguments into parts: the files, objects and stretches that are read alone."""

from __future__ import annotations

import io
import json
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import cast

from snsfilter.base.errors import InputError, Span
from snsfilter.traffic import s3

_BLOCK = 256 * 1024
# Outside a string, JSON has no `}` and `{` side by side except between two documents. A line break
# between them is tried first, because no string can hold one.
_BOUNDARIES = (re.compile(rb"\}[ \t\r]*\n\s*(?=\{)"), re.compile(rb"\}[ \t]*(?=\{)"))
_BOUNDARY_WINDOW = 256 * 1024


@dataclass(frozen=True, slots=True)
class Part:
    """`size` bytes of a file from `start`. A part can be pickled, unless it is a `pipe`."""

    file: str
    size: int = 0
    start: int = 0
    is_whole: bool = True
    pipe: Pipe | None = None

    def blocks(self, *, looking_ahead: bool = False) -> Iterator[bytes]:
        """The bytes as they are stored."""
        if self.pipe:
            with _naming(self.file):
                yield from self.pipe.blocks(looking_ahead)
            return
        with _naming(self.file), self._open(self.size) as stream:
            stream.seek(self.start)
            left = self.size
            while left and (block := stream.read(min(left, _BLOCK))):
                left -= len(block)
                yield block
        if left:
            raise InputError("became shorter while it was read", Span(self.file))

    def cut(self, size: int) -> list[Part]:
        """Stretches of about `size` bytes, cut where one document seems to end and another start.

        If each of them reads without an error, every cut was right.
        """
        if self.size < 2 * size:
            return [self]
        cuts = [0]
        with _naming(self.file), self._open(_BOUNDARY_WINDOW) as stream:
            head = stream.read(1024)
            is_utf8 = json.detect_encoding(head).startswith("utf-8")
            if not is_utf8 or not head.decode("utf-8-sig", "replace").lstrip().startswith("{"):
                return [self]
            for offset in range(size, self.size - size + 1, size):
                stream.seek(offset)
                window = stream.read(min(size, _BOUNDARY_WINDOW))
                if found := _BOUNDARIES[0].search(window) or _BOUNDARIES[1].search(window):
                    cuts.append(offset + found.end())
        stretches = pairwise([*cuts, self.size])
        return [Part(self.file, end - start, start, len(cuts) == 1) for start, end in stretches]

    def _open(self, wanted: int) -> io.BufferedReader:
        is_object = self.file.startswith(s3.SCHEME)
        return s3.open_object(self.file, wanted) if is_object else open(self.file, "rb")


@dataclass(slots=True)
class Pipe:
    """A stream that can be read only once, so it keeps what a look ahead takes from it."""

    stream: io.BufferedIOBase
    looked_at: list[bytes] = field(default_factory=list)

    def blocks(self, looking_ahead: bool) -> Iterator[bytes]:
        yield from self.looked_at
        while block := self.stream.read1(_BLOCK):
            if looking_ahead:
                self.looked_at.append(block)
            yield block


def find_parts(arguments: Iterable[str | Path]) -> list[Part]:
    """A part for each file, in order. An argument is a file, a folder, an `s3://` prefix or `-`."""
    parts = []
    for argument in map(str, arguments):
        with _naming(argument):
            if argument == "-":
                if sys.stdin is None:
                    raise OSError("standard input is closed")
                found = [Part("<stdin>", pipe=Pipe(cast("io.BufferedIOBase", sys.stdin.buffer)))]
            elif argument.startswith(s3.SCHEME):
                found = [Part(url, size) for url, size in s3.list_objects(argument)]
            else:
                found = list(_local_parts(argument, set()))
        if not found:
            raise InputError("holds no files of messages", Span(argument))
        parts += found
    return parts


def _local_parts(path: str, folders_seen: set[str]) -> Iterator[Part]:
    status = os.stat(path)
    if stat.S_ISREG(status.st_mode):
        yield Part(path, status.st_size)
    elif not stat.S_ISDIR(status.st_mode):
        if folders_seen:
            raise InputError("is neither a file nor a folder", Span(path))
        yield Part(path, pipe=Pipe(open(path, "rb")))  # noqa: SIM115
    elif (folder := os.path.realpath(path)) not in folders_seen:
        folders_seen.add(folder)
        for name in sorted(os.listdir(path)):
            if not name.startswith("."):
                yield from _local_parts(os.path.join(path, name), folders_seen)


@contextmanager
def _naming(file: str) -> Iterator[None]:
    """pyarrow's errors, and any error of a read, do not say which file they are about."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror or str(error), Span(error.filename or file)) from error
    except ValueError as error:
        raise InputError(str(error), Span(file)) from error
