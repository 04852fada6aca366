"""Tell whether a file that is not read has changed, or any that it takes values from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from snsfilter.base.errors import InputError
from snsfilter.sources.repository import Repository
from snsfilter.sources.terraform import is_terraform

_PATH = re.compile(rb"""["'](?:[@~]|(\.\.?))(/[\w./@-]+)["']|([\w./-]+\.(?:json|ya?ml|toml))\b""")
_PYTHON_IMPORT = re.compile(rb"^\s*(?:from +\.*([\w.]*) +)?import +\(?([\w., ]+)", re.MULTILINE)
_ENDINGS = ("", ".ts", ".js", ".mjs", ".cjs", ".json", ".py", "/index.ts", "/index.js")
# How a program asks its tool for a value, and the files in which the tool keeps them.
_SETTINGS = {
    re.compile(rb"(?i)get_?context"): ("cdk.json", "cdk.context.json"),
    re.compile(rb"Config\(|^config:", re.MULTILINE): ("Pulumi.*.yaml",),
    re.compile(rb"\.Values\b"): ("values*.yaml",),
}
_OF_THE_PACKAGE = ("package.json", "package-lock.json", "pyproject.toml", "tsconfig.json")
_MOST_FILES = 200


def digest_of(file: Path, repository: Repository) -> str:
    """Of a file and those that it names or imports, or that make one Terraform module with it."""
    from hashlib import sha256  # Slow to import.

    digest = sha256()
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
        for taken in _taken_by(path, data, repository) if len(files) < _MOST_FILES else ():
            if (real := os.path.realpath(taken)) not in seen:
                seen.add(real)
                files.append(taken)
    return digest.hexdigest()


def _taken_by(file: Path, data: bytes, repository: Repository) -> Iterator[Path]:
    """A name may start at the file's own folder, or at a project's top above it."""
    folders = repository.folders_above(file)
    for stem in dict.fromkeys(_names_in(file, data)):
        names = [stem + ending for ending in _ENDINGS] + [stem.removesuffix(".js") + ".ts"]
        paths = (folder / name for folder in folders for name in names)
        found = next(filter(os.path.isfile, paths), None)
        if found and found.name not in _OF_THE_PACKAGE:
            yield found
    for asking, patterns in _SETTINGS.items():
        if asking.search(data):
            yield from sorted(x for each in folders for glob in patterns for x in each.glob(glob))


def _names_in(file: Path, data: bytes) -> Iterator[str]:
    for groups in _PATH.findall(data):
        yield b"".join(groups).decode().lstrip("/")
    for package, names in _PYTHON_IMPORT.findall(data) if file.suffix == ".py" else ():
        modules = (package, *(b"%s.%s" % (package, x) for x in names.replace(b",", b" ").split()))
        for module in filter(None, modules):
            stem = module.decode().replace(".", "/").lstrip("/")
            yield from (f"{stem}.py", f"{stem}/__init__.py")
