"""The options of every command that reads MESSAGES."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct, structs

from snsfilter.base.errors import InputError
from snsfilter.base.text import counted, quoted
from snsfilter.cli.output import remark
from snsfilter.sns import Message, Subscription, Topic, topic_of
from snsfilter.sns.topic import size_limit
from snsfilter.traffic import INPUT_FORMATS

if TYPE_CHECKING:
    from snsfilter.fanout import Fanout
    from snsfilter.traffic import Part, Reader, ReadLog

_TYPES = {name.lower(): name for name in ("String", "Number", "String.Array", "Number.Array")}


class MessageOptions(Struct, frozen=True):
    make_reader: Callable[[], Reader]
    max_size: int | None = None
    is_topic_chosen: bool = False
    """By `--topic`, so that no topic with another ARN is taken for it."""

    @property
    def reader(self) -> Reader:
        return self.make_reader()

    def fanout(self, subscriptions: Sequence[Subscription]) -> Fanout:
        from snsfilter.fanout import Fanout

        return Fanout(subscriptions, topic_of(subscriptions).limited_to(self.max_size))

    def open(
        self, arguments: Iterable[str], subscriptions: Sequence[Subscription]
    ) -> tuple[Reader, list[Part]]:
        """The parts of MESSAGES, and a reader that leaves out the messages of other topics."""
        from snsfilter.replay.earlier_output import without_earlier_output
        from snsfilter.traffic import find_parts

        arguments = list(arguments)
        names = [each.name for each in subscriptions]
        parts = without_earlier_output(find_parts(arguments, remark), arguments, names, remark)
        topics = list(dict.fromkeys(each.subscribed_to for each in subscriptions)) or [Topic()]
        # Two versions of a topic may call it by different names.
        topic = replace(topics[-1], other_names=frozenset().union(*(each.names for each in topics)))
        reader = self.reader.for_topic(topic)
        if self.is_topic_chosen and topic.arn:
            reader = structs.replace(reader, source_topic=None)
        return reader, parts

    def read(
        self,
        arguments: Iterable[str],
        subscriptions: Sequence[Subscription],
        *,
        limit: int | None = None,
    ) -> Iterator[Message]:
        """The messages of these subscriptions' topic, also those that Publish would refuse.

        At the end of the input, it says on standard error what it read.
        """
        from snsfilter.fanout.lost_facts import LostFactGuard
        from snsfilter.traffic import ReadLog

        reader, parts = self.open(arguments, subscriptions)
        usable = [s for s in subscriptions if s.filter.is_usable]
        log, guard = ReadLog(), LostFactGuard(usable)
        if any(part.pipe for part in parts):
            log.report = log.skipped.report = remark
        for message in islice(reader.read(parts, log), limit):
            for name in guard.assumed_arrays(message):
                log.add_assumed_array(name)
            yield message
        announce(reader, log, subscriptions[0].subscribed_to if subscriptions else Topic())


def announce(reader: Reader, log: ReadLog, topic: Topic) -> None:
    """Check the log of a whole input, and say what was read."""
    from snsfilter.sns.publish import is_fifo

    reader.require_one_topic(log)
    if reader.source_topic and not all(map(reader.wants, log.topics)):
        name = quoted(reader.source_topic.name or min(reader.topics))
        remark(f"the messages name one topic only; taking it for {name}")
    if ungrouped := sum(
        count for arn, count in log.ungrouped.items() if is_fifo(Message("", topic=arn), topic)
    ):
        remark(
            f"{counted(ungrouped, 'Publish request')} for a FIFO topic had no MessageGroupId, "
            "which SNS requires; routed all the same, since captures often leave it out"
        )
    for text in log.remarks():
        remark(text)


def _types(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    types = {}
    for assignment in given:
        name, _equals, data_type = assignment.partition("=")
        if not name or data_type.lower() not in _TYPES:
            raise click.BadParameter(
                f"write NAME=TYPE, where TYPE is {', '.join(_TYPES.values())}; not {assignment!r}"
            )
        types[name] = _TYPES[data_type.lower()]
    return types


def _size(_: click.Context, __: click.Parameter, given: str | None) -> int | None:
    try:
        return None if given is None else size_limit(given)
    except InputError as error:
        raise click.BadParameter(error.cause) from None


def message_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that say how to read MESSAGES, passed as one `message_options`."""

    @click.option(
        "--input-format",
        type=click.Choice(list(INPUT_FORMATS), case_sensitive=False),
        default="auto",
        metavar="FORMAT",
        help=f"Read every record as this format: {', '.join(INPUT_FORMATS)}.",
    )
    @click.option(
        "--attribute-type",
        "attribute_types",
        multiple=True,
        metavar="NAME=TYPE",
        callback=_types,
        help="The type that an attribute had before Lambda made it a String. Can be repeated.",
    )
    @click.option(
        "--no-attributes",
        is_flag=True,
        help="Messages whose format keeps no attributes really had none.",
    )
    @click.option(
        "--message-topic",
        metavar="ARN",
        help="The subscriptions' topic, as the messages name it: its ARN or its name.",
    )
    @click.option(
        "--max-message-size",
        metavar="SIZE",
        callback=_size,
        help="The topic's size limit, at most 1MiB. By default the source's, or else 256KiB.",
    )
    @click.option(
        "--skip-unreadable",
        is_flag=True,
        help="Report and skip lines that cannot be read, instead of stopping.",
    )
    @wraps(command)
    def with_options(
        *arguments: Any,
        input_format: str,
        attribute_types: dict[str, str],
        no_attributes: bool,
        message_topic: str | None,
        max_message_size: int | None,
        skip_unreadable: bool,
        **others: Any,
    ) -> Any:
        topics = (message_topic,) if message_topic else ()

        def reader() -> Reader:
            from snsfilter.traffic import Reader  # Plain `lint` reads no message.

            return Reader(input_format, attribute_types, no_attributes, skip_unreadable, topics)

        is_topic_chosen = bool(click.get_current_context().params.get("topics"))
        options = MessageOptions(reader, max_message_size, is_topic_chosen)
        return command(*arguments, message_options=options, **others)

    return with_options
