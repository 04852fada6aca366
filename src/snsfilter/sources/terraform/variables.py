"""The values of a root module's variables, and the conversion of any variable to its type."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.documents import YAML_SUFFIXES, parse_document
from snsfilter.sources.repository import read_text
from snsfilter.sources.terraform.blocks import (
    Argument,
    Arguments,
    json_arguments,
    native_arguments,
)
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.expressions import Expression
from snsfilter.sources.terraform.folders import Folder
from snsfilter.sources.terraform.native_syntax import read_expression
from snsfilter.sources.terraform.parsing import placed_at, whole_file
from snsfilter.sources.terraform.type_constraints import type_name
from snsfilter.sources.terraform.values import (
    InvalidError,
    UnknownValue,
    Value,
    wrap,
)

_AUTOMATIC_FIRST = ("terraform.tfvars", "terraform.tfvars.json")
_AUTOMATIC_SUFFIXES = (".auto.tfvars", ".auto.tfvars.json")


def is_automatic(name: str) -> bool:
    return name.lower() in _AUTOMATIC_FIRST or name.lower().endswith(_AUTOMATIC_SUFFIXES)


def read_variables(text: str, path: Path) -> Arguments:
    if path.suffix.lower() in (".json", *YAML_SUFFIXES):
        return json_arguments(parse_document(text, path))
    return native_arguments(whole_file(text, str(path)))


def read_variable_files(paths: Iterable[Path]) -> Arguments:
    """Files that the user named. A later one wins."""
    return {k: v for path in paths for k, v in read_variables(read_text(path), path).items()}


@dataclass(frozen=True)
class Inputs:
    """What a root module is given: by `--var`, else `--var-file`, else its own `.tfvars`."""

    folder: Folder
    options: Mapping[str, str]
    from_files: Arguments

    def value(self, name: str, kind: Expression | None, span: Span) -> Value | None:
        """`span` is the variable's declaration, which stands for the place of an option."""
        if name in self.options:
            return self._option(name, kind, span)
        automatic, unread = self._automatic
        if argument := self.from_files.get(name) or automatic.get(name):
            return Evaluator().evaluate(argument.expression)
        if unread:
            reason = f"{quoted(f'var.{name}')} may be set in a file that was not read ({unread})"
            return UnknownValue(reason, span, variables=(name,))
        return None

    def _option(self, name: str, kind: Expression | None, span: Span) -> Value:
        # As in Terraform, the text is an expression only for a variable of a complex type.
        if kind is None or type_name(kind) in ("string", "number", "bool"):
            return wrap(self.options[name], span)
        try:
            return Evaluator().evaluate(read_expression(placed_at(self.options[name], span)))
        except InvalidError:
            shapes = '`["a", "b"]` or `{a = "b"}`'
            return UnknownValue(f"{quoted(f'--var {name}')} takes a value such as {shapes}", span)

    @cached_property
    def _automatic(self) -> tuple[Arguments, InputError | None]:
        """A file that cannot be read hides those before it."""
        names = list(filter(is_automatic, self.folder.names))
        names.sort(key=lambda name: name.lower() not in _AUTOMATIC_FIRST)
        arguments: dict[str, Argument] = {}
        unread = None
        for path in (self.folder.path / name for name in names):
            text = ""
            try:
                text = self.folder.folders.repository.read_text(path)
                arguments.update(read_variables(text, path))
            except InputError as error:
                self.folder.report(error, path, text)
                arguments, unread = {}, error
        return arguments, unread
