"""The options that say which prices and assumptions a bill rests on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from snsfilter.base import units
from snsfilter.cli.traffic_options import as_typed


def _print_prices(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from snsfilter.cost.prices import PRICE_FILE

        click.echo(PRICE_FILE.read_text("utf-8"), nl=False)
        context.exit()


region_option = click.option(
    "--region", help="Whose prices: by default the topic's, or else us-east-1."
)
prices_option = click.option(
    "--prices",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A price file to use in place of the built-in one.",
)

_OPTIONS = (
    region_option,
    prices_option,
    click.option(
        "--print-prices",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=_print_prices,
        help="Print the built-in price file and exit.",
    ),
    click.option(
        "--transfer-price",
        metavar="USD",
        callback=as_typed(units.price),
        help="Price data transfer, at this much a GB, such as 0.09.",
    ),
    click.option(
        "--sms-price",
        metavar="USD",
        callback=as_typed(units.price),
        help="Price SMS, at this much a message, such as 0.0075.",
    ),
    click.option("--fifo", is_flag=True, help="The topic is FIFO, though SOURCE does not say so."),
    click.option(
        "--archive-days",
        type=click.IntRange(0, 365),
        metavar="N",
        help="How long a FIFO topic's archive keeps messages, if SOURCE does not say.",
    ),
    click.option(
        "--minimum-bytes",
        metavar="B",
        callback=as_typed(units.size),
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


def pricing_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options, passed as one `pricing`. Each setting's option has its field's name."""

    @wraps(command)
    def with_options(
        *arguments: Any, region: str | None, prices: Path | None, fifo: bool, **others: Any
    ) -> Any:
        from snsfilter.cost.estimation import Pricing
        from snsfilter.cost.settings import Settings

        given = {field.name: others.pop(field.name) for field in fields(Settings)}
        settings = Settings(**{name: value for name, value in given.items() if value is not None})
        return command(*arguments, pricing=Pricing(settings, region, prices, fifo), **others)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options
