"""The options of `snsfilter cost` that become its `Settings`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from snsfilter.base.errors import InputError
from snsfilter.cli.output import Command


def as_typed(parser: str) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    """A callback that reads a value with this function of `cost.quantities`."""

    def convert(_: click.Context, __: click.Parameter, typed: str | None) -> Any:
        from snsfilter.cost import quantities

        try:
            return None if typed is None else getattr(quantities, parser)(typed)
        except InputError as error:
            raise click.BadParameter(str(error)) from None

    return convert


_SETTINGS = (
    click.option(
        "--minimum-bytes",
        metavar="B",
        callback=as_typed("size"),
        help="The least that a scanned message is billed as: 1 KB by default, 0 for no minimum.",
    ),
    click.option("--binary-units", is_flag=True, help="Bill a KB as 1,024 bytes and a GB as 2^30."),
    click.option("--round-up", is_flag=True, help="Bill each scan in whole KB."),
    click.option("--scan-attributes", is_flag=True, help="Bill attributes as scanned bytes too."),
    click.option(
        "--scan-once", is_flag=True, help="Bill one scan a message, not one a subscription."
    ),
    click.option("--free-tier", is_flag=True, help="Subtract the free million requests."),
    click.option(
        "--batch-size",
        type=click.IntRange(1, 10),
        metavar="N",
        help="Messages in a Publish call: 1 by default, or what CloudWatch shows.",
    ),
    click.option(
        "--sqs-batch-size",
        type=click.IntRange(1, 10),
        metavar="N",
        help="Messages that a queue's consumer takes in a call: 1 by default.",
    ),
    click.option(
        "--lambda-mb",
        type=click.IntRange(128, 10_240),
        metavar="N",
        help="A function's memory: 128 by default.",
    ),
    click.option(
        "--lambda-ms",
        type=click.IntRange(1, 900_000),
        metavar="N",
        help="A function's run time for a message: 100 by default.",
    ),
)


def settings_options(command: Command) -> Command:
    """Each is passed under the name of its field, as None when it is left to the default."""
    for option in reversed(_SETTINGS):
        command = option(command)
    return command
