"""Turn the traffic that a command was given into a month of each topic's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import click

from snsfilter.base.errors import InputError
from snsfilter.base.text import listed, quoted
from snsfilter.cli.message_options import MessageOptions
from snsfilter.cli.traffic_options import EVERY_TOPIC, TrafficOptions
from snsfilter.cost.estimation import Pricing
from snsfilter.cost.scenario import Scenario
from snsfilter.cost.volume import Traffic, guess, scale_to_month
from snsfilter.sns import Subscription, Topic

Topics = Mapping[Topic, Sequence[Subscription]]

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Meter:
    traffic: TrafficOptions
    pricing: Pricing
    message_options: MessageOptions
    messages: Sequence[str] = ()
    metrics: Sequence[str] = ()
    covers: str | None = None
    jobs: int = 0
    spark: str | None = None

    def scenarios(self, topics: Topics) -> dict[Topic, Scenario]:
        """Of the topics whose traffic is given. Raises `InputError` if that is none."""
        if len(topics) > 1:
            self._check_several(topics)
        counts = _by_topic(self.traffic.monthly_messages, topics)
        sizes = _by_topic(self.traffic.message_bytes, topics)
        wanted = [each for each in topics if each in counts or not self.traffic.names_topics]
        for topic in wanted:
            self.pricing.check(topic)
        found = {}
        for topic in wanted:
            given = topic, topics[topic], counts.get(topic), sizes.get(topic)
            if traffic := self.measure(*given, is_alone=len(topics) == 1):
                found[topic] = self.pricing.scenario(topic, topics[topic], traffic)
        if not found:
            raise InputError("no message is of any of the source's topics")
        return found

    def measure(
        self,
        topic: Topic,
        subscriptions: Sequence[Subscription],
        count: int | None,
        size: int | None,
        *,
        is_alone: bool = True,
    ) -> Traffic | None:
        """None for one of several topics that an archive has no message of."""
        rates = self.traffic.match_rates
        if (self.messages or self.metrics) and (size is None or is_alone):
            _refuse_beside("MESSAGES or CloudWatch's figures", message_bytes=size)
            return self._read(topic, subscriptions, count, is_alone)
        if count is None or size is None:
            whose = f" of {quoted(str(topic.name))}" if self.traffic.names_topics else ""
            raise click.UsageError(
                f"give the traffic{whose}: --monthly-messages N with --message-bytes B or with "
                "sample MESSAGES, or --cloudwatch FILE..."
            )
        _refuse_beside("a guess", covers=self.covers, spark=self.spark)
        return guess(count, size, match_rate=rates)

    def _read(
        self, topic: Topic, subscriptions: Sequence[Subscription], count: int | None, is_alone: bool
    ) -> Traffic | None:
        from snsfilter.cli.replaying import replay, replay_on_spark
        from snsfilter.cost.cloudwatch import from_metrics, holds_metrics
        from snsfilter.cost.samples import from_tally, measuring_job

        options, rates = self.message_options, self.traffic.match_rates
        reader, parts = options.open([*self.metrics, *self.messages], subscriptions)
        if self.metrics or (reader.input_format == "auto" and holds_metrics(parts)):
            _refuse_beside("CloudWatch's figures", spark=self.spark)
            if not is_alone:
                raise InputError("CloudWatch's figures are of one topic; choose it with `--topic`")
            return from_metrics(parts, self.covers, count, rates)
        scale_to_month(0, count, self.covers)  # Fail before a long replay, not after it.
        if not is_alone:
            if any(part.pipe for part in parts):
                raise InputError("a pipe can be read for one topic only; save it to a file")
            reader = replace(reader, topics=topic.names, source_topic=None)
        job = measuring_job(subscriptions, topic.limited_to(options.max_size), reader)
        tally = (
            replay_on_spark(job, parts, self.spark) if self.spark else replay(job, parts, self.jobs)
        )
        if not is_alone and not tally.routed:
            if count is None:
                return None
            name = str(topic.name)
            raise InputError(f"no sample is of {quoted(name)}; give `--message-bytes {name}=SIZE`")
        traffic = from_tally(job, tally, self.covers, count, rates)
        if not is_alone and count is None and not all(each.topic for each in traffic.examples):
            raise InputError("the messages do not all name their topic; choose one with `--topic`")
        return traffic

    def _check_several(self, topics: Topics) -> None:
        """One count for several topics could be their total, or that of each."""
        if not any(self.traffic.monthly_messages) and not (self.messages and self.covers):
            raise InputError(
                f"the source has {len(topics):,} topics: "
                f"{listed([str(each.name) for each in topics], 20)}. Give each one's traffic as "
                f"`--monthly-messages TOPIC=N`, the same for all as `'{EVERY_TOPIC}=N'`, or choose "
                "one with `--topic`"
            )


def _by_topic(given: Mapping[str | None, _Value], topics: Topics) -> dict[Topic, _Value]:
    from snsfilter.sources.select import topics_called

    named: dict[Topic, _Value] = {}
    for name, value in given.items():
        if name and name != EVERY_TOPIC:
            meant = list(topics_called([name], list(chain(*topics.values())), topics).values())
            if len(meant) > 1:
                raise InputError(
                    f"{quoted(name)} fits {listed([str(each.name) for each in meant])}; name one, "
                    "or say under `[topics]` in the config that they are one"
                )
            if (topic := meant[0]) in named:
                raise InputError(f"two values are given for the topic {quoted(name)}")
            named[topic] = value
    rest = given.get(EVERY_TOPIC, given.get(None))
    return named if rest is None else dict.fromkeys(topics, rest) | named


def _refuse_beside(kind: str, **options: object) -> None:
    """An option that belongs to another kind of traffic must not be silently ignored."""
    for name, value in options.items():
        if value is not None:
            raise click.UsageError(f"--{name.replace('_', '-')} cannot go with {kind}")
