"""`snsfilter topic`: who overlaps whom, and the room left under the limits."""

from __future__ import annotations

import click

from snsfilter.base.text import quoted
from snsfilter.cli.output import format_option, print_json, print_table, remark
from snsfilter.cli.source_options import SourceOptions, source_options


@click.command("topic", short_help="Show who overlaps whom, and the room under the limits.")
@click.argument("source")
@click.option(
    "--event-key",
    metavar="KEY",
    help="The key that holds event names, with dots for nesting. By default the likeliest.",
)
@click.option("--all", "every_name", is_flag=True, help="List every name, not only the first few.")
@source_options
@format_option("json")
def command(
    source: str,
    event_key: str | None,
    every_name: bool,
    source_options: SourceOptions,
    output_format: str,
) -> None:
    """Show one topic of SOURCE at a glance.

    It gives each subscription's counts against SNS's limits, which subscriptions are identical to,
    contain or overlap which, who receives each event name, and a message that reaches nobody.
    """
    from snsfilter.analysis import topic
    from snsfilter.report.overview import HEADINGS, limit_rows, overview_json, overview_text

    overview = topic(source_options.load_topic(source), event_key=event_key)
    if event_key and overview.compared and not overview.events:
        remark(f"no policy gives a string for {quoted(event_key)}")
    if output_format == "json":
        print_json(overview_json(overview))
    else:
        print_table(HEADINGS, limit_rows(overview), right=HEADINGS[2:])
        click.echo(f"\n{overview_text(overview, every_name=every_name)}")
