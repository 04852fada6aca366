"""The instances that `count` and `for_each` make of a block."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.conversion import integer, mismatch, number, string
from snsfilter.sources.terraform.evaluator import INDEX, Evaluator, pairs
from snsfilter.sources.terraform.values import (
    Candidates,
    Either,
    InvalidError,
    Lazy,
    Member,
    Primitive,
    Series,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    derived_unknown,
    failed,
    series,
    spelled,
    table,
    unknowns_in,
    wrap,
)

MAX_INSTANCES = 10_000
"""Of one block."""

META_ARGUMENTS = ("count", "for_each", "provider", "providers", "depends_on", "lifecycle")

_STEPS_PER_INSTANCE = 10


class Memo:
    """Works each named value out once, and turns a cycle or a failure into an unknown."""

    def __init__(self) -> None:
        self._values: dict[str, Value | None] = {}

    def get(self, name: str, span: Span, work_out: Callable[[], Value], written: str = "") -> Value:
        if name in self._values:
            return self._values[name] or _in_cycle(name, span)
        self._values[name] = None
        try:
            value = work_out()
        except InvalidError as error:
            value = failed(error, span, written or name)
        except UnknownError as stop:
            value = derived_unknown(stop.unknown, "{}", stop.unknown)
        self._values[name] = value
        return value


def _in_cycle(name: str, span: Span) -> UnknownValue:
    return UnknownValue(f"{quoted(name)} depends on itself in a cycle", span)


class Instance(Struct, frozen=True, eq=False):
    address: str
    block: Block
    evaluator: Evaluator
    """With `count` or `each` bound."""
    key: str | None = None
    memo: Memo = field(default_factory=Memo)

    def argument(self, name: str) -> Value | None:
        if (given := self.block.get(name)) is None:
            return None
        label = f"{self.address}.{name}"
        return self.memo.get(
            label, given.span, lambda: self.evaluator.evaluate(given.expression), given.text
        )

    def key_spans(self) -> dict[str, Span]:
        return {name: argument.span for name, argument in self.block.arguments.items()}

    def blocks(self, name: str) -> Value:
        """Its nested blocks of one type, as a list of objects, with `dynamic` ones expanded."""
        arguments, span = self.block.arguments, self.block.span
        if "dynamic" in arguments:
            return UnknownValue("`dynamic` is not read in the JSON syntax", span)
        if (given := arguments.get(name)) is None:
            return series([], span)
        read = given.blocks or given.read
        return self.memo.get(name, given.span, lambda: self.evaluator.evaluate(read()), given.text)

    def inputs(self) -> Value:
        """All that it is given, which is all that its attributes or outputs can follow from."""
        given = {
            name: self.blocks(name) if argument.blocks else self.argument(name)
            for name, argument in self.block.arguments.items()
            if name not in META_ARGUMENTS
        }
        return wrap(given, self.block.span)


class Expansion(Struct, frozen=True):
    """If which instances there are is `unknown`, these are those that there may be."""

    whole: Instance
    instances: list[Instance]
    unknown: UnknownValue | None = None

    def value(self, of_instance: Callable[[Instance], Value]) -> Value:
        """What a reference to the block gives."""
        whole = self.whole
        span = whole.block.span
        if self.unknown:
            by_key = {instance.key: instance for instance in self.instances}

            def at(key: str, span: Span) -> Value:
                if key not in by_key:
                    by_key[key] = _at_key(whole, key)
                return of_instance(by_key[key])

            reason, variables = self.unknown.reason, self.unknown.variables
            described = reason, self.unknown.span, variables, whole.address
            element = next(map(of_instance, self.instances), None)
            return Lazy(*described, attribute=at, element=element)
        if whole.block.get("for_each"):
            return table((Member(str(i.key), span, of_instance(i)) for i in self.instances), span)
        values = [of_instance(instance) for instance in self.instances]
        return series(values, span) if whole.block.get("count") else values[0]


def expand(whole: Instance) -> Expansion:
    budget.spend(_STEPS_PER_INSTANCE)
    name = "for_each" if whole.block.get("for_each") else "count"
    if (repetition := whole.argument(name)) is None:
        return Expansion(whole, [whole])
    span = whole.block.arguments[name].span
    make = _for_each if name == "for_each" else _counted
    try:
        instances = list(make(whole, switched_on(repetition), span))
        doubt = None if isinstance(repetition, Table) else next(unknowns_in(repetition), None)
        return Expansion(whole, instances, doubt)
    except UnknownError as stop:
        unknown = derived_unknown(stop.unknown, "{}", repetition)
    except (InvalidError, ArithmeticError) as error:
        unknown = failed(InvalidError(f"`{name}` is not valid: {error}"), span, spelled(repetition))
    key, value = (derived_unknown(unknown, f"{part}({{}})", unknown) for part in ("key", "value"))
    return Expansion(whole, [_instance(whole, "*", key, value)], unknown)


def switched_on(repetition: Value) -> Value:
    """Of `enabled ? these : none` with an unknown condition, the instances that there may be."""
    if not isinstance(repetition, Either):
        return repetition
    arms = [arm for arm in repetition.arms if not _is_empty(arm)]
    return arms[0] if len(arms) == 1 else repetition


def _is_empty(value: Value) -> bool:
    if isinstance(value, Primitive):
        return value.value == 0
    if isinstance(value, Series):
        return not value.items
    return isinstance(value, Table) and not value.members


def _admit(count: int, whole: Instance, span: Span) -> None:
    if count > MAX_INSTANCES:
        made = f"{count:,}" if count < 10**20 else "too many"
        cause = f"{quoted(whole.address)} has {made} instances; the limit is {MAX_INSTANCES:,}"
        raise InputError(cause, span)
    budget.admit_instances(count)
    budget.spend(count * _STEPS_PER_INSTANCE)


def _counted(whole: Instance, count: Value, span: Span) -> Iterator[Instance]:
    if integer(count) < 0:
        raise InvalidError("it is negative")
    _admit(integer(count), whole, span)
    for index in range(integer(count)):
        yield _instance(whole, str(index), wrap(index, span))


def _for_each(whole: Instance, collection: Value, span: Span) -> Iterator[Instance]:
    if isinstance(collection, Table):
        listed = pairs(collection)
    elif isinstance(collection, Candidates):
        listed = list(collection.pairs)
    elif isinstance(collection, Series) and (collection.kind == "set" or not collection.items):
        listed = [(item, item) for item in collection.items]
    else:
        mismatch(collection, "a map or set")
    _admit(len(listed), whole, span)
    for key, value in listed:
        yield _instance(whole, "*" if isinstance(key, UnknownValue) else string(key), key, value)


def _at_key(whole: Instance, key: str) -> Instance:
    budget.spend(_STEPS_PER_INSTANCE)
    span = whole.block.span
    value = UnknownValue(f"the instances of {quoted(whole.address)} are not known", span)
    value = derived_unknown(value, INDEX, whole.argument("for_each") or value, wrap(key, span))
    text = wrap(key, span)
    is_index = "count" in whole.block.arguments
    return _instance(whole, key, wrap(number(text), span) if is_index else text, value)


def _instance(whole: Instance, name: str, key: Value, value: Value | None = None) -> Instance:
    span = whole.block.span
    if "for_each" in whole.block.arguments:
        names = {"each": wrap({"key": key, "value": value}, span)}
        index = name if isinstance(key, UnknownValue) else json.dumps(name, ensure_ascii=False)
    else:
        names, index = {"count": wrap({"index": key}, span)}, name
    budget.handle(len(whole.address) + len(index))
    evaluator = whole.evaluator.with_names(names)
    return Instance(f"{whole.address}[{index}]", whole.block, evaluator, name)
