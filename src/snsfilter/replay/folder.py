"""Write each subscription's messages to a file of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from snsfilter.base.files import check_output, draft_beside
from snsfilter.replay.lines import UNKNOWN_TOPIC, delivered_line, form_for, published_line, stamped
from snsfilter.replay.output import Output, Selection
from snsfilter.sns import Message, Subscription
from snsfilter.traffic.native import Writing

SUFFIX = ".jsonl"

_BUFFER_SIZE = 16 << 20
_LONGEST_STEM = 120
_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]|^[.-]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)", re.IGNORECASE)


class DeliveryFiles(Output):
    """Buffers lines, and opens one file at a time, so that there can be any number of files."""

    def __init__(
        self, paths: list[Path], subscriptions: Sequence[Subscription], as_delivered: bool
    ) -> None:
        self.writing = Writing(Selection.EACH_DELIVERY, can_write=True)
        if as_delivered:
            arn, *others = {each.subscribed_to.arn for each in subscriptions} or {None}
            forms = list(map(form_for, subscriptions))
            self.writing = Writing(
                Selection.AS_DELIVERED, not others, forms, str(arn or ""), UNKNOWN_TOPIC
            )
        self.buffers = [bytearray() for _ in paths]
        self._as_delivered = as_delivered
        self._paths = paths
        self._subscriptions = subscriptions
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
            self.buffers[index] += line
            self.added(len(line))

    def added(self, size: int) -> None:
        self._buffered += size
        if self._buffered > _BUFFER_SIZE:
            self.flush()

    def flush(self) -> None:
        for path, lines in zip(self._paths, self.buffers, strict=True):
            if lines:
                with path.open("ab") as file:
                    file.write(lines)
                lines.clear()
        self._buffered = 0


@contextmanager
def writing_deliveries(
    folder: Path, subscriptions: Sequence[Subscription], *, as_delivered: bool
) -> Iterator[DeliveryFiles]:
    """The files appear in `folder` only if the block ends well, and never in another's place."""
    import shutil  # Slow to import.

    targets = [folder / name for name in file_names(each.name for each in subscriptions)]
    for target in targets:
        check_output(target)
    draft = draft_beside(folder / "draft")
    try:
        with ExitStack() as undo:
            for missing in reversed([each for each in draft.parents if not each.exists()]):
                missing.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, missing)
            undo.callback(shutil.rmtree, draft, ignore_errors=True)
            draft.mkdir()
            drafts = [draft / f"{index}.partial" for index in range(len(targets))]
            deliveries = DeliveryFiles(drafts, subscriptions, as_delivered)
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
        if stem != name or not stem:
            stem += f"_{_digest(name)}"
        # Many file systems ignore letter case.
        while stem.lower() in taken:
            stem += f"_{_digest(name)}"
        taken.add(stem.lower())
        files.append(stem + SUFFIX)
    return files


def _digest(name: str) -> str:
    import hashlib  # Slow to import.

    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
