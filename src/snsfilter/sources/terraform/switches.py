"""The values of a root module's variable that take another arm than its default does."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.filters import filter_of
from snsfilter.sources.resources import Deployment, Kind
from snsfilter.sources.terraform.deployments import Evaluation
from snsfilter.sources.terraform.evaluator import RESPELLING
from snsfilter.sources.terraform.expressions import Constant
from snsfilter.sources.terraform.folders import Folder
from snsfilter.sources.terraform.values import (
    Primitive,
    Series,
    Table,
    UnknownValue,
    Value,
    is_given,
    is_null,
    known_text,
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
        self._folder, self._work = evaluation.inputs.folder, evaluation.work
        self._against: defaultdict[Span, list[Value]] = defaultdict(list)
        self._keys: set[Span] = set()
        origins: dict[Span, Span] = {}
        for operation, operands, span in evaluation.work.tests:
            places = [origins.get(each.span, each.span) for each in operands[:2]]
            if operation in RESPELLING and places:
                origins[span] = places[0]
            elif len(places) == 2:
                self._against[places[0]].append(operands[1])
                self._against[places[1]].append(operands[0])
                if operation == "lookup" and len(operands) == 2:
                    self._keys.add(places[1])

    def is_exhaustive(self, variable: str) -> bool:
        """It is a bool or a map's key, and so takes no value that the code does not name."""
        default = self._default(variable)
        return default is not None and (_is_bool(default) or default.span in self._keys)

    def other_values(self, variable: str, *, with_any: bool) -> list[str]:
        """Empty without a default, since both arms of an unknown condition are read.

        `with_any` also fills in one that is only tested for being empty.
        """
        if (default := self._default(variable)) is None:
            return []
        if _is_bool(default):
            return [_OPPOSITE[str(default.value).lower()]]
        against = self._against.get(default.span, ())
        named = {text for each in against for text in _texts(each) if _NAMEABLE.fullmatch(text)}
        is_blank_test = not is_given(default) and not all(map(is_given, against))
        has_other = default.value in named or (with_any and is_blank_test)
        others = [OTHER] if has_other and default.span not in self._keys else []
        return sorted({*named, *others} - {known_text(default) or ""})

    def _default(self, variable: str) -> Primitive | None:
        block = self._folder.block(("variable",), variable)
        with suppress(InputError), self._work.resumed():
            if block and (default := block.arguments.get("default")):
                written = default.expression
                if isinstance(written, Constant) and isinstance(written.value, Primitive):
                    return written.value
        return None


def _is_bool(value: Primitive) -> bool:
    return not is_null(value) and str(value.value).lower() in _OPPOSITE


def _texts(value: Value) -> Iterable[str]:
    if isinstance(value, Table):
        return value.members
    return filter(None, map(known_text, value.items if isinstance(value, Series) else [value]))


def switch_environments(
    bases: Sequence[tuple[str, Evaluation]], fixed: Collection[str]
) -> Iterator[tuple[str, Evaluation]]:
    """Each other value of a variable that nothing sets, if it changes a subscription.

    It is tried over the first environment that uses it or, for `every_arm`, over each.
    """
    if not bases:
        return
    if not bases[0][1].inputs.every_arm:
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
        every_arm = base.inputs.every_arm
        keys = sorted(base.inputs.used - fixed - base.inputs.given)
        if not keys:
            continue
        tests = Tests(base)
        found = [
            (key, value)
            for key in keys
            if every_arm or not STAGE_NAME.fullmatch(key)
            for value in tests.other_values(key, with_any=every_arm)
            if (key, value) not in tried
        ]
        tried.update(found)
        # Some arms need several at once, as `a && b` does.
        together = [dict(found)] if len(dict(found)) > 1 else []
        for values in (*({key: value} for key, value in found), *together):
            outcomes = outcomes or {each.outcome for _, each in bases}
            evaluation = _switched(base, values)
            parts = (name, *(f"{key}={value}" for key, value in values.items()))
            label, outcome = ",".join(filter(None, parts)), evaluation.outcome
            waiting.append((label, evaluation))
            # Two arms that are alike may each have been edited into another's likeness.
            if outcome and (outcome != base.outcome if every_arm else outcome not in outcomes):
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
    known = (x for x in values if inputs.folder.block(("variable",), x))
    open_names = set(known if inputs.every_arm else inputs.used) - inputs.given
    if values := {key: value for key, value in values.items() if key in open_names}:
        return _switched(base, values).deployment
    return None if base is default else base.deployment


def _switched(base: Evaluation, values: Mapping[str, str]) -> Evaluation:
    folder, given = base.inputs.folder, dict(base.inputs.stage)
    for name, text in values.items():
        if block := folder.block(("variable",), name):
            given[name] = wrap({"true": True, "false": False}.get(text, text), block.span)
    inputs = replace(base.inputs, stage=given, on_workspace_use=None)
    evaluation = base.again(inputs)
    is_valid = _has_valid_policies(evaluation)
    open_names = inputs.used.difference(base.inputs.used if is_valid else (), inputs.given)
    blanks = dict(_placeholders(folder, open_names))
    if not is_valid:
        blanks |= _placeholders(folder, (x for x in values if values[x] == OTHER), is_filled=True)
    return base.again(replace(inputs, stage=given | blanks)) if blanks else evaluation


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


def _has_valid_policies(evaluation: Evaluation) -> bool:
    if not evaluation.succeeds():
        return False
    with suppress(InputError):
        found = evaluation.deployment.resources(Kind.SUBSCRIPTION)
        return all(not (checked := filter_of(each).checked) or checked.policy for each in found)
    return False
