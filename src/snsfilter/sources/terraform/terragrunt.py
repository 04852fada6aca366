"""A Terragrunt unit: the module that it deploys, and the inputs that it gives it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.terraform import budget, functions
from snsfilter.sources.terraform.blocks import Arguments, Block, native_arguments, native_blocks
from snsfilter.sources.terraform.conversion import string
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.file_functions import Files
from snsfilter.sources.terraform.folders import UNIT_FILE, Folder
from snsfilter.sources.terraform.functions import Function
from snsfilter.sources.terraform.functions.registry import give_up
from snsfilter.sources.terraform.instances import Instance, Memo
from snsfilter.sources.terraform.parsing import whole_file
from snsfilter.sources.terraform.remote_state import in_repository, outputs_of, place_of, unit_state
from snsfilter.sources.terraform.values import (
    InvalidError,
    Lazy,
    PartialText,
    Series,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    derived_unknown,
    digest,
    is_given,
    known_text,
    member_of,
    series,
    spelled,
    table,
    wrap,
)

_MOST_NESTED = 20
_GENERATED = re.compile(
    r'\b(region|profile|role_arn|allowed_account_ids|bucket|key|prefix)\s*=\s*("[^"]*"|\[[^]]*]|\S+)'
)
_FUNCTIONS = (
    *("find_in_parent_folders", "read_terragrunt_config", "get_terragrunt_dir", "get_repo_root"),
    *("get_original_terragrunt_dir", "get_parent_terragrunt_dir", "get_path_to_repo_root"),
    *("get_path_from_repo_root", "path_relative_to_include", "path_relative_from_include"),
)


class TerragruntFile(Struct, eq=False, dict=True):
    """One file, as `unit` sees it. Raises `InputError` where the file cannot be read."""

    path: Path
    unit: Folder
    includer: TerragruntFile | None = None
    depth: int = 0
    _unread: list[UnknownValue] = field(default_factory=list)
    _memo: Memo = field(default_factory=Memo)

    @cached_property
    def _parsed(self) -> tuple[Arguments, list[Block]]:
        if self.depth > _MOST_NESTED:
            raise InputError("Terragrunt files include each other in a cycle", Span(str(self.path)))
        folders = self.unit.folders
        text = folders.repository.read_text(self.path)
        folders.included.add(self.path.resolve())
        budget.handle(len(text))
        file = str(self.path)
        return native_arguments(whole_file(text, file)), list(native_blocks(text, file))

    def _blocks(self, kind: str) -> list[Instance]:
        blocks = (each for each in self._parsed[1] if each.kind == kind)
        return [Instance(".".join((kind, *b.labels)), b, Evaluator(self)) for b in blocks]

    @cached_property
    def _includes(self) -> list[tuple[Instance, TerragruntFile]]:
        found = []
        for each in self._blocks("include"):
            try:
                found.append((each, self._included(each)))
            except InputError as error:
                cause = UnknownValue(f"an `include` is not read ({error.cause})", each.block.span)
                self._unread.append(
                    replace(cause, expression=f"include({digest(each.block.text)})")
                )
        return found

    def _included(self, block: Instance) -> TerragruntFile:
        if self.includer:
            raise InputError("an included file cannot include another")
        given = block.argument("path")
        if not (path := known_text(given)):
            raise InputError(
                given.reason if isinstance(given, UnknownValue) else "it has no `path`"
            )
        if os.path.realpath(self._at(path)) == os.path.realpath(self.path):
            raise InputError("a file cannot include itself")
        included = TerragruntFile(self._at(path), self.unit, self, self.depth + 1)
        included._blocks("include")  # Raises if it cannot be read.
        return included

    def _merged(self) -> Iterator[tuple[str | None, TerragruntFile]]:
        """What it includes, the strongest first, and how."""
        for block, included in reversed(self._includes):
            if (strategy := known_text(block.argument("merge_strategy"))) != "no_merge":
                yield strategy, included

    def files(self) -> list[Path]:
        return [self.path, *(path for _, each in self._includes for path in each.files())]

    def inputs(self) -> Value:
        span = Span(str(self.path))
        given = self._parsed[0].get("inputs")
        value = wrap({}, span)
        if given:
            work_out = partial(Evaluator(self).evaluate, given.expression)
            value = self._memo.get("inputs", given.span, work_out, given.text)
        for strategy, included in self._merged():
            value = _over(included.inputs(), value, is_deep=strategy == "deep")
        for unread in self._unread:
            value = _over(unread, value, is_deep=False)
        return value

    def _settings(self) -> list[Instance]:
        """The `terraform` blocks, the strongest first."""
        inherited = (block for _, each in self._merged() for block in each._settings())
        return [*self._blocks("terraform"), *inherited]

    def source(self) -> Value | None:
        return next(filter(is_given, (each.argument("source") for each in self._settings())), None)

    def place(self) -> dict[str, str]:
        """As `Root.place`: its state, its role, and the backend and provider that it generates."""
        place: dict[str, str] = {}
        for _, included in reversed(list(self._merged())):
            place |= included.place()
        for state in self._setting("remote_state"):
            place |= place_of(known_text(member_of(state, "backend")), member_of(state, "config"))
        for role in self._setting("iam_role"):
            place["iam_role"] = spelled(role)
        for generated in self._setting("generate"):
            text = member_of(generated, "contents") or generated
            parts = text.parts if isinstance(text, PartialText) else [known_text(text) or text]
            # What is not known may hold quotes, which would end a setting early.
            whole = "".join(
                x if isinstance(x, str) else digest(self._without_checkout(spelled(x)))
                for x in parts
            )
            found: defaultdict[str, str] = defaultdict(str)
            for key, value in _GENERATED.findall(whole):
                found[key] += value
            place |= {f"generate.{key}": value for key, value in found.items()}
            if type(text) is UnknownValue:
                place["generate"] = whole
        return {key: self._without_checkout(value) for key, value in place.items()}

    def _generated(self) -> list[Value]:
        inherited = (each for _, included in self._merged() for each in included._generated())
        has_values = (given := self._parsed[0].get("generate")) and ".tfvars" in given.text
        return [*inherited, *(self._setting("generate") if has_values else ())]

    def _setting(self, name: str) -> Sequence[Value]:
        """Written as blocks, or with `=`."""
        if (given := self._parsed[0].get(name)) is None:
            return []
        written = (given.blocks or given.read)()
        work_out = partial(Evaluator(self).evaluate, written)
        value = self._memo.get(name, given.span, work_out, given.text)
        return value.items if isinstance(value, Series) else [value]

    def _without_checkout(self, text: str) -> str:
        """Each version lies in a folder of its own."""
        unit = Path(os.path.abspath(self.unit.path))
        for steps, folder in enumerate((unit, *unit.parents[:-1])):
            text = re.sub(rf"(?<![\w.]){re.escape(str(folder))}(?![\w.-])", "../" * steps, text)
        return text

    def variable_files(self) -> list[Path]:
        """Those that `extra_arguments` adds. Raises `UnknownError` if it may set other values."""
        for generated in self._generated():
            if ".tfvars" in (known_text(member_of(generated, "path")) or ""):
                why = UnknownValue("a generated file of values is not read", generated.span)
                raise UnknownError(derived_unknown(why, "{}", generated))
        files = []
        for settings in reversed(self._settings()):
            for extra in _listed(settings.blocks("extra_arguments")):
                for argument in map(string, _listed(member_of(extra, "arguments"))):
                    if argument.startswith("-var-file="):
                        files.append(self._at(argument.partition("=")[2], self.unit.path))
                    elif argument.startswith("-var"):
                        cause = "`-var` in `extra_arguments` is not read"
                        raise UnknownError(
                            derived_unknown(UnknownValue(cause, extra.span), "{}", extra)
                        )
                for key in ("required_var_files", "optional_var_files"):
                    paths = [
                        self._at(string(e), self.unit.path) for e in _listed(member_of(extra, key))
                    ]
                    files += filter(os.path.exists, paths) if key.startswith("optional") else paths
        return files

    def _at(self, path: str, start: Path | None = None) -> Path:
        """Spelled as the unit's own path is, so that findings name it alike."""
        whole = os.path.normpath((start or self.path.parent) / path.replace("\0", ""))
        return Path(whole if self.unit.path.is_absolute() else os.path.relpath(whole))

    def lookup(self, name: str, span: Span) -> Value:
        attribute = {"local": self._local, "include": self._exposed, "dependency": self._dependency}
        if name not in attribute:
            return UnknownValue(f"Terragrunt's {quoted(name)} is not evaluated", span, (), name)
        return Lazy(f"{quoted(name)} is not a value", span, attribute=attribute[name])

    @cached_property
    def _locals(self) -> dict[str, Instance]:
        return {name: each for each in self._blocks("locals") for name in each.block.arguments}

    def _local(self, name: str, span: Span) -> Value:
        if name not in self._locals:
            raise InvalidError(f"{quoted(f'local.{name}')} is not declared")
        return self._locals[name].argument(name) or wrap(None, span)

    def _exposed(self, name: str, span: Span) -> Value:
        for block, included in self._includes:
            if block.block.labels in ((name,), ()):
                whole = included._as_value(span)
                return whole if block.block.labels else member_of(whole, name) or wrap(None, span)
        raise InvalidError(f"there is no `include` called {quoted(name)}")

    def _as_value(self, span: Span) -> Value:
        own = {name: self._local(name, span) for name in self._locals}
        return wrap({"locals": own, "inputs": self.inputs()}, span)

    def _dependency(self, name: str, span: Span) -> Value:
        top = self.includer or self
        files = (self, top, *(included for _, included in top._includes))
        for block in (each for file in files for each in file._blocks("dependency")):
            if block.block.labels == (name,) and (
                path := known_text(block.argument("config_path"))
            ):
                state = unit_state(self._at(path, self.unit.path), self.unit)
                return wrap(
                    {"outputs": outputs_of(state, f"dependency.{name}.outputs", span)}, span
                )
        label = f"dependency.{name}"
        return UnknownValue(f"{quoted(label)} is known only at deploy time", span, (), label)

    @cached_property
    def _files(self) -> Files:
        return Files(self.path.parent, self.unit.folders.repository, self.unit.folders.included)

    def function(self, name: str) -> Function | None:
        return getattr(self, name) if name in _FUNCTIONS else self._files.function(name)

    def find_in_parent_folders(
        self, span: Span, name: Value | None = None, fallback: Value | None = None
    ) -> Value | str:
        wanted = string(name) if name else UNIT_FILE
        repository = self.unit.folders.repository
        for folder in Path(os.path.abspath(self.unit.path)).parents:
            if not repository.holds(folder):
                break
            if os.path.exists(folder / wanted):
                return str(folder / wanted)
        return fallback or UnknownValue(
            f"{quoted(wanted)} is in no parent folder that is read", span
        )

    def read_terragrunt_config(
        self, span: Span, path: Value, fallback: Value | None = None
    ) -> Value:
        file = self._at(string(path), (self.includer or self).path.parent)
        if not self.unit.folders.repository.holds(file):
            give_up(f"{quoted(string(path))} is outside the repository, so it is not read", span)
        if not os.path.exists(file):
            if fallback:
                return fallback
            raise InvalidError(f"there is no file {quoted(string(path))}")
        return TerragruntFile(file, self.unit, None, self.depth + 1)._as_value(span)

    def get_terragrunt_dir(self, span: Span) -> str:
        return os.path.abspath((self.includer or self).path.parent)

    def get_original_terragrunt_dir(self, span: Span) -> str:
        return os.path.abspath(self.unit.path)

    def get_parent_terragrunt_dir(self, span: Span, name: Value | None = None) -> str:
        named = (c for b, c in self._includes if not name or b.block.labels == (string(name),))
        return os.path.abspath((self if self.includer else next(named, self)).path.parent)

    def path_relative_to_include(self, span: Span, name: Value | None = None) -> str:
        return os.path.relpath(self.unit.path, self.get_parent_terragrunt_dir(span, name))

    def path_relative_from_include(self, span: Span, name: Value | None = None) -> str:
        return os.path.relpath(self.get_parent_terragrunt_dir(span, name), self.unit.path)

    def get_repo_root(self, span: Span) -> str:
        return str(self.unit.folders.repository.root)

    def get_path_to_repo_root(self, span: Span) -> str:
        return os.path.relpath(self.get_repo_root(span), os.path.realpath(self.unit.path))

    def get_path_from_repo_root(self, span: Span) -> str:
        return in_repository(self.unit.path, self.unit)


