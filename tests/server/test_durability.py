"""With `--data`, what was acknowledged outlives the process, and what failed leaves no trace."""

import json
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from itertools import count

import pytest

from tests.server.process import serve
from tests.server.wire import Client, Refused

TOPIC = "arn:aws:sns:us-east-1:123456789012:orders"
KILLS = int(os.environ.get("SNSFILTER_KILLS", "5"))


def set_up(client):
    client.query("CreateTopic", {"Name": "orders"})
    for name, raw in (("raw", "true"), ("enveloped", "false")):
        client.queue(name)
        subscription = {
            "TopicArn": TOPIC,
            "Protocol": "sqs",
            "Endpoint": f"arn:aws:sqs:us-east-1:123456789012:{name}",
            "Attributes.entry.1.key": "RawMessageDelivery",
            "Attributes.entry.1.value": raw,
        }
        client.query("Subscribe", subscription)
    client.queue("ordered.fifo")


def publish(client, body):
    client.query("Publish", {"TopicArn": TOPIC, "Message": body})


def enveloped(client):
    return [json.loads(body)["Message"] for body in client.drain("enveloped")]


class Load:
    """Three clients, which note what they were told until the server is gone."""

    def __init__(self):
        self.numbers = count()
        self.published, self.ordered, self.deleted, self.maybe_deleted = set(), [], set(), set()
        self.is_under_way = threading.Event()

    def publish(self, client):
        body = str(next(self.numbers))
        publish(client, body)
        self.published.add(body)
        self.is_under_way.set()

    def send_in_order(self, client):
        """A send that got no answer is repeated, and must not arrive twice."""
        body = str(len(self.ordered))
        client.send("ordered.fifo", body, MessageGroupId="g", MessageDeduplicationId=body)
        self.ordered.append(body)

    def consume(self, client):
        if messages := client.receive("raw", MaxNumberOfMessages=2):
            bodies = {message["Body"] for message in messages}
            self.maybe_deleted |= bodies
            client.delete("raw", messages)
            self.deleted |= bodies

    def repeat(self, url, step):
        client = Client(url)
        with closing(client.connection), suppress(OSError, HTTPException):
            while True:
                step(client)


def test_what_was_acknowledged_survives_kill_9_under_load(tmp_path):
    options = ("--data", tmp_path / "data.db", "--no-access-checks", "--unsigned")
    load, moments = Load(), random.Random(0)
    for kill in range(KILLS):
        with ThreadPoolExecutor() as pool, serve(*options) as served:
            if kill == 0:
                set_up(served.client)
            load.is_under_way.clear()
            steps = (load.publish, load.send_in_order, load.consume)
            clients = [pool.submit(load.repeat, served.url, step) for step in steps]
            assert load.is_under_way.wait(20)
            time.sleep(moments.uniform(0, 0.15))
        for client in clients:
            client.result()

    with serve(*options) as served:
        client = served.client
        load.send_in_order(client)
        client.request("POST", "/_snsfilter/clock", '{"advance": 30}')
        raw, everything = client.drain("raw"), enveloped(client)
        assert client.drain("ordered.fifo") == load.ordered
    assert load.deleted
    assert len(set(everything)) == len(everything)
    assert load.published <= set(everything)
    assert load.deleted.isdisjoint(raw)
    # A publish that got no answer reached both queues or neither.
    assert set(raw) | load.maybe_deleted == set(everything)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_full_disk_fails_the_request_and_memory_agrees_with_the_file(tmp_path):
    import resource

    options = ("--data", tmp_path / "data.db", "--no-access-checks", "--unsigned")
    accepted, refusals = [], []
    with serve(*options) as served:
        client, limit = served.client, (served.process.pid, resource.RLIMIT_FSIZE)
        set_up(client)
        room = resource.prlimit(*limit)
        resource.prlimit(*limit, (500_000, room[1]))
        for number in range(30):
            try:
                publish(client, f"{number:020000}")
                accepted.append(f"{number:020000}")
            except Refused as refusal:
                refusals.append(refusal.status)
        assert accepted
        assert set(refusals) == {500}
        for name in ("raw", "enveloped"):
            assert client.attributes(name)["ApproximateNumberOfMessages"] == str(len(accepted))
        resource.prlimit(*limit, room)
        publish(client, "there is room again")
        accepted.append("there is room again")
        assert client.drain("raw") == accepted
    with serve(*options) as served:
        assert (served.client.drain("raw"), enveloped(served.client)) == ([], accepted)
