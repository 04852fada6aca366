"""Read expressions in Terraform's native syntax from their trees."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.nodes import MAX_DEPTH
from snsfilter.sources.terraform import budget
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
    Tuple,
    constant,
)
from snsfilter.sources.terraform.parsing import Excerpt, Parsed, significant
from snsfilter.sources.terraform.templates import TemplateReader
from snsfilter.sources.terraform.values import InvalidError, decimal

_WRAPPERS = ("literal_value", "collection_value", "template_expr", "operation", "for_expr")
_GROUPS_OF_STEPS = ("splat", "full_splat", "attr_splat", "index")
_KEYWORDS = {"true": True, "false": False, "null": None}
_PLAIN_STRING = re.compile(r'"[^"\\$%\n]*"')
_PLAIN_REFERENCE = re.compile(r"(?!true|false|null)[a-z]\w*(\.[a-zA-Z_][\w-]*)+", re.ASCII)
_END_OF_TEMPLATE = "SNSFILTER_END_OF_TEMPLATE"


def read_expression(excerpt: Excerpt) -> Expression:
    if _PLAIN_STRING.fullmatch(excerpt.text):
        return constant(excerpt.text[1:-1], excerpt.span)
    if _PLAIN_REFERENCE.fullmatch(excerpt.text):
        return _plain_reference(excerpt)
    parsed = Parsed(excerpt, "_=")
    return _Reader(parsed).expression(_only_value(parsed))


def _plain_reference(excerpt: Excerpt) -> Expression:
    """Most arguments are one, and the parser takes several times as long."""
    first, *keys = excerpt.text.split(".")
    budget.spend(1 + len(keys))
    start, locate = excerpt.offset, excerpt.locate
    end = start + len(first)
    result: Expression = Name(first, locate(start, end))
    for key in keys:
        dot, end = end, end + 1 + len(key)
        result = Index(result, constant(key, locate(dot, end)), locate(start, end))
    return result


def read_template(excerpt: Excerpt) -> Expression:
    """Text with `${...}` and `%{...}` in it, as in a template file or a `.tf.json` string."""
    if "${" not in excerpt.text and "%{" not in excerpt.text:
        return constant(excerpt.text, excerpt.span)
    before, after = f"_=<<{_END_OF_TEMPLATE}\n", f"\n{_END_OF_TEMPLATE}\n"
    parsed = Parsed(excerpt, before, after)
    heredoc = _only_value(parsed).children[0].children[0]
    return _Reader(parsed).template.bare(heredoc, len(before), len(parsed.data) - len(after))


def _only_value(parsed: Parsed) -> Node:
    attribute, *others = parsed.members(parsed.root)
    if others:
        raise InvalidError("not valid Terraform: expected one expression", parsed.span(others[0]))
    return significant(attribute)[-1]


def _parts(node: Node, kind: str = "expression") -> list[Node]:
    return [child for child in node.named_children if child.type == kind]


class _Reader:
    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        self.depth = 0

    @property
    def template(self) -> TemplateReader:
        return TemplateReader(self.parsed, self.expression)

    def expression(self, node: Node) -> Expression:
        return self.operand(significant(node))

    def operand(self, nodes: Sequence[Node]) -> Expression:
        """A term and the attributes, indexes and splats that follow it."""
        first = nodes[0]
        self.depth += 1
        if self.depth > MAX_DEPTH:
            cause = f"nesting is deeper than the limit of {MAX_DEPTH} levels"
            raise InputError(cause, self.parsed.span(first))
        budget.spend()
        if first.type == "(":
            term, steps = self.expression(nodes[1]), nodes[3:]
        else:
            term, steps = self.term(first), nodes[1:]
        self.depth -= 1
        return self.traversal(term, first, _flattened(steps)) if steps else term

    def term(self, node: Node) -> Expression:
        while (kind := node.type) in _WRAPPERS:
            node = node.children[0]
        span = self.parsed.span(node)
        match kind:
            case "variable_expr":
                return Name(self.parsed.text(node), span)
            case "string_lit" | "quoted_template":
                if _PLAIN_STRING.fullmatch(text := self.parsed.text(node)):
                    return constant(text[1:-1], span)
                return self.template.quoted(node, span)
            case "heredoc_template":
                return self.template.heredoc(node, span)
            case "numeric_lit":
                return Constant(decimal(self.parsed.text(node), span), span)
            case "bool_lit" | "null_lit":
                return constant(_KEYWORDS[self.parsed.text(node)], span)
            case "tuple":
                items = _parts(node)
                budget.require_size(len(items) * budget.MEMBER_SIZE)
                return Tuple(list(map(self.expression, items)), span)
            case "object":
                return Object(list(map(self.pair, _parts(node, "object_elem"))), span)
            case "function_call":
                return self.call(node, span)
            case "conditional":
                return self.conditional(node, span)
            case "for_tuple_expr" | "for_object_expr":
                return self.loop(node, span)
        return self.operation(node, span)

    def pair(self, node: Node) -> tuple[Expression, Expression]:
        key, value = _parts(node)
        name = self.parsed.text(key)
        if name.replace("-", "_").isidentifier():
            return constant(name, self.parsed.span(key)), self.expression(value)
        return self.expression(key), self.expression(value)

    def call(self, node: Node, span: Span) -> Call:
        given = [c for listed in _parts(node, "function_arguments") for c in listed.named_children]
        arguments = [self.expression(child) for child in given if child.type == "expression"]
        expands_last = any(child.type == "ellipsis" for child in given)
        name = self.parsed.text(node.children[0])
        return Call(name, arguments, expands_last, span)

    def operation(self, node: Node, span: Span) -> Operation:
        nodes = significant(node)
        at = next(i for i, n in enumerate(nodes) if not n.is_named and n.type not in ("(", ")"))
        operands = [self.operand(side) for side in (nodes[:at], nodes[at + 1 :]) if side]
        return Operation(nodes[at].type, operands, span)

    def conditional(self, node: Node, span: Span) -> Expression:
        # The grammar groups `a ? b : c ? d : e` from the left, and Terraform from the right.
        whole = node
        condition, then, last = _parts(node)
        result = self.expression(last)
        while (node := condition.children[0]).type == "conditional":
            condition, earlier_then, inner = _parts(node)
            rest = self.parsed.span(inner, whole)
            result = Conditional(self.expression(inner), self.expression(then), result, rest)
            then = earlier_then
        return Conditional(self.expression(condition), self.expression(then), result, span)

    def loop(self, node: Node, span: Span) -> For:
        (intro,) = _parts(node, "for_intro")
        *key, value = map(self.expression, _parts(node))
        conditions = [self.expression(_parts(clause)[0]) for clause in _parts(node, "for_cond")]
        return For(
            [self.parsed.text(name) for name in _parts(intro, "identifier")],
            self.expression(_parts(intro)[0]),
            value,
            span,
            key[0] if key else None,
            conditions[0] if conditions else None,
            groups=bool(_parts(node, "ellipsis")),
        )

    def traversal(self, result: Expression, first: Node, steps: Sequence[Node]) -> Expression:
        at = 0
        while at < len(steps):
            step = steps[at]
            at += 1
            if step.type in ("[*]", ".*"):
                # `[*]` applies all that follows to each item; `.*` stops at a bracket or a splat.
                end = len(steps) if step.type == "[*]" else at
                while end < len(steps) and steps[end].type in ("get_attr", "legacy_index"):
                    end += 1
                span = self.parsed.span(first, steps[end - 1])
                each = self.traversal(Name(SPLAT_ITEM, span), first, steps[at:end])
                result, at = Splat(result, each, span), end
            else:
                result = Index(result, self.key(step), self.parsed.span(first, step))
        return result

    def key(self, step: Node) -> Expression:
        if step.type == "new_index":
            return self.expression(_parts(step)[0])
        budget.spend()
        name = significant(step)[-1] if step.type == "get_attr" else step
        return constant(self.parsed.text(name).lstrip(". \t"), self.parsed.span(step))


def _flattened(steps: Sequence[Node]) -> list[Node]:
    flat: list[Node] = []
    for step in steps:
        flat += _flattened(significant(step)) if step.type in _GROUPS_OF_STEPS else (step,)
    return flat
