"""`snsfilter route`: count each subscription's deliveries, and perhaps write them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from snsfilter.base.text import counted, printable
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.output import format_option, print_json, print_table, remark
from snsfilter.cli.replaying import jobs_option, replay, replay_on_spark, spark_option
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.sns import FilteredOut
from snsfilter.sns.delivery import MAX_RAW_ATTRIBUTES

if TYPE_CHECKING:
    from snsfilter.fanout import Fanout
    from snsfilter.replay import Tally
    from snsfilter.traffic.log import Listing

_MOST_UNROUTED_SHOWN = 10


@click.command()
@click.argument("source")
@click.argument("messages", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each subscription's messages to a JSON Lines file in DIR.",
)
@click.option(
    "--as-delivered", is_flag=True, help="With --out, write SNS's envelope or the raw form."
)
@jobs_option
@spark_option
@format_option("json")
@source_options
@message_options
def command(
    source: str,
    messages: tuple[str, ...],
    out: Path | None,
    as_delivered: bool,
    jobs: int,
    spark: str | None,
    output_format: str,
    source_options: SourceOptions,
    message_options: MessageOptions,
) -> None:
    """Count the deliveries for each subscription.

    SOURCE holds a topic's subscriptions, or one policy. Each of MESSAGES is a file, a folder,
    an s3:// prefix, or - for standard input.
    """
    from snsfilter.replay import Job

    if as_delivered and out is None:
        raise click.UsageError("--as-delivered needs --out DIR")
    if spark and out:
        raise click.UsageError("--out writes on one machine, and cannot go with --spark")
    subscriptions = source_options.load_topic(source)
    reader, parts = message_options.open(messages, subscriptions)
    job = Job(message_options.fanout(subscriptions), reader)
    files = None
    if out is None:
        tally = replay_on_spark(job, parts, spark) if spark else replay(job, parts, jobs)
    else:
        from snsfilter.replay.earlier_output import note_output
        from snsfilter.replay.folder import file_names, writing_deliveries

        with writing_deliveries(out, subscriptions, as_delivered=as_delivered) as deliveries:
            tally = replay(job, parts, jobs, deliveries)
        files = file_names(subscription.name for subscription in subscriptions)
        note_output(out, files, messages)
        remark(f"wrote {counted(len(files), 'file')} to {out}")
    if output_format == "json":
        print_json(_document(tally, job.fanout, files))
    else:
        _print_table(tally, job.fanout, files)
        _print_summary(tally, job.fanout)


def _document(tally: Tally, fanout: Fanout, files: list[str] | None) -> dict[str, Any]:
    return {
        "messages": tally.messages,
        "refused": tally.refused.count,
        "unrouted": tally.unrouted.count,
        "left_out": tally.log.left_out.total(),
        "skipped": tally.log.skipped.count,
        "formats": dict(tally.log.kinds),
        "subscriptions": [
            {
                "name": subscription.name,
                "delivered": tally.delivered[index],
                "filtered_out": dict(tally.filtered_out(fanout, index)),
                "dropped": tally.dropped_by(fanout, index),
                **({"file": files[index]} if files else {}),
            }
            for index, subscription in enumerate(fanout.subscriptions)
        ],
        "refused_lines": _lines(tally.refused),
        "unrouted_lines": _lines(tally.unrouted),
        "skipped_lines": _lines(tally.log.skipped),
    }


def _lines(listing: Listing) -> list[dict[str, Any]]:
    return [
        {"file": place.file, "line": place.line, **({"cause": cause} if cause else {})}
        for place, cause in listing.first
        if place
    ]


def _print_table(tally: Tally, fanout: Fanout, files: list[str] | None) -> None:
    subscriptions = fanout.subscriptions
    indexes = range(len(subscriptions))
    reasons = [tally.filtered_out(fanout, index) for index in indexes]
    columns = {
        "Subscription": [subscription.name for subscription in subscriptions],
        "Delivered": [f"{tally.delivered[index]:,}" for index in indexes],
        "Share": [_share(tally.delivered[index], tally.routed) for index in indexes],
    }
    if tally.dropped or fanout.blocked:
        columns["Dropped"] = [f"{tally.dropped_by(fanout, index):,}" for index in indexes]
    columns["Filtered out"] = [f"{counts.total():,}" for counts in reasons]
    numbers = list(columns)[1:]
    columns["Reasons"] = [
        ", ".join(f"{why.suffix} {counts[why]:,}" for why in FilteredOut if counts[why])
        for counts in reasons
    ]
    if files:
        columns["File"] = files
    print_table(list(columns), zip(*columns.values(), strict=True), right=numbers)


def _share(count: int, total: int) -> str:
    """Never rounded to none or to all."""
    if not total:
        return "-"
    share = f"{count / total:.1%}"
    return share if count in (0, total) else {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(share, share)


def _print_summary(tally: Tally, fanout: Fanout) -> None:
    counts = [f"{tally.routed - tally.unrouted.count:,} reached a subscription"]
    counts.append(f"{tally.unrouted.count:,} reached nobody")
    if tally.refused.count:
        counts.append(f"{tally.refused.count:,} refused by Publish")
    click.echo(f"\n{counted(tally.messages, 'message')}: {', '.join(counts)}")
    if tally.dropped:
        click.echo(
            f"Dropped: passed the filter, but raw delivery to SQS loses a message with more than "
            f"{MAX_RAW_ATTRIBUTES} attributes"
        )
    for index, blockage in fanout.blocked.items():
        click.echo(printable(f"Dropped for {fanout.subscriptions[index].name}: {blockage.text}"))
    if shown := tally.unrouted.first[:_MOST_UNROUTED_SHOWN]:
        click.echo("Reached nobody:")
        for place, _ in shown:
            click.echo(f"  {printable(str(place))}")
        if more := tally.unrouted.count - len(shown):
            click.echo(f"  and {more:,} more; `snsfilter match --invert-match` prints them all")
