"""The endpoint: a broker, its socket and its timers on one event loop."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_address
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.broker import limits
from snsfilter.broker.clock import Clock
from snsfilter.broker.core import DEFAULT_ACCOUNT, Broker
from snsfilter.broker.store import Store
from snsfilter.broker.topics import TopicOptions
from snsfilter.broker.topics.provisioning import Provided
from snsfilter.server import page
from snsfilter.server.controls import advance_clock
from snsfilter.server.dispatch import Dispatcher
from snsfilter.server.guard import OriginGuard
from snsfilter.server.http import Connection, Connections
from snsfilter.server.sender import HttpSender, is_forbidden
from snsfilter.server.sns.certificate import certificate
from snsfilter.sns import Arn, Queue, RequestError, Subscription, Topic

if TYPE_CHECKING:
    from snsfilter.sources import Stack

_REGION = re.compile(r"[a-z]{2,4}(?:-[a-z]+)+-[0-9]+")
_SECONDS_AFTER_FAILED_WRITE = 1.0


@dataclass(frozen=True, slots=True)
class EndpointOptions:
    host: str = "127.0.0.1"
    port: int = 0
    allowed_hosts: tuple[str, ...] = ()
    region: str = "us-east-1"
    data: str | None = None
    memory_limit: int = limits.MEMORY_BYTES
    request_seconds: float = limits.REQUEST_SECONDS
    topics: TopicOptions = field(default_factory=TopicOptions)
    allowed_endpoints: tuple[str, ...] = ()
    """Hosts that HTTP subscriptions may reach, besides this machine."""


class DeclaredResources(NamedTuple):
    """What a source has."""

    subscriptions: Sequence[Subscription]
    topics: Sequence[Topic] = ()
    queues: Sequence[Queue] = ()

    @classmethod
    def of(cls, stack: Stack, source: str) -> DeclaredResources:
        declared = cls(stack.deployed(), stack.topics, stack.queues)
        if not any(declared):
            raise InputError("found no subscriptions, topics or queues", Span(source))
        return declared


def default_region() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"


class Endpoint:
    """Takes its port at once, and answers only in `serve`, so that set-up can come first."""

    def __init__(self, options: EndpointOptions, declared: DeclaredResources | None = None) -> None:
        _check(options)
        self.options = options
        with ExitStack() as opened:
            self._listener = opened.enter_context(_listen(options.host, options.port))
            address, port = self._listener.getsockname()[:2]
            host = options.host or address
            self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            is_loopback = ip_address(address).is_loopback
            self._sender = HttpSender(options.allowed_endpoints, reaches_private=not is_loopback)
            store = opened.enter_context(closing(_open_store(options.data)))
            self.broker = Broker(
                Clock(), store, options.memory_limit, options.topics, self._sender, self.url
            )
            self.provided = self._fill(declared)
            self.close = opened.pop_all().close
        public_host = urlsplit(options.topics.public_url or "").hostname or host
        dispatcher = self._dispatcher(
            OriginGuard((host, public_host, *options.allowed_hosts), is_loopback)
        )
        self._connections = Connections(dispatcher, _most_connections())
        self._alarm: asyncio.Handle | None = None

    def _fill(self, declared: DeclaredResources | None) -> list[Provided] | None:
        """With what the data file has, and then with what the source has."""
        options, store, topics = self.options, self.broker.store, self.broker.topics
        store.load()
        if options.data is not None:
            topics.notifications.keep_key()
        provided = None
        if declared is None:
            for name in options.topics.deliver:
                if not Arn.parse(name):
                    hint = "give a SOURCE, or a function's ARN"
                    raise InputError(f"`--deliver` names no subscription {quoted(name)}; {hint}")
        else:
            provided = topics.provisioning.provide(*declared, DEFAULT_ACCOUNT, options.region)
        try:
            store.commit()
        except RequestError as error:
            raise InputError(error.text, Span(options.data or "")) from error
        return provided

    def _dispatcher(self, guard: OriginGuard) -> Dispatcher:
        dispatcher = Dispatcher(self.broker, guard, self.options.region)
        signer = self.broker.topics.notifications.signer
        dispatcher.paths = {
            b"/_snsfilter": partial(page.show, self.broker),
            b"/_snsfilter/": partial(page.show, self.broker),
            b"/_snsfilter/clock": partial(advance_clock, self.broker),
            signer.certificate_path.encode(): partial(certificate, signer),
        }
        return dispatcher

    async def serve(self, stop: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        self.broker.clock.on_earlier_timer = self._set_alarm
        self._set_alarm()
        server = await loop.create_server(
            lambda: Connection(self._connections), sock=self._listener, backlog=1024
        )
        watch = loop.create_task(self._refuse_slow_requests())
        try:
            await stop.wait()
        finally:
            self.broker.clock.on_earlier_timer = lambda: None
            if self._alarm:
                self._alarm.cancel()
            watch.cancel()
            server.close()
            for connection in list(self._connections.open):
                connection.transport.abort()
            await self._sender.close()
            await asyncio.sleep(0)  # Transports close their sockets on the next turn.

    async def _refuse_slow_requests(self) -> None:
        while True:
            await asyncio.sleep(self.options.request_seconds / 10)
            self._connections.refuse_slow(self.options.request_seconds)

    def _set_alarm(self, least: float = 0.0) -> None:
        if self._alarm:
            self._alarm.cancel()
        clock, loop = self.broker.clock, asyncio.get_running_loop()
        due = clock.next_due()
        if due is not None:
            wait = max(due - clock.now(), least)
            run = self._run_timers
            self._alarm = loop.call_later(wait, run) if wait else loop.call_soon(run)

    def _run_timers(self) -> None:
        pause = 0.0
        try:
            try:
                self.broker.clock.run_due()
            finally:
                self.broker.store.commit()
        except RequestError:
            pause = _SECONDS_AFTER_FAILED_WRITE  # Undoing has made the same timers due again.
        except Exception:
            logging.getLogger("snsfilter.server").exception("a timer failed")
        self._set_alarm(pause)


def _check(options: EndpointOptions) -> None:
    if not _REGION.fullmatch(options.region):
        raise InputError(f"{quoted(options.region)} is not a region, such as us-east-1")
    urls = {f"`--deliver` {quoted(name)}": url for name, url in options.topics.deliver.items()}
    if options.topics.public_url is not None:
        urls["`--public-url`"] = options.topics.public_url
    for option, url in urls.items():
        try:
            parts = urlsplit(url)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_url = False
        if not is_url:
            raise InputError(f"{option} needs a URL such as http://localhost:8080/")
        if is_forbidden(parts.hostname or ""):
            raise InputError(f"{option} is a link-local or metadata address, which is never called")


def _open_store(path: str | None) -> Store:
    if path is None:
        return Store()
    from snsfilter.broker.file_store import FileStore

    return FileStore(path)


def _most_connections() -> int:
    """Half of the files that may be open, to leave room for deliveries and a burst of callers."""
    if sys.platform == "win32":
        return limits.CONNECTIONS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return min(limits.CONNECTIONS, files // 2) if files > 0 else limits.CONNECTIONS


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        listener = socket.create_server(address, family=family, backlog=1024)
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"cannot listen on `{host}`: it is no address or known name") from error
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(
            f"cannot listen on port {port} of {host}: {cause}; choose another `--port` or `--host`"
        ) from error
    # Accepted sockets inherit this. asyncio sets it only if the listener names its protocol.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
