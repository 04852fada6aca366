"""Evaluate CloudFormation's intrinsic functions, as far as a template alone decides them."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from msgspec.structs import replace

from snsfilter.base import secrets
from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sources.budget import NodeBudget
from snsfilter.sources.cloudformation.conditions import ANY_OTHER, AnyOther, Bindings, Conditions
from snsfilter.sources.cloudformation.samconfig import DeployTarget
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
    outline,
    text_of,
    unknowns_in,
)
from snsfilter.sources.parameters import parameter_text
from snsfilter.sources.resources import By, Kind, Reference, shared_value

_SUBSTITUTION = re.compile(r"\$\{([^{}]*)\}")
_DYNAMIC_REFERENCE = re.compile(r"(\{\{resolve:[^{}]*\}\})")
_HOLE = "\0"
_CHOICES_IN_A_STRING = 5
_LEADING_ZERO = re.compile(r"0[0-9]+")
_REF_GIVES: dict[str, str] = {Kind.TOPIC: "Arn", Kind.QUEUE: "Url", Kind.KEY: "Id"}
_ATTRIBUTES = {
    "TopicArn": "Arn",
    "QueueUrl": "Url",
    "KeyId": "Id",
    "TopicName": "Name",
    "QueueName": "Name",
}


def function_call(node: Node | None) -> tuple[str, Node] | None:
    """The name and argument, if the node calls a function. `Fn::Transform` may have siblings."""
    fields = fields_of(node)
    for key, argument in fields.items():
        if key.startswith("Fn::") or (key == "Ref" and len(fields) == 1):
            return key, argument
    return None


class TemplateView(Protocol):
    """What the evaluator needs to know of the template's resources."""

    prefix: str
    is_nested: bool
    target: DeployTarget

    def type_of(self, logical_id: str) -> str | None: ...
    def output(self, stack: str, name: str) -> Node | None: ...


class Intrinsics:
    """`bound` gives names their values within a loop, a `Fn::Sub` or one arm of a condition."""

    def __init__(
        self,
        template: Node,
        given: Mapping[str, str],
        assigned: Mapping[str, str],
        scope: TemplateView,
    ) -> None:
        self.given = given
        self.assigned = assigned
        self.passed = scope.target.parameters
        self._scope = scope
        self.parameters = fields_of(child(template, "Parameters"))
        self.mappings = child(template, "Mappings")
        self.budget = NodeBudget()
        self.conditions = Conditions(template, self.value, self.budget, scope.prefix)

    def current(self, parameter: str) -> str | None:
        """Its value, if it has one."""
        value = self._reference(parameter, Span(""), {})
        return ANY_OTHER if isinstance(value, AnyOther) else parameter_text(value)

    def hide_secrets(self) -> None:
        for name, declaration in self.parameters.items():
            if _is_secret(declaration):
                value = self._reference(name, declaration.span, {})
                written = parameter_text(child(declaration, "Default"))
                secrets.hide([written, *map(text_of, items_of(value) or [value])])

    def hide_compared(self, values: Mapping[str, Iterable[str]]) -> None:
        """What a secret is compared with would name an environment."""
        for name in (name for name in values if _is_secret(self.parameters.get(name))):
            secrets.hide([each for each in values[name] if each != ANY_OTHER])

    def resource(self, logical_id: str, attribute: str, span: Span) -> Reference:
        """`Ref` gives an ARN, a URL or a name, and `Fn::GetAtt` whichever it asks for."""
        address = self._scope.prefix + logical_id
        spelled = address if attribute == "Ref" else f"{address}.{attribute}"
        type_name = self._scope.type_of(logical_id) or ""
        if attribute == "Ref":
            attribute = _REF_GIVES.get(type_name, "Name")
        return Reference(
            f"{quoted(spelled)} is known only at deploy time",
            span,
            (logical_id,) if spelled == address else (),
            spelled,
            by=By.ADDRESS,
            name=address,
            attribute=_ATTRIBUTES.get(attribute, attribute),
            type_name=type_name,
        )

    def _attribute(self, path: str, span: Span) -> Node:
        logical_id, _, attribute = path.partition(".")
        if attribute.startswith("Outputs."):
            if found := self._scope.output(logical_id, attribute.removeprefix("Outputs.")):
                return found
        elif attribute in _ATTRIBUTES or attribute == "Arn":
            return self.resource(logical_id, attribute, span)
        return Unknown(f"{quoted(path)} is known only at deploy time", span, (), path)

    def value(self, node: Node, bound: Bindings) -> Node:
        with self.budget.evaluating(node):
            match node:
                case Scalar():
                    return _without_dynamic_references(_retyped(node))
                case Entries() if call := function_call(node):
                    result = self._call(*call, node.span, bound)
                    self.budget.spend(result)
                    return result
                case Items():
                    return Items([self.value(item, bound) for item in node.items], node.span)
                case Entries():
                    entries = [replace(e, value=self.value(e.value, bound)) for e in node.entries]
                    return Entries(entries, node.span)
            return node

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
        arguments = evaluated.items if isinstance(evaluated, Items) else [evaluated]
        return _over_arms(arguments, lambda arms: self._apply(name, arms, span))

    def _apply(self, name: str, arguments: Sequence[Node], span: Span) -> Node:
        """A function of arguments that are already evaluated."""
        texts = [text_of(argument) for argument in arguments]
        match name, texts, arguments:
            case ("Fn::GetAtt", [str(), *_], _) if None not in texts:
                return self._attribute(".".join(filter(None, texts)), span)
            case "Fn::ImportValue", [str(export)], _:
                return shared_value(export, f"the import {quoted(export)}", span)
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
        why = next(unknown, Unknown(f"{quoted(name)} is known only at deploy time", span))
        spelled = ", ".join(map(outline, arguments))
        if name == "Fn::FindInMap" and texts:  # Any of its entries may be the one.
            spelled += outline(child(self.mappings, texts[0]) if texts[0] else self.mappings)
        spelled = spelled if name == "Fn::ImportValue" else f"{name}({spelled})"
        return Unknown(why.reason, why.span, why.variables, spelled)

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
        value = bound[name] if name in bound else self._unbound(name, declaration, span)
        if value == ANY_OTHER:
            reason = f"{quoted(name)} has a value that the template does not name"
            return AnyOther(reason, span, (name,), name)
        is_list = declaration and "List" in (text_of(child(declaration, "Type")) or "")
        if not isinstance(value, str):
            is_passed = is_list and name not in bound
            return _over_arms([value], lambda arms: _as_list(arms[0])) if is_passed else value
        if is_list:
            return self._items([item.strip() for item in value.split(",")], span)
        return self._string([value], span)

    def _unbound(self, name: str, declaration: Node | None, span: Span) -> Node | str:
        passed = self.passed.get(name) if declaration else None
        # What a parent passes is settled, whatever the user gives another parameter of that name.
        is_settled = self._scope.is_nested and passed and not any(unknowns_in(passed))
        if not is_settled and (text := self.given.get(name, self.assigned.get(name))) is not None:
            return text
        if declaration is None:
            target = self._scope.target
            if text := {"AWS::StackName": target.stack_name, "AWS::Region": target.region}.get(
                name
            ):
                return text
            if name.startswith("AWS::"):
                return Unknown(f"{quoted(name)} is known only at deploy time", span, (name,), name)
            return self._attribute(name, span) if "." in name else self.resource(name, "Ref", span)
        value = passed or child(declaration, "Default")
        if value and any(unknowns_in(value)):
            return value
        if (text := parameter_text(value)) is None:
            return Unknown(f"parameter {quoted(name)} has no value", span, (name,), name)
        if (text_of(child(declaration, "Type")) or "").startswith("AWS::SSM::Parameter::Value"):
            # Its text is only the name to look its value up by.
            stored = shared_value(f"ssm:{text}", f"parameter {quoted(name)}", span, (name,))
            return replace(stored, reason=f"parameter {quoted(name)} has no value", label=name)
        if isinstance(value, Scalar) and not passed and _LEADING_ZERO.fullmatch(text):
            number = _retyped(value)
            if isinstance(number, Scalar) and number.spelling:
                return Scalar(_as_java_prints(number.value), value.span, text)
        return text


