"""HTTP/1.1 for one connection, with limits on a request's size and time."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from itertools import chain
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

from snsfilter.broker import limits

Headers = dict[bytes, bytes]
"""By name in lower case."""


@dataclass(slots=True)
class HttpRequest:
    method: bytes
    target: bytes
    headers: Headers
    body: bytes


Reply = tuple[int, bytes, bytes]
"""The status, the header lines, and the body."""

Handler = Callable[[HttpRequest], Reply | Awaitable[Reply]]

_STATUS_LINES = {s.value: f"HTTP/1.1 {s.value} {s.phrase}\r\n".encode() for s in HTTPStatus}
_PLAIN = b"Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n"
_LONG_HEAD = f"the headers are over {limits.HEAD_BYTES:,} bytes"
_LONG_BODY = f"the request is over {limits.REQUEST_BYTES:,} bytes"
_MOST_PIPELINED = 64
_READ_BYTES = 256 * limits.KIB


def plain(status: int, text: str) -> Reply:
    return status, _PLAIN, f"{text}\n".encode()


class Connections:
    """What the connections of one server share."""

    def __init__(self, handle: Handler, most: int) -> None:
        self.handle = handle
        self.open: dict[Connection, None] = {}
        self._most = most
        self.buffered = 0
        # asyncio would otherwise allocate, and then shrink, this much for every read.
        self.read_buffer = memoryview(bytearray(_READ_BYTES))

    def admit(self, connection: Connection) -> None:
        """When full, close the oldest that has stalled, or failing that the oldest that is idle."""
        if len(self.open) >= self._most:
            stalled = (each for each in self.open if each.waiting_since is not None)
            idle = (each for each in self.open if not each.is_answering())
            closed = next(chain(stalled, idle), connection)
            self.open.pop(closed, None)
            closed.transport.abort()
        self.open[connection] = None

    def refuse_slow(self, seconds: float) -> None:
        late = time.monotonic() - seconds
        for connection in list(self.open):
            if connection.waiting_since is not None and connection.waiting_since <= late:
                connection.time_out(seconds)


class _Refused(Exception):
    """Stops the parser."""


class Connection(asyncio.BufferedProtocol):
    """Answers in order. An idle connection stays open, since SDKs keep theirs in a pool."""

    def __init__(self, shared: Connections) -> None:
        self.waiting_since: float | None = time.monotonic()
        """Since when the client has owed us the rest of a request, or not taken a reply."""
        self._shared = shared
        self._target, self._body = bytearray(), bytearray()
        self._headers: dict[bytes, bytes] = {}
        # The parser calls these for each piece. Limits are checked once for each read.
        self.on_url, self.on_body = self._target.extend, self._body.extend
        self.on_header = self._headers.__setitem__
        self._parser = HttpRequestParser(self)
        self._is_reading = self._has_head = self._is_head_seen = False
        self._is_blocked = self._is_refused = self._has_declined = False
        self._read_size = self._unfinished_size = self._buffered = 0
        self._backlog: deque[tuple[HttpRequest | Reply, bool]] = deque()
        self._pending: asyncio.Future[Reply] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._shared.admit(self)

    def is_answering(self) -> bool:
        return self._pending is not None

    def connection_lost(self, exc: Exception | None) -> None:
        self._shared.open.pop(self, None)
        self._drop_request()
        self._backlog.clear()
        del self._parser  # It refers back to us.
        if self._pending:
            self._pending.cancel()  # So that a long poll takes no message that nobody would get.

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._shared.read_buffer

    def buffer_updated(self, nbytes: int) -> None:
        if self._is_refused:
            return
        self._read_size = nbytes
        self._feed(self._shared.read_buffer[:nbytes])
        if self._is_reading:
            self._await_rest()
        elif not self._is_refused and not self._is_blocked:
            self.waiting_since = None
        self._answer_backlog()

    def _feed(self, data: bytes | memoryview) -> None:
        try:
            self._parser.feed_data(data)
        except HttpParserUpgrade as upgrade:
            self._decline_upgrade(bytes(data[upgrade.args[0] :]))
        except HttpParserError as error:
            if not self._is_refused:
                self._refuse(400, f"this is not a valid HTTP request: {error}")

    def _decline_upgrade(self, rest: bytes) -> None:
        """The parser skips the body of such a request, so it gets it again without the offer."""
        method, target, headers = self._parser.get_method(), bytes(self._target), self._lowered()
        if self._has_declined or headers.pop(b"upgrade", None) is None:
            self._refuse(400, "only HTTP/1.1 is spoken here")
            return
        self._parser = HttpRequestParser(self)
        self._drop_request()
        lines = b"".join(b"%b: %b\r\n" % header for header in headers.items())
        self._has_declined = True
        self._feed(b"%b %b HTTP/1.1\r\n%b\r\n%b" % (method, target, lines, rest))
        self._has_declined = False

    def _await_rest(self) -> None:
        if self.waiting_since is None or not self._unfinished_size:
            self.waiting_since = time.monotonic()
        # A read that also ended a request may have held little of this one.
        self._unfinished_size += self._read_size if self._unfinished_size else 1
        self._shared.buffered += len(self._body) - self._buffered
        self._buffered = len(self._body)
        if not self._has_head and self._unfinished_size > limits.HEAD_BYTES:
            self._refuse(431, _LONG_HEAD)
        elif max(self._buffered, self._unfinished_size // 2) > limits.REQUEST_BYTES:  # Or trailers.
            self._refuse(413, _LONG_BODY)
        elif self._shared.buffered > limits.BUFFERED_BYTES and self._buffered > _READ_BYTES:
            self._refuse(503, "too many large requests are unfinished; try again")
        elif self._has_head and not self._is_head_seen:
            self._is_head_seen, headers = True, self._lowered()
            if (
                self._fits(headers)
                and b"expect" in headers
                and not (self._pending or self._backlog)
            ):
                self.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _fits(self, headers: Headers) -> bool:
        """Refuses the request if it does not."""
        if len(self._target) + sum(map(len, chain(*headers.items()))) > limits.HEAD_BYTES:
            self._refuse(431, _LONG_HEAD)
        elif int(headers.get(b"content-length", len(self._body))) > limits.REQUEST_BYTES:
            self._refuse(413, _LONG_BODY)
        return not self._is_refused

    def _lowered(self) -> Headers:
        return {name.lower(): value for name, value in self._headers.items()}

    def on_message_begin(self) -> None:
        self._is_reading = True

    def on_headers_complete(self) -> None:
        self._has_head = True

    def on_message_complete(self) -> None:
        parser = self._parser
        if parser.should_upgrade():
            return
        headers = self._lowered()
        is_small = not self._unfinished_size and self._read_size < limits.HEAD_BYTES
        if not is_small and not self._fits(headers):
            raise _Refused
        request = HttpRequest(parser.get_method(), bytes(self._target), headers, bytes(self._body))
        self._backlog.append((request, parser.should_keep_alive()))
        self._drop_request()

    def _drop_request(self) -> None:
        self._target.clear()
        self._headers.clear()
        self._body.clear()
        self._shared.buffered -= self._buffered
        self._unfinished_size = self._buffered = 0
        self._is_reading = self._has_head = self._is_head_seen = False

    def _refuse(self, status: int, cause: str) -> None:
        self._is_refused, self.waiting_since = True, time.monotonic()
        self._drop_request()
        self._backlog.append((plain(status, cause), False))

    def time_out(self, seconds: float) -> None:
        if self._is_refused or self._is_blocked:
            self.transport.abort()
        elif not self._pending:
            self._refuse(408, f"the request was not complete after {seconds:g} seconds")
            self._answer_backlog()

    def _answer_backlog(self) -> None:
        backlog = self._backlog
        while backlog and not self._pending and not self._is_blocked:
            request, keep_alive = backlog.popleft()
            if not isinstance(request, HttpRequest):
                self._send(request, False)
                continue
            reply = self._shared.handle(request)
            if isinstance(reply, tuple):
                self._send(reply, keep_alive, request.method != b"HEAD")
            else:
                self._send_later(reply, keep_alive)
        if backlog:
            if len(backlog) > _MOST_PIPELINED or self._is_large_backlog():
                self.transport.pause_reading()
        elif not self.transport.is_reading():
            self.transport.resume_reading()

    def _is_large_backlog(self) -> bool:
        return (
            sum(len(r.body) for r, _ in self._backlog if isinstance(r, HttpRequest)) > _READ_BYTES
        )

    def _send_later(self, reply: Awaitable[Reply], keep_alive: bool) -> None:
        def send(done: asyncio.Future[Reply]) -> None:
            self._pending = None
            if done.cancelled() or self.transport.is_closing():
                return
            if done.exception():
                self.transport.abort()  # asyncio logs it, as it is raised below.
            self._send(done.result(), keep_alive)
            self._answer_backlog()

        self._pending = asyncio.ensure_future(reply)
        self._pending.add_done_callback(send)

    def _send(self, reply: Reply, keep_alive: bool, has_body: bool = True) -> None:
        status, headers, body = reply
        if not keep_alive:
            headers += b"Connection: close\r\n"
        self.transport.write(
            b"%b%bContent-Length: %d\r\n\r\n%b"
            % (_STATUS_LINES[status], headers, len(body), body if has_body else b"")
        )
        if not keep_alive:
            # Closing while the client still writes would reset the connection, and lose the reply.
            self._backlog.clear()
            self._is_refused, self._is_reading = True, False
            self.waiting_since = time.monotonic()
            try:
                self.transport.write_eof()
            except OSError:
                self.transport.abort()

    def pause_writing(self) -> None:
        self._is_blocked = True
        self.waiting_since = time.monotonic()

    def resume_writing(self) -> None:
        self._is_blocked = False
        self.waiting_since = time.monotonic() if self._is_reading or self._is_refused else None
        self._answer_backlog()
