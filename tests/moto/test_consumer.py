"""The SQS consumer in the corpus."""

import json
import runpy

import pytest

import snsfilter
from tests.corpus import SHOP
from tests.moto.topics import strings

example = runpy.run_path(str(SHOP / "consumer.py"))


def consumer_of(topic, queue, handlers):
    url = topic.urls[queue]
    topic.sqs.set_queue_attributes(QueueUrl=url, Attributes={"VisibilityTimeout": "0"})
    return example["Consumer"](topic.sqs, url, handlers)


def failing_once(seen):
    def handler(message):
        seen.append(message.body)
        if seen == ["first"]:
            raise ConnectionError

    return handler


@pytest.mark.parametrize("raw", [True, False], ids=["raw", "envelope"])
def test_each_order_reaches_the_handlers_whose_policies_match(topic, raw, capsys):
    topic.subscribe("queue", raw=raw)
    for line in (SHOP / "orders.jsonl").read_text(encoding="utf-8").splitlines()[:3]:
        topic.sns.publish(TopicArn=topic.arn, **json.loads(line))
    assert consumer_of(topic, "queue", example["HANDLERS"]).poll(0) == 3
    assert capsys.readouterr().out.splitlines() == [
        "fraud check: o-1041",
        "thank gold customer: o-1041",
        "fraud check: o-1043",
        "page on-call: o-1043",
        "thank gold customer: o-1043",
    ]
    assert topic.bodies("queue") == []


def test_message_is_deleted_only_after_its_handlers_succeed(topic):
    topic.subscribe("queue")
    seen = []
    consumer = consumer_of(topic, "queue", {failing_once(seen): snsfilter.compile({"a": ["x"]})})
    for body in ("first", "second"):
        topic.publish(body, strings(a="x"))
    assert [consumer.poll(0) for _ in range(3)] == [1, 1, 0]
    assert seen == ["first", "second", "first"]


def test_message_does_not_overtake_a_failed_one_of_its_group(topic):
    # A standard queue, since moto's FIFO queues never put two of a group in one batch.
    topic.subscribe("queue")
    seen = []
    consumer = consumer_of(topic, "queue", {failing_once(seen): None})
    for body in ("first", "second"):
        topic.publish(body, MessageGroupId="group")
    assert [consumer.poll(0) for _ in range(2)] == [0, 2]
    assert seen == ["first", "first", "second"]
