"""The values of a root module's variables, and the conversion of any variable to its type."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.documents import YAML_SUFFIXES, parse_document
from snsfilter.sources.parameters import STAND_IN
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
from snsfilter.sources.terraform.installed import Installed
from snsfilter.sources.terraform.native_syntax import read_expression
from snsfilter.sources.terraform.parsing import placed_at, whole_file
from snsfilter.sources.terraform.type_constraints import type_name
from snsfilter.sources.terraform.values import (
    InvalidError,
    Table,
    UnknownValue,
    Value,
    digest,
    is_null,
    member_of,
    wrap,
)

WORKSPACE = "terraform.workspace"

_AUTOMATIC_FIRST = ("terraform.tfvars", "terraform.tfvars.json")
_AUTOMATIC_SUFFIXES = (".auto.tfvars", ".auto.tfvars.json")


def is_automatic(name: str) -> bool:
    return name.lower() in _AUTOMATIC_FIRST or name.lower().endswith(_AUTOMATIC_SUFFIXES)


def read_variables(text: str, path: Path) -> Arguments:
    if path.suffix.lower() in (".json", *YAML_SUFFIXES):
        return json_arguments(parse_document(text, path))
    try:
        return native_arguments(whole_file(text, str(path)))
    except InvalidError as error:  # The text at fault may be a secret.
        raise InvalidError("not valid Terraform", error.span) from None


def read_variable_files(paths: Iterable[Path]) -> Arguments:
    """Files that the user named. A later one wins."""
    return {k: v for path in paths for k, v in read_variables(read_text(path), path).items()}


class Inputs(Struct, frozen=True, dict=True):
    """What a root module is given in one environment, with the strongest first."""

    folder: Folder
    installed: Installed
    options: Mapping[str, str]
    from_files: Arguments
    files: Sequence[Path] = ()
    """Are loaded after those that Terraform loads by itself."""
    exported: Value | None = None
    """Terragrunt's `inputs`."""
    stage: Mapping[str, Value] = field(default_factory=dict)
    """A variable such as `env`, which a deploy script would give."""
    is_thorough: bool = False
    """As `Options.is_thorough`."""
    workspace_name: str | None = None
    on_workspace_use: Callable[[str, Sequence[Value]], None] | None = None

    @cached_property
    def used(self) -> set[str]:
        """The variables that have been asked for."""
        return set()

    @property
    def given(self) -> set[str]:
        """The variables that are not left to their defaults."""
        names = {*self.options, *self.from_files, *self.loaded[0], *self.stage}
        return names.union(self.exported.members if isinstance(self.exported, Table) else ())

    def value(self, name: str, kind: Expression | None, span: Span) -> Value | None:
        """`span` is the variable's declaration, which stands for the place of an option."""
        self.used.add(name)
        if name in self.options:
            return self._option(name, kind, span)
        if name in self.stage:
            return self.stage[name]
        loaded, unread = self.loaded
        if argument := self.from_files.get(name) or loaded.get(name):
            return Evaluator().evaluate(argument.expression)
        if unread:
            reason = f"{quoted(f'var.{name}')} may be set in a file that was not read ({unread[0]})"
            return UnknownValue(reason, span, (name,), f"var.{name}({unread[1]})")
        exported = member_of(self.exported, name)
        return None if exported is None or is_null(exported) else exported

    def workspace(self, span: Span) -> Value:
        if name := self.options.get(WORKSPACE) or self.workspace_name:
            return wrap(name, span)
        reason = f"`{WORKSPACE}` is known only at deploy time"
        return UnknownValue(
            reason, span, (WORKSPACE,), WORKSPACE, is_filled=True, on_use=self.on_workspace_use
        )

    def _option(self, name: str, kind: Expression | None, span: Span) -> Value:
        if self.options[name].startswith(STAND_IN) and not self._is_text(name, kind):
            return UnknownValue(f"a script gives {quoted(f'var.{name}')}", span, (), f"var.{name}")
        # As in Terraform, the text is an expression only for a variable of a complex type.
        if kind is None or type_name(kind) in ("string", "number", "bool"):
            return wrap(self.options[name], span)
        try:
            return Evaluator().evaluate(read_expression(placed_at(self.options[name], span)))
        except InvalidError:
            shapes = '`["a", "b"]` or `{a = "b"}`'
            return UnknownValue(f"{quoted(f'--var {name}')} takes a value such as {shapes}", span)

    def _is_text(self, name: str, kind: Expression | None) -> bool:
        block = self.folder.block(("variable",), name)
        default = block.arguments.get("default") if block else None
        return type_name(kind) == "string" if kind else not default or default.text[:1] == '"'

    @cached_property
    def loaded(self) -> tuple[Arguments, tuple[InputError, str] | None]:
        """A file that cannot be read hides those before it. Its error and digest come second."""
        arguments: dict[str, Argument] = {}
        unread = None
        for path in (*automatic_files(self.folder), *self.files):
            text = ""
            try:
                text = self.folder.folders.repository.read_text(path)
                arguments.update(read_variables(text, path))
            except InputError as error:
                self.folder.report(error, path, text)
                arguments, unread = {}, (error, digest(text))
        return arguments, unread


def automatic_files(folder: Folder) -> list[Path]:
    names = sorted(
        filter(is_automatic, folder.names), key=lambda n: n.lower() not in _AUTOMATIC_FIRST
    )
    return [folder.path / name for name in names]
