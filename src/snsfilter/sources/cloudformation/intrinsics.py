"""Evaluate CloudFormation's intrinsic functions, as far as a template alone decides them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sources.budget import Budget
from snsfilter.sources.cloudformation.conditions import Bindings, Conditions
from snsfilter.sources.documents.nodes import (
    Choice,
    Encoded,
    Entries,
    Items,
    Node,
    Omitted,
    Scalar,
    Text,
    child,
    chosen_arm,
    concatenate,
    fields_of,
    items_of,
    text_of,
    unknowns_in,
)
from snsfilter.sources.parameters import parameter_text

_SUBSTITUTION = re.compile(r"\$\{([^{}]*)\}")
_DYNAMIC_REFERENCE = re.compile(r"(\{\{resolve:[^{}]*\}\})")
_CHOICES_IN_A_STRING = 5


def function_call(node: Node | None) -> tuple[str, Node] | None:
    """The name and argument, if the node calls a function. `Fn::Transform` may have siblings."""
    fields = fields_of(node)
    for key, argument in fields.items():
        if key.startswith("Fn::") or (key == "Ref" and len(fields) == 1):
            return key, argument
    return None


class Evaluator:
    """`bound` gives names their values within a loop, a `Fn::Sub` or one arm of a condition."""

    def __init__(self, template: Node, given: Mapping[str, str]) -> None:
        self.given = given
        self.parameters = fields_of(child(template, "Parameters"))
        self.mappings = child(template, "Mappings")
        self.budget = Budget()
        self.conditions = Conditions(template, self.value, self.budget)

    def value(self, node: Node, bound: Bindings) -> Node:
        with self.budget.evaluating(node):
            if call := function_call(node):
                result = self._call(*call, node.span, bound)
                self.budget.spend(result)
                return result
            match node:
                case Items():
                    return Items([self.value(item, bound) for item in node.items], node.span)
                case Entries():
                    entries = [replace(e, value=self.value(e.value, bound)) for e in node.entries]
                    return Entries(entries, node.span)
            return _without_dynamic_references(node)

    def _call(self, name: str, argument: Node, span: Span, bound: Bindings) -> Node:
        match name, items_of(argument):
            case "Fn::If", [condition, then, otherwise]:
                return self.conditions.choice(
                    text_of(condition) or "", then, otherwise, span, bound
                )
            case "Fn::Sub", [template, names]:
                values = {key: self.value(value, bound) for key, value in fields_of(names).items()}
                return self._substitute(template, {**bound, **values})
            case "Fn::Sub", []:
                return self._substitute(argument, bound)
            case "Fn::ToJsonString", _:
                return Encoded(self.value(argument, bound), span)
        evaluated = self.value(argument, bound)
        if name == "Ref" and (target := text_of(evaluated)) is not None:
            return self._reference(target, span, bound)
        return _over_arms(items_of(evaluated), lambda arms: self._apply(name, arms, span))

    def _apply(self, name: str, arguments: Sequence[Node], span: Span) -> Node:
        """A function of arguments that are already evaluated."""
        texts = [text_of(argument) for argument in arguments]
        match name, texts, arguments:
            case "Fn::Join", [str(separator), _], [_, Items() as pieces]:
                return _over_arms(pieces.items, lambda arms: self._join(separator, arms, span))
            case "Fn::Split", [str(separator), str(text)], _ if separator:
                return self._items(text.split(separator), span)
            case "Fn::Select", [str(index), _], [_, Items() as choices]:
                if found := [item for i, item in enumerate(choices.items) if str(i) == index]:
                    return found[0]
                return Unknown(f"`Fn::Select` has no item {quoted(index)}", span)
            case "Fn::FindInMap", [str(mapping), str(first), str(second), *_], _:
                if found_value := child(self.mappings, mapping, first, second):
                    return self.value(found_value, {})
                missing = Unknown(f"{quoted(f'{mapping}.{first}.{second}')} is not mapped", span)
                return child(arguments[-1], "DefaultValue") or missing
        unknown = (each for argument in arguments for each in unknowns_in(argument))
        return next(unknown, Unknown(f"{quoted(name)} is known only at deploy time", span))

    def _join(self, separator: str, pieces: Sequence[Node], span: Span) -> Node:
        kept = [piece for piece in pieces if not isinstance(chosen_arm(piece), Omitted)]
        return self._string([part for piece in kept for part in (separator, piece)][1:], span)

    def _string(self, pieces: Sequence[Node | str], span: Span) -> Node:
        string = _without_dynamic_references(concatenate(pieces, span))
        self.budget.spend(string)
        return string

    def _items(self, texts: Sequence[str], span: Span) -> Items:
        return Items([self._string([text], span) for text in texts], span)

    def _substitute(self, template: Node, bound: Bindings) -> Node:
        span = template.span
        if isinstance(template, Text):
            parts = template.parts
        elif (text := text_of(template)) is not None:
            parts = (text,)
        else:
            return Unknown("`Fn::Sub` is not given a string", span)
        pieces: list[Node] = []
        for part in parts:
            if isinstance(part, Unknown):
                pieces.append(part)
                continue
            for index, piece in enumerate(_SUBSTITUTION.split(part)):
                if index % 2 and not piece.startswith("!"):
                    pieces.append(self._reference(piece.strip(), span, bound))
                else:
                    pieces.append(Scalar(f"${{{piece[1:]}}}" if index % 2 else piece, span))
                self.budget.spend(pieces[-1])
        return _over_arms(pieces, lambda arms: self._string(arms, span))

    def _reference(self, name: str, span: Span, bound: Bindings) -> Node:
        if name == "AWS::NoValue":
            return Omitted(span)
        declaration = self.parameters.get(name)
        kind = text_of(child(declaration, "Type")) or ""
        text = self.given.get(name)
        if name in bound:
            if not isinstance(binding := bound[name], str):
                return binding
            text = binding
        elif text is None and not kind.startswith("AWS::SSM::Parameter::Value"):
            # The default of such a parameter is only the name to look its value up by.
            text = parameter_text(child(declaration, "Default"))
        if text is None:
            if declaration:
                return Unknown(f"parameter {quoted(name)} has no value", span, (name,))
            return Unknown(f"{quoted(name)} is known only at deploy time", span, (name,))
        if "List" in kind:
            return self._items([item.strip() for item in text.split(",")], span)
        return self._string([text], span)


def _over_arms(
    nodes: Sequence[Node],
    build: Callable[[Sequence[Node]], Node],
    room: int = _CHOICES_IN_A_STRING,
) -> Node:
    """Build from each arm of the choices among `nodes`, which doubles the work for each one."""
    for index, choice in enumerate(nodes if room else ()):
        if isinstance(choice, Choice):
            then, otherwise = (
                _over_arms([*nodes[:index], arm, *nodes[index + 1 :]], build, room - 1)
                for arm in (choice.then, choice.otherwise)
            )
            return replace(choice, then=then, otherwise=otherwise)
    return build(nodes)


def _without_dynamic_references(node: Node) -> Node:
    if not (
        isinstance(node, Scalar) and isinstance(node.value, str) and "{{resolve:" in node.value
    ):
        return node
    pieces = (
        Unknown(f"{quoted(piece)} is known only at deploy time", node.span) if i % 2 else piece
        for i, piece in enumerate(_DYNAMIC_REFERENCE.split(node.value))
    )
    return concatenate(pieces, node.span)
