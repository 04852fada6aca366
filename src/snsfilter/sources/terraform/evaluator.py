"""Work out an expression's value, as far as it can be known without a plan."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, assert_never

from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.terraform import budget, functions
from snsfilter.sources.terraform.conversion import (
    are_equal,
    boolean,
    concatenate,
    integer,
    items,
    members,
    mismatch,
    number,
    string,
    unify,
)
from snsfilter.sources.terraform.expressions import (
    SPLAT_ITEM,
    Call,
    Conditional,
    Constant,
    Expression,
    For,
    Index,
    Name,
    Object,
    Operation,
    Splat,
    StringTemplate,
    Tuple,
    names_in,
    parts_of,
)
from snsfilter.sources.terraform.values import (
    ARITHMETIC,
    Candidates,
    Either,
    InvalidError,
    Lazy,
    Member,
    Series,
    Table,
    UnknownError,
    UnknownValue,
    Value,
    awaited,
    call_pattern,
    derived_unknown,
    is_null,
    series,
    size_of,
    spelled_as,
    table,
    unknowns_in,
    wrap,
)

INDEX = "{}[{}]"
PASSING_ON = ("lower", "upper", "trimspace", "tostring", "length")
"""A test of such a function's result is a test of its argument."""

_TESTING = frozenset(["lookup", "contains", "startswith", "endswith", "strcontains", *PASSING_ON])
_ITEM = UnknownValue("an item is not known", Span(""))
_MOST_ARMS = 8
_BUILDING = Call, For, Splat, Tuple, Object
_ON_NUMBERS: dict[str, Callable[[Any, Any], object]] = {
    "+": ARITHMETIC.add,
    "-": ARITHMETIC.subtract,
    "*": ARITHMETIC.multiply,
    "/": ARITHMETIC.divide,
    "%": ARITHMETIC.remainder,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Context(Protocol):
    """What an expression can reach beyond itself."""

    def lookup(self, name: str, span: Span) -> Value:
        """A name that starts a reference, such as `var` or a type of resource."""

    def function(self, name: str) -> functions.Function | None:
        """A function that needs more than its arguments."""


class Evaluator(Struct, frozen=True):
    context: Context | None = None
    names: Mapping[str, Value] = field(default_factory=dict)

    def with_names(self, names: Mapping[str, Value]) -> Evaluator:
        budget.skim(len(self.names))
        return Evaluator(self.context, {**self.names, **names})

    def evaluate(self, expression: Expression) -> Value:
        """Raises `InvalidError` where Terraform would fail, and `InputError` past a limit."""
        if self.names and isinstance(expression, _BUILDING) and self._is_fixed(expression):
            outer = Evaluator(self.context)
            return budget.once((self.context, id(expression)), lambda: outer.evaluate(expression))
        try:
            budget.spend()
            match expression:
                case Constant():
                    return expression.value
                case Name():
                    return self.name(expression)
                case Index():
                    collection = self.evaluate(expression.collection)
                    key = self.evaluate(expression.key)
                    if type(expression.key) is not Constant:
                        budget.note_test("lookup", (collection, key), expression.span)
                    return index(collection, key, expression.span)
                case Tuple():
                    return series(list(map(self.evaluate, expression.items)), expression.span)
                case Object():
                    return table([self.member(*pair) for pair in expression.pairs], expression.span)
                case Call():
                    return self.call(expression)
                case StringTemplate():
                    return concatenate(items(self.evaluate(expression.parts)), expression.span)
                case Conditional():
                    return self.conditional(expression)
                case Operation():
                    return self.operation(expression)
                case For():
                    return self.loop(expression)
                case Splat():
                    return self.splat(expression)
                case _:
                    assert_never(expression)
        except UnknownError as stop:
            return self._undetermined(expression, stop.unknown)
        except ArithmeticError:
            return UnknownValue("a number is out of range", expression.span)
        except InputError as error:
            error.span = error.span or expression.span
            raise

    def _is_fixed(self, expression: Expression) -> bool:
        """It is the same for each instance, or each turn of a loop."""
        # Keeping the expression keeps its `id` from being used again.
        _, used = budget.once(id(expression), lambda: (expression, set(names_in(expression))))
        return used.isdisjoint(self.names)

    def _undetermined(self, expression: Expression, cause: UnknownValue) -> UnknownValue:
        """Works out what it can of each part, so that the result shows any change in one."""
        bound = expression.names if isinstance(expression, For) else ()
        bound = (SPLAT_ITEM,) if isinstance(expression, Splat) else bound
        first, *others = parts_of(expression)
        inner = self.with_names({name: replace(_ITEM, expression=name) for name in bound})
        values = self.attempt(first), *map(inner.attempt, others)
        operands = [value or wrap(None, expression.span) for value in values]
        name = expression.function if isinstance(expression, Call) else type(expression).__name__
        pattern = call_pattern(name.lower(), len(operands))
        found = derived_unknown(
            cause, INDEX if isinstance(expression, Index) else pattern, *operands
        )
        element = values[0].element if isinstance(values[0], UnknownValue) else None
        if element and isinstance(expression, For) and not expression.groups:
            element = inner.with_names({bound[-1]: element}).attempt(expression.value)
            return replace(found, element=element)
        return found

    def attempt(self, expression: Expression) -> Value | None:
        try:
            return self.evaluate(expression)
        except InvalidError:
            return None

    def name(self, expression: Name) -> Value:
        if expression.name in self.names:
            return self.names[expression.name]
        if self.context is None:
            raise InvalidError(f"{quoted(expression.name)} cannot be used here")
        return self.context.lookup(expression.name, expression.span)

    def member(self, key: Expression, value: Expression) -> Member:
        return Member(string(self.evaluate(key)), key.span, self.evaluate(value))

    def call(self, call: Call) -> Value:
        name = call.function.removeprefix("core::")
        if name in ("try", "can"):
            return self.first_valid(call, name)
        arguments = list(map(self.evaluate, call.arguments))
        if call.expands_last:
            arguments += items(arguments.pop())
        if name in _TESTING:
            budget.note_test(name, arguments, call.span)
        own = self.context.function(name) if self.context else None
        return functions.call(name, arguments, call.span, own)

    def first_valid(self, call: Call, name: str) -> Value:
        for at, argument in enumerate(call.arguments):
            if (value := self.attempt(argument)) is None:
                continue
            if name == "try":
                return self._tried(value, call.arguments[at + 1 :])
            unknown = next((each for each in unknowns_in(value) if not each.is_filled), None)
            return derived_unknown(unknown, "can({})", value) if unknown else wrap(True, call.span)
        if name == "can":
            return wrap(False, call.span)
        raise InvalidError("every argument of `try` fails")

    def _tried(self, value: Value, fallbacks: Sequence[Expression]) -> Value:
        """An unknown value may still fail, and so it depends on those after it."""
        if not isinstance(value, UnknownValue) or value.is_filled or value.is_single:
            return value
        operands = [value, *filter(None, map(self.attempt, fallbacks))]
        return replace(value, expression=spelled_as(call_pattern("try", len(operands)), *operands))

    def conditional(self, expression: Conditional) -> Value:
        condition = self.evaluate(expression.condition)
        arms = expression.then, expression.otherwise
        if isinstance(condition, UnknownValue):
            return _either(condition, list(filter(None, map(self.attempt, arms))))
        taken, other = arms if boolean(condition) else arms[::-1]
        value = self.evaluate(taken)
        # The other arm counts for its type alone: `true ? 1 : "a"` is `"1"`.
        if isinstance(value, UnknownValue) or not (rival := self.attempt(other)):
            return value
        return _in_one_type([value, rival])[0]

    def operation(self, expression: Operation) -> Value:
        sign, span = expression.operator, expression.span
        if sign in ("&&", "||"):
            return self.logical(expression, deciding=sign == "||")
        left, *rest = map(self.evaluate, expression.operands)
        try:
            if not rest:
                return wrap(
                    not boolean(left) if sign == "!" else ARITHMETIC.minus(number(left)), span
                )
            if sign[0] in "=!<>":
                budget.note_test(sign, (left, *rest), span)
            if sign in ("==", "!="):
                return wrap(are_equal(left, *rest) == (sign == "=="), span)
            return wrap(_ON_NUMBERS[sign](number(left), number(*rest)), span)
        except UnknownError as stop:
            pattern = f"({{}} {sign} {{}})" if rest else sign + "{}"
            return derived_unknown(stop.unknown, pattern, left, *rest)

    def logical(self, expression: Operation, deciding: bool) -> Value:
        unknowns = []
        for operand in expression.operands:
            value = self.evaluate(operand)
            if isinstance(value, UnknownValue):
                unknowns.append(value)
            elif boolean(value) == deciding:
                return wrap(deciding, expression.span)
        if not unknowns:
            return wrap(not deciding, expression.span)
        pattern = f" {expression.operator} ".join(["{}"] * len(unknowns))
        return derived_unknown(unknowns[0], f"({pattern})", *unknowns)

    def loop(self, loop: For) -> Value:
        made: list[tuple[Value, Value]] = []
        doubts: list[UnknownValue] = []
        listed = pairs(self.evaluate(loop.collection))
        budget.spend(len(listed))
        for pair in listed:
            inner = self.with_names(dict(zip(loop.names[::-1], pair[::-1], strict=False)))
            condition = inner.evaluate(loop.condition) if loop.condition else None
            if isinstance(condition, UnknownValue):
                doubts.append(condition)
            elif condition and not boolean(condition):
                continue
            try:
                key = inner.evaluate(loop.key) if loop.key else pair[0]
                made.append((key, inner.evaluate(loop.value)))
            except InvalidError:
                if not isinstance(condition, UnknownValue):
                    raise
        return _collected(loop, made, doubts)

    def splat(self, splat: Splat) -> Value:
        def each(item: Value) -> Value:
            return self.with_names({SPLAT_ITEM: item}).evaluate(splat.each)

        collection = self.evaluate(splat.collection)
        if isinstance(collection, Series):
            kind = collection.kind
            results = [each(item) for item in items(collection)]
            return series(results, splat.span, "tuple" if kind == "tuple" else "list")
        if isinstance(collection, UnknownValue) and not collection.is_single:
            return each(derived_unknown(collection, "{}[*]", collection))
        return series([] if is_null(collection) else [each(collection)], splat.span)


def index(collection: Value, key: Value, span: Span) -> Value:
    if isinstance(collection, UnknownValue):
        if isinstance(collection, Lazy) and not isinstance(key, UnknownValue):
            return collection.attribute(string(key), span)
        is_name = not isinstance(key, UnknownValue) and string(key).replace("-", "_").isidentifier()
        pattern = f"{{}}.{string(key)}" if is_name else INDEX
        found = derived_unknown(collection, pattern, collection, key)
        is_labelled = is_name and collection.label
        return replace(found, label=pattern.format(collection.label)) if is_labelled else found
    if isinstance(collection, Table):
        if (member := collection.members.get(string(key))) is None:
            raise InvalidError(f"there is no key {quoted(string(key))}")
        return member.value
    if not isinstance(collection, Series) or collection.kind == "set":
        mismatch(collection, "a list or map")
    if not 0 <= (position := integer(key)) < len(collection.items):
        raise InvalidError(f"there is no item {quoted(string(key))}")
    return collection.items[position]


def pairs(collection: Value) -> list[tuple[Value, Value]]:
    """The keys and values that `for` goes through."""
    if not isinstance(collection, Series):
        return [(wrap(each.key, each.key_span), each.value) for each in members(collection)]
    if collection.kind == "set":
        return [(item, item) for item in items(collection)]
    return [(wrap(at, item.span), item) for at, item in enumerate(collection.items)]


def _collected(loop: For, made: list[tuple[Value, Value]], doubts: list[UnknownValue]) -> Value:
    doubts = [*doubts, *(key for key, _ in made if loop.key and isinstance(key, UnknownValue))]
    if doubts:
        tested, kept = series(doubts, loop.span), wrap(made, loop.span)
        expression = spelled_as("for({} if {})", kept, tested)
        unknown = doubts[0].reason, doubts[0].span, awaited(doubts), expression
        is_object = loop.key and not loop.groups
        return Candidates(*unknown, pairs=made) if is_object else UnknownValue(*unknown)
    if loop.key is None:
        return series([value for _, value in made], loop.span)
    groups: dict[str, list[Value]] = {}
    for key, value in made:
        groups.setdefault(string(key), []).append(value)
    if loop.groups:
        return wrap(groups, loop.span)
    if len(groups) < len(made):
        raise InvalidError("two items of `for` give the same key")
    return table([Member(string(key), key.span, value) for key, value in made], loop.span)


def _in_one_type(values: Sequence[Value]) -> Sequence[Value]:
    def unified() -> Sequence[Value]:
        try:
            return unify(values)
        except InvalidError:
            return values

    is_large = sum(map(size_of, values)) >= budget.LARGE
    return budget.once(("unify", *values), unified) if is_large else unified()


def _either(condition: UnknownValue, arms: Sequence[Value]) -> UnknownValue:
    pattern = f"({{}} ? {' : '.join(['{}'] * len(arms))})"
    unknown = derived_unknown(condition, pattern, condition, *arms)
    arms = [one for arm in arms for one in (arm.arms if isinstance(arm, Either) else [arm])]
    if not 1 < len(arms) <= _MOST_ARMS:
        return unknown
    described = unknown.reason, unknown.span, unknown.variables, unknown.expression
    return Either(*described, arms=_in_one_type(arms))
