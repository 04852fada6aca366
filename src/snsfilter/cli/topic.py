"""`snsfilter topic`: who receives which event, who overlaps whom, and the room left."""

from __future__ import annotations

import click

from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted
from snsfilter.cli.output import format_option, print_json, print_table, remark
from snsfilter.cli.source_options import SourceOptions, source_options


@click.command("topic", short_help="Show who receives which event, and who overlaps whom.")
@click.argument("source")
@click.option(
    "--event",
    "events",
    multiple=True,
    metavar="VALUE",
    help="Show only who receives this event. Can be repeated.",
)
@click.option(
    "--event-key",
    metavar="KEY",
    help="The key that holds event names, with dots for nesting. By default the likeliest.",
)
@click.option("--all", "every_name", is_flag=True, help="List every name, not only the first few.")
@source_options
@format_option("json", "markdown", "csv")
def command(
    source: str,
    events: tuple[str, ...],
    event_key: str | None,
    every_name: bool,
    source_options: SourceOptions,
    output_format: str,
) -> None:
    """Show one topic of SOURCE at a glance.

    It gives who receives each event, each subscription's counts against SNS's limits, which are
    identical to, contain or overlap which, and a message that reaches nobody. Markdown and CSV give
    the events alone, as a table.
    """
    from snsfilter.analysis import topic
    from snsfilter.report import catalogue
    from snsfilter.report.overview import HEADINGS, limit_rows, overview_json, overview_text
    from snsfilter.report.short_names import short_names

    subscriptions = source_options.load_topic(source)
    is_whole = output_format == "json" or (output_format == "text" and not events)
    overview = topic(subscriptions, event_key=event_key, events=events, pairs=is_whole)
    if events and overview.event_key is None:
        raise InputError("no policy names an event; say which key holds it with `--event-key`")
    if not overview.events and (event_key or not is_whole):
        remark(f"no policy gives a string for {quoted(event_key) if event_key else 'any key'}")
    short = short_names(subscriptions)
    if output_format == "json":
        print_json(overview_json(overview, short))
    elif output_format == "markdown":
        click.echo(catalogue.catalogue_markdown(overview, short))
    elif output_format == "csv":
        click.echo(catalogue.catalogue_csv(overview, short))
    elif events:
        click.echo(catalogue.catalogue_text(overview, short, in_full=True))
    else:
        if overview.events or overview.event_patterns:
            click.echo(f"{catalogue.catalogue_text(overview, short)}\n")
        print_table(HEADINGS, limit_rows(overview, short), right=HEADINGS[2:])
        click.echo(f"\n{overview_text(overview, short, every_name=every_name)}")
