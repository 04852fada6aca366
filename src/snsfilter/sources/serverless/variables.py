"""Resolve the Serverless Framework's `${source:address, fallback}` variables."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sources.budget import NodeBudget
from snsfilter.sources.digests import digest_of
from snsfilter.sources.documents import YAML_SUFFIXES, parse_document
from snsfilter.sources.documents.nodes import (
    Entries,
    Items,
    Node,
    Scalar,
    Text,
    concatenate,
    fields_of,
    items_of,
    outline,
    text_of,
    unknowns_in,
)
from snsfilter.sources.probe import PROBE, values_fitting
from snsfilter.sources.problems import Unread
from snsfilter.sources.repository import Repository
from snsfilter.sources.resources import shared_value

# CloudFormation's `${Name}` and `${AWS::Region}` name no source, and are left alone.
_START = re.compile(r"\$\{\s*(?=[a-zA-Z][\w.-]{0,60}(?::(?!:)|\())")
_TOKEN = re.compile(r"""\$\{|[}(),]|(?<=[\s,(])(?:'[^']*'|"[^"]*")""")
_REFERENCE = re.compile(r"([\w.-]+)(?:\((.*)\))?(?::(.*))?", re.DOTALL)
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?")
STAGE = "stage"

_DOTENV_LINE = re.compile(r"^(?:export +)?(\w+) *=.*", re.MULTILINE)
_DOTENV_SAMPLES = (".example", ".sample", ".template", ".dist")
_DEFAULTS = {"provider.stage": "dev", "provider.region": "us-east-1"}


class Includes:
    """The files that `${file(...)}` reads, each once. `used` gains them."""

    def __init__(self, service: Path, repository: Repository, used: set[Path]) -> None:
        self._service = service
        self._repository = repository
        self._used = used
        self._read: dict[Path, Node] = {}

    def path(self, name: str) -> Path:
        """Relative to the service, whichever file it is written in."""
        return Path(os.path.normpath(self._service.parent / name))

    def read(self, name: str) -> Node:
        if (path := self.path(name)) not in self._read:
            text = self._repository.read_text(path)
            is_data = path.suffix.lower() in (".json", *YAML_SUFFIXES)
            self._read[path] = (
                parse_document(text, path, yaml_1_2=True)
                if is_data
                else Scalar(text, Span(str(path), 1, 1))
            )
            self._used.update({path.resolve()} - {self._service.resolve()})
        return self._read[path]

    def digest(self, name: str) -> str:
        return digest_of(self.path(name), self._repository)[:8]

    def dotenv_files(self, names: Collection[str]) -> Iterator[Unread]:
        """Those that set any of the names. They are for secrets, so no value is taken from them."""
        for file in map(Path, sorted(self.like(f".env{PROBE}"))):
            with suppress(InputError):
                text = self._repository.read_text(file)
                lines = [each[0] for each in _DOTENV_LINE.finditer(text) if each[1] in names]
                if lines and not file.name.endswith(_DOTENV_SAMPLES):
                    from hashlib import sha256  # Slow to import.

                    content = sha256("\n".join(lines).encode()).hexdigest()
                    cause = "it sets a variable of a subscription, and `.env` files are not read"
                    remedy = "give it with `--var-file`"
                    yield Unread(cause, Span(str(file)), remedy=remedy, content=content)

    def like(self, name: str) -> list[str]:
        """The paths that differ from this one only where it has `PROBE`."""
        pattern = glob.escape(str(self.path(name))).replace(PROBE, "*")
        return [each for each in glob.glob(pattern) if self._repository.holds(Path(each))]


class Variables:
    """Nothing is read from the environment or from AWS: those values come only from `given`."""

    def __init__(
        self,
        service: Node,
        includes: Includes,
        given: Mapping[str, str],
        assigned: Mapping[str, str],
    ) -> None:
        self._service = service
        self._includes = includes
        self._given = given
        self._assigned = assigned
        self._selecting = 0
        self._budget = NodeBudget()
        self._active: set[int] = set()
        self._fields: dict[int, tuple[Node, dict[str, Node]]] = {}
        self._reached: set[int] = set()
        self.broken: dict[Unknown, InputError] = {}
        """The values that stand for files which are not valid, and the fault of each."""
        self.values_seen: set[str] = set()
        """With `PROBE` as an option's value: those that would have found a key or a file."""
        self.asked: list[tuple[str, str]] = []
        """Each `env`, `opt` and `param` that was looked up and is not given, with its name."""
        self.selectors: set[str] = set()
        """The options, not given, that another variable's key or file name depends on."""

    def stage(self) -> Node:
        return self._first_of(["sls:stage"], self._service.span)

    def region(self) -> Node:
        return self._first_of(["aws:region"], self._service.span)

    def has_read(self, node: Node) -> bool:
        return id(node) in self._reached

    def deep(self, node: Node) -> Node:
        """The node with every variable in it resolved."""
        with self._budget.evaluating(node):
            resolved = self.shallow(node)
            if not isinstance(resolved, Items | Entries):
                self._budget.spend(resolved)
                return resolved
            if id(resolved) in self._active:
                return _cycle(node)
            self._active.add(id(resolved))
            try:
                if isinstance(resolved, Items):
                    return Items([self.deep(item) for item in resolved.items], resolved.span)
                entries = [replace(e, value=self.deep(e.value)) for e in resolved.entries]
                return Entries(entries, resolved.span)
            finally:
                self._active.remove(id(resolved))

    def shallow(self, node: Node) -> Node:
        """What the node itself stands for. Its members may still hold variables."""
        if not (isinstance(node, Scalar) and isinstance(node.value, str) and "${" in node.value):
            return node
        if id(node) in self._active:
            return _cycle(node)
        self._active.add(id(node))
        try:
            return self._interpolate(node.value, node.span)
        finally:
            self._active.remove(id(node))

    def at(self, node: Node | None, *keys: str) -> Node | None:
        """What `keys` lead to, or the unresolved value that is in the way."""
        node = node and self.shallow(node)
        for key in keys:
            if node is None or isinstance(node, Unknown):
                break
            if PROBE in key:
                self.values_seen.update(values_fitting(key, fields_of(node)))
            node = self._members(node).get(key)
            self._reached.add(id(node))
            node = node and self.shallow(node)
        return node

    def _members(self, node: Node) -> dict[str, Node]:
        if id(node) not in self._fields:
            by_index = {str(index): item for index, item in enumerate(items_of(node))}
            self._fields[id(node)] = node, by_index or fields_of(node)
        return self._fields[id(node)][1]

    def _interpolate(self, text: str, span: Span) -> Node:
        with self._budget.evaluating(Scalar(text, span)):
            pieces = [
                piece if isinstance(piece, str) else self._first_of(piece, span)
                for piece in _pieces(text)
                if piece
            ]
            if len(pieces) == 1 and not isinstance(pieces[0], str):
                return pieces[0]
            string = concatenate(pieces, span)
            self._budget.spend(string)
            return string

    def _first_of(self, alternatives: list[str], span: Span) -> Node:
        """An option or environment variable that is not given falls back, as a default does."""
        for alternative in alternatives:
            value = self._alternative(alternative, span)
            if value is not None and not (isinstance(value, Scalar) and value.value is None):
                return value
        if "null" in alternatives:
            return Scalar(None, span)
        source, _, name = alternatives[0].partition(":")
        variables = (name,) if source in ("opt", "env", "param") else ()
        return Unknown(
            f"{quoted(f'${{{alternatives[0]}}}')} has no value", span, variables, alternatives[0]
        )

    def _alternative(self, text: str, span: Span) -> Node | None:
        if text[:1] in ("'", '"'):
            return self._interpolate(text[1:-1], span)
        if _LITERAL.fullmatch(text):
            return Scalar(json.loads(text), span)
        if text.startswith("${"):
            return self._interpolate(text, span)
        self._selecting += 1
        inner = self._interpolate(text, span)
        self._selecting -= 1
        if isinstance(inner, Text | Unknown):
            variables = tuple(name for each in unknowns_in(inner) for name in each.variables)
            return Unknown(
                f"{quoted(f'${{{text}}}')} is not known", span, variables, outline(inner)
            )
        reference = _REFERENCE.fullmatch(text_of(inner) or "")
        return self._look_up(reference, span) if reference else None

    def _look_up(self, reference: re.Match[str], span: Span) -> Node | None:
        source, argument, address = (part.strip() for part in reference.groups(""))
        keys = address.split(".") if address else []
        if reference[0] in self._given:
            return Scalar(self._given[reference[0]], span)
        if source in ("opt", "env", "param"):
            if address in self._given:
                return Scalar(self._given[address], span)
            self.asked.append((source, address))
        if source in ("opt", "env"):
            option = STAGE if address.lower() == STAGE else address
            self.selectors.update([option] if self._selecting else [])
            if option in self._assigned:
                return Scalar(self._assigned[option], span)
        match source, address:
            case "self", "provider.stage" if STAGE in self._assigned:
                return Scalar(self._assigned[STAGE], span)
            case "self", _:
                default = Scalar(_DEFAULTS[address], span) if address in _DEFAULTS else None
                return self.at(self._service, *keys) or default
            case "file", _:
                found = self._include(argument.strip("'\""), span)
                if isinstance(found, Unknown) and found not in self.broken:
                    return replace(found, expression=f"{found.expression}:{address}")
                return self.at(found, *keys)
            case "opt" | "env", _:
                return None
            case ("sls", "stage") | ("aws", "region"):
                return self._first_of([f"opt:{address}", f"self:provider.{address}"], span)
            case "param", _:
                return self._parameter(address, span)
            case "strToBool", _ if argument.lower() in ("true", "false", "0", "1"):
                return Scalar(argument.lower() in ("true", "1"), span)
        subject, variables = quoted(f"${{{reference[0]}}}"), (reference[0],)
        if source in ("ssm", "cf") and argument in ("", "raw", "noDecrypt"):
            return shared_value(
                f"{source}:{address.removesuffix('~true')}", subject, span, variables
            )
        return Unknown(f"{subject} is known only at deploy time", span, variables, reference[0])

    def _parameter(self, name: str, span: Span) -> Node | None:
        stage = self.stage()
        if (stage_name := text_of(stage)) is None:
            return next(unknowns_in(stage), None)
        places = (
            keys
            for each in (stage_name, "default")
            for keys in (("stages", each, "params", name), ("params", each, name))
        )
        return next(filter(None, (self.at(self._service, *keys) for keys in places)), None)

    def _include(self, name: str, span: Span) -> Node:
        includes = self._includes
        if PROBE in name:
            self.values_seen.update(values_fitting(str(includes.path(name)), includes.like(name)))
        try:
            if not name.lower().endswith((".js", ".cjs", ".mjs", ".ts")):
                return includes.read(name)
            reason, fault = f"{quoted(name)} is a program, which snsfilter does not run", None
        except InputError as error:
            reason, fault = f"{quoted(name)} cannot be read: {error.cause}", error
        unread = Unknown(reason, span, (), f"file({name}#{includes.digest(name)})")
        if fault and fault.span and fault.span.line:
            self.broken[unread] = fault
        return unread


def _cycle(node: Node) -> Unknown:
    return Unknown(f"{quoted(text_of(node) or 'a value')} refers to itself, in a cycle", node.span)


def _pieces(text: str) -> Iterator[str | list[str]]:
    """Literal text, and for each variable its alternatives."""
    done = 0
    while start := _START.search(text, done):
        alternatives, since, depth = [], start.end(), 1
        for token in _TOKEN.finditer(text, since):
            depth += {"${": 1, "(": 1, "}": -1, ")": -1}.get(token[0], 0)
            if depth == 0 or (depth == 1 and token[0] == ","):
                alternatives.append(text[since : token.start()].strip())
                since = token.end()
            if depth == 0:
                break
        if depth:
            break
        yield text[done : start.start()]
        yield alternatives
        done = since
    yield text[done:]
