"""Decide a template's conditions, and work out which of them can hold together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown, merge_unknowns
from snsfilter.sources.budget import Budget
from snsfilter.sources.documents.nodes import (
    Choice,
    Node,
    Scalar,
    child,
    fields_of,
    items_of,
    text_of,
    to_python,
    unknowns_in,
)
from snsfilter.sources.parameters import parameter_text

Bindings = Mapping[str, Node | str]

_ANY_OTHER_VALUE = "\0"


class Conditions:
    def __init__(
        self, template: Node, evaluate: Callable[[Node, Bindings], Node], budget: Budget
    ) -> None:
        self._written = fields_of(child(template, "Conditions"))
        self._parameters = fields_of(child(template, "Parameters"))
        self._evaluate = evaluate
        self._budget = budget
        self._cases: dict[str, dict[str, bool]] = {}

    def holds(self, name: str, span: Span, bound: Bindings) -> bool | Unknown:
        if name not in self._written:
            return Unknown(f"condition {quoted(name)} is not declared", span)
        return self._test(self._written[name], bound)

    def choice(self, name: str, then: Node, otherwise: Node, span: Span, bound: Bindings) -> Choice:
        holds = self.holds(name, span, bound)
        arms = []
        for arm, wanted in ((then, True), (otherwise, False)):
            assumed = {} if holds is wanted else self.leading_to(wanted, name, span)
            arms.append(self._evaluate(arm, {**bound, **assumed}))
        if cases := self._cases_of(name, span):
            subject = f"parameter {self._inputs[name][0]}"
            return Choice(subject, holds, arms[0], arms[1], span, tuple(cases.values()))
        match items_of(child(self._written.get(name), "Fn::Not")):
            case [negated] if opposite := text_of(child(negated, "Condition")):
                return Choice(opposite, holds, arms[0], arms[1], span, (False, True))
        return Choice(name, holds, arms[0], arms[1], span)

    def leading_to(self, wanted: bool, name: str, span: Span) -> Bindings:
        """Values that lead to an arm which the present ones do not lead to.

        The present ones would give false errors: an arm that runs only when a parameter is set
        must not be checked with its empty default.
        """
        leading = [value for value, holds in self._cases_of(name, span).items() if holds is wanted]
        is_decided = isinstance(self.holds(name, span, {}), bool)
        if leading and leading[0] != _ANY_OTHER_VALUE and (is_decided or len(leading) == 1):
            return {self._inputs[name][0]: leading[0]}
        where = f"where {quoted(name)} is {str(wanted).lower()}"
        return {
            each: Unknown(f"{quoted(each)} has no value {where}", span, (each,))
            for each in self._inputs.get(name, ())
        }

    def _cases_of(self, name: str, span: Span) -> dict[str, bool]:
        """For a condition on one parameter, whether it holds for each value that matters."""
        if name not in self._cases:
            inputs = self._inputs.get(name, [])
            values = self._values[inputs[0]] if len(inputs) == 1 else ()
            results = {value: self.holds(name, span, {inputs[0]: value}) for value in values}
            is_split = set(results.values()) == {True, False}
            self._cases[name] = {v: holds is True for v, holds in results.items() if is_split}
        return self._cases[name]

    @cached_property
    def _inputs(self) -> dict[str, list[str]]:
        """The parameters that each condition reads."""
        return {name: sorted(set(_texts(self._arguments("Ref", name)))) for name in self._written}

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        """For each parameter, its allowed values, or else those that it is compared to."""
        compared: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for name, inputs in self._inputs.items():
            if len(inputs) == 1:
                pairs = map(items_of, self._arguments("Fn::Equals", name))
                compared[inputs[0]] |= dict.fromkeys(_texts(chain.from_iterable(pairs)))
        return {
            name: list(_texts(items_of(child(self._parameters.get(name), "AllowedValues"))))
            or [*constants, _ANY_OTHER_VALUE]
            for name, constants in compared.items()
        }

    def _arguments(self, function: str, name: str) -> Iterator[Node]:
        """Of every call of a function, in a condition and in those that it names."""
        waiting, seen = [self._written[name]], {name}
        while waiting:
            part = waiting.pop()
            self._budget.spend(part)
            if argument := child(part, function):
                yield argument
            waiting += [*items_of(part), *fields_of(part).values()]
            other = text_of(child(part, "Condition"))
            if other is not None and other in self._written and other not in seen:
                seen.add(other)
                waiting.append(self._written[other])

    def _test(self, test: Node, bound: Bindings) -> bool | Unknown:
        with self._budget.evaluating(test):
            if isinstance(test, Scalar) and isinstance(test.value, bool):
                return test.value
            function, argument = next(iter(fields_of(test).items()), ("", test))
            match function, items_of(argument):
                case "Condition", _:
                    return self.holds(text_of(argument) or "", test.span, bound)
                case "Fn::Equals", [left, right]:
                    return _equal(self._evaluate(left, bound), self._evaluate(right, bound))
                case "Fn::Not", [operand]:
                    result = self._test(operand, bound)
                    return not result if isinstance(result, bool) else result
                case "Fn::And" | "Fn::Or", operands:
                    results = [self._test(operand, bound) for operand in operands]
                    decisive = function == "Fn::Or"
                    if decisive in results:
                        return decisive
                    return (
                        merge_unknowns(r for r in results if isinstance(r, Unknown)) or not decisive
                    )
            return Unknown("a condition cannot be read", test.span)


def _texts(nodes: Iterable[Node]) -> Iterator[str]:
    return (text_of(node) or "" for node in nodes if isinstance(node, Scalar))


def _equal(left: Node, right: Node) -> bool | Unknown:
    if unknown := merge_unknowns([*unknowns_in(left), *unknowns_in(right)]):
        return unknown
    if text_of(left) is None:
        return bool(to_python(left) == to_python(right))
    # A default of `yes` and a constant of `yes` are equal, whatever YAML makes of them.
    return text_of(left) == text_of(right) or parameter_text(left) == parameter_text(right)
