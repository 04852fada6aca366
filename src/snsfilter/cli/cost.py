"""`snsfilter cost`: estimate the monthly bill of one topic or of several."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from snsfilter.base.errors import InputError, Span
from snsfilter.base.extras import require_extra
from snsfilter.base.files import check_output, replacing
from snsfilter.base.text import listed
from snsfilter.cli.cost_options import pricing_options
from snsfilter.cli.grouped_help import GroupedCommand
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.output import format_option, print_json, remark
from snsfilter.cli.replaying import jobs_option, spark_option
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.cli.traffic_options import EVERY_TOPIC, TrafficOptions, traffic_options
from snsfilter.sns import Protocol, Subscription, Topic

if TYPE_CHECKING:
    from snsfilter.cost.estimation import Pricing
    from snsfilter.cost.topics import WholeBill

_GROUPS = {
    "Traffic": (
        "--monthly-messages",
        "--message-bytes",
        "--match-rate",
        "--cloudwatch",
        "--covers",
    ),
    "Output": ("--format", "--html", "--all"),
    "Prices": ("--region", "--transfer-price", "--sms-price", "--prices", "--print-prices"),
    "The topic and its consumers": (
        *("--fifo", "--archive-days", "--protocol", "--batch-size", "--free-tier"),
        *("--sqs-batch-size", "--lambda-mb", "--lambda-ms"),
    ),
    "Where AWS leaves billing open": (
        *("--minimum-bytes", "--binary-units", "--round-up", "--scan-attributes", "--scan-once"),
    ),
    "Reading SOURCE and MESSAGES": (),
}


@click.command(
    cls=GroupedCommand,
    groups=_GROUPS,
    short_help="Estimate the monthly bill, and what would cut it.",
)
@click.argument("source")
@click.argument("messages", nargs=-1)
@traffic_options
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
@click.option(
    "--protocol",
    type=click.Choice([each.value for each in Protocol], case_sensitive=False),
    metavar="PROTOCOL",
    help="That of the subscriptions for which SOURCE gives none, such as sqs, lambda or https.",
)
@pricing_options
@source_options
@message_options
@jobs_option
@spark_option
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a page with charts (the `html` extra).",
)
@click.option("--all", "unfold", is_flag=True, help="List everything, not only the largest few.")
@format_option("json")
def command(
    source: str,
    messages: tuple[str, ...],
    traffic_options: TrafficOptions,
    metrics: tuple[str, ...],
    covers: str | None,
    protocol: str | None,
    pricing: Pricing,
    source_options: SourceOptions,
    message_options: MessageOptions,
    jobs: int,
    spark: str | None,
    html: Path | None,
    unfold: bool,
    output_format: str,
) -> None:
    """Estimate the monthly SNS bill, and say which changes would save most.

    \b
    The traffic is a guess, samples, a whole archive, or CloudWatch's figures:
      snsfilter cost SOURCE --monthly-messages 50M --message-bytes 2KB
      snsfilter cost SOURCE samples.jsonl --monthly-messages 50M
      snsfilter cost SOURCE s3://bucket/2026/10/ --covers 31d
      snsfilter cost SOURCE --cloudwatch count.json size.json --covers 7d
    """
    from snsfilter.cli.measuring import Meter
    from snsfilter.cost.estimation import check_match_rates
    from snsfilter.cost.topics import whole_bill

    if html:
        require_extra("html", "`--html`", "matplotlib")
        check_output(html, [source, *messages, *metrics])
    topics = _topics(source, source_options, protocol, traffic_options.names_topics)
    check_match_rates(chain(*topics.values()), traffic_options.match_rates)
    meter = Meter(traffic_options, pricing, message_options, messages, metrics, covers, jobs, spark)
    scenarios = meter.scenarios(topics)
    unpriced = (str(each.name) for each in topics if each not in scenarios)
    bill = whole_bill(scenarios.values(), unpriced)
    is_one = len(topics) == 1 and not traffic_options.names_topics
    if html:
        _write_page(bill, is_one, Path(source).name, html)
    _print(bill, is_one, output_format, unfold)


def _topics(
    source: str, options: SourceOptions, protocol: str | None, are_named: bool
) -> dict[Topic, list[Subscription]]:
    """A topic with no subscription is billed too, but is priced only when it is asked for."""
    from snsfilter.cli.measuring import by_topic
    from snsfilter.sources.select import as_one, topics_called

    stack, subscriptions = options.stack(source)
    if options.topics and stack.topics and not subscriptions:
        return {as_one([*topics_called(options.topics, [], stack.topics).values()]): []}
    topics = by_topic(
        (each if each.protocol else replace(each, protocol=protocol) for each in subscriptions),
        stack.topics if not options.topics and (are_named or not subscriptions) else (),
    )
    if not topics:
        raise InputError("found no subscriptions", Span(source))
    if not options.topics and (idle := by_topic((), stack.topics).keys() - topics.keys()):
        remark(
            f"left out {listed(sorted(str(each.name) for each in idle))}, to which nothing "
            f"subscribes; `--monthly-messages '{EVERY_TOPIC}=N'` prices every topic"
        )
    return topics


def _write_page(bill: WholeBill, is_one: bool, source: str, path: Path) -> None:
    from snsfilter.report.cost.page import page, whole_page

    with replacing(path) as file:
        file.write(page(bill.estimates[0], source) if is_one else whole_page(bill))
    remark(f"wrote {path}")


def _print(bill: WholeBill, is_one: bool, output_format: str, unfold: bool) -> None:
    from snsfilter.cli.blocks import print_blocks
    from snsfilter.report.cost.document import document, whole_document
    from snsfilter.report.cost.sections import of_topic, of_topics

    if output_format == "json":
        print_json(document(bill.estimates[0]) if is_one else whole_document(bill))
    else:
        print_blocks(of_topic(bill.estimates[0]) if is_one else of_topics(bill), unfold=unfold)
