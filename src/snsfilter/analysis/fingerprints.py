"""Tell that something has not changed, though what it comes to is not known."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Iterator
from hashlib import sha256
from pathlib import Path

from snsfilter.base.errors import InputError
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Filter
from snsfilter.sources.documents.nodes import outline, unknowns_in
from snsfilter.sources.filters import as_written
from snsfilter.sources.repository import Repository
from snsfilter.sources.terraform import is_terraform

# A relative path in quotes, or a Python import.
_IMPORT = re.compile(rb"""["'](\.\.?/[\w./@-]+)["']|^\s*(?:from|import)\s+(\.*\w[\w.]*)""", re.M)
_ENDINGS = ("", ".ts", ".js", ".mjs", ".cjs", ".json", ".py", "/index.ts", "/index.js")
_MOST_IMPORTS = 200


def of_filter(given: Filter) -> Hashable:
    """Equal for two that SNS would be sent alike, whether valid or not."""
    parts: list[Hashable] = []
    for value, written in zip((given.text, given.scope), as_written(given), strict=True):
        if isinstance(value, Unknown) and not isinstance(written, str | None):
            parts.append((outline(written), *map(of_value, unknowns_in(written))))
        else:
            parts.append(of_value(value))
    return tuple(parts)


def of_value(value: str | Unknown | None) -> Hashable:
    """Where a reader cannot say what a value is computed from, all of its file counts."""
    if not isinstance(value, Unknown):
        return value
    return (
        (value.expression,) if value.expression else (value.reason, of_file(Path(value.span.file)))
    )


def of_file(file: Path) -> Hashable:
    """Of a file and those that it imports, or that make one Terraform module with it."""
    repository, digest = Repository.around(file), sha256()
    folder = file if os.path.isdir(file) else file.parent
    files = [file]
    if folder is file or is_terraform(file.name):
        files = sorted(x for x in folder.glob("*") if is_terraform(x.name) or ".tfvars" in x.name)
    seen = set(map(os.path.realpath, files))
    for path in files:
        try:
            data = repository.read_bytes(path).replace(b"\r\n", b"\n")
        except InputError as error:
            data = error.cause.encode(errors="replace")
        digest.update(sha256(data).digest())
        for imported in _imports(path, data) if len(files) < _MOST_IMPORTS else ():
            if (real := os.path.realpath(imported)) not in seen:
                seen.add(real)
                files.append(imported)
    return digest.digest()


def _imports(file: Path, data: bytes) -> Iterator[Path]:
    for path, module in _IMPORT.findall(data):
        dotted = module.decode()
        up = "../" * (len(dotted) - len(dotted.lstrip(".")) - 1)
        stem = path.decode() or up + dotted.lstrip(".").replace(".", "/")
        names = [stem + ending for ending in _ENDINGS] + [stem.removesuffix(".js") + ".ts"]
        yield from (file.parent / name for name in names if os.path.isfile(file.parent / name))
