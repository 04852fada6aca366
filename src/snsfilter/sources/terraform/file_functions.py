"""The functions that read files, none of which can leave the repository."""

from __future__ import annotations

import codecs
import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct, field

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.repository import Repository, decode_text
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import as_set, members, string
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.expressions import Expression
from snsfilter.sources.terraform.functions import Function
from snsfilter.sources.terraform.functions.registry import give_up
from snsfilter.sources.terraform.native_syntax import read_template
from snsfilter.sources.terraform.parsing import placed_at, whole_file
from snsfilter.sources.terraform.values import (
    Either,
    InvalidError,
    PartialText,
    Primitive,
    UnknownError,
    UnknownValue,
    Value,
    derived_unknown,
    digest,
    is_file,
    wrap,
)

READING = "file"
"""Notes a path among the tests, since it chooses one file of several."""

_NAMES = ("abspath", "file", "fileexists", "fileset", "templatefile", "templatestring")
_LONGEST_PATH = 4096


class Files(Struct, eq=False):
    """The context of a template, which has these functions and no references."""

    root: Path
    """The root module's folder, where relative paths start."""
    repository: Repository
    included: set[Path]
    """Gains each file that is rendered, which need not be JSON or YAML whatever its name says."""
    _templates: dict[tuple[str, Span], Expression] = field(default_factory=dict)
    _rendering: set[tuple[str, Span]] = field(default_factory=set)

    def function(self, name: str) -> Function | None:
        return getattr(self, name) if name in _NAMES else None

    def lookup(self, name: str, span: Span) -> Value:
        raise InvalidError(f"the template is not given {quoted(name)}")

    def abspath(self, span: Span, name: Value) -> str:
        return os.path.abspath(self.root / string(name))

    def file(self, span: Span, name: Value) -> Value:
        if isinstance(name, PartialText):
            raise UnknownError(self._any_of(name))
        budget.note_test(READING, [name], span)
        return budget.once((self, "file", string(name)), lambda: self._read(name))

    def _any_of(self, name: PartialText) -> Either:
        """Stands for each file that a partly known path could lead to. Its arms are the paths."""
        pattern = "".join(glob.escape(x) if isinstance(x, str) else "*" for x in name.parts)
        contents: list[str] = []
        for path in sorted(glob.iglob(pattern, root_dir=self.root)):
            budget.spend(10)
            with suppress(InputError):
                contents += path, self.repository.read_text(self.root / path)
                budget.spend(len(contents[-1]) // budget.SIZE_PER_STEP)
        paths = [wrap(each, name.span) for each in contents[::2]]
        return Either(name.reason, name.span, name.variables, digest(repr(contents)), arms=paths)

    def _read(self, name: Value) -> Value:
        path = self._path(name)
        try:
            data = self.repository.read_bytes(path)
            excerpt = whole_file(decode_text(data, path), str(path))
        except InputError as error:
            cause = f"{quoted(str(path))} is not read: {error.cause}"
            if not os.path.lexists(path):
                raise InvalidError(cause, name.span) from None
            give_up(cause, name.span)
        budget.spend(len(excerpt.text) // budget.SIZE_PER_STEP + excerpt.text.count("\n") // 8)
        whole = excerpt.locate(0, len(excerpt.text))
        has_bom = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return Primitive(string(wrap(excerpt.text, whole)), whole, is_file=True, has_bom=has_bom)

    def fileexists(self, span: Span, name: Value) -> bool:
        return os.path.isfile(self._path(name))

    def fileset(self, span: Span, name: Value, pattern: Value) -> Value:
        folder, wanted = self._path(name), string(pattern)
        if re.search(r"[{\\^]|(^|/)\.{0,2}(/|$)", wanted):
            give_up(f"`fileset` with {quoted(wanted)} is not evaluated", span)
        found = {
            path.relative_to(folder).as_posix() for path in self._glob(folder, wanted.split("/"))
        }
        return as_set([wrap(path, span) for path in found], span)

    def _glob(self, path: Path, steps: list[str]) -> Iterator[Path]:
        budget.spend(10)
        if not self.repository.holds(path):
            return
        if not steps:
            yield from [path] if os.path.isfile(path) else []
            return
        step, *rest = steps
        if step == "**":
            yield from self._glob(path, rest or ["*"])
        with suppress(OSError):
            for name in os.listdir(path):
                budget.spend()
                if step == "**" and not os.path.islink(path / name):
                    yield from self._glob(path / name, steps)
                elif step != "**" and fnmatchcase(name, step):
                    yield from self._glob(path / name, rest)

    def templatefile(self, span: Span, name: Value, variables: Value) -> Value:
        return self.templatestring(span, self.file(span, name), variables)

    def templatestring(self, span: Span, template: Value, variables: Value) -> Value:
        key = text, place = string(template), template.span
        if key in self._rendering:
            give_up("a template includes itself", span)
        if key not in self._templates:
            excerpt = placed_at(text, place)
            if is_file(template):
                excerpt = whole_file(text, place.file)
                self.included.add(Path(place.file).resolve())
            self._templates[key] = read_template(excerpt)
        if isinstance(variables, UnknownValue):
            raise UnknownError(derived_unknown(variables, "{} {}", template, variables))
        names = {member.key: member.value for member in members(variables)}
        self._rendering.add(key)
        try:
            return Evaluator(self, names).evaluate(self._templates[key])
        finally:
            self._rendering.remove(key)

    def _path(self, name: Value) -> Path:
        text = string(name)
        budget.spend(10 + text.count("/"))
        path = Path(os.path.normpath(self.root / text[:_LONGEST_PATH]))
        if text.startswith("~") or not self.repository.holds(path):
            give_up(f"{quoted(text)} is outside the repository, so it is not read", name.span)
        return path