def _listed(value: Value | None) -> Sequence[Value]:
    if isinstance(value, UnknownValue):
        raise UnknownError(value)
    return value.items if isinstance(value, Series) else ()


def _over(weak: Value, strong: Value, *, is_deep: bool) -> Value:
    """Deeply, maps are merged and lists are joined."""
    if isinstance(weak, UnknownValue) and isinstance(strong, Table) and not is_deep:
        whole = derived_unknown(weak, "merge({}, {})", weak, strong)

        def member(key: str, span: Span) -> Value:
            return member_of(strong, key) or member_of(weak, key) or whole

        return Lazy(whole.reason, whole.span, whole.variables, whole.expression, attribute=member)
    if not (isinstance(weak, Table) and isinstance(strong, Table)):
        return functions.call("merge", [weak, strong], strong.span)
    merged = {**weak.members, **strong.members}
    for key in weak.members.keys() & strong.members.keys() if is_deep else ():
        under, above = weak.members[key].value, strong.members[key].value
        if isinstance(under, Series) and isinstance(above, Series):
            above = series([*under.items, *above.items], above.span)
        elif isinstance(under, Table | UnknownValue) and isinstance(above, Table | UnknownValue):
            above = _over(under, above, is_deep=True)
        elif isinstance(under, UnknownValue) and isinstance(above, Series):
            above = functions.call("concat", [under, above], above.span)
        merged[key] = merged[key]._replace(value=above)
    return table(merged.values(), strong.span)
