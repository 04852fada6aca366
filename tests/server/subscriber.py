"""An HTTP subscriber on this machine, and a verifier written from AWS's guide."""

import json
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding


class Request(NamedTuple):
    path: str
    headers: dict
    body: str

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Answers `status`, once `gate` is set."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.status = 200
        self.requests = SimpleQueue()
        self.gate = threading.Event()
        self.gate.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A sender that is stopped hangs up."""

    def next(self):
        return self.requests.get(timeout=20)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.requests.put(Request(self.path, self.headers, body.decode()))
        self.server.gate.wait(20)
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.end_headers()

    def log_message(self, *arguments):
        pass


def verifies(envelope, certificate):
    if envelope["Type"] == "Notification":
        names = "Message MessageId Subject Timestamp TopicArn Type"
    else:
        names = "Message MessageId SubscribeURL Timestamp Token TopicArn Type"
    text = "".join(f"{name}\n{envelope[name]}\n" for name in names.split() if name in envelope)
    digest = hashes.SHA1() if envelope["SignatureVersion"] == "1" else hashes.SHA256()
    key = x509.load_pem_x509_certificate(certificate).public_key()
    try:
        key.verify(b64decode(envelope["Signature"]), text.encode(), padding.PKCS1v15(), digest)
    except InvalidSignature:
        return False
    return True
