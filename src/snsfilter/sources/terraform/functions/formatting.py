"""`format` and `formatlist`, with the verbs that JSON text needs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.conversion import (
    as_list,
    boolean,
    concatenate,
    integer,
    items,
    number,
    string,
)
from snsfilter.sources.terraform.functions.encodings import to_json
from snsfilter.sources.terraform.functions.registry import function, give_up
from snsfilter.sources.terraform.values import (
    InvalidError,
    Primitive,
    Series,
    UnknownError,
    UnknownValue,
    Value,
    derived_unknown,
    size_of,
    wrap,
)

_VERB = re.compile(r"(?P<flags>%[-+ #.0-9]*)(?:\[(?P<position>[1-9][0-9]{0,8})\])?(?P<letter>.?)")
_NUMBER_VERB = re.compile(r"%[-+ 0]?[0-9]{0,2}(d|(\.[0-9]{1,2})?f)")


@function
def _format(span: Span, pattern: Value, *arguments: Value) -> Value:
    return concatenate(_formatted(pattern, arguments), pattern.span)


@function
def _formatlist(span: Span, pattern: Value, *arguments: Value) -> Value:
    for argument in arguments:
        if isinstance(argument, UnknownValue) and not argument.is_filled:
            raise UnknownError(argument)
    lists = {at: items(each) for at, each in enumerate(arguments) if isinstance(each, Series)}
    count, *others = {len(values) for values in lists.values()} or {1}
    if others:
        raise InvalidError("the lists of `formatlist` must be equally long")
    budget.spend(count * len(arguments))
    rows = (
        [lists[at][row] if at in lists else each for at, each in enumerate(arguments)]
        for row in range(count)
    )
    return as_list([_format(span, pattern, *row) for row in rows], span)


def _formatted(pattern: Value, arguments: Sequence[Value]) -> Iterator[Value]:
    text, span = string(pattern), pattern.span
    end = position = highest = 0
    for found in _VERB.finditer(text):
        budget.spend()
        yield wrap(text[end : found.start()], span)
        end = found.end()
        if found[0] == "%%":
            yield wrap("%", span)
            continue
        position = int(found["position"] or position + 1)
        highest = max(highest, position)
        if position > len(arguments):
            raise InvalidError("`format` has too few arguments")
        yield wrap(_spelled(found["flags"] + found["letter"], arguments[position - 1], span), span)
    if highest < len(arguments):
        raise InvalidError("`format` has too many arguments")
    yield wrap(text[end:], span)


def _spelled(verb: str, value: Value, span: Span) -> str | UnknownValue:
    if isinstance(value, UnknownValue):
        return (
            value
            if verb == "%s"
            else derived_unknown(value, "format({}, {})", wrap(verb, span), value)
        )
    if _NUMBER_VERB.fullmatch(verb):
        return verb % (integer(value) if verb.endswith("d") else number(value))
    budget.handle(size_of(value))
    scalar = value.value if isinstance(value, Primitive) else None
    match verb:
        case "%s":
            return string(value)
        case "%q":
            return to_json(wrap(string(value), span))
        case "%t":
            return str(boolean(value)).lower()
        # Terraform writes larger and smaller numbers with an exponent.
        case "%v" if not isinstance(scalar, Decimal) or -4 <= scalar.adjusted() < 6:
            return scalar if isinstance(scalar, str) else to_json(value)
    return give_up(f"`format` with {quoted(verb)} is not evaluated", span)
