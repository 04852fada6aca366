"""The endpoint on a thread of this process."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from snsfilter.base.errors import InputError
from snsfilter.base.spelling import suggestion
from snsfilter.base.text import quoted
from snsfilter.broker.core import Broker
from snsfilter.broker.queue import LiveQueue
from snsfilter.broker.topics.topic import LiveTopic
from snsfilter.server.endpoint import DeclaredResources, Endpoint, EndpointOptions
from snsfilter.server.outcomes import log_entry
from snsfilter.server.sqs.fields import queue_url

_Result = TypeVar("_Result")
_Named = TypeVar("_Named", LiveQueue, LiveTopic)
_MOST_EXPLAINED = 20


class Running:
    """Give `url` to an SDK as its endpoint, and `region` as its Region."""

    def __init__(self, endpoint: Endpoint, loop: asyncio.AbstractEventLoop) -> None:
        self.url = endpoint.url
        self.region = endpoint.options.region
        self._broker = endpoint.broker
        self._loop = loop

    def advance(self, seconds: float) -> None:
        """Move the clock on. Returns once what fell due has started."""
        self._call(lambda broker: broker.advance(seconds))

    def queue_url(self, name: str) -> str:
        queues = self._call(lambda broker: list(broker.queues.by_arn.values()))
        return queue_url(self.url, self.region, self._named(queues, name, "queue"))

    def topic_arn(self, name: str) -> str:
        topics = self._call(lambda broker: list(broker.topics.registry.by_arn.values()))
        return self._named(topics, name, "topic").arn

    def explain(self) -> str:
        """Who received each of the last messages, and why the others did not."""

        def entries(broker: Broker) -> str:
            last = list(broker.topics.recent)[-_MOST_EXPLAINED:]
            return "\n".join(log_entry(each, verbose=True) for each in last)

        return self._call(entries) or "nothing was published"

    def _named(self, among: Iterable[_Named], name: str, kind: str) -> _Named:
        by_name = {each.name: each for each in among if each.region == self.region}
        if name not in by_name:
            hint = suggestion(name, by_name) if by_name else "there is none"
            raise InputError(f"no {kind} in {self.region} is called {quoted(name)}; {hint}")
        return by_name[name]

    def _call(self, action: Callable[[Broker], _Result]) -> _Result:
        async def call() -> _Result:
            try:
                return action(self._broker)
            finally:
                self._broker.store.commit()

        if self._loop.is_closed():
            raise RuntimeError("the endpoint has stopped")
        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()


@contextmanager
def on_thread(
    options: EndpointOptions, declared: DeclaredResources | None = None
) -> Iterator[Running]:
    with closing(Endpoint(options, declared)) as endpoint, serving(endpoint) as running:
        yield running


@contextmanager
def serving(endpoint: Endpoint) -> Iterator[Running]:
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop, stop = runner.get_loop(), asyncio.Event()

    def serve() -> None:
        with runner:
            runner.run(endpoint.serve(stop))

    thread = threading.Thread(target=serve, name="snsfilter.server", daemon=True)
    thread.start()
    try:
        yield Running(endpoint, loop)
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
