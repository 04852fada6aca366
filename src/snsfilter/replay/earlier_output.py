"""Leave what `route --out` wrote out of a folder that also holds the messages it came from."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, listed
from snsfilter.replay.folder import SUFFIX, file_names
from snsfilter.traffic import Part

_NOTE = ".snsfilter-out"
# How each line of `lines.py` starts, but for a raw body.
_LINE_STARTS = (
    b'{"TopicArn":"',
    b'{"Message":"',
    b'{"MD5OfBody":"',
    b'{"EventSource":"aws:sns","Sns":',
    b'{"Type":"Notification","MessageId":"',
)


def note_output(folder: Path, files: Iterable[str], arguments: Iterable[str]) -> None:
    """List the files that were written inside an input folder, which will be read again."""
    if any(folder.resolve().is_relative_to(Path(each).resolve()) for each in arguments):
        with (folder / _NOTE).open("ab") as note:
            note.writelines(_entry(name, (folder / name).stat().st_size) + b"\n" for name in files)


def without_earlier_output(
    parts: Sequence[Part],
    arguments: Collection[str],
    subscriptions: Sequence[str],
    remark: Callable[[str], object] | None = None,
) -> list[Part]:
    """Output is known by its note, or else by its files' names, which are the subscriptions'.

    A file that is named is always read, and so is output when there is nothing else.
    """
    named, expected = set(arguments), set(file_names(subscriptions))
    folders = defaultdict(list)
    for part in parts:
        if not part.pipe:
            folders[os.path.dirname(part.file)].append(part)
    left_out = [part for folder, found in folders.items() for part in _noted(folder, found)]
    if len(noted := {part.file for part in left_out}) == len(parts):
        return list(parts)
    for folder, found in folders.items():
        inside = [part for part in found if part.file not in noted]
        candidates = (part for part in inside if part.file.endswith(SUFFIX))
        matching = [part for part in candidates if os.path.basename(part.file) in expected]
        if all(part.file in named for part in matching) or len(matching) == len(parts):
            continue
        if len(matching) == len(expected) > 1:
            left_out += matching
        elif all(map(_starts_as_output, matching)):
            if len(matching) == len(inside):
                left_out += matching
            elif len(inside) < len(parts) and all(part.file.endswith(SUFFIX) for part in inside):
                names = listed([os.path.basename(part.file) for part in matching])
                raise InputError(
                    f"may be the output of `route --out`, since it holds {names}; "
                    "move it out of the input, or name its files to have them read",
                    Span(folder),
                )
    left_out = [part for part in left_out if part.file not in named]
    if left_out and remark:
        remark(
            f"left out {counted(len(left_out), 'file')} that `route --out` wrote, such as "
            f"{left_out[0].file}; name a file to have it read"
        )
    files = {part.file for part in left_out}
    return [part for part in parts if part.file not in files]


def _noted(folder: str, inside: Sequence[Part]) -> list[Part]:
    if inside[0].is_remote or not os.path.isfile(note := os.path.join(folder, _NOTE)):
        return []
    entries = set(Path(note).read_bytes().splitlines())
    return [part for part in inside if _entry(os.path.basename(part.file), part.size) in entries]


def _entry(name: str, size: int) -> bytes:
    """The size tells the output from a later file of its name."""
    return os.fsencode(f"{size} {name}")


def _starts_as_output(part: Part) -> bool:
    return not part.size or next(part.blocks()).startswith(_LINE_STARTS)
