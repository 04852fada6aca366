"""Traffic from messages that were routed: a sample, or a whole archive."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from os import PathLike, fspath
from typing import Any

from snsfilter.base.errors import InputError
from snsfilter.base.text import counted
from snsfilter.base.units import Quantity
from snsfilter.cost.cloudwatch import holds_metrics
from snsfilter.cost.volume import MatchRates, Traffic, parse_match_rates, scale_to_month
from snsfilter.fanout import Fanout
from snsfilter.replay import Job, Tally
from snsfilter.sns import Message, Subscription, Topic, topic_of
from snsfilter.traffic import Part, Reader, find_parts

EXAMPLES = 1000
"""The most messages that advice is checked against."""

Location = str | PathLike[str]
"""A file, a folder or an `s3://` prefix."""


def from_samples(
    subscriptions: Iterable[Subscription],
    messages: Location | Iterable[Location] | Iterable[Message],
    *,
    monthly_messages: Quantity | None = None,
    covers: str | None = None,
    match_rate: MatchRates = None,
    max_size: int | None = None,
    message_topic: str | None = None,
    run: Callable[[Job, Sequence[Part]], Tally] = Job.run,
) -> Traffic:
    """Route messages, or those that are stored at one or more locations.

    They are either typical of `monthly_messages`, or all the traffic of the time `covers`.
    A `match_rate` takes the place of theirs. `run` reads the files, by default in this process.
    """
    subscriptions = tuple(subscriptions)
    scale_to_month(0, monthly_messages, covers)  # Fail before a long replay, not after it.
    topic = topic_of(subscriptions).limited_to(max_size)
    reader = Reader(topics=[message_topic] if message_topic else ()).for_topic(topic)
    job = measuring_job(subscriptions, topic, reader)
    given: Iterator[Any] = iter([messages] if isinstance(messages, str | PathLike) else messages)
    first = list(islice(given, 1))
    given = chain(first, given)
    if all(isinstance(each, Message) for each in first):
        job.route(given, tally := Tally())
    else:
        parts = find_parts(map(fspath, given))
        if holds_metrics(parts):
            raise InputError("these are CloudWatch's figures, not messages; use `from_cloudwatch`")
        tally = run(job, parts)
        job.reader.require_one_topic(tally.log)
    return from_tally(job, tally, covers, monthly_messages, match_rate)


def measuring_job(subscriptions: Iterable[Subscription], topic: Topic, reader: Reader) -> Job:
    return Job(
        Fanout(subscriptions, topic), reader, measure=True, examples=EXAMPLES, first_examples=True
    )


def from_tally(
    job: Job,
    tally: Tally,
    covers: str | None,
    monthly_messages: Quantity | None,
    match_rate: MatchRates,
) -> Traffic:
    """Of a `measuring_job`."""
    if not tally.routed:
        raise InputError("no message was routed, so there are no sizes to estimate from")
    monthly, scaling = scale_to_month(tally.routed, monthly_messages, covers)
    return Traffic(
        monthly_messages=monthly,
        sizes=tally.sizes.total,
        body_sizes=tally.sizes.body,
        delivered={
            subscription.name: tally.delivered_sizes[index]
            for index, subscription in enumerate(job.fanout.subscriptions)
        },
        examples=tally.examples.spread,
        max_size=job.fanout.topic.max_size,
        match_rates=parse_match_rates(match_rate),
        assumptions=(
            f"Traffic is {counted(tally.routed, 'routed message')}, {scaling}. "
            "Minimums and chunks apply to each message.",
            *_gaps(tally),
        ),
    )


def _gaps(tally: Tally) -> Iterator[str]:
    left_out = {
        "unreadable and skipped": tally.log.skipped.count,
        "refused by Publish": tally.refused.count,
        "of other topics": tally.log.left_out.total(),
    }
    if counts := [f"{count:,} {why}" for why, count in left_out.items() if count]:
        yield f"Left out of the estimate: {', '.join(counts)}."
    if tally.lost_attributes:
        yield "The messages' format keeps no attributes, so the sizes count none."
    if len(tally.examples.spread) < tally.routed:
        count = counted(len(tally.examples.spread), "message")
        yield f"The advice was checked against the first {count}."
