"""`snsfilter match`: print the messages that match, as `grep` prints lines."""

from __future__ import annotations

import sys

import click

from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.replaying import jobs_option, replay
from snsfilter.cli.source_options import SourceOptions, source_options


@click.command()
@click.argument("source")
@click.argument("messages", nargs=-1, required=True)
@click.option(
    "--subscription",
    "-s",
    "names",
    multiple=True,
    metavar="NAME",
    help="Match against this subscription only. Can be repeated.",
)
@click.option("--invert-match", "-v", is_flag=True, help="Print the messages that reach nobody.")
@click.option("--count", "-c", is_flag=True, help="Print only how many messages there are.")
@jobs_option
@source_options
@message_options
def command(
    source: str,
    messages: tuple[str, ...],
    names: tuple[str, ...],
    invert_match: bool,
    count: bool,
    jobs: int,
    source_options: SourceOptions,
    message_options: MessageOptions,
) -> None:
    """Print the messages that match, one to a line.

    SOURCE holds one policy, or subscriptions, of which any may receive the message. Each of
    MESSAGES is a file, a folder, an s3:// prefix, or - for standard input. The exit status is 1
    when no message is selected.
    """
    from snsfilter.replay import Job
    from snsfilter.replay.output import Matches

    subscriptions = source_options.load_topic(source, names)
    reader, parts = message_options.open(messages, subscriptions)
    job = Job(message_options.fanout(subscriptions), reader)
    is_live = any(part.pipe for part in parts)
    output = None if count else Matches(sys.stdout.buffer, invert=invert_match, is_live=is_live)
    tally = replay(job, parts, jobs, output)
    selected = tally.unrouted.count if invert_match else tally.routed - tally.unrouted.count
    if count:
        click.echo(selected)
    if not selected:
        sys.exit(1)
