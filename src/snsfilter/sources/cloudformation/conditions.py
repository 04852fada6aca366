"""Decide a template's conditions, and work out which of them can hold together."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown, merge_unknowns
from snsfilter.sources.budget import NodeBudget
from snsfilter.sources.documents.nodes import (
    Choice,
    Node,
    Scalar,
    child,
    fields_of,
    items_of,
    outline,
    text_of,
    to_python,
    unknowns_in,
)
from snsfilter.sources.parameters import parameter_text
from snsfilter.sources.probe import PROBE, values_fitting

Bindings = Mapping[str, Node | str]

ANY_OTHER = "\0"
"""Stands for any value of a parameter that the template does not compare it to."""

_OPPOSITES = {"true": "false", "false": "true", "yes": "no", "no": "yes"}
_SUBSTITUTED = re.compile(r"\$\{([\w:]+)\}")


class AnyOther(Unknown, frozen=True):
    """It is known only to differ from every constant."""


class Conditions:
    def __init__(
        self,
        template: Node,
        evaluate: Callable[[Node, Bindings], Node],
        budget: NodeBudget,
        prefix: str,
    ) -> None:
        self._written = fields_of(child(template, "Conditions"))
        self._parameters = fields_of(child(template, "Parameters"))
        self._mappings = child(template, "Mappings")
        self._prefix = prefix
        self._outcomes: dict[str, bool | Unknown] = {}
        self._evaluate = evaluate
        self._budget = budget
        self._cases: dict[str, dict[str, bool]] = {}

    def holds(self, name: str, span: Span, bound: Bindings) -> bool | Unknown:
        if name not in self._written:
            return Unknown(f"condition {quoted(name)} is not declared", span, (), name)
        if bound:
            return self._test(self._written[name], bound)
        if name not in self._outcomes:
            self._outcomes[name] = self._test(self._written[name], {})
        return self._outcomes[name]

    def choice(self, name: str, then: Node, otherwise: Node, span: Span, bound: Bindings) -> Choice:
        holds = self.holds(name, span, bound)
        arms = []
        for arm, wanted in ((then, True), (otherwise, False)):
            assumed = {} if holds is wanted else self.leading_to(wanted, name, span)
            arms.append(self._evaluate(arm, {**bound, **assumed}))
        if cases := self._cases_of(name, span):
            subject = f"parameter {self._prefix}{self.inputs[name][0]}"
            return Choice(subject, holds, arms[0], arms[1], span, tuple(cases.values()))
        match items_of(child(self._written.get(name), "Fn::Not")):
            case [negated] if opposite := text_of(child(negated, "Condition")):
                return Choice(self._prefix + opposite, holds, arms[0], arms[1], span, (False, True))
        return Choice(self._prefix + name, holds, arms[0], arms[1], span)

    def leading_to(self, wanted: bool, name: str, span: Span) -> Bindings:
        """Values that lead to an arm which the present ones do not lead to.

        The present ones would give false errors: an arm that runs only when a parameter is set
        must not be checked with its empty default.
        """
        leading = [value for value, holds in self._cases_of(name, span).items() if holds is wanted]
        is_decided = isinstance(self.holds(name, span, {}), bool)
        if leading and leading[0] != ANY_OTHER and (is_decided or len(leading) == 1):
            return {self.inputs[name][0]: leading[0]}
        where = f"where {quoted(name)} is {str(wanted).lower()}"
        return {
            each: Unknown(f"{quoted(each)} has no value {where}", span, (each,), each)
            for each in self.inputs.get(name, ())
        }

    def _cases_of(self, name: str, span: Span) -> dict[str, bool]:
        """For a condition on one parameter, whether it holds for each value that matters."""
        if name not in self._cases:
            inputs = self.inputs.get(name, [])
            values = self.values.get(inputs[0], ()) if len(inputs) == 1 else ()
            results = {value: self.holds(name, span, {inputs[0]: value}) for value in values}
            is_split = set(results.values()) == {True, False}
            self._cases[name] = {v: holds is True for v, holds in results.items() if is_split}
        return self._cases[name]

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        """The parameters that each condition reads."""
        return {
            name: sorted({each for part in self._parts(name) for each in _referred_to(part)})
            for name in self._written
        }

    def allowed(self, parameter: str) -> list[str]:
        listed = items_of(child(self._parameters.get(parameter), "AllowedValues"))
        return [text for text in map(parameter_text, listed) if text is not None]

    @cached_property
    def values(self) -> dict[str, list[str]]:
        """For each parameter, its allowed values, or else those that conditions set it against."""
        compared: defaultdict[str, dict[str, None]] = defaultdict(dict)
        mapped: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for part in chain.from_iterable(map(self._parts, self._written)):
            if lookup := child(part, "Fn::FindInMap"):
                for name, keys in self.keys_of(lookup).items():
                    mapped[name] |= dict.fromkeys(keys)
            sides = items_of(pair := child(part, "Fn::Equals"))
            if not any(child(side, "Fn::FindInMap") for side in sides):
                for name in references_in(pair):
                    compared[name] |= dict.fromkeys(self._equalling(name, sides))
        return {
            name: self.allowed(name) or [*(mapped[name] or _with_another(list(compared[name])))]
            for name in chain.from_iterable(self.inputs.values())
        }

    def _equalling(self, name: str, sides: Sequence[Node]) -> list[str]:
        """The values of a parameter that make the sides equal, or else the constants there."""
        texts = [parameter_text(self._evaluate(side, {name: PROBE})) for side in sides]
        known = [text for text in texts if text is not None and PROBE not in text]
        fitting = [value for text in texts for value in values_fitting(text or "", known)]
        return fitting or list(_texts(sides))

    def keys_of(self, lookup: Node) -> dict[str, list[str]]:
        """The keys that `Fn::FindInMap` could find, for each parameter that is used as one."""
        found: dict[str, list[str]] = {}
        level = [self._mappings] if self._mappings else []
        for key in items_of(lookup)[:3]:
            entries = [pair for each in level for pair in fields_of(each).items()]
            for name in references_in(key):
                pattern = text_of(self._evaluate(key, {name: PROBE})) or ""
                found.setdefault(name, []).extend(values_fitting(pattern, (k for k, _ in entries)))
            level = [value for k, value in entries if text_of(key) in (k, None)]
        return found

    def _parts(self, name: str) -> Iterator[Node]:
        """Every node of a condition, and of those that it names."""
        waiting, seen = [self._written[name]], {name}
        while waiting:
            part = waiting.pop()
            self._budget.spend(part)
            yield part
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
                    return not result if isinstance(result, bool) else _derived("not", [result])
                case "Fn::And" | "Fn::Or", operands:
                    results = [self._test(operand, bound) for operand in operands]
                    decisive = function == "Fn::Or"
                    if decisive in results:
                        return decisive
                    undecided = [each for each in results if isinstance(each, Unknown)]
                    return _derived(function, undecided) if undecided else not decisive
            return Unknown("a condition cannot be read", test.span)


def _derived(function: str, operands: list[Unknown]) -> Unknown:
    spelled = f"{function}({', '.join(map(outline, operands))})"
    return replace(merge_unknowns(operands) or operands[0], expression=spelled)


def _texts(nodes: Iterable[Node]) -> Iterator[str]:
    return (parameter_text(node) or "" for node in nodes if isinstance(node, Scalar))


def _with_another(constants: list[str]) -> list[str]:
    if len(constants) == 1 and constants[0] in _OPPOSITES:
        return [*constants, _OPPOSITES[constants[0]]]
    return [*constants, ANY_OTHER] if constants else []


def references_in(node: Node | None) -> list[str]:
    """The names that `Ref` and `Fn::Sub` read, anywhere in it."""
    if isinstance(node, Scalar):
        return []
    inner = (
        name
        for each in (*items_of(node), *fields_of(node).values())
        for name in references_in(each)
    )
    return list(dict.fromkeys([*_referred_to(node), *inner]))


def _referred_to(node: Node | None) -> list[str]:
    if (name := text_of(child(node, "Ref"))) and name != "AWS::NoValue":
        return [name]
    template = child(node, "Fn::Sub")
    return _SUBSTITUTED.findall(text_of(next(iter(items_of(template)), template)) or "")


def _equal(left: Node, right: Node) -> bool | Unknown:
    if {type(left), type(right)} == {AnyOther, Scalar}:
        return False
    if unknown := merge_unknowns([*unknowns_in(left), *unknowns_in(right)]):
        return replace(unknown, expression=f"{outline(left)} == {outline(right)}")
    if text_of(left) is None:
        return bool(to_python(left) == to_python(right))
    # A default of `yes` and a constant of `yes` are equal, whatever YAML makes of them.
    return text_of(left) == text_of(right) or parameter_text(left) == parameter_text(right)
