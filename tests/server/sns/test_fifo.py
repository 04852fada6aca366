import json

import pytest

from snsfilter.broker import limits
from tests.server.topics import Topic, eventually
from tests.server.wire import Refused

ARCHIVE = {"ArchivePolicy": {"MessageRetentionPeriod": "2"}}


def replay(topic, arn, start, end=None):
    policy = {"PointType": "Timestamp", "StartingPoint": start, "EndingPoint": end}
    topic.set(arn, "ReplayPolicy", policy)
    eventually(lambda: topic.attributes(arn)["ReplayStatus"] == "Completed")


@pytest.mark.parametrize(("scope", "bodies"), [("Topic", "ad"), ("MessageGroup", "acd")])
def test_deduplication(client, endpoint, scope, bodies):
    topic = Topic(client, "orders.fifo", FifoThroughputScope=scope)
    topic.subscribe_queue("q")
    first = topic.publish("a", MessageDeduplicationId="1")
    endpoint.advance(250)
    assert topic.publish("b", MessageDeduplicationId="1") == first
    topic.publish("c", MessageDeduplicationId="1", MessageGroupId="other")
    endpoint.advance(51)
    topic.publish("d", MessageDeduplicationId="1")
    assert topic.drain("q") == list(bodies)


def test_deduplication_comes_before_the_filter_and_order_is_kept(client):
    topic = Topic(client, "orders.fifo")
    topic.subscribe_queue("q.fifo", raw=False, FilterPolicy={"tier": ["gold"]})
    topic.publish("a", {"tier": "basic"})
    for body in "abcd":
        topic.publish(body, {"tier": "gold"})
    envelopes = [json.loads(body) for body in topic.drain("q.fifo")]
    assert [each["Message"] for each in envelopes] == list("bcd")
    numbers = [each["SequenceNumber"] for each in envelopes]
    assert numbers == sorted(set(numbers))
    assert "Signature" not in envelopes[0]


def test_replay_goes_through_the_filter_and_an_ending_point_pauses(client, endpoint, monkeypatch):
    monkeypatch.setattr(limits, "REPLAYED_AT_ONCE", 2)
    topic = Topic(client, "orders.fifo", **ARCHIVE)
    topic.subscribe_queue("live", raw=False)
    for n in range(6):
        endpoint.advance(1)
        topic.publish(str(n), {"n": n})
    sent = [json.loads(body) for body in topic.drain("live")]
    arn = topic.subscribe_queue("late", raw=False, FilterPolicy={"n": [{"anything-but": 2}]})

    replay(topic, arn, sent[1]["Timestamp"], sent[5]["Timestamp"])
    topic.publish("6", {"n": 6})
    replayed = [json.loads(body) for body in topic.drain("late")]
    assert [each["Message"] for each in replayed] == ["1", "3", "4"]
    assert replayed[0] | {"UnsubscribeURL": ""} == sent[1] | {
        "UnsubscribeURL": "",
        "Replayed": "true",
    }

    replay(topic, arn, sent[5]["Timestamp"])
    topic.publish("7", {"n": 7})
    assert [json.loads(body)["Message"] for body in topic.drain("late")] == ["5", "6", "7"]


def test_the_archive_keeps_only_its_days(client, endpoint):
    topic = Topic(client, "orders.fifo", **ARCHIVE)
    start = topic.attributes()["BeginningArchiveTime"]
    topic.publish("old")
    endpoint.advance(3 * limits.DAY)
    assert endpoint._broker.memory.used == 0
    topic.publish("new")
    arn = topic.subscribe_queue("q")
    with pytest.raises(Refused, match="Invalid StartingPoint"):
        replay(topic, arn, start)
    replay(topic, arn, topic.attributes()["BeginningArchiveTime"])
    assert topic.drain("q") == ["new"]
    with pytest.raises(Refused, match="InvalidState"):
        topic.call("DeleteTopic")
    topic.call("SetTopicAttributes", AttributeName="ArchivePolicy", AttributeValue="{}")
    assert endpoint._broker.memory.used == limits.DEDUPLICATION_BYTES
    topic.call("DeleteTopic")


def test_a_message_that_the_queue_takes_for_a_duplicate_is_explained(client, endpoint):
    topic = Topic(client, "orders.fifo", FifoThroughputScope="MessageGroup")
    topic.subscribe_queue("q.fifo", RedrivePolicy=topic.redrive("dead.fifo"))
    for group in "ab":
        topic.publish(group, MessageGroupId=group, MessageDeduplicationId="1")
    assert (topic.drain("q.fifo"), topic.drain("dead.fifo")) == (["a"], [])
    assert "the queue dropped it" in endpoint.explain()


def test_a_topic_with_an_archive_cannot_be_created_twice(client):
    Topic(client, "orders.fifo", **ARCHIVE)
    Topic(client, "orders.fifo")
    with pytest.raises(Refused, match="already exists"):
        Topic(client, "orders.fifo", **ARCHIVE)
