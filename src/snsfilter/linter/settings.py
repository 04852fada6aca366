"""Switch rules off: in a config file, or by a comment at the policy."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.linter.rules import rule_called
from snsfilter.linter.spans import SourceLines
from snsfilter.sources.repository import Repository, decode_text, read_text

_FILES = (".snsfilter.toml", "snsfilter.toml", "pyproject.toml")
_COMMENT = re.compile(r"(?:#|//|/\*)\s*snsfilter:\s*ignore(?:\s*\[([^\]]*)\]|\s*(?:$|\*/|--))")
_LONGEST_COMMENTED_LINE = 2000


@dataclass(frozen=True, slots=True)
class Settings:
    """`exclude` holds patterns that are relative to `folder`."""

    folder: Path
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


def find_settings(source: Path) -> Settings:
    """Those of the nearest config file at or above `source`, up to the top of a Git work tree."""
    start = Path(os.path.realpath(source if source.is_dir() else source.parent))
    for folder in (start, *start.parents):
        for file in (folder / name for name in _FILES):
            if os.path.isfile(file):
                data = Repository(folder).read_bytes(file)
                if file.name != "pyproject.toml" or b"tool.snsfilter" in data.replace(b"\0", b""):
                    return _parse(decode_text(data, file), file)
        if os.path.exists(folder / ".git"):
            break
    return Settings(start)


def read_settings(file: Path) -> Settings:
    return _parse(read_text(file), file)


def _parse(text: str, file: Path) -> Settings:
    import tomllib  # Most runs have no config file.

    place = Span(os.path.relpath(file))
    try:
        table: Any = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}", place) from None
    for key in ("tool", "snsfilter") if file.name == "pyproject.toml" else ():
        if not isinstance(table := table.get(key, {}), dict):
            raise InputError("write the settings under `[tool.snsfilter]`", place)
    for key, value in table.items():
        if key not in ("ignore", "exclude"):
            raise InputError(f"{quoted(key)} is not a setting; use `ignore` or `exclude`", place)
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise InputError(f"`{key}` takes a list of strings", place)
    ignore = rule_names(table.get("ignore", ()), place)
    return Settings(Path(os.path.realpath(file.parent)), ignore, tuple(table.get("exclude", ())))


def rule_names(given: Iterable[str], place: Span | None = None) -> tuple[str, ...]:
    """Splits at commas. Raises `InputError` for a name that no rule has."""
    names = (name for text in given for name in text.replace(",", " ").split())
    return tuple(rule_called(name, place).name for name in names)


def is_ignored_at(rule: str, spans: Iterable[Span | None], sources: SourceLines) -> bool:
    """Whether a comment on the first line of a span, or just above it, switches the rule off."""
    for span in spans:
        for line in _commentary(span, sources) if span else ():
            comment = _COMMENT.search(line) if len(line) < _LONGEST_COMMENTED_LINE else None
            if comment and (comment[1] is None or rule in comment[1].replace(",", " ").split()):
                return True
    return False


def _commentary(span: Span, sources: SourceLines) -> Iterator[str]:
    if not span.line:
        return
    yield sources.line(span.file, span.line) or ""
    for number in range(span.line - 1, 0, -1):
        line = (sources.line(span.file, number) or "")[:_LONGEST_COMMENTED_LINE].lstrip()
        if not line.startswith(("#", "//", "/*")):
            return
        yield line
