"""The endpoint on a thread of this process, for tests."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from snsfilter.broker.core import Broker
from snsfilter.server.endpoint import Endpoint, Options

_T = TypeVar("_T")


class Running:
    """Give `url` to an SDK as its endpoint."""

    def __init__(self, endpoint: Endpoint, loop: asyncio.AbstractEventLoop) -> None:
        self.url = endpoint.url
        self._broker = endpoint.broker
        self._loop = loop

    def advance(self, seconds: float) -> None:
        """Move the clock on. Returns once what fell due has started."""
        self._call(lambda broker: broker.advance(seconds))

    def _call(self, action: Callable[[Broker], _T]) -> _T:
        async def call() -> _T:
            try:
                return action(self._broker)
            finally:
                self._broker.store.commit()

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()


@contextmanager
def on_thread(options: Options) -> Iterator[Running]:
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    with closing(Endpoint(options)) as endpoint:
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
