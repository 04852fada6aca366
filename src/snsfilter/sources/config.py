"""Read the config file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.repository import Repository, decode_text, read_text, real_path
from snsfilter.sources.walk import Exclusions

_FILES = (".snsfilter.toml", "snsfilter.toml", "pyproject.toml")
_SETTINGS = ("ignore", "exclude", "fail-on", "topics")


class Config(NamedTuple):
    """`exclude` holds patterns that are relative to `folder`."""

    folder: Path
    span: Span | None = None
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    fail_on: tuple[str, ...] | None = None
    topics: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    """The names of each topic that has several."""

    def exclusions(self, patterns: Sequence[str] = ()) -> Exclusions:
        """Its own, and `patterns` that are relative to the working directory."""
        return Exclusions([(self.folder, self.exclude), (Path(), patterns)])


def find_config(source: Path) -> Config:
    """The nearest at or above `source`, up to the top of a Git work tree."""
    start = real_path(source if os.path.isdir(source) else source.parent)
    for folder in (start, *start.parents):
        for file in (folder / name for name in _FILES):
            if os.path.isfile(file):
                data = Repository(folder).read_bytes(file)
                if file.name != "pyproject.toml" or b"tool.snsfilter" in data.replace(b"\0", b""):
                    return _parse(decode_text(data, file), file)
        if os.path.exists(folder / ".git"):
            break
    return Config(start)


def read_config(file: Path) -> Config:
    return _parse(read_text(file), file)


def _parse(text: str, file: Path) -> Config:
    place = Span(os.path.relpath(file))
    table = parse_toml(text, place)
    for key in ("tool", "snsfilter") if file.name == "pyproject.toml" else ():
        if not isinstance(table := table.get(key, {}), dict):
            raise InputError("write the settings under `[tool.snsfilter]`", place)
    for key in table.keys() - _SETTINGS:
        choices = ", ".join(f"`{each}`" for each in _SETTINGS)
        raise InputError(f"{quoted(key)} is not a setting; use {choices}", place)
    if not isinstance(topics := table.get("topics", {}), dict):
        raise InputError("`topics` is a table: write `[topics]`, then `NAME = [...]`", place)

    def strings(holder: Mapping[str, Any], key: str) -> tuple[str, ...]:
        value = holder.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise InputError(f"{quoted(key)} takes a list of strings", place)
        return tuple(value)

    return Config(
        real_path(file.parent),
        place,
        strings(table, "ignore"),
        strings(table, "exclude"),
        strings(table, "fail-on") if "fail-on" in table else None,
        {name: strings(topics, name) for name in topics},
    )


def parse_toml(text: str, place: Span) -> Any:
    import tomllib  # Most runs have no such file.

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}", place) from None
