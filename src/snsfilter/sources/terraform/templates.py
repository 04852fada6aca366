"""Read quoted strings, heredocs and template files, with their escapes, `~` and indentation."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator

from tree_sitter import Node

from snsfilter.base.errors import Span
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.expressions import (
    Conditional,
    Expression,
    For,
    StringTemplate,
    Tuple,
    constant,
)
from snsfilter.sources.terraform.parsing import Parsed, significant
from snsfilter.sources.terraform.values import InvalidError

_ESCAPE = re.compile(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|\$\$\{|%%\{')
_ESCAPED = {
    r"\n": "\n",
    r"\r": "\r",
    r"\t": "\t",
    r"\"": '"',
    r"\\": "\\",
    "$${": "${",
    "%%{": "%{",
}
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_OPENING = ("template_interpolation", "template_if_intro", "template_for_start")
_CLOSING = ("template_else_intro", "template_if_end", "template_for_end")


class TemplateReader:
    """The tree leaves out white space, so literal text is taken from between the tags."""

    def __init__(self, parsed: Parsed, read_expression: Callable[[Node], Expression]) -> None:
        self.parsed = parsed
        self.read_expression = read_expression

    def quoted(self, node: Node, span: Span) -> Expression:
        def literals(text: str) -> list[str]:
            try:
                return [_ESCAPE.sub(_unescape, text)] if text else []
            except ValueError:
                raise InvalidError("not valid Terraform: an escape is no character", span) from None

        return self.whole(self.tokens(node, node.start_byte + 1, node.end_byte - 1, literals), span)

    def heredoc(self, node: Node, span: Span) -> Expression:
        data = self.parsed.data
        start = data.index(b"\n", node.start_byte) + 1
        end = data.rindex(b"\n", start - 1, node.end_byte) + 1
        tokens = self.tokens(node, start, end, _lines)
        if data.startswith(b"<<-", node.start_byte):
            _remove_indentation(tokens)
        return self.sequence(deque(tokens), span)

    def bare(self, node: Node, start: int, end: int) -> Expression:
        tokens = self.tokens(node, start, end, _lines)
        return self.whole(tokens, self.parsed.span_between(start, end))

    def tokens(
        self, node: Node, start: int, end: int, literals: Callable[[str], list[str]]
    ) -> list[str | Node]:
        tokens: list[str | Node] = []
        strips_next = False
        for tag in [*_tags(node), None]:
            texts = literals(self.parsed.data[start : tag.start_byte if tag else end].decode())
            budget.spend(len(texts) // 8)
            signs = [child.type for child in significant(tag)] if tag else ["", ""]
            if texts and strips_next:
                texts[0] = texts[0].lstrip()
            if texts and signs[1] == "strip_marker":
                texts[-1] = texts[-1].rstrip()
            tokens += texts
            if tag:
                tokens.append(tag)
                start, strips_next = tag.end_byte, signs[-2] == "strip_marker"
        return tokens

    def whole(self, tokens: list[str | Node], span: Span) -> Expression:
        """One interpolation with nothing around it gives its value, whatever the type."""
        if len(tokens) == 1 and not isinstance(tokens[0], str):
            return self.inside(tokens[0])
        return self.sequence(deque(tokens), span)

    def sequence(self, tokens: deque[str | Node], span: Span) -> Expression:
        """Reads up to the tag that closes the directive around it."""
        parts: list[Expression] = []
        while True:
            texts = []
            while tokens and isinstance(text := tokens[0], str):
                texts.append(text)
                tokens.popleft()
            parts.append(constant("".join(texts), span))
            if not tokens or isinstance(tag := tokens[0], str) or tag.type in _CLOSING:
                return parts[0] if len(parts) == 1 else StringTemplate(Tuple(parts, span), span)
            tokens.popleft()
            parts.append(self.tagged(tag, tokens, span))

    def tagged(self, tag: Node, tokens: deque[str | Node], span: Span) -> Expression:
        inside = self.inside(tag)
        if tag.type == "template_interpolation":
            return inside
        body = self.sequence(tokens, span)
        closing = tokens.popleft()
        if tag.type == "template_for_start":
            names = [self.parsed.text(name) for name in tag.children if name.type == "identifier"]
            return StringTemplate(For(names, inside, body, span), span)
        otherwise: Expression = constant("", span)
        if not isinstance(closing, str) and closing.type == "template_else_intro":
            otherwise = self.sequence(tokens, span)
            tokens.popleft()
        return Conditional(inside, body, otherwise, span)

    def inside(self, tag: Node) -> Expression:
        for child in tag.named_children:
            if child.type == "expression":
                return self.read_expression(child)
        raise InvalidError("not valid Terraform: `${}` is empty", self.parsed.span(tag))


def _tags(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type in _OPENING or child.type in _CLOSING:
            yield child
        elif child.type in ("template_directive", "template_if", "template_for"):
            yield from _tags(child)


def _unescape(escape: re.Match[str]) -> str:
    return _ESCAPED.get(escape[0]) or int(escape[0][2:], 16).to_bytes(4).decode("utf-32-be")


def _lines(text: str) -> list[str]:
    return _LINE.findall(text.replace("$${", "${").replace("%%{", "%{"))


def _remove_indentation(tokens: list[str | Node]) -> None:
    """Blank lines do not count, and a line that `~` has joined to the one before is no line."""
    starts = {
        at: token if isinstance(token, str) else ""
        for at, (before, token) in enumerate(zip(["\n", *tokens], tokens, strict=False))
        if isinstance(before, str) and before.endswith("\n")
    }
    lines = {at: line for at, line in starts.items() if line.strip() or not line.endswith("\n")}
    if width := min((len(line) - len(line.lstrip()) for line in lines.values()), default=0):
        for at, line in lines.items():
            tokens[at] = line[width:]
