"""`snsfilter serve` as a process of its own, on a free loopback port."""

import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

from tests.server.wire import Client


class Served:
    def __init__(self, process):
        self.process = process
        self.start_up = ""
        while not (listening := re.search(r"Listening on (\S+)", self.start_up)):
            line = process.stdout.readline()
            assert line, process.stderr.read()
            self.start_up += line
        self.url = listening[1]
        self.client = Client(self.url)

    def queue_url(self, name):
        return f"{self.url}/123456789012/{name}"

    def stop(self, how=signal.SIGTERM):
        """Stop it, which must be clean, and return the lines that it logged."""
        self.process.send_signal(how)
        log, errors = self.process.communicate(timeout=30)
        assert (self.process.returncode, errors) == (0, "")
        return log.splitlines()


@contextmanager
def serve(*arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "snsfilter", "serve", "--port", "0", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run that was started in the background would pass on its ignoring of Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            served = Served(process)
            with closing(served.client.connection):
                yield served
        finally:
            process.kill()
