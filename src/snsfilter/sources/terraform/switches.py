"""The values of a root module's variable that take another arm than its default does."""

from __future__ import annotations

import glob
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from msgspec.structs import replace

from snsfilter.base import secrets
from snsfilter.base.errors import InputError, Span
from snsfilter.sources.filters import filter_of
from snsfilter.sources.probe import PROBE, values_fitting
from snsfilter.sources.resources import Deployment, Kind
from snsfilter.sources.terraform.blocks import Argument
from snsfilter.sources.terraform.deployments import Evaluation
from snsfilter.sources.terraform.evaluator import PASSING_ON, Evaluator
from snsfilter.sources.terraform.file_functions import READING
from snsfilter.sources.terraform.folders import Folder
from snsfilter.sources.terraform.values import (
    Primitive,
    Series,
    Table,
    UnknownValue,
    Value,
    is_given,
    known_text,
    member_of,
    wrap,
)

OTHER = "other"
"""Stands for each value that the code does not name."""

STAGE_NAME = re.compile(r"(\w+_)?(env|environment|stage)([-_]name)?", re.IGNORECASE)

_OPPOSITE = {"true": "false", "false": "true"}
_EMPTY = ('""', "[]", "{}", "null")
_NAMEABLE = re.compile(r"[^,\n]{1,100}")


