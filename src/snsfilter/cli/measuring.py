"""Turn the traffic that a command was given into a month of each topic's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

import click
from msgspec import Struct, structs

from snsfilter.base.errors import InputError
from snsfilter.base.text import listed, quoted
from snsfilter.cli.message_options import MessageOptions
from snsfilter.cli.output import remark
from snsfilter.cli.traffic_options import EVERY_TOPIC, TrafficOptions
from snsfilter.cost.edits import BillChange, Side, TopicEdit, bill_change, topic_edits
from snsfilter.cost.estimation import Pricing, check_match_rates
from snsfilter.cost.scenario import Scenario
from snsfilter.cost.volume import Traffic, guess, scale_to_month
from snsfilter.sns import Subscription, Topic

if TYPE_CHECKING:
    from snsfilter.analysis.source_changes import Compared

Topics = Mapping[Topic, Sequence[Subscription]]

_Value = TypeVar("_Value")


class Meter(Struct, frozen=True):
    traffic: TrafficOptions
    pricing: Pricing
    message_options: MessageOptions
    messages: Sequence[str] = ()
    metrics: Sequence[str] = ()
    covers: str | None = None
    jobs: int = 0
    spark: str | None = None
    is_quiet: bool = False
    """The messages were read once already, and what they hold was said then."""

    def scenarios(self, topics: Topics) -> dict[Topic, Scenario]:
        """Of the topics whose traffic is given. Raises `InputError` if that is none."""
        if len(topics) > 1:
            self._check_several(topics)
        counts = _for_each_topic(self.traffic.monthly_messages, topics)
        sizes = _for_each_topic(self.traffic.message_bytes, topics)
        wanted = [each for each in topics if each in counts or not self.traffic.names_topics]
        if len(topics) > 1 and (self.messages or self.metrics) and sizes.keys() >= set(wanted):
            raise click.UsageError("every topic has --message-bytes, so no file would be read")
        for topic in wanted:
            self.pricing.check(topic)
        found = {}
        for topic in wanted:
            given = topic, topics[topic], counts.get(topic), sizes.get(topic)
            if traffic := self.measure(*given, is_alone=len(topics) == 1):
                # Among several, `--fifo` is only for those of which the source does not say.
                is_standard = len(topics) > 1 and topic.fifo is False
                pricing = structs.replace(self.pricing, fifo=False) if is_standard else self.pricing
                found[topic] = pricing.scenario(self._limited(topic), topics[topic], traffic)
        if not found:
            raise InputError("no message is of any of the source's topics")
        return found

    def bill_changes(
        self, environments: Sequence[Compared], is_one_topic: bool
    ) -> list[BillChange]:
        """A count or a size that names no topic holds for each that the edit touches."""
        from snsfilter.analysis.pairing import pair_topics

        sides = {
            each.environment: (
                by_topic(each.old, () if is_one_topic else each.old_stack.topics),
                by_topic(each.new, () if is_one_topic else each.new_stack.topics),
            )
            for each in environments
        }
        self.pricing.check(Topic())
        if not sides:
            return []
        every = {t.name: (t, s) for both in sides.values() for x in both for t, s in x.items()}
        counts, sizes = (
            {
                topic.name: value
                for topic, value in _for_each_topic(given, dict(every.values())).items()
            }
            for given in (self.traffic.monthly_messages, self.traffic.message_bytes)
        )
        subscriptions = [s for both in sides.values() for x in both for s in chain(*x.values())]
        check_match_rates(subscriptions, self.traffic.match_rates)

        def scenario_of(side: Side, edit: TopicEdit) -> Scenario:
            names = edit.new.topic.name, edit.old.topic.name
            count, size = (given.get(names[0], given.get(names[1])) for given in (counts, sizes))
            if count is None or (size is None and not self.messages):
                raise InputError(f"no traffic was given for {quoted(str(names[0]))}")
            traffic = self.measure(*side, count, size)
            assert traffic, "only one of several topics has none"
            return self.pricing.scenario(self._limited(side.topic), side.subscriptions, traffic)

        unread = [x.unread.file for each in environments for x in each.changes if x.unread]
        edits = {name: topic_edits(*both, pair_topics(*both)) for name, both in sides.items()}
        return [bill_change(name, each, scenario_of, unread) for name, each in edits.items()]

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
        if (self.is_quiet or not is_alone) and any(part.pipe for part in parts):
            raise InputError("the messages must be read more than once; save them to a file")
        if not is_alone:
            remark(f"for {quoted(str(topic.name))}:")
            reader = structs.replace(reader, topics=topic.names, source_topic=None)
        job = measuring_job(subscriptions, self._limited(topic), reader)
        if self.spark:
            tally = replay_on_spark(job, parts, self.spark)
        else:
            tally = job.run(parts) if self.is_quiet else replay(job, parts, self.jobs)
        if not is_alone and not tally.routed:
            if count is None:
                return None
            name = str(topic.name)
            raise InputError(f"no sample is of {quoted(name)}; give `--message-bytes {name}=SIZE`")
        traffic = from_tally(job, tally, self.covers, count, rates)
        if not is_alone and count is None and not all(each.topic for each in traffic.examples):
            raise InputError("the messages do not all name their topic; choose one with `--topic`")
        return traffic

    def _limited(self, topic: Topic) -> Topic:
        return topic.limited_to(self.message_options.max_size)

    def _check_several(self, topics: Topics) -> None:
        if self.message_options.reader.topics:
            raise click.UsageError("--message-topic is for one topic; choose it with --topic")
        # One count for several topics could be their total, or that of each.
        if not any(self.traffic.monthly_messages) and not (self.messages and self.covers):
            raise InputError(
                f"the source has {len(topics):,} topics: "
                f"{listed([str(each.name) for each in topics], 20)}. Give each one's traffic as "
                f"`--monthly-messages TOPIC=N`, the same for all as `'{EVERY_TOPIC}=N'`, or choose "
                "one with `--topic`"
            )


def by_topic(
    subscriptions: Iterable[Subscription], others: Iterable[Topic] = ()
) -> dict[Topic, list[Subscription]]:
    """With those of the `others` that a source declares, even if nothing subscribes to them."""
    topics: dict[Topic, list[Subscription]] = {}
    for each in subscriptions:
        topics.setdefault(each.subscribed_to, []).append(each)
    return topics | {each: [] for each in others if each not in topics and each.root is not None}


def _for_each_topic(given: Mapping[str | None, _Value], topics: Topics) -> dict[Topic, _Value]:
    from snsfilter.sources.select import ChoiceError, topics_called

    named: dict[Topic, _Value] = {}
    for name, value in given.items():
        if name and name != EVERY_TOPIC:
            try:
                meant = [*topics_called([name], [*chain(*topics.values())], topics).values()]
            except ChoiceError as error:
                raise ChoiceError(error.problem, "TOPIC=", error.choices) from None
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
