"""Keep web pages away from the endpoint, which has no authentication."""

from __future__ import annotations

import re
from collections.abc import Iterable
from ipaddress import ip_address

from snsfilter.server.http import Headers

_HOST = re.compile(rb"(?:([A-Za-z0-9._-]{1,253})|\[([0-9A-Fa-f:.]+)\])(?::[0-9]{1,5})?")


class OriginGuard:
    """A page can call us from its own origin, or point a name of its own at our address."""

    def __init__(self, allowed_names: Iterable[str], is_loopback: bool) -> None:
        self._names = {_without_port(name.lower()) for name in allowed_names} | {"localhost"}
        self._is_loopback = is_loopback
        self._last_host: bytes | None = None

    def refusal(self, headers: Headers) -> str | None:
        host = headers.get(b"host", b"")
        if host != self._last_host:
            if not self._is_ours(host):
                return "the Host header names another server; allow a name with `--allow-host`"
            self._last_host = host
        origin = headers.get(b"origin")
        if origin is not None and origin.lower() != b"http://" + host.lower():
            return "requests from other sites' pages are refused"
        # An image or a link sends no Origin, and the Query protocol acts on a GET.
        if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
            return "requests from other sites' pages are refused; type or paste the address"
        return None

    def _is_ours(self, host: bytes) -> bool:
        found = _HOST.fullmatch(host)
        if not found:
            return False
        name = (found[1] or found[2]).decode().lower().removesuffix(".")
        if name in self._names or name.endswith(".localhost"):
            return True
        try:
            address = ip_address(name)
        except ValueError:
            return False
        # No page can point an address elsewhere, and a container's own is not known in advance.
        return address.is_loopback or not self._is_loopback


def _without_port(host: str) -> str:
    found = _HOST.fullmatch(host.encode(errors="replace"))
    return (found[1] or found[2]).decode() if found else host
