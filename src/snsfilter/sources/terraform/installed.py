"""The remote modules that `terraform init` has left in a root module's `.terraform/modules`."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from snsfilter.base.errors import InputError
from snsfilter.sources.documents.json_reader import read_json
from snsfilter.sources.documents.nodes import child, items_of, text_of
from snsfilter.sources.problems import Unread
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.folders import Folder, literal

# What Terraform adds to a source, or rewrites in it, before it records it.
_SPELLING = re.compile(r"^(\w+::)?(\w+://)?(registry\.(terraform\.io|opentofu\.org)/)?|\.git\b|:")
_EXACT_VERSION = re.compile(r"=?\s*v?(\d+\.\d+\.\d+\S*)\s*")


class _Record(NamedTuple):
    source: str
    version: str
    folder: Folder


class Installed:
    def __init__(self, root: Folder) -> None:
        self._root = root

    @cached_property
    def _records(self) -> dict[str, _Record]:
        """By the names of the calls that lead to each, joined with dots."""
        root, folders = self._root, self._root.folders
        if ".terraform" not in root.names:
            return {}
        path = root.path / ".terraform/modules/modules.json"
        try:
            manifest = read_json(folders.repository.read_text(path), str(path))
        except InputError as error:
            if os.path.lexists(path):
                folders.problems.unread.append(Unread.of(error))
            return {}
        records = {}
        for entry in items_of(child(manifest, "Modules")):
            key, source, version, place = (
                text_of(child(entry, name)) or "" for name in ("Key", "Source", "Version", "Dir")
            )
            path = Path(os.path.normpath(root.path / place.replace("\\", "/")))
            if key and place and folders.repository.holds(path) and os.path.isdir(path):
                records[key] = _Record(source, version, folders.at(path))
        return records

    def folder(self, prefix: str, call: Block) -> Folder | None:
        """None too if the call has been changed since, to another source or version."""
        if (record := self._records.get(prefix + call.labels[0])) is None:
            return None
        wanted = _EXACT_VERSION.fullmatch(literal(call, "version"))
        is_same = _plain(record.source) == _plain(literal(call, "source"))
        return record.folder if is_same and (not wanted or wanted[1] == record.version) else None

    def at(self, key: str) -> list[Folder]:
        """What was fetched for a call, even if that is out of date."""
        record = self._records.get(key)
        own = [record.folder, *record.folder.descendants] if record else []
        return [*own, *self.under(f"{key}.")]

    def under(self, prefix: str) -> list[Folder]:
        return [record.folder for key, record in self._records.items() if key.startswith(prefix)]


def _plain(source: str) -> str:
    return _SPELLING.sub("", source).replace("/", "").lower()
