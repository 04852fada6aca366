"""The options that say how much is published in a month, for `cost` and `diff`."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from functools import wraps
from typing import Any, TypeVar

import click
from msgspec import Struct

from snsfilter.base import units
from snsfilter.base.errors import InputError

EVERY_TOPIC = "*"

_Value = TypeVar("_Value")


class TrafficOptions(Struct, frozen=True):
    """Each is by name, with None for the one that is given for all."""

    monthly_messages: dict[str | None, int]
    message_bytes: dict[str | None, int]
    match_rates: dict[str | None, Decimal]

    @property
    def names_topics(self) -> bool:
        return any(self.monthly_messages) or any(self.message_bytes)

    def __bool__(self) -> bool:
        return bool(self.monthly_messages or self.message_bytes or self.match_rates)


def as_typed(
    parse: Callable[[str], _Value],
) -> Callable[[click.Context, click.Parameter, str | None], _Value | None]:
    """A callback that reads a value with a function of `base.units`."""
    return lambda _, __, typed: None if typed is None else _parsed(parse, typed)


def _by_name(
    parse: Callable[[str], _Value],
) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], dict[str | None, _Value]]:
    def convert(
        _: click.Context, __: click.Parameter, given: tuple[str, ...]
    ) -> dict[str | None, _Value]:
        values = {}
        for assignment in given:
            name, _equals, typed = assignment.rpartition("=")
            if (name or None) in values:
                raise click.BadParameter("give one value for all, and others by name, once each")
            values[name or None] = _parsed(parse, typed)
        return values

    return convert


def _parsed(parse: Callable[[str], _Value], typed: str) -> _Value:
    try:
        return parse(typed)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def traffic_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the three options, passed as one `traffic_options`."""

    @click.option(
        "--monthly-messages",
        multiple=True,
        metavar="[TOPIC=]N",
        callback=_by_name(units.count),
        help="Messages published in a month, such as 50M. Repeat it as TOPIC=N for several "
        f"topics; {EVERY_TOPIC}=N is for every other one.",
    )
    @click.option(
        "--message-bytes",
        multiple=True,
        metavar="[TOPIC=]B",
        callback=_by_name(units.size),
        help="Without samples: the size of a message, such as 2KB.",
    )
    @click.option(
        "--match-rate",
        "match_rates",
        multiple=True,
        metavar="[NAME=]RATE",
        callback=_by_name(units.share),
        help="The share that filters let through, such as 10%. Can be repeated.",
    )
    @wraps(command)
    def with_options(
        *arguments: Any,
        monthly_messages: dict[str | None, int],
        message_bytes: dict[str | None, int],
        match_rates: dict[str | None, Decimal],
        **others: Any,
    ) -> Any:
        options = TrafficOptions(monthly_messages, message_bytes, match_rates)
        return command(*arguments, traffic_options=options, **others)

    return with_options
