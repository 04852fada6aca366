"""Foreign, malformed, oversized and slow requests."""

import re
import socket
from urllib.parse import urlsplit

import pytest

from snsfilter.broker import limits
from snsfilter.server.guard import OriginGuard

LIST = b"GET /?Action=ListQueues HTTP/1.1\r\nHost: localhost\r\n"
POST = b"POST / HTTP/1.1\r\nHost: localhost\r\n"


def opened(endpoint):
    return socket.create_connection(("127.0.0.1", urlsplit(endpoint.url).port), timeout=20)


def statuses(connection):
    with connection.makefile("rb") as replies:
        return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", replies.read())]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Host": "example.com"},
        {"Host": "localhost.example.com", "Origin": "http://localhost.example.com"},
        {"Host": "localhost/<b>"},
        {"Host": ""},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
@pytest.mark.parametrize("path", ["/?Action=CreateQueue&QueueName=a", "/_snsfilter/"])
def test_foreign_request_is_refused_and_does_nothing(client, headers, path):
    assert client.request("GET", path, headers=headers)[0] == 403
    assert client.sqs("ListQueues") == {}


def test_own_origin_and_allowed_names_are_served(start, connect):
    client = connect(start(allowed_hosts=("SNS",)).url)
    for headers in ({"Origin": client.url}, {"Host": "sns:4566"}, {"Host": "[::1]:80"}):
        assert client.request("GET", "/?Action=ListQueues", headers=headers)[0] == 200
    client.queue("a")
    reply = client.request("GET", "/?Action=ListQueues", headers={"Host": "sns:4566"})
    assert "http://sns:4566/123456789012/a" in reply[2]


def test_other_addresses_are_ours_only_when_we_listen_on_them():
    address, name = {b"host": b"192.0.2.7:4566"}, {b"host": b"example.com"}
    assert OriginGuard((), is_loopback=True).refusal(address)
    assert not OriginGuard((), is_loopback=False).refusal(address)
    assert OriginGuard((), is_loopback=False).refusal(name)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"\x16\x03\x01 not HTTP", 400),
        (POST + b"Content-Length: -1\r\n\r\n", 400),
        (POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400),
        (POST + b"Content-Length: 99999999999\r\n\r\n", 413),
        (POST + b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + b"x" * 9 * limits.MIB, 413),
        (POST + b"X: " + b"x" * limits.MIB, 431),
        (POST + b"X: " + b"x" * limits.HEAD_BYTES + b"\r\n\r\n", 431),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n0\r\nX: " + b"x" * 20 * limits.MIB, 413),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n0\r\nContent-Length: x\r\nX: y\r\n", 400),
        (POST + b"X" * limits.HEAD_BYTES + b": x\r\n\r\n", 431),
        (POST + b"Expect: 100-continue\r\nContent-Length: 99999999\r\n\r\n", 413),
    ],
    ids=range(11),
)
def test_bad_request_is_refused_and_others_go_on(endpoint, client, sent, status):
    with opened(endpoint) as connection:
        connection.sendall(sent)
        assert statuses(connection) == [status]
    assert client.sqs("ListQueues") == {}


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"Action=%ff", {}),
        (b"Action.a=1", {}),
        (b"", {}),
        (b"[" * 100_000, {"X-Amz-Target": "AmazonSQS.ListQueues"}),
        (b"[]", {"X-Amz-Target": "AmazonSQS.ListQueues"}),
        (b"{}", {"X-Amz-Target": "DynamoDB_20120810.ListTables"}),
    ],
    ids=range(6),
)
def test_unreadable_body_is_refused_on_a_connection_that_stays(client, body, headers):
    assert client.request("POST", "/", body, headers)[0] == 400
    assert client.sqs("ListQueues") == {}


def test_slow_request_is_refused_and_an_idle_connection_is_not(start, connect):
    endpoint = start(request_seconds=0.2)
    idle = connect(endpoint.url)
    idle.sqs("ListQueues")
    with opened(endpoint) as head, opened(endpoint) as body:
        head.sendall(POST)
        body.sendall(POST + b"Content-Length: 9\r\n\r\nAct")
        assert statuses(head) == statuses(body) == [408]
    assert idle.sqs("ListQueues") == {}


def test_stalled_connections_make_way_for_working_ones(start, connect, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 3)
    endpoint = start()
    early = connect(endpoint.url)
    early.sqs("ListQueues")
    with opened(endpoint) as first, opened(endpoint):
        assert connect(endpoint.url).sqs("ListQueues") == early.sqs("ListQueues") == {}
        assert statuses(first) == []


def test_pipelined_requests_are_answered_in_order(endpoint):
    with opened(endpoint) as connection:
        wrong = b"GET /?Action=Dance HTTP/1.1\r\nHost: localhost\r\n\r\n"
        connection.sendall((LIST + b"\r\n" + wrong) * 200 + LIST + b"Connection: close\r\n\r\n")
        assert statuses(connection) == [200, 400] * 200 + [200]


def test_client_that_expects_to_be_asked_for_its_body_is(endpoint):
    with opened(endpoint) as connection:
        connection.sendall(POST + b"Expect: 100-continue\r\nContent-Length: 17\r\n")
        connection.sendall(b"Connection: close\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(b"Action=ListQueues")
        assert statuses(connection) == [200]


def test_offer_to_upgrade_is_ignored(endpoint):
    """Java's HTTP client offers HTTP/2 on every plain connection."""
    with opened(endpoint) as connection:
        offer = b"Connection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 17\r\n\r\n"
        connection.sendall(
            POST + offer + b"Action=ListQueues" + LIST + b"Connection: close\r\n\r\n"
        )
        assert statuses(connection) == [200, 200]
