"""Post to subscribers. aiohttp is slow to import, so it waits for the first request."""

from __future__ import annotations

import asyncio
import socket
import string
from collections.abc import Callable, Iterable
from importlib import import_module
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from snsfilter.broker import limits
from snsfilter.broker.topics.posts import Answer, Outgoing, Unanswered

if TYPE_CHECKING:
    from aiohttp import ClientSession
    from yarl import URL

# Link-local addresses hold most clouds' credentials, and these hold the others'.
_METADATA = tuple(
    map(ip_network, ("fd00:ec2::/32", "fd20:ce::254", "100.100.100.200", "168.63.129.16"))
)
_PRIVATE = tuple(map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")))


def is_forbidden(host: str) -> bool:
    """An address that is never called, whoever names it. A name is judged once it is resolved."""
    try:
        address = _address(host)
    except ValueError:
        return False
    return address.is_link_local or address.is_multicast or any(address in n for n in _METADATA)


def may_call(host_address: str, is_named: bool, reaches_private: bool) -> bool:
    """Any client can subscribe any URL, so by default only this machine is called."""
    address = _address(host_address)
    is_near = address.is_loopback or address.is_unspecified
    is_near = is_near or (reaches_private and any(address in each for each in _PRIVATE))
    return (is_named or is_near) and not is_forbidden(host_address)


def _is_this_machine(host: str) -> bool:
    try:
        return may_call(host, False, False)
    except ValueError:
        return host.removesuffix(".").rpartition(".")[2] == "localhost"


def _address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


class _NotAllowedError(OSError):
    pass


class HttpSender:
    """Follows no redirect, keeps no cookie, and takes no proxy from the environment."""

    def __init__(self, allowed_hosts: Iterable[str], *, reaches_private: bool) -> None:
        """`reaches_private` is for an endpoint that serves a network, whose hosts may subscribe."""
        self._reaches_private = reaches_private
        self._allowed = {host.lower().strip("[]") for host in allowed_hosts}
        self._sessions: dict[bool, ClientSession] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def __call__(self, request: Outgoing, answered: Callable[[Answer], object]) -> None:
        task = asyncio.get_running_loop().create_task(self._send(request, answered))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for session in self._sessions.values():
            await session.close()

    async def _send(self, request: Outgoing, answered: Callable[[Answer], object]) -> None:
        answer: Answer
        try:
            answer = await self._post(request)
        except Exception as error:
            answer = _unanswered(error)
        answered(answer)

    async def _post(self, request: Outgoing) -> int:
        url, headers, body, is_mapped = request
        host = urlsplit(url).hostname or ""
        is_named = is_mapped or host in self._allowed
        if not (is_named or self._reaches_private or _is_this_machine(host)):
            raise _NotAllowedError  # Not even its name is looked up.
        is_slow = not isinstance(body, str) and body.is_slow
        data = await asyncio.to_thread(body.encode) if is_slow else body.encode()
        session = await self._session(is_named)
        async with session.post(
            _as_written(url), data=data, headers=headers, allow_redirects=False
        ) as response:
            return response.status

    async def _session(self, is_named: bool) -> ClientSession:
        if not self._sessions:
            await asyncio.to_thread(import_module, "aiohttp")
        if is_named not in self._sessions:
            self._sessions[is_named] = self._new_session(is_named)
        return self._sessions[is_named]

    def _new_session(self, is_named: bool) -> ClientSession:
        import aiohttp

        def new_socket(address: Any) -> socket.socket:
            # Judged here, the address is the very one that is called, whatever DNS says later.
            family, kind, protocol, _, (host, *_) = address
            if not may_call(host, is_named, self._reaches_private):
                raise _NotAllowedError
            return socket.socket(family, kind, protocol)

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=new_socket),
            timeout=aiohttp.ClientTimeout(total=limits.POST_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept",),
            auto_decompress=False,
            trust_env=False,
        )


def _as_written(url: str) -> URL:
    """aiohttp would respell escapes such as `%2F`, which breaks a URL that is signed."""
    from yarl import URL

    return URL(quote(url, safe=string.punctuation), encoded=True)


def _unanswered(error: Exception) -> Unanswered:
    """The client's own texts may quote the URL, secrets and all."""
    cause = getattr(error, "os_error", error)
    if isinstance(cause, _NotAllowedError):
        return Unanswered(
            "its address is not one that this endpoint calls",
            "name its host with --allow-endpoint; link-local addresses are never called",
        )
    if isinstance(cause, TimeoutError):
        return Unanswered(f"it did not answer in {limits.POST_SECONDS} s")
    if isinstance(cause, ConnectionRefusedError):
        return Unanswered("it refused the connection")
    if isinstance(cause, socket.gaierror):
        return Unanswered("its host's name is not known")
    return Unanswered(f"the request failed ({type(error).__name__})")
