"""The values of a root module's variables, and the conversion of any variable to its type."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.documents import YAML_SUFFIXES, parse_document
from snsfilter.sources.repository import read_text
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.blocks import (
    Argument,
    Arguments,
    json_arguments,
    native_arguments,
)
from snsfilter.sources.terraform.conversion import (
    as_list,
    as_map,
    as_set,
    as_string,
    boolean,
    members,
    mismatch,
    number,
    string,
)
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.expressions import Call, Constant, Expression, Name, Object, Tuple
from snsfilter.sources.terraform.folders import Folder
from snsfilter.sources.terraform.native_syntax import read_expression
from snsfilter.sources.terraform.parsing import placed_at, whole_file
from snsfilter.sources.terraform.values import (
    InvalidError,
    Member,
    Primitive,
    Series,
    Table,
    UnknownValue,
    Value,
    is_null,
    series,
    table,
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
        if kind is None or _type_name(kind) in ("string", "number", "bool"):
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


def _type_name(kind: Expression) -> str:
    if isinstance(kind, Constant):  # Before Terraform 0.12 a type was written in quotes.
        return string(kind.value)
    return kind.name if isinstance(kind, Name) else kind.function if isinstance(kind, Call) else ""


def converted(value: Value, kind: Expression | None) -> Value:
    """`value` in the type that `kind` spells, with the defaults of `optional` filled in."""
    if kind is None or isinstance(value, UnknownValue) or is_null(value):
        return value
    budget.spend()
    inner = kind.arguments[0] if isinstance(kind, Call) and kind.arguments else None
    match _type_name(kind):
        case "any":
            return value
        case "string":
            return as_string(value)
        case "number":
            return Primitive(number(value), value.span)
        case "bool":
            return Primitive(boolean(value), value.span)
        case "list":
            return as_list([converted(item, inner) for item in _items(value)], value.span)
        case "set":
            return as_set([converted(item, inner) for item in _items(value)], value.span)
        case "map" if isinstance(value, Table):
            entries = [each._replace(value=converted(each.value, inner)) for each in members(value)]
            return as_map(entries, value.span, value.replaced)
        case "tuple" if isinstance(inner, Tuple) and len(inner.items) == len(_items(value)):
            return series(map(converted, _items(value), inner.items), value.span)
        case "object" if isinstance(inner, Object) and isinstance(value, Table):
            attributes = [_attribute(value, *pair) for pair in inner.pairs]
            keys = {attribute.key for attribute in attributes}
            return table([*(m for m in value.replaced if m.key in keys), *attributes], value.span)
    return mismatch(value, f"a value of type {quoted(_type_name(kind))}")


def _items(value: Value) -> Sequence[Value]:
    return value.items if isinstance(value, Series) else mismatch(value, "a list")


def _attribute(value: Table, key: Expression, kind: Expression) -> Member:
    name = string(Evaluator().evaluate(key))
    member = value.members.get(name)
    if isinstance(kind, Call) and kind.function == "optional" and kind.arguments:
        kind, *default = kind.arguments
        if member is None or is_null(member.value):
            fallback = Evaluator().evaluate(default[0]) if default else wrap(None, value.span)
            member = Member(name, fallback.span, fallback)
    if member is None:
        raise InvalidError(f"the attribute {quoted(name)} is required", value.span)
    return member._replace(value=converted(member.value, kind))
