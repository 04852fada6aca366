"""moto's server, patched. Call `require_moto` before importing this."""

from __future__ import annotations

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from snsfilter.base.errors import InputError
from snsfilter.moto import hooks
from snsfilter.moto.outcomes import Publication
from snsfilter.moto.patching import attach

_SECONDS_TO_STOP = 0.05


class Server:
    """Takes its port at once, and answers only inside `serving`, so that set-up can come first."""

    def __init__(self, host: str, port: int, policy_quota: int) -> None:
        self.policy_quota = policy_quota
        self.publications: SimpleQueue[Publication] = SimpleQueue()
        # Left to bind the port itself, werkzeug would print its own error and exit.
        with _listen(host, port) as listener:
            address, port = listener.getsockname()[:2]
            application = DomainDispatcherApplication(create_backend_app)
            self._http = make_server(
                address, port, application, threaded=True, fd=listener.fileno()
            )
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def record(self, publication: Publication) -> None:
        self.publications.put(publication)

    @contextmanager
    def patched(self) -> Iterator[None]:
        with self._http:
            attach(self)
            try:
                yield
            finally:
                hooks.detach(self)

    @contextmanager
    def serving(self) -> Iterator[None]:
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        serve = self._http.serve_forever
        threading.Thread(target=serve, args=(_SECONDS_TO_STOP,), daemon=True).start()
        try:
            yield
        finally:
            self._http.shutdown()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"cannot listen on `{host}`: it is no address or known name") from error
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(
            f"cannot listen on port {port} of {host}: {cause}; choose another `--port` or `--host`"
        ) from error
