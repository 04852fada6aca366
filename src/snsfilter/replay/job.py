"""One replay: read messages, refuse what Publish would, route the rest and count."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from snsfilter.fanout import Fanout
from snsfilter.replay.tally import Tally
from snsfilter.sns import Message, RequestError
from snsfilter.traffic import Part, Reader
from snsfilter.traffic.reader import Progress

Sink = Callable[[Message, Sequence[int]], object]
"""Is given each routed message in order, with the indexes of the subscriptions that receive it."""


@dataclass(frozen=True)
class Job:
    """What to do with each part of the input. It can be pickled, and compiles its policies once."""

    fanout: Fanout
    reader: Reader = field(default_factory=Reader)
    measure: bool = False
    """Also collect the sizes and the examples, which takes longer."""

    def run(
        self, parts: Iterable[Part], progress: Progress | None = None, sink: Sink | None = None
    ) -> Tally:
        """Raises `InputError` for unreadable input, and where a verdict needs a lost fact."""
        tally = Tally()
        self.route(self.reader.read(parts, tally.log, progress), tally, sink)
        return tally

    def route(self, messages: Iterable[Message], tally: Tally, sink: Sink | None = None) -> None:
        """Add messages to a tally."""
        for message in messages:
            try:
                routing = self.fanout.send(message)
            except RequestError as error:
                tally.add_refusal(message, error)
                continue
            if message.lost_types:
                for name in self.fanout.lost_facts.assumed_arrays(message):
                    tally.log.add_assumed_array(name)
            tally.add(message, routing)
            if self.measure:
                tally.add_examples([message])
                tally.add_sizes(message, routing.delivered)
            if sink:
                sink(message, routing.delivered)
