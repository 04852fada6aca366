"""The top-level blocks of a file, in either syntax. Their insides are read only when needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.sources.documents.json_reader import read_json
from snsfilter.sources.documents.nodes import Entries, Items, Node, Scalar, items_of, to_python
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.expressions import (
    Call,
    Constant,
    Expression,
    For,
    Name,
    Object,
    Tuple,
    constant,
)
from snsfilter.sources.terraform.native_syntax import read_expression, read_template
from snsfilter.sources.terraform.nodes import from_node
from snsfilter.sources.terraform.parsing import Excerpt, Parsed, placed_at, significant, whole_file
from snsfilter.sources.terraform.values import InvalidError, UnknownValue

_LABEL_COUNTS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "locals": 0}
_LABEL_COUNTS |= {"provider": 1, "terraform": 0, "dependency": 1, "include": 1, "moved": 0}

LABEL = "#"
"""The key under which a nested block has its label."""


class Argument(Struct, frozen=True, dict=True):
    span: Span
    """Of its name."""
    read: Callable[[], Expression]
    text: str = ""
    """Of its value, in the native syntax."""
    blocks: Callable[[], Expression] | None = None
    """Of nested blocks: a list with an object for each."""

    @cached_property
    def expression(self) -> Expression:
        return self.read()


Arguments = Mapping[str, Argument]


class Block(Struct, frozen=True, eq=False, dict=True):
    kind: str
    labels: tuple[str, ...]
    span: Span
    read: Callable[[], Arguments]
    text: str
    """Holds all that is written in it."""
    is_whole: bool = True
    """`text` is this block alone, in the native syntax."""

    @cached_property
    def arguments(self) -> Arguments:
        return self.read()

    def get(self, name: str) -> Argument | None:
        """Without parsing the block, if the name is nowhere in it."""
        return self.arguments.get(name) if name in self.text else None

    def overridden_by(self, other: Block) -> Block:
        return replace(
            self,
            read=lambda: {**self.arguments, **other.arguments},
            text=f"{self.text}\n{other.text}",
            is_whole=False,
        )


def native_blocks(text: str, file: str) -> Iterator[Block]:
    parsed = Parsed(whole_file(text, file))
    for node in parsed.members(parsed.root):
        header = [child for child in node.children if child.type in ("identifier", "string_lit")]
        kind, *labels = (parsed.text(part).strip('"') for part in header)
        if node.type == "block" and (_LABEL_COUNTS.get(kind) == len(labels) or kind == "include"):
            excerpt = parsed.excerpt(node)
            read = partial(native_arguments, excerpt, is_block=True)
            yield Block(kind, tuple(labels), parsed.span(header[0], header[-1]), read, excerpt.text)


def native_arguments(excerpt: Excerpt, *, is_block: bool = False) -> Arguments:
    """Of one block, or of a whole `.tfvars` file."""
    parsed = Parsed(excerpt)
    parent = parsed.members(parsed.root)[0] if is_block else parsed.root
    arguments: dict[str, Argument] = {}
    nested: dict[str, list[_Nested]] = {}
    for node in parsed.members(parent):
        first, second, *_, last = significant(node)
        name, span = parsed.text(first), parsed.span(first)
        if node.type == "block":
            label = parsed.text(second).strip('"') if second.type != "block_start" else ""
            block = _Nested(parsed.excerpt(node), span, label, name == "dynamic")
            nested.setdefault(label if block.is_dynamic else name, []).append(block)
        elif name in arguments:
            arguments[name] = _unknown(f"Terraform would fail: {quoted(name)} is set twice", span)
        else:
            written = parsed.excerpt(last)
            arguments[name] = Argument(span, partial(read_expression, written), written.text)
    for name, blocks in nested.items():
        misused = _unknown(f"{quoted(name)} is a block, not an argument with `=`", blocks[0].span)
        text = "".join(each.excerpt.text for each in blocks)
        arguments[name] = replace(misused, text=text, blocks=cache(partial(_listed, blocks)))
    return arguments


class _Nested(NamedTuple):
    excerpt: Excerpt
    span: Span
    label: str
    is_dynamic: bool


def _listed(blocks: Sequence[_Nested]) -> Expression:
    span = blocks[0].span
    each = [_generated(block) if block.is_dynamic else _object(block) for block in blocks]
    return Call("flatten", [Tuple(each, span)], False, span)


def _object(block: _Nested) -> Expression:
    text = partial(constant, span=block.span)
    arguments = native_arguments(block.excerpt, is_block=True)
    pairs = [(text(name), (given.blocks or given.read)()) for name, given in arguments.items()]
    return Object(
        [*pairs, *([(text(LABEL), text(block.label))] if block.label else [])], block.span
    )


def _generated(block: _Nested) -> Expression:
    """A `dynamic` block is a `for` over objects that have a `key` and a `value`."""
    arguments, span = native_arguments(block.excerpt, is_block=True), block.span
    collection, content = arguments.get("for_each"), arguments.get("content")
    if not (collection and content and content.blocks):
        raise InvalidError("`dynamic` needs `for_each` and `content`", span)
    item = Object([(constant(n, span), Name(n, span)) for n in ("key", "value")], span)
    items = For(["key", "value"], collection.expression, item, span)
    iterator = arguments["iterator"].text if "iterator" in arguments else block.label
    return For([iterator], items, content.blocks(), span)


def _unknown(reason: str, span: Span) -> Argument:
    return Argument(span, lambda: Constant(UnknownValue(reason, span), span))


def json_blocks(text: str, file: str) -> Iterator[Block]:
    for top in _objects(read_json(text, file)):
        for entry in top.entries:
            if entry.key in _LABEL_COUNTS:
                yield from (
                    replace(b, text=text)
                    for b in _labelled(entry.key, (), entry.key_span, entry.value)
                )


def _objects(node: Node) -> list[Entries]:
    """Wherever a block or label may stand, so may an array of them."""
    return [each for each in items_of(node) or [node] if isinstance(each, Entries)]


def _labelled(kind: str, labels: tuple[str, ...], span: Span, node: Node) -> Iterator[Block]:
    for body in _objects(node):
        if len(labels) == _LABEL_COUNTS[kind]:
            yield Block(kind, labels, span, partial(json_arguments, body, kind), "", is_whole=False)
            continue
        for entry in body.entries:
            yield from _labelled(kind, (*labels, entry.key), entry.key_span, entry.value)


def json_arguments(body: Node, kind: str = "tfvars") -> Arguments:
    """Strings are templates, except where a variable is declared or given."""
    arguments = {}
    for entry in body.entries if isinstance(body, Entries) else ():
        read = _data if kind in ("variable", "tfvars") else _json_expression
        if (kind, entry.key) == ("variable", "type"):
            read = _json_type
        arguments[entry.key] = Argument(entry.key_span, partial(read, entry.value))
    return arguments


def _data(node: Node) -> Expression:
    return Constant(from_node(node), node.span)


def _json_type(node: Node) -> Expression:
    is_text = isinstance(node, Scalar) and isinstance(node.value, str)
    return read_expression(placed_at(str(to_python(node)), node.span)) if is_text else _data(node)


def _json_expression(node: Node) -> Expression:
    budget.spend()
    if isinstance(node, Items):
        return Tuple([_json_expression(item) for item in node.items], node.span)
    if isinstance(node, Entries):
        pairs = [
            (read_template(placed_at(entry.key, entry.key_span)), _json_expression(entry.value))
            for entry in node.entries
        ]
        return Object(pairs, node.span)
    if isinstance(node, Scalar) and isinstance(node.value, str):
        return read_template(placed_at(node.value, node.span))
    return _data(node)
