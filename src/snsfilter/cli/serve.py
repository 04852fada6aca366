"""`snsfilter serve`: a local SNS and SQS endpoint that filters as SNS does."""

from __future__ import annotations

from contextlib import suppress
from textwrap import indent
from typing import TYPE_CHECKING

import click

from snsfilter.base.extras import require_extra
from snsfilter.base.text import printable
from snsfilter.cli.output import print_table
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC

if TYPE_CHECKING:
    from snsfilter.moto.outcomes import Publication
    from snsfilter.moto.provisioning import Provided


@click.command()
@click.argument("source", required=False)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Whoever can reach it can use it: there is no authentication.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=4566,
    show_default=True,
    help="The port to listen on; 0 takes any free one.",
)
@click.option(
    "--region",
    default="us-east-1",
    envvar=["AWS_REGION", "AWS_DEFAULT_REGION"],
    show_default=True,
    show_envvar=True,
    help="The region of SOURCE's topics and queues. Clients must use the same.",
)
@click.option(
    "--policy-quota",
    type=click.IntRange(0),
    default=MAX_POLICIES_PER_TOPIC,
    show_default=True,
    help="How many filter policies a topic may hold.",
)
@click.option("-v", "--verbose", is_flag=True, help="Say why each subscription missed a message.")
@source_options
def command(
    source: str | None,
    host: str,
    port: int,
    region: str,
    policy_quota: int,
    verbose: bool,
    source_options: SourceOptions,
) -> None:
    """Run a local SNS and SQS endpoint that filters as SNS does.

    Given a SOURCE, first create its topics and subscriptions. Each delivers to a local queue,
    whatever its protocol, and no endpoint in SOURCE is ever called. Stop with Ctrl-C or SIGTERM.
    """
    from snsfilter.moto.versions import require_moto

    require_extra("moto", "`snsfilter serve`", "moto", "flask", "flask_cors")
    require_moto()
    subscriptions = [] if source is None else source_options.load_some(source)

    from snsfilter.moto.provisioning import provide
    from snsfilter.moto.server import Server

    server = Server(host, port, policy_quota)
    with server.patched():
        provided = provide(subscriptions, region, is_one_topic=bool(source_options.topics))
        _print_provided(provided, server.url)
        # Printing from this thread lets a closed pipe or a full disk end the command.
        with suppress(KeyboardInterrupt), server.serving():
            click.echo("Topics, queues and messages live in memory, and are lost when this stops.")
            click.echo(f"Listening on {server.url} (region {printable(region)}); Ctrl-C stops it.")
            while True:
                _log(server.publications.get(), verbose)
    while not server.publications.empty():
        _log(server.publications.get(), verbose)


def _print_provided(provided: list[Provided], url: str) -> None:
    for topic in dict.fromkeys(each.topic_arn for each in provided):
        click.echo(f"Topic {topic}")
        rows = [
            (
                each.source.name,
                "raw" if each.source.raw_delivery else "envelope",
                url + each.queue_path,
                each.subscription_arn,
            )
            for each in provided
            if each.topic_arn == topic
        ]
        print_table(("Subscription", "Delivery", "Queue URL", "ARN"), rows)
        click.echo()


def _log(publication: Publication, verbose: bool) -> None:
    message, misses = publication.message, publication.misses
    topic = str(message.topic).rpartition(":")[2]
    receivers = ", ".join(each.name for each in publication.received_by)
    parts = [f"{topic} {message.message_id} -> {receivers or 'nobody'}"]
    if filtered_out := sum(miss.filtered_out for miss in misses):
        parts.append(f"{filtered_out:,} filtered out")
    if failed := [miss.subscriber.name for miss in misses if not miss.filtered_out]:
        parts.append(f"failed for {', '.join(failed)}")
    click.echo(printable("; ".join(parts)))
    if verbose:
        for miss in misses:
            click.echo(indent(str(miss), "  "))
