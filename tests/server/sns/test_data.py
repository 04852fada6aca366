import json
import sqlite3
from contextlib import closing, contextmanager

import pytest

from snsfilter.broker.file_store import FileStore
from snsfilter.server.endpoint import EndpointOptions
from snsfilter.server.thread import on_thread
from tests.server.sns.test_fifo import ARCHIVE, replay
from tests.server.sns.test_mobile import application, device
from tests.server.sqs.test_actions import ARN, redrive
from tests.server.subscriber import verifies
from tests.server.topics import Topic, eventually, follow
from tests.server.wire import Client, Refused, tags


@pytest.fixture
def life(tmp_path):
    """One run of the endpoint, on the same file as the others."""

    @contextmanager
    def run():
        with on_thread(EndpointOptions(data=str(tmp_path / "sns.db"))) as endpoint:
            client = Client(endpoint.url)
            with closing(client.connection):
                yield endpoint, client

    return run


def test_settings_envelopes_and_the_key_outlive_a_restart(life):
    with life() as (_, client):
        topic = Topic(client, DisplayName="Orders")
        topic.call("TagResource", ResourceArn=topic.arn, **{"Tags.member.1.Key": "team"})
        arn = topic.subscribe_queue("q", raw=False, FilterPolicy={"tier": ["gold"]})
        topic.publish("a", {"tier": "gold"}, Subject="s")
        shown = topic.attributes(), topic.attributes(arn)
        before = json.loads(client.bodies(topic.url("q"), VisibilityTimeout=0)[0])
    with life() as (_, topic.client):
        assert (topic.attributes(), topic.attributes(arn)) == shown
        assert tags("Key", topic.call("ListTagsForResource", ResourceArn=topic.arn)) == ["team"]
        topic.publish("b", {"tier": "basic"})
        [after] = map(json.loads, topic.drain("q"))
        assert after["Signature"] == before["Signature"]
        assert verifies(before, follow(topic.client, before["SigningCertURL"])[2].encode())


def test_retries_and_tokens_outlive_a_restart(life, receiver):
    with life() as (endpoint, client):
        topic = Topic(client)
        topic.subscribe("http", receiver.url, RawMessageDelivery=True)
        link = receiver.next().json["SubscribeURL"]
        eventually(lambda: endpoint._broker.memory.used == 0)
    with life() as (_, topic.client):
        follow(topic.client, link)
        receiver.status = 500
        topic.publish()
        receiver.next()
    receiver.status = 200
    with life() as (endpoint, topic.client):
        endpoint.advance(21)
        assert receiver.next().body == "hello"


def test_deduplication_and_the_archive_outlive_a_restart(life):
    with life() as (_, client):
        topic = Topic(client, "orders.fifo", **ARCHIVE)
        first = topic.publish("a")
    with life() as (_, topic.client):
        assert topic.publish("a") == first
        topic.publish("b")
        replay(topic, topic.subscribe_queue("q"), topic.attributes()["BeginningArchiveTime"])
        assert topic.drain("q") == ["a", "b"]


def test_a_request_that_cannot_be_written_changes_nothing(life, receiver, monkeypatch):
    def full(*arguments):
        raise sqlite3.OperationalError("database or disk is full")

    with life() as (endpoint, client):
        topic, fifo = Topic(client), Topic(client, "orders.fifo", **ARCHIVE)
        arn = topic.subscribe_queue("q")
        topic.subscribe_url(receiver, RawMessageDelivery=True)
        fifo.subscribe_queue("f")
        eventually(lambda: endpoint._broker.memory.used == 0)
        listed = topic.call("ListSubscriptionsByTopic")
        with monkeypatch.context() as change:
            change.setattr(FileStore, "_write", full)
            for request in (
                lambda: topic.publish("lost"),
                lambda: fifo.publish("again"),
                lambda: topic.set(arn, "FilterPolicy", {"a": [1]}),
                lambda: topic.subscribe("email", "ann@shop.example"),
                lambda: topic.call("DeleteTopic"),
                lambda: Topic(client, "new"),
            ):
                with pytest.raises(Refused, match="nothing was changed"):
                    request()
        assert endpoint._broker.memory.used == 0
        assert tags("Endpoint", topic.call("ListSubscriptionsByTopic")) == tags("Endpoint", listed)
        assert len(tags("TopicArn", client.query("ListTopics"))) == 2
        topic.publish("kept")
        fifo.publish("again")
        assert (topic.drain("q"), fifo.drain("f")) == (["kept"], ["again"])
        assert receiver.next().body == "kept"


def test_a_device_outlives_a_restart(life):
    with life() as (_, client):
        arn = device(client, application(client))["EndpointArn"]
    with life() as (_, client):
        client.query("Publish", {"TargetArn": arn, "Message": "ping"})
        assert Topic(client).drain("gcm") == ["ping"]


def test_a_confirmation_is_tried_again_after_a_restart(life, receiver):
    receiver.status = 500
    with life() as (_, client):
        Topic(client).subscribe("http", receiver.url)
        token = receiver.next().json["Token"]
    receiver.status = 200
    with life() as (endpoint, _):
        endpoint.advance(21)
        assert receiver.next().json["Token"] == token


def test_a_move_task_goes_on_after_a_restart(life):
    bodies = [str(number) for number in range(30)]
    with life() as (_, client):
        dead, _ = client.queue("dead"), client.queue("work", RedrivePolicy=redrive("dead"))
        for body in bodies:
            client.send(dead, body)
        ends = {"SourceArn": ARN + "dead", "DestinationArn": ARN + "work"}
        client.sqs("StartMessageMoveTask", **ends, MaxNumberOfMessagesPerSecond=1)
    with life() as (endpoint, client):
        endpoint.advance(60)
        assert Topic(client).drain("work") == bodies
