"""One instance of a module, which resolves the references of its expressions."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from snsfilter.base import secrets
from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.resources import By
from snsfilter.sources.terraform.attributes import resource_attribute, unread_output
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.expressions import Constant, Expression, Name, Object, parts_of
from snsfilter.sources.terraform.file_functions import Files
from snsfilter.sources.terraform.folders import Folder, literal
from snsfilter.sources.terraform.functions import Function
from snsfilter.sources.terraform.instances import Expansion, Instance, Memo, expand
from snsfilter.sources.terraform.policy_documents import policy_document
from snsfilter.sources.terraform.registry_modules import registry_module
from snsfilter.sources.terraform.remote_state import remote_outputs
from snsfilter.sources.terraform.type_constraints import converted
from snsfilter.sources.terraform.values import (
    InvalidError,
    Lazy,
    Referent,
    Series,
    UnknownValue,
    Value,
    is_given,
    is_null,
    is_off,
    is_on,
    known_text,
    member_of,
    texts_in,
    wrap,
)
from snsfilter.sources.terraform.variables import Inputs


class Module:
    """A root module, or the one that `call` makes within `parent`."""

    def __init__(
        self,
        folder: Folder,
        inputs: Inputs,
        parent: Module | None = None,
        call: Instance | None = None,
    ) -> None:
        self.folder = folder
        self.inputs = inputs
        self.parent = parent
        self.call = call
        self.prefix = f"{call.address}." if call else ""
        self.key: str = f"{parent.key}{call.block.labels[0]}." if parent and call else ""
        """The names of the calls that lead to it, each with a dot after it."""
        shared = folder.folders
        self.files: Files = (
            parent.files if parent else Files(folder.path, shared.repository, shared.included)
        )
        self._evaluator = Evaluator(self)
        self._memo = Memo()
        self._expansions: dict[Block, Expansion] = {}
        self._children: dict[Instance, Module] = {}

    def function(self, name: str) -> Function | None:
        return self.files.function(name)

    def lookup(self, name: str, span: Span) -> Value:
        attribute: Callable[[str, Span], Value]
        match name:
            case "var":
                attribute = self._variable
            case "local":
                attribute = self._local
            case "path":
                attribute = self._path
            case "terraform":
                attribute = self._workspace
            case "module":
                attribute = partial(self._referenced, ("module",))
            case "data":
                attribute = self._data_sources
            case _:
                attribute = partial(self._referenced, ("resource", name))
        return Lazy(f"{quoted(name)} is not a value", span, attribute=attribute)

    def expansion(self, block: Block) -> Expansion:
        if block not in self._expansions:
            kind = () if block.kind == "resource" else (block.kind,)
            address = self.prefix + ".".join((*kind, *block.labels))
            self._expansions[block] = expand(Instance(address, block, self._evaluator))
        return self._expansions[block]

    def region(self, instance: Instance) -> Value | None:
        """Of a resource: its own, or else its provider's."""
        provider = self._provider_of(instance)
        return instance.argument("region") or (provider.argument("region") if provider else None)

    def provider_profile(self, instance: Instance) -> Value:
        provider = self._provider_of(instance)
        profile = provider.argument("profile") if provider else None
        return profile if profile and is_given(profile) else wrap("default", instance.block.span)

    def provider_role(self, instance: Instance) -> Value | None:
        """The role that its provider assumes, whose ARN tells the account."""
        provider = self._provider_of(instance)
        roles = provider.blocks("assume_role") if provider else None
        return (
            member_of(roles.items[-1], "role_arn")
            if isinstance(roles, Series) and roles.items
            else None
        )

    def _provider_of(self, instance: Instance) -> Instance | None:
        if instance.block.kind == "module":
            return self._provider(_passed_providers(instance.block).get("aws", "aws"))
        provider = instance.block.get("provider")
        implied = instance.block.labels[0].partition("_")[0]
        return self._provider(_provider_name(provider.expression) if provider else implied)

    def _provider(self, provider: str) -> Instance | None:
        kind, _, alias = provider.partition(".")
        for block in self.folder.blocks(("provider",)):
            if block.labels[0] == kind and literal(block, "alias") == alias:
                return self.expansion(block).whole
        if not (self.parent and self.call):
            return None
        return self.parent._provider(_passed_providers(self.call.block).get(provider, provider))

    def called(self, call: Block) -> Folder | None:
        """The folder of a local module, or of one that `terraform init` has fetched."""
        return self.folder.called(call) or self.inputs.installed.folder(self.key, call)

    def child(self, call: Instance, folder: Folder) -> Module:
        if call not in self._children:
            caller: Module | None = self
            while caller:
                if caller.folder is folder:
                    cause = f"modules call each other in a cycle, at {quoted(call.address)}"
                    raise InputError(cause, call.block.span)
                caller = caller.parent
            self._children[call] = Module(folder, self.inputs, self, call)
        return self._children[call]

    def _undeclared(self, name: str, span: Span) -> UnknownValue:
        reason = f"{quoted(name)} is not declared"
        if self.folder.unread:
            reason += (
                f", unless in a file that was not read ({next(iter(self.folder.unread.values()))})"
            )
        return UnknownValue(reason, span, (), self.prefix + name)

    def _local(self, name: str, span: Span) -> Value:
        if (argument := self.folder.locals.get(name)) is None:
            return self._undeclared(f"local.{name}", span)
        label = f"local.{name}"

        def labelled() -> Value:
            value = self._evaluator.evaluate(argument.expression)
            if isinstance(value, UnknownValue) and not (value.label or value.referent):
                return replace(value, label=self.prefix + label)
            return value

        return self._memo.get(label, argument.span, labelled, argument.text)

    def _variable(self, name: str, span: Span) -> Value:
        return self._memo.get(f"var.{name}", span, partial(self._typed_input, name, span))

    def _typed_input(self, name: str, span: Span) -> Value:
        block = self.folder.block(("variable",), name)
        declared = block.arguments if block else {}
        kind = declared["type"].expression if "type" in declared else None
        place = block.span if block else span
        value = self.call.argument(name) if self.call else self.inputs.value(name, kind, place)
        if value and is_null(value) and "nullable" in declared:
            value = None if is_off(Evaluator().evaluate(declared["nullable"].expression)) else value
        if value is None and "default" in declared:
            value = Evaluator().evaluate(declared["default"].expression)
        if value is None:
            label = f"{self.prefix}var.{name}"
            reason = f"{quoted(label)} has no value"
            value = UnknownValue(reason, span, () if self.call else (name,), label)
        if "sensitive" in declared and is_on(
            Evaluator().evaluate(declared["sensitive"].expression)
        ):
            secrets.hide(list(texts_in(value)))
        try:
            return converted(value, kind)
        except InvalidError as error:
            cause = f"{quoted(f'var.{name}')} does not fit its type: {error.cause}"
            raise InvalidError(cause, error.span or value.span) from None

    def _path(self, name: str, span: Span) -> Value:
        root = self.files.root
        module = Path(os.path.relpath(self.folder.path, root)).as_posix()
        paths = {"module": module, "root": ".", "cwd": os.path.abspath(root)}
        return wrap(paths[name], span) if name in paths else self._undeclared(f"path.{name}", span)

    def _workspace(self, name: str, span: Span) -> Value:
        if name != "workspace":
            return self._undeclared(f"terraform.{name}", span)
        return self.inputs.workspace(span)

    def _data_sources(self, kind: str, span: Span) -> Value:
        reason = f"{quoted(f'data.{kind}')} is not a value"
        return Lazy(reason, span, attribute=partial(self._referenced, ("data", kind)))

    def _referenced(self, header: tuple[str, ...], name: str, span: Span) -> Value:
        address = ".".join((*header, name)).removeprefix("resource.")
        if (block := self.folder.block(header, name)) is None:
            return self._undeclared(address, span)
        return self._memo.get(address, span, lambda: self.expansion(block).value(self._object))

    def _object(self, instance: Instance) -> Value:
        attribute = self._output if instance.block.kind == "module" else self._attribute
        return Lazy(
            f"{quoted(instance.address)} is known only at deploy time",
            instance.block.span,
            attribute=partial(attribute, instance),
            expression=instance.address,
            referent=Referent(By.ADDRESS, instance.address, "Resource"),
            is_single=True,
        )

    def _attribute(self, instance: Instance, name: str, span: Span) -> Value:
        wanted = instance.block.kind, instance.block.labels[0], name
        if wanted == ("data", "local_file", "content") and (path := instance.argument("filename")):
            return self.files.file(span, path)
        is_rendered = wanted == ("data", "template_file", "rendered")
        if is_rendered and (text := instance.argument("template")):
            return self.files.templatestring(
                span, text, instance.argument("vars") or wrap({}, span)
            )
        if wanted[:2] == ("data", "aws_iam_policy_document") and name in ("json", "minified_json"):
            return instance.memo.get("json", span, partial(policy_document, instance))
        if wanted == ("data", "terraform_remote_state", "outputs"):
            return remote_outputs(instance, self.inputs.folder, span)
        return resource_attribute(instance, name, span)

    def _output(self, call: Instance, name: str, span: Span) -> Value:
        if known := registry_module(self.folder.source_of(call.block)):
            return known(call).output(name, span)
        if (folder := self.called(call.block)) is None:
            return unread_output(call, name, span)
        child = self.child(call, folder)
        return child.output(name, span)

    def output(self, name: str, span: Span) -> Value:
        block = self.folder.block(("output",), name)
        value = self.expansion(block).whole.argument("value") if block else None
        return value or self._undeclared(f"output.{name}", span)


def _passed_providers(call: Block) -> dict[str, str]:
    given = call.get("providers")
    pairs = given.expression.pairs if given and isinstance(given.expression, Object) else ()
    return {_provider_name(inner): _provider_name(outer) for inner, outer in pairs}


def _provider_name(written: Expression) -> str:
    """`aws.london` is written as a reference, or in quotes."""
    if isinstance(written, Constant):
        return known_text(written.value) or ""
    if isinstance(written, Name):
        return written.name
    return ".".join(map(_provider_name, parts_of(written)))
