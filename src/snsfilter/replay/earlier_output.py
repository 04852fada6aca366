"""Leave what `route --out` wrote out of a folder that also holds the messages it came from."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from heapq import nlargest
from itertools import islice
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import counted, listed, quoted
from snsfilter.replay.folder import SUFFIX, file_names
from snsfilter.traffic import Part, Reader, ReadLog

_NOTE = ".snsfilter-out"
# How each line of `lines.py` starts, but for a raw body.
_LINE_STARTS = (
    b'{"TopicArn":"',
    b'{"Message":"',
    b'{"MD5OfBody":"',
    b'{"EventSource":"aws:sns","Sns":',
    b'{"Type":"Notification","MessageId":"',
)
# Of the newest folders, the first few messages are looked for at the start of the other input.
_MOST_SUSPECTS, _COMPARED = 8, 5
_FILES_SEARCHED, _SEARCHED = 8, 200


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
    folders = _by_folder(part for part in parts if not part.pipe)
    left_out = [part for folder, found in folders.items() for part in _noted(folder, found)]
    if len(noted := {part.file for part in left_out}) == len(parts):
        return list(parts)
    for folder, found in folders.items():
        inside = [part for part in found if part.file not in noted]
        candidates = (part for part in inside if part.file.endswith(SUFFIX))
        matching = [part for part in candidates if os.path.basename(part.file) in expected]
        if all(part.file in named for part in matching) or len(matching) == len(parts):
            continue
        has_every_name = len(matching) == len(expected) > 1
        if has_every_name and any(part.size and _starts_as_output(part) for part in matching):
            left_out += matching
            continue
        if has_every_name or all(map(_starts_as_output, matching)):
            is_apart = len(inside) < len(parts) and all(p.file.endswith(SUFFIX) for p in inside)
            if len(matching) == len(inside) and not has_every_name:
                left_out += matching
            elif has_every_name or is_apart:
                names = listed([os.path.basename(part.file) for part in matching])
                raise _in_doubt(folder, f"it holds {names}")
    left_out = [part for part in left_out if part.file not in named]
    if left_out and remark:
        remark(
            f"left out {counted(len(left_out), 'file')} that `route --out` wrote, such as "
            f"{left_out[0].file}; name a file to have it read"
        )
    files = {part.file for part in left_out}
    kept = [part for part in parts if part.file not in files]
    for folder, name in _repeating_folders(kept, named):
        raise _in_doubt(folder, f"{quoted(name)} repeats the other input")
    return kept


def _in_doubt(folder: str, reason: str) -> InputError:
    return InputError(
        f"may be the output of `route --out`, since {reason}; "
        "move it out of the input, or name its files to have them read",
        Span(folder),
    )


def _repeating_folders(parts: Sequence[Part], named: Collection[str]) -> Iterator[tuple[str, str]]:
    """Output with no note, and of other subscriptions, shows only by repeating older input."""
    local = [part for part in parts if not (part.pipe or part.is_remote)]
    folders = _by_folder(local)
    suspects = [
        folder
        for folder, found in folders.items()
        if len(found) < len(local)
        and all(part.file.endswith(SUFFIX) and part.file not in named for part in found)
        and {folder, folder + os.sep}.isdisjoint(named)
    ]
    first_messages = cache(_first_messages)
    for folder in nlargest(_MOST_SUSPECTS, suspects, key=os.path.getmtime):
        by_size = {part.size: part for part in folders[folder] if part.size}
        largest = [by_size[size] for size in nlargest(2, by_size)]
        is_noted = os.path.exists(os.path.join(folder, _NOTE))
        if is_noted or not (largest and all(map(_starts_as_output, largest))):
            continue
        time = os.path.getmtime(largest[0].file)
        outside = (part for part in local if os.path.dirname(part.file) != folder)
        older = (part for part in outside if os.path.getmtime(part.file) <= time)
        read = [set(first_messages(part)) for part in islice(older, _FILES_SEARCHED)]
        written = list(map(first_messages, largest))
        starts = {message for each in written for message in each[:_COMPARED]}
        # Input may be a plain copy of other input, and one message again proves nothing.
        are_copies = all(set(each) in read for each in written)
        if len(starts) > 1 and starts <= set().union(*read) and not are_copies:
            yield folder, os.path.basename(largest[0].file)


def _first_messages(part: Part) -> list[Hashable]:
    found: list[Hashable] = []
    with suppress(InputError):  # The reading itself reports it.
        for message in islice(Reader().read([part], ReadLog()), _SEARCHED):
            texts = (each.get("StringValue") for each in message.attributes.values())
            found.append((message.body, *texts))
    return found


def _by_folder(parts: Iterable[Part]) -> dict[str, list[Part]]:
    folders = defaultdict(list)
    for part in parts:
        folders[os.path.dirname(part.file)].append(part)
    return folders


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
