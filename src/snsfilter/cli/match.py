"""`snsfilter match`: print the messages that match, as `grep` prints lines."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence

import click

from snsfilter.base.text import json_line
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.replaying import conclude
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.sns import Message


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
@source_options
@message_options
def command(
    source: str,
    messages: tuple[str, ...],
    names: tuple[str, ...],
    invert_match: bool,
    count: bool,
    source_options: SourceOptions,
    message_options: MessageOptions,
) -> None:
    """Print the messages that match, one to a line.

    SOURCE holds one policy, or subscriptions, of which any may receive the message. Each of
    MESSAGES is a file, a folder, an s3:// prefix, or - for standard input. The exit status is 1
    when no message is selected.
    """
    from snsfilter.replay import Job

    subscriptions = source_options.load_topic(source, names)
    reader, parts = message_options.open(messages, subscriptions)
    job = Job(message_options.fanout(subscriptions), reader)
    is_terminal = sys.stdout.isatty()
    is_piped = any(part.pipe for part in parts)

    def show(message: Message, receivers: Sequence[int]) -> None:
        if bool(receivers) == invert_match:
            return
        line = _line(message)
        # JSON lets some control characters and direction marks stand unescaped in a string.
        if is_terminal and not line.decode().rstrip().isprintable():
            line = f"{json_line(json.loads(line))}\n".encode()
        sys.stdout.buffer.write(line)
        if is_terminal or is_piped:
            sys.stdout.buffer.flush()

    tally = job.run(parts, sink=None if count else show)
    conclude(job, tally)
    selected = tally.unrouted.count if invert_match else tally.routed - tally.unrouted.count
    if count:
        click.echo(selected)
    if not selected:
        sys.exit(1)


def _line(message: Message) -> bytes:
    """The record as it was read, unless its format puts several messages in one."""
    from snsfilter.replay.lines import published_line

    if message.record is None:
        return published_line(message)
    return b"".join(line.strip() for line in message.record.splitlines()) + b"\n"
