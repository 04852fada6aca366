"""Traffic from messages that were routed: a sample, or a whole archive."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike, fspath

from snsfilter.cost.quantities import Quantity
from snsfilter.cost.volume import Traffic, scale_to_month
from snsfilter.errors import InputError, Span
from snsfilter.message import Message
from snsfilter.publish import DEFAULT_MAX_SIZE
from snsfilter.replay import Job, Tally
from snsfilter.subscription import Subscription
from snsfilter.text import counted
from snsfilter.traffic import Part, Reader, find_parts

_METRIC = re.compile(rb'"Label": *"(NumberOfMessagesPublished|PublishSize)"')


def from_samples(
    subscriptions: Iterable[Subscription],
    messages: str | PathLike[str] | Iterable[Message],
    *,
    monthly_messages: Quantity | None = None,
    covers: str | None = None,
    max_size: int = DEFAULT_MAX_SIZE,
    run: Callable[[Job, Sequence[Part]], Tally] = Job.run,
) -> Traffic:
    """Route `messages`, which may be the name of a file, a folder or an `s3://` prefix.

    They are either typical of `monthly_messages`, or all the traffic of the time `covers`.
    `run` reads the files, by default in this process.
    """
    subscriptions = tuple(subscriptions)
    scale_to_month(0, monthly_messages, covers)  # Fail before a long replay, not after it.
    if isinstance(messages, str | PathLike):
        parts = find_parts([fspath(messages)])
        refuse_metrics(parts)
        reader = Reader().for_topics({each.topic for each in subscriptions if each.topic}, parts)
        tally = run(Job(subscriptions, reader, max_size, measure=True), parts)
        reader.require_one_topic(tally.log)
    else:
        Job(subscriptions, max_size=max_size, measure=True).route(messages, tally := Tally())
    return from_tally(subscriptions, tally, monthly_messages=monthly_messages, covers=covers)


def from_tally(
    subscriptions: Sequence[Subscription],
    tally: Tally,
    *,
    monthly_messages: Quantity | None = None,
    covers: str | None = None,
) -> Traffic:
    """`tally` is that of a job with `measure`, on these subscriptions."""
    if not tally.routed:
        raise InputError("no message was routed, so there are no sizes to estimate from")
    monthly, scaling = scale_to_month(tally.routed, monthly_messages, covers)
    return Traffic(
        monthly_messages=monthly,
        sizes=tally.sizes.total,
        body_sizes=tally.sizes.body,
        delivered={
            subscription.name: tally.delivered_sizes[index]
            for index, subscription in enumerate(subscriptions)
        },
        examples=tally.examples,
        assumptions=(
            f"Traffic is {counted(tally.routed, 'routed message')}, {scaling}. "
            "Minimums and chunks apply to each message.",
            *_gaps(tally),
        ),
    )


def refuse_metrics(parts: Sequence[Part]) -> None:
    """CloudWatch's output would pass for one small message."""
    if _METRIC.search(next(parts[0].blocks(looking_ahead=True), b"")[:200]):
        cause = "these are CloudWatch's figures, not messages; give each file with `--cloudwatch`"
        raise InputError(cause, Span(parts[0].file))


def _gaps(tally: Tally) -> Iterator[str]:
    left_out = {
        "unreadable and skipped": tally.log.skipped.count,
        "refused by Publish": tally.refused.count,
        "of other topics": tally.log.left_out.total(),
    }
    if counts := [f"{count:,} {why}" for why, count in left_out.items() if count]:
        yield f"Left out of the estimate: {', '.join(counts)}."
    if any(message.lost_attributes for message in tally.examples):
        yield "The messages' format keeps no attributes, so the sizes count none."
    if len(tally.examples) < tally.routed:
        yield f"The advice was checked against the first {counted(len(tally.examples), 'message')}."