def _is_secret(parameter: Node | None) -> bool:
    return (text_of(child(parameter, "NoEcho")) or "").lower() == "true"


def _retyped(node: Scalar) -> Scalar:
    """CloudFormation reads digits after a zero as a float, unless they can be octal."""
    if node.is_bare_number:
        return Scalar(float(str(node.value)), node.span, str(node.value))
    return node


def _as_java_prints(number: object) -> str:
    if not isinstance(number, float) or number < 1e7:
        return str(number)
    digits = str(int(number))
    return f"{digits[0]}.{digits[1:].rstrip('0') or 0}E{len(digits) - 1}"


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
    if isinstance(node, Text):
        return _without_partly_known_references(node)
    if not (
        isinstance(node, Scalar) and isinstance(node.value, str) and "{{resolve:" in node.value
    ):
        return node
    pieces = (
        _dynamic_reference(piece, node.span) if i % 2 else piece
        for i, piece in enumerate(_DYNAMIC_REFERENCE.split(node.value))
    )
    return concatenate(pieces, node.span)


def _without_partly_known_references(text: Text) -> Node:
    """As in `{{resolve:ssm:/${Stage}/url}}`."""
    marked = "".join(part if isinstance(part, str) else _HOLE for part in text.parts)
    holes = deque(unknowns_in(text))
    if "{{resolve:" not in marked or marked.count(_HOLE) != len(holes):
        return text
    pieces: list[Node] = []
    for index, piece in enumerate(_DYNAMIC_REFERENCE.split(marked)):
        first, *others = piece.split(_HOLE)
        parts = [first, *(part for each in others for part in (holes.popleft(), each))]
        string = concatenate(parts, text.span)
        if index % 2:
            string = _whole(string) if others else _dynamic_reference(piece, text.span)
        pieces.append(string)
    return concatenate(pieces, text.span)


def _whole(node: Node) -> Unknown:
    """For a value that is not the text that spells it."""
    spelled = outline(node)
    variables = tuple(name for each in unknowns_in(node) for name in each.variables)
    return Unknown(f"{quoted(spelled)} is known only at deploy time", node.span, variables, spelled)


def _as_list(node: Node) -> Node:
    """Commas may part what is not known of it, unless it is one resource's attribute."""
    if isinstance(node, Reference) and node.by is By.SHARED_NAME:
        return Unknown(node.reason, node.span, node.variables, node.expression)
    return _whole(node) if isinstance(node, Text) else node


def _dynamic_reference(text: str, span: Span) -> Unknown:
    if stored := re.fullmatch(r"\{\{resolve:(ssm:[^:]+)(:\d+)?\}\}", text):
        value = shared_value(stored[1], quoted(text), span)
        return replace(value, label=text, expression=stored[1] + (stored[2] or ""))
    return Unknown(f"{quoted(text)} is known only at deploy time", span, (), text)