class Tests:
    """What one evaluation tested each root variable's default against, wherever that was passed.

    A value keeps its place through locals and modules, and so the place tells whose it is.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        self._inputs, self._work = evaluation.inputs, evaluation.work
        self._against: defaultdict[Span, list[Value]] = defaultdict(list)
        self._keys: set[Span] = set()
        origins: dict[Span, Span] = {}
        for operation, operands, span in evaluation.work.tests:
            places = [origins.get(each.span, each.span) for each in operands[:2]]
            if operation in PASSING_ON and places:
                origins[span] = places[0]
            elif len(places) == 2:
                self._against[places[0]].append(operands[1])
                self._against[places[1]].append(operands[0])
                if operation == "lookup" and len(operands) == 2:
                    self._keys.add(places[1])

    def is_key(self, variable: str) -> bool:
        """Of a map, so that it takes no value which the code does not name."""
        with suppress(InputError), self._work.resumed():
            given = self._inputs.stage.get(variable) or self._inputs.loaded[0].get(variable)
            value = given.expression if isinstance(given, Argument) else given
            value = value or member_of(self._inputs.exported, variable) or self._default(variable)
            return value is not None and value.span in self._keys
        return False

    def is_flag(self, variable: str) -> bool:
        return _is_bool(self._default(variable))

    def other_values(self, variable: str) -> Iterator[tuple[str, str]]:
        """Each with its variable, or `variable.member`.

        None without a default, since both arms of an unknown condition are read.
        """
        default = self._default(variable)
        is_thorough = self._inputs.is_thorough
        if isinstance(default, Table) and is_thorough:
            parts = {f"{variable}.{key}": each.value for key, each in default.members.items()}
        else:
            parts = {variable: default} if default else {}
        for name, value in parts.items():
            others = self._others(value, is_thorough=is_thorough)
            yield from ((name, each) for each in sorted(others) if _NAMEABLE.fullmatch(each))

    def _others(self, default: Value, *, is_thorough: bool) -> set[str]:
        against = self._against.get(default.span, [])
        named = {text for each in against for text in texts_of(each)}
        if isinstance(default, Series) and is_thorough and against and not default.items:
            return {json.dumps([each]) for each in named or [OTHER]}
        if not isinstance(default, Primitive):
            return set()
        if _is_bool(default):
            return {_OPPOSITE[str(default.value).lower()]}
        if isinstance(default.value, Decimal):
            bounds = (x.value for x in against if isinstance(x, Primitive) and is_thorough)
            numbers = {x + step for x in bounds if isinstance(x, Decimal) for step in (-1, 0, 1)}
            return {str(each) for each in numbers - {default.value} if each >= 0}
        is_blank_test = not is_given(default) and not all(map(is_given, against))
        has_other = default.value in named or (is_thorough and is_blank_test)
        others = [OTHER] if has_other and default.span not in self._keys else []
        own = known_text(default) or ""
        return {*named, *others, *(self._fitting(own) if is_thorough and own else ())} - {own}

    def _fitting(self, text: str) -> Iterator[str]:
        """Where it is a word of a key or path, as in `"x-${var.k}"`, the words that give others."""
        word, folder = re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"), self._inputs.folder
        for operation, operands, _ in self._work.tests:
            for key in operands[:2]:
                built = known_text(key) or ""
                if built == text or (pattern := word.sub(PROBE, built)) == built:
                    continue
                names = [x for other in operands[:2] if other is not key for x in texts_of(other)]
                if operation == READING:
                    paths = glob.glob(
                        glob.escape(pattern).replace(PROBE, "*"), root_dir=folder.path
                    )
                    names = [x for x in paths if folder.folders.repository.holds(folder.path / x)]
                yield from values_fitting(pattern, names)

    def _default(self, variable: str) -> Value | None:
        with self._work.resumed():
            return _default(self._inputs.folder, variable)


def _default(folder: Folder, variable: str) -> Value | None:
    block = folder.block(("variable",), variable)
    with suppress(InputError):
        if block and (default := block.arguments.get("default")):
            return Evaluator().evaluate(default.expression)
    return None


def _is_bool(value: Value | None) -> bool:
    return isinstance(value, Primitive) and str(value.value).lower() in _OPPOSITE


def texts_of(value: Value) -> Iterable[str]:
    """The names that a test against it tells apart."""
    if isinstance(value, Table):
        return value.members
    return filter(None, map(known_text, value.items if isinstance(value, Series) else [value]))


def switch_environments(
    bases: Sequence[tuple[str, Evaluation]], fixed: Collection[str]
) -> Iterator[tuple[str, Evaluation]]:
    """Each other value of a variable that nothing sets, if it changes a subscription.

    It is tried over the first environment that uses it or, for `is_thorough`, over each.
    """
    if not bases:
        return
    if not bases[0][1].inputs.is_thorough:
        given = {name for _, each in bases for name in each.inputs.given}
        yield from _reached_from(bases, {*fixed, *given})
        return
    for name, base in bases:
        yield from _reached_from([(name, base)], {*fixed, *base.inputs.given})


def _reached_from(
    bases: Sequence[tuple[str, Evaluation]], fixed: set[str]
) -> Iterator[tuple[str, Evaluation]]:
    waiting, tried = list(bases), set[tuple[str, str]]()
    outcomes: set[object] = set()
    for name, base in waiting:
        base.succeeds()
        is_thorough = base.inputs.is_thorough
        keys = sorted(base.inputs.used - fixed - base.inputs.given)
        if not keys:
            continue
        tests = Tests(base)
        keys = [key for key in keys if is_thorough or not STAGE_NAME.fullmatch(key)]
        found = [each for key in keys for each in tests.other_values(key) if each not in tried]
        tried.update(found)
        for _, value in found:
            secrets.hide_in_endpoint(value)
        # Some arms need several at once, as `a && b` does.
        together = [dict(found)] if len(dict(found)) > 1 else []
        for values in (*({key: value} for key, value in found), *together):
            outcomes = outcomes or {each.outcome for _, each in bases}
            evaluation = _switched(base, values)
            parts = (name, *(f"{key}={value}" for key, value in values.items()))
            label, outcome = ",".join(filter(None, parts)), evaluation.outcome
            waiting.append((label, evaluation))
            # Two arms that are alike may each have been edited into another's likeness.
            if outcome and (outcome != base.outcome if is_thorough else outcome not in outcomes):
                outcomes.add(outcome)
                yield label, evaluation


def read_switched(
    environment: str, default: Evaluation, named: Mapping[str, Evaluation]
) -> Deployment | None:
    """As `Root.read_as`, for a name such as `prod,strict=true`."""
    parts = [part.partition("=") for part in environment.split(",")]
    base = default if parts[0][1] else named.get(parts[0][0], default)
    inputs, values = base.inputs, {key: value for key, sign, value in parts if sign}
    if base is default and named and not parts[0][1] and parts[0][0] not in named:
        return None
    base.succeeds()
    names = {key: key.partition(".")[0] for key in values}
    known = (x for x in names.values() if inputs.folder.block(("variable",), x))
    open_names = set(known if inputs.is_thorough else inputs.used) - inputs.given
    if values := {key: value for key, value in values.items() if names[key] in open_names}:
        switched = _switched(base, values)
        # What Terraform refuses, such as a key that a map lacks, is not deployed.
        is_refused = base.succeeds() and not switched.succeeds()
        return Deployment.of([]) if is_refused else switched.deployment
    return None if base is default else base.deployment


def _switched(base: Evaluation, values: Mapping[str, str]) -> Evaluation:
    folder, given = base.inputs.folder, dict(base.inputs.stage)
    with base.work.resumed():
        for name, text in values.items():
            name, _, key = name.partition(".")
            if value := given.get(name) or _default(folder, name):
                given[name] = _with_value(value, key, text)
            elif block := folder.block(("variable",), name):
                given[name] = _with_value(wrap(None, block.span), key, text)
    inputs = replace(base.inputs, stage=given, on_workspace_use=None)
    evaluation = base.again(inputs)
    is_valid = has_valid_policies(evaluation)
    open_names = inputs.used.difference(base.inputs.used if is_valid else (), inputs.given)
    blanks = dict(_placeholders(folder, open_names))
    if not is_valid:
        blanks |= _placeholders(folder, (x for x in values if values[x] == OTHER), is_filled=True)
    return base.again(replace(inputs, stage=given | blanks)) if blanks else evaluation


def _with_value(usual: Value, key: str, text: str) -> Value:
    """In the type of the usual value, or of its member."""
    if key:
        members = {k: x.value for k, x in usual.members.items()} if isinstance(usual, Table) else {}
        if key not in members:
            return usual
        return wrap(members | {key: _with_value(members[key], "", text)}, usual.span)
    is_number = isinstance(usual, Primitive) and isinstance(usual.value, Decimal)
    with suppress(ValueError):
        if text in _OPPOSITE or is_number or isinstance(usual, Series):
            return wrap(json.loads(text), usual.span)
    return wrap(text, usual.span)


def _placeholders(
    folder: Folder, variables: Iterable[str], *, is_filled: bool = False
) -> Iterator[tuple[str, Value]]:
    """Whoever switches something on also fills in its empty defaults, so they are unknown."""
    for name in variables:
        block = folder.block(("variable",), name)
        if block and (default := block.arguments.get("default")) and default.text.strip() in _EMPTY:
            label = f"var.{name}"
            reason = f"`{label}` has no value"
            yield name, UnknownValue(reason, block.span, (name,), label, is_filled=is_filled)


def has_valid_policies(evaluation: Evaluation) -> bool:
    if not evaluation.succeeds():
        return False
    with suppress(InputError):
        found = evaluation.deployment.resources(Kind.SUBSCRIPTION)
        return all(not (checked := filter_of(each).checked) or checked.policy for each in found)
    return False
