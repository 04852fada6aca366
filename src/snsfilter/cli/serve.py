"""`snsfilter serve`: a local SNS and SQS endpoint."""

from __future__ import annotations

import gc
import os
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from snsfilter.base.secrets import masked_endpoint
from snsfilter.base.text import printable
from snsfilter.broker import limits
from snsfilter.cli.output import print_table
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC

if TYPE_CHECKING:
    from snsfilter.broker.queue import LiveQueue
    from snsfilter.server.endpoint import DeclaredResources, Endpoint
    from snsfilter.server.log import Log

_SECONDS_BETWEEN_WRITES = 0.05
_SECONDS_FOR_LAST_WRITE = 1.0


def _deliveries(_: click.Context, __: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs = [each.partition("=") for each in given]
    if not all(name and url for name, _, url in pairs):
        raise click.BadParameter("write SUBSCRIPTION=URL")
    return {name: url for name, _, url in pairs}


@click.command()
@click.argument("source", required=False)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Whoever can reach it can use it: there is no authentication.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="Another name by which clients reach this endpoint. Can be repeated.",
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
    help="The Region of SOURCE's topics and queues; clients must use the same. "
    "[default: AWS_REGION, AWS_DEFAULT_REGION or us-east-1]",
)
@click.option(
    "--data",
    type=click.Path(dir_okay=False),
    help="Keep everything in this SQLite file, so that it survives a restart.",
)
@click.option(
    "--deliver",
    multiple=True,
    metavar="SUBSCRIPTION=URL",
    callback=_deliveries,
    help="Send an HTTP or Lambda subscription of SOURCE to this URL. Can be repeated.",
)
@click.option(
    "--allow-endpoint",
    "allowed_endpoints",
    multiple=True,
    metavar="HOST",
    help="Let HTTP subscriptions call this host, besides this machine. Can be repeated.",
)
@click.option(
    "--public-url",
    metavar="URL",
    help="What links in messages start with. [default: the URL that the publisher used]",
)
@click.option("--unsigned", is_flag=True, help="Do not sign the envelopes that go to queues.")
@click.option("--no-access-checks", is_flag=True, help="Deliver whatever the access policies say.")
@click.option(
    "--policy-quota",
    type=click.IntRange(0),
    default=MAX_POLICIES_PER_TOPIC,
    show_default=True,
    help="How many filter policies a topic may hold.",
)
@click.option(
    "--memory-limit",
    type=click.IntRange(1),
    metavar="MIB",
    default=limits.MEMORY_BYTES // limits.MIB,
    show_default=True,
    help="Throttle publishers while waiting messages take more than this.",
)
@click.option("-v", "--verbose", is_flag=True, help="Say why each subscription missed a message.")
@source_options
def command(
    source: str | None,
    region: str | None,
    deliver: dict[str, str],
    public_url: str | None,
    unsigned: bool,
    no_access_checks: bool,
    policy_quota: int,
    memory_limit: int,
    verbose: bool,
    source_options: SourceOptions,
    **others: Any,
) -> None:
    """Run a local SNS and SQS endpoint.

    It filters and delivers as AWS does. Given a SOURCE, it first creates its topics, queues and
    subscriptions. No endpoint in SOURCE is called: each gets a local queue, unless --deliver maps
    it. Stop with Ctrl-C or SIGTERM.
    """
    from snsfilter.broker.topics import TopicOptions
    from snsfilter.server.endpoint import Endpoint, EndpointOptions, default_region
    from snsfilter.server.log import Log
    from snsfilter.server.thread import serving

    public_url = public_url and public_url.rstrip("/")
    options = EndpointOptions(
        region=region or default_region(),
        memory_limit=memory_limit * limits.MIB,
        topics=TopicOptions(unsigned, not no_access_checks, policy_quota, deliver, public_url),
        **others,
    )
    declared = None if source is None else _declared(source, source_options)
    with closing(Endpoint(options, declared)) as endpoint:
        log = Log(endpoint.broker.topics, verbose=verbose)
        _print_resources(endpoint)
        gc.set_threshold(20_000)  # Messages make no cycles, so looking for some seldom pays.
        gc.freeze()  # What has been loaded stays, so no collection need look at it again.
        # Printing from this thread lets a closed pipe or a full disk end the command.
        with suppress(KeyboardInterrupt), serving(endpoint):
            _print_start(endpoint)
            _follow(log)
    _print_rest(log)


def _declared(source: str, options: SourceOptions) -> DeclaredResources:
    from snsfilter.server.endpoint import DeclaredResources
    from snsfilter.sources.select import topics_called

    stack, subscriptions = options.stack(source)
    if not options.topics:
        return DeclaredResources.of(stack, source)
    chosen = () if subscriptions else topics_called(options.topics, (), stack.topics).values()
    return DeclaredResources(subscriptions, list(chosen))


def _print_resources(endpoint: Endpoint) -> None:
    from snsfilter.server.sqs.fields import queue_url

    def url(queue: LiveQueue) -> str:
        return queue_url(endpoint.url, endpoint.options.region, queue)

    if endpoint.provided is None:
        return
    rows: dict[str, list[Sequence[str]]] = {a: [] for a in endpoint.broker.topics.registry.by_arn}
    unlisted = dict(endpoint.broker.queues.by_arn)
    for source, subscription, queue in endpoint.provided:
        unlisted.pop(queue.arn, None)
        target = masked_endpoint(subscription.url) if subscription.url else url(queue)
        delivery = "raw" if subscription.is_raw else "envelope"
        rows[subscription.topic.arn].append((source.name, delivery, target, subscription.arn))
    for topic, of_topic in rows.items():
        click.echo(f"Topic {topic}")
        if of_topic:
            print_table(("Subscription", "Delivery", "Queue URL", "ARN"), of_topic)
        click.echo()
    if unlisted:
        click.echo("".join(f"Queue {url(queue)}\n" for queue in unlisted.values()))


def _print_start(endpoint: Endpoint) -> None:
    data, region = endpoint.options.data, endpoint.options.region
    where = f"are kept in {printable(data)}" if data else None
    where = where or "live in memory, and are lost when this stops"
    click.echo(f"Topics, queues and messages {where}.")
    click.echo(f"See them at {endpoint.url}/_snsfilter/")
    click.echo(f"Listening on {endpoint.url} (region {region}); Ctrl-C stops it.")


def _follow(log: Log) -> None:
    while True:
        log.has_lines.wait(1)  # With no time limit, Windows would not pass Ctrl-C on.
        time.sleep(_SECONDS_BETWEEN_WRITES)  # So that a burst of messages makes one write.
        click.echo(log.take(), nl=False)


def _print_rest(log: Log) -> None:
    """All else is closed by now, so a reader that has stalled is not waited for."""
    giving_up = threading.Timer(_SECONDS_FOR_LAST_WRITE, os._exit, [0])
    giving_up.start()
    try:
        click.echo(log.take(), nl=False)
    finally:
        giving_up.cancel()
