"""Find what scripts and workflows give Terraform's variables, by `-var` or `TF_VAR_`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.other_forms import MAX_SCANNED_BYTES, is_vendored
from snsfilter.sources.repository import Repository

# A value runs on over the lines that are indented further, or to the end of a shell's word.
_GIVEN = re.compile(
    r"""(?mx)
    ^(?P<indent>[ \t]*)-[ ]name:[ ]*["']?TF_VAR_([\w-]+).*(?:\n(?P=indent)[ \t].*)*
  | ^(?P<margin>[ \t]*)["']?TF_VAR_([\w-]+)["']?[ \t]*:.*(?:\n(?P=margin)[ \t].*)*
  | TF_VAR_([\w-]+)["'\]]*(?:[ \t]+[?+]?=|[ \t]*:|[?+]=|[ \t]).*
  | (?: (?<![\w-])--?var(?:["']?,\s*(?:f(?=["']))?|["']?\s+-[ ]|[=\s\\]+)(?=\\?["']?([\w-]+)["']?=)
      | (?=TF_VAR_([\w-]+)=) )
    (?:"(?:\\.|[^"\\])*"|'[^']*'|\$\{\{.*?\}\}|\$\(.*?\)|\\.|\S)+
"""
)
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")
_REFERENCE = re.compile(r"\$(?:\{\{?|\()?[ ]*(?:\w+[.:](?=\w))*(\w+)")
_DEFINITION = (
    r"(?m)^(?P<indent>[ \t]*)(?:.*[^\w\n])?{0}[\"']?[ \t]*(?:[?+]?=|:|in\b).*"
    r"(?:\n(?P=indent)[ \t-].*)*"
)
_MOST_REFERENCES = 50


class ScriptValue(NamedTuple):
    variable: str
    digest: str
    span: Span

    def may_reach(self, root: Path) -> bool:
        """A script that lies in another root module is taken to deploy that one."""
        own = Path(os.path.abspath(root), "_").parents
        folders = (x for x in Path(os.path.abspath(self.span.file)).parents if x not in own)
        return not any(any(folder.glob("*.tf")) for folder in folders)


def script_values(files: Iterable[tuple[Path, Repository]]) -> Iterator[ScriptValue]:
    for file, repository in files:
        try:
            text = repository.read_text(file) if os.path.getsize(file) <= MAX_SCANNED_BYTES else ""
        except (InputError, OSError):
            continue
        if ("-var" in text or "TF_VAR_" in text) and not is_vendored(file, repository):
            yield from _values_in(_COMMENT.sub("", text), file)


def _values_in(text: str, file: Path) -> Iterator[ScriptValue]:
    rest = _GIVEN.sub("", text)
    for found in _GIVEN.finditer(text):
        name = next(each for each in found.groups() if each and each.strip())
        words = " ".join(_with_definitions(found[0], rest)).split()
        digest = sha256(" ".join(words).encode(errors="replace")).hexdigest()
        yield ScriptValue(name, digest, Span(str(file), text.count("\n", 0, found.start()) + 1))


def _with_definitions(value: str, text: str) -> list[str]:
    """With the lines that set the script's own variables, if the value is made from any."""
    parts, seen = [value], set[str]()
    for part in parts:
        for name in _REFERENCE.findall(part):
            if name not in seen and len(seen) < _MOST_REFERENCES:
                seen.add(name)
                parts += (each[0] for each in re.finditer(_DEFINITION.format(name), text))
    return parts
