"""Start a local SNS endpoint, read its CPU time, and send it boto3's bytes. Linux only."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlencode


class Server:
    """One process, with all its threads."""

    def __init__(self, pid):
        self.pid = pid

    def cpu(self):
        """User and system time from the process's CPU clock, which is finer than /proc's ticks."""
        return time.clock_gettime((~self.pid << 3) | 2)

    def settled(self):
        """CPU once the server is quiet, so that work done after a reply is charged to its phase."""
        before = self.cpu()
        for _ in range(200):
            time.sleep(0.003)
            before, last = self.cpu(), before
            if before - last < 0.0003:
                break
        return before

    def megabytes(self):
        with open(f"/proc/{self.pid}/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


class Connection:
    def __init__(self, address):
        self.address, self.sock = address, None

    def send(self, request):
        if self.sock is None:
            self.sock = socket.create_connection(self.address, timeout=60)
            self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.file = self.sock.makefile("rb")
        self.sock.sendall(request)

    def close(self):
        if self.sock:
            self.file.close(), self.sock.close()
        self.sock = None

    def read(self):
        status = self.file.readline()
        if not status:
            raise ConnectionError("the server closed the connection")
        headers = {}
        while line := self.file.readline().strip():
            name, _, value = line.lower().partition(b":")
            headers[name] = value.strip()
        if headers.get(b"transfer-encoding") == b"chunked":
            body = b""
            while size := int(self.file.readline(), 16):
                body += self.file.read(size + 2)[:-2]
            self.file.readline()
        else:
            body = self.file.read(int(headers.get(b"content-length", -1)))
        is_framed = b"content-length" in headers or b"transfer-encoding" in headers
        if headers.get(b"connection") == b"close" or not is_framed:
            self.close()
        if status.split()[1] != b"200":
            raise RuntimeError(f"{status.decode().strip()}: {body[:400]!r}")
        return body


class Client:
    def __init__(self, port, connections=1):
        self.host = f"127.0.0.1:{port}"
        self.pool = [Connection(("127.0.0.1", port)) for _ in range(connections)]

    def request(self, service, headers, body):
        return (
            f"POST / HTTP/1.1\r\nHost: {self.host}\r\nAccept-Encoding: identity\r\n{headers}"
            "User-Agent: Boto3/1.43.11 md/Botocore#1.43.11 ua/2.1 os/linux#6.1 md/arch#aarch64 "
            "lang/python#3.11.6 md/pyimpl#CPython m/Z,b,D,e cfg/retry-mode#legacy "
            "Botocore/1.43.11\r\nX-Amz-Date: 20270101T000000Z\r\n"
            "Authorization: AWS4-HMAC-SHA256 "
            f"Credential=test/20270101/us-east-1/{service}/aws4_request, "
            f"SignedHeaders=content-type;host;x-amz-date, Signature={'0123456789abcdef' * 4}\r\n"
            "amz-sdk-invocation-id: 00000000-0000-4000-8000-000000000000\r\n"
            "amz-sdk-request: attempt=1\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        ).encode() + body

    def sns(self, action, fields):
        body = urlencode({"Action": action, "Version": "2010-03-31", **fields}).encode()
        return self.request(
            "sns", "Content-Type: application/x-www-form-urlencoded; charset=utf-8\r\n", body
        )

    def sqs(self, action, **fields):
        headers = (
            f"X-Amz-Target: AmazonSQS.{action}\r\n"
            "Content-Type: application/x-amz-json-1.0\r\nx-amzn-query-mode: true\r\n"
        )
        return self.request("sqs", headers, json.dumps(fields).encode())

    def all(self, requests):
        replies, width = [], len(self.pool)
        for start in range(0, len(requests), width):
            group = list(zip(self.pool, requests[start : start + width], strict=False))
            for connection, request in group:
                connection.send(request)
            replies += [connection.read() for connection, _ in group]
        return replies

    def one(self, request):
        return self.all([request])[0]

    def close(self):
        for connection in self.pool:
            connection.close()


@contextmanager
def started(command, connections=1):
    """Run a command with a free port as its last argument, and wait until it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client, deadline = Client(port, connections), time.monotonic() + 120
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, str(port)], **quiet) as process:
        try:
            while not _answers(client):
                assert process.poll() is None, "the server ended"
                assert time.monotonic() < deadline, "the server did not start"
                time.sleep(0.01)
            yield client, Server(process.pid)
        finally:
            client.close()
            process.send_signal(signal.SIGKILL)


def _answers(client):
    try:
        client.one(client.sns("CreateTopic", {"Name": "ready"}))
        client.one(client.sqs("CreateQueue", QueueName="ready"))
    except ConnectionError:
        client.close()
        return False
    return True
