"""`snsfilter cost`: estimate a topic's monthly bill."""

from __future__ import annotations

import textwrap
from dataclasses import replace
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

import click

from snsfilter.base.extras import require_extra
from snsfilter.base.files import check_output, replacing
from snsfilter.base.text import printable
from snsfilter.cli.cost_options import as_typed, settings_options
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.output import format_option, print_json, print_table, remark
from snsfilter.cli.replaying import jobs_option, replay, replay_on_spark, spark_option
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.sns import Subscription

if TYPE_CHECKING:
    from snsfilter.cost import Estimate
    from snsfilter.report.cost_sections import Block

_FILE = click.Path(dir_okay=False, path_type=Path)
_WIDEST_PROSE = 100
_PROTOCOLS = (
    "sqs",
    "lambda",
    "http",
    "https",
    "firehose",
    "email",
    "email-json",
    "application",
    "sms",
)


def _print_prices(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from snsfilter.cost.prices import PRICE_FILE

        click.echo(PRICE_FILE.read_text("utf-8"), nl=False)
        context.exit()


def _match_rates(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> dict[str | None, Any]:
    rates = {}
    for assignment in given:
        name, _, rate = assignment.rpartition("=")
        if (name or None) in rates:
            raise click.BadParameter("give one rate for all, and others as NAME=RATE, once each")
        rates[name or None] = as_typed("share")(context, parameter, rate)
    return rates


@click.command(short_help="Estimate the monthly bill, and whether each body filter pays.")
@click.argument("source")
@click.argument("messages", nargs=-1)
@click.option(
    "--monthly-messages",
    metavar="N",
    callback=as_typed("count"),
    help="Messages published in a month, such as 50M.",
)
@click.option(
    "--message-bytes",
    metavar="B",
    callback=as_typed("size"),
    help="Without samples: the size of a message, such as 2KB.",
)
@click.option(
    "--match-rate",
    "match_rates",
    multiple=True,
    metavar="[NAME=]RATE",
    callback=_match_rates,
    help="The share that filters let through, such as 10%. Can be repeated.",
)
@click.option(
    "--cloudwatch",
    "metrics",
    multiple=True,
    metavar="FILE",
    help="Output of `aws cloudwatch get-metric-statistics`, for NumberOfMessagesPublished and "
    "PublishSize. Can be repeated.",
)
@click.option(
    "--covers",
    metavar="TIME",
    help="MESSAGES or CloudWatch's data are all the traffic of this time, such as 1h, 7d or month.",
)
@click.option("--region", help="Whose prices: by default the topic's, or else us-east-1.")
@click.option("--prices", type=_FILE, help="A price file to use in place of the built-in one.")
@click.option(
    "--print-prices",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_prices,
    help="Print the built-in price file and exit.",
)
@click.option("--fifo", is_flag=True, help="The topic is FIFO, though SOURCE does not say so.")
@click.option(
    "--protocol",
    type=click.Choice(_PROTOCOLS, case_sensitive=False),
    metavar="PROTOCOL",
    help="That of the subscriptions for which SOURCE gives none, such as sqs, lambda or https.",
)
@settings_options
@source_options
@message_options
@jobs_option
@spark_option
@click.option("--html", type=_FILE, help="Also write a page with charts (the `html` extra).")
@format_option("json")
def command(
    source: str,
    messages: tuple[str, ...],
    monthly_messages: int | None,
    message_bytes: int | None,
    match_rates: dict[str | None, Any],
    metrics: tuple[str, ...],
    covers: str | None,
    region: str | None,
    prices: Path | None,
    fifo: bool,
    protocol: str | None,
    source_options: SourceOptions,
    message_options: MessageOptions,
    jobs: int,
    spark: str | None,
    html: Path | None,
    output_format: str,
    **settings: Any,
) -> None:
    """Estimate a topic's monthly SNS bill, and say whether each body filter pays.

    \b
    The traffic is a guess, samples, a whole archive, or CloudWatch's figures:
      snsfilter cost SOURCE --monthly-messages 50M --message-bytes 2KB --match-rate 10%
      snsfilter cost SOURCE samples.jsonl --monthly-messages 50M
      snsfilter cost SOURCE s3://bucket/2026/10/ --covers 31d
      snsfilter cost SOURCE --cloudwatch count.json size.json --covers 7d
    """
    from snsfilter import cost
    from snsfilter.cost.cloudwatch import from_metrics, holds_metrics
    from snsfilter.cost.estimation import check_prices
    from snsfilter.cost.samples import EXAMPLES, from_tally
    from snsfilter.cost.volume import scale_to_month
    from snsfilter.replay import Job
    from snsfilter.report import cost_json

    if html:
        require_extra("html", "`--html`", "matplotlib")
        check_output(html, [source, *messages, *metrics])
    found = source_options.load_topic(source)
    subscriptions = _completed(found, protocol)
    check_prices(subscriptions, region, prices)
    reader, parts = message_options.open([*metrics, *messages], found)
    if metrics or (parts and reader.input_format == "auto" and holds_metrics(parts)):
        _refuse_beside("CloudWatch's figures", "message_bytes", "spark")
        traffic = from_metrics(parts, covers, monthly_messages, match_rates)
    elif parts:
        _refuse_beside("MESSAGES", "message_bytes")
        scale_to_month(0, monthly_messages, covers)  # Fail before a long replay, not after it.
        job = Job(message_options.fanout(subscriptions), reader, measure=True, examples=EXAMPLES)
        tally = replay_on_spark(job, parts, spark) if spark else replay(job, parts, jobs)
        traffic = from_tally(job, tally, covers, monthly_messages, match_rates)
    elif monthly_messages is not None and message_bytes is not None:
        _refuse_beside("a guess", "covers", "spark")
        traffic = cost.guess(monthly_messages, message_bytes, match_rate=match_rates)
    else:
        raise click.UsageError(
            "give the traffic: --monthly-messages N with --message-bytes B or with sample "
            "MESSAGES, or --cloudwatch FILE..."
        )
    chosen = cost.Settings(**{name: value for name, value in settings.items() if value is not None})
    estimate = cost.estimate(
        subscriptions, traffic, chosen, region=region, prices=prices, fifo=fifo
    )
    if html:
        _write_page(estimate, html)
    if output_format == "json":
        print_json(cost_json.document(estimate))
    else:
        _print_text(estimate)


def _refuse_beside(kind: str, *names: str) -> None:
    """An option that belongs to another kind of traffic must not be silently ignored."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in names and context.params[parameter.name] is not None:
            raise click.UsageError(f"{parameter.opts[0]} cannot go with {kind}")


def _completed(subscriptions: list[Subscription], protocol: str | None) -> list[Subscription]:
    return [replace(each, protocol=each.protocol or protocol) for each in subscriptions]


def _write_page(estimate: Estimate, path: Path) -> None:
    from snsfilter.report.cost_html import page

    with replacing(path) as file:
        file.write(page(estimate))
    remark(f"wrote {path}")


def _print_text(estimate: Estimate) -> None:
    from snsfilter.report.cost_sections import headline, sections

    _print_block(headline(estimate))
    for title, blocks in sections(estimate).items():
        click.secho(f"\n{title}", bold=True)
        for index, block in enumerate(blocks):
            if index:
                click.echo()
            _print_block(block)


def _print_block(block: Block) -> None:
    from snsfilter.report.cost_sections import Bullets, Code, Table

    match block:
        case Table(headings, rows, numbers):
            print_table(headings, rows, right=numbers)
        case Bullets(items):
            for item in items:
                click.echo(_wrapped(f"- {item}", indent="  "))
        case Code(text):
            click.echo(f"  {text}")
        case _:
            click.echo(_wrapped(block))


def _wrapped(text: str, indent: str = "") -> str:
    width = min(get_terminal_size((_WIDEST_PROSE, 0)).columns, _WIDEST_PROSE)
    return textwrap.fill(
        printable(text),
        width,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
