"""Find the other files that a template is made of: nested stacks and `AWS::Include`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from snsfilter.base.errors import InputError
from snsfilter.sources.detect import is_template
from snsfilter.sources.documents import parse_document
from snsfilter.sources.documents.nodes import (
    Entries,
    Entry,
    Items,
    Node,
    Text,
    child,
    chosen_arm,
    text_of,
)
from snsfilter.sources.repository import Repository, real_path

MAX_NESTED_STACKS = 500
"""Under one root, however deep."""

_INCLUDE = "AWS::Include"


class Children:
    """Reads each file once, and adds it to `used`."""

    def __init__(self, repository: Repository, used: set[Path]) -> None:
        self._repository = repository
        self._used = used
        self._snippets: dict[Path, Node] = {}
        self._read: dict[Path, Node | None] = {}

    def at(self, location: Node | None, folder: Path) -> Node | None:
        """None if it is not in the repository. A broken one is reported where the walk finds it."""
        for path in _paths(chosen_arm(location), folder):
            if path not in self._read:
                try:
                    text = self._repository.read_text(path)
                    document = self.with_includes(parse_document(text, path), text)
                except InputError as error:
                    if error.span and error.span.line:
                        raise
                    document = None
                self._read[path] = document if document and is_template(document) else None
            if found := self._read[path]:
                self._used.add(real_path(path))
                return found
        return None

    def with_includes(self, document: Node, text: str) -> Node:
        """`text` is the document's."""
        return self._expanded(document) if _INCLUDE in text else document

    def _expanded(self, node: Node) -> Node:
        if isinstance(node, Items):
            return Items([self._expanded(item) for item in node.items], node.span)
        if not isinstance(node, Entries):
            return node
        entries: list[Entry] = []
        for entry in node.entries:
            included = self._included(entry.value) if entry.key == "Fn::Transform" else None
            if isinstance(included, Entries):
                entries += included.entries
            elif included:
                return included
            elif entry.key == "DefinitionBody":  # An API's, which may be large.
                entries.append(entry)
            else:
                entries.append(replace(entry, value=self._expanded(entry.value)))
        return Entries(entries, node.span)

    def _included(self, transform: Node) -> Node | None:
        """A local file, which `package` uploads. It cannot include another."""
        location = text_of(child(transform, "Parameters", "Location")) or "://"
        if text_of(child(transform, "Name")) != _INCLUDE or "://" in location:
            return None
        path = Path(os.path.normpath(Path(transform.span.file).parent / location))
        if not (self._repository.holds(path) and os.path.isfile(path)):
            return None
        self._used.add(real_path(path))
        if path not in self._snippets:
            self._snippets[path] = parse_document(self._repository.read_text(path), path)
        return self._snippets[path]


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
