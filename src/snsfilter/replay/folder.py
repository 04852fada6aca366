"""Write each subscription's messages to a file of its own."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.base.files import draft_beside
from snsfilter.replay.lines import delivered_line, published_line, stamped
from snsfilter.sns import Message, Subscription

_BUFFER_SIZE = 16 << 20
_LONGEST_STEM = 120
_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]|^[.-]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)", re.IGNORECASE)


class Deliveries:
    """Buffers lines, and opens one file at a time, so that there can be any number of files."""

    def __init__(
        self, paths: list[Path], subscriptions: Sequence[Subscription], as_delivered: bool
    ) -> None:
        self._paths = paths
        self._subscriptions = subscriptions
        self._as_delivered = as_delivered
        # Copied into one buffer, since each of orjson's results holds kilobytes, however short.
        self._lines: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._buffered = 0

    def add(self, message: Message, receivers: Sequence[int]) -> None:
        if not receivers:
            return
        if self._as_delivered:
            message = stamped(message)
        else:
            line = published_line(message)
        for index in receivers:
            if self._as_delivered:
                line = delivered_line(message, self._subscriptions[index])
            self._lines[index] += line
            self._buffered += len(line)
            if self._buffered > _BUFFER_SIZE:
                self.flush()

    def flush(self) -> None:
        for index, lines in self._lines.items():
            with self._paths[index].open("ab") as file:
                file.write(lines)
        self._lines.clear()
        self._buffered = 0


@contextmanager
def writing_deliveries(
    folder: Path, subscriptions: Sequence[Subscription], *, as_delivered: bool
) -> Iterator[Deliveries]:
    """The files appear in `folder` only if the block ends well, and never in another's place."""
    targets = [folder / name for name in file_names(each.name for each in subscriptions)]
    for target in targets:
        if os.path.lexists(target):
            cause = "exists already, and earlier output is never overwritten; name another folder"
            raise InputError(cause, Span(str(target)))
    draft = draft_beside(folder / "draft")
    try:
        with ExitStack() as undo:
            for missing in reversed([each for each in draft.parents if not each.exists()]):
                missing.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, missing)
            undo.callback(shutil.rmtree, draft, ignore_errors=True)
            draft.mkdir()
            drafts = [draft / f"{index}.partial" for index in range(len(targets))]
            deliveries = Deliveries(drafts, subscriptions, as_delivered)
            yield deliveries
            deliveries.flush()
            for source, target in zip(drafts, targets, strict=True):
                target.touch(exist_ok=False)
                undo.callback(target.unlink)
                if source.exists():
                    source.replace(target)
            draft.rmdir()
            undo.pop_all()
    except OSError as error:
        if error.filename is None or draft.name in str(error.filename):
            error.filename = str(folder)
        raise


def file_names(names: Iterable[str]) -> list[str]:
    """`NAME.jsonl`, with a digest added to a name that had to change or would meet another."""
    files, taken = [], set()
    for name in names:
        stem = _UNSAFE.sub("_", name[-_LONGEST_STEM:])
        if _WINDOWS_DEVICE.match(stem):
            stem = f"_{stem}"
        digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
        if stem != name or not stem:
            stem += f"_{digest}"
        # Many file systems ignore letter case.
        while stem.lower() in taken:
            stem += f"_{digest}"
        taken.add(stem.lower())
        files.append(f"{stem}.jsonl")
    return files


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
