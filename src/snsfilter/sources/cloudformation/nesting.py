"""Find the template of a nested stack."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from snsfilter.base.errors import InputError
from snsfilter.sources.detect import is_template
from snsfilter.sources.documents import parse_document
from snsfilter.sources.documents.nodes import Node, Text, chosen_arm, text_of
from snsfilter.sources.repository import Repository

MAX_NESTED_STACKS = 500
"""Under one root, however deep."""


class Children:
    """Reads each file once, and adds it to `used`."""

    def __init__(self, repository: Repository, used: set[Path]) -> None:
        self._repository = repository
        self._used = used
        self._read: dict[Path, Node | None] = {}

    def at(self, location: Node | None, folder: Path) -> Node | None:
        """None if it is not in the repository. A broken one is reported where the walk finds it."""
        for path in _paths(chosen_arm(location), folder):
            if path not in self._read:
                try:
                    document = parse_document(self._repository.read_text(path), path)
                except InputError as error:
                    if error.span and error.span.line:
                        raise
                    document = None
                self._read[path] = document if document and is_template(document) else None
            if found := self._read[path]:
                self._used.add(Path(os.path.realpath(path)))
                return found
        return None


def _paths(location: Node | None, folder: Path) -> Iterator[Path]:
    """A folder is commonly uploaded as it is, so the end of a URL names a file in it."""
    if (text := text_of(location)) is not None and "://" not in text:
        yield Path(os.path.normpath(folder / text))
        return
    if isinstance(location, Text):
        text = "".join(part if isinstance(part, str) else "/\0/" for part in location.parts)
    steps = [step for step in (text or "").rpartition("\0")[2].split("/") if step not in ("", "..")]
    for start in range(max(len(steps) - 4, 0), len(steps)):
        yield folder.joinpath(*steps[start:])
