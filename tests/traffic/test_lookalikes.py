import json

import pytest

from tests.orders import TOPIC, delivered, lines, write

GOLD = json.dumps({"tier": "gold"})
TYPED = {"k": {"DataType": "String", "StringValue": "v"}}
READABLE = [
    {"TopicArn": TOPIC, "Message": GOLD, "MessageId": "m1"},
    {"topicArn": TOPIC, "message": GOLD, "messageAttributes": {}},
    {"topic_arn": TOPIC, "message": GOLD},
    {"TopicARN": TOPIC, "Message": GOLD},
    {"Message": GOLD, "sentAt": 1},
    {"message": GOLD, "subject": "s"},
    {"message": GOLD, "MessageAttributes": TYPED},
    {"TopicArn": TOPIC, "PublishBatchRequestEntries": [{"Message": GOLD}], "at": 1},
    {"topicArn": TOPIC, "publishBatchRequestEntries": [{"id": "1", "message": GOLD}]},
]
OTHERS = [
    {"TopicArn": TOPIC, "Message": {"tier": "gold"}},
    {"Message": {"tier": "gold"}, "MessageAttributes": TYPED},
    {"TopicArn": TOPIC, "Mesage": GOLD},
    {"TopicArn": TOPIC, "Body": GOLD},
    {"Message": "text", "MessageAtributes": TYPED},
    {"Message": "text", "MessageId": "m1"},
    {"Message": "text", "Subjet": "s", "MessageAttributes": TYPED},
    {"type": "Notification", "topicArn": TOPIC, "message": GOLD},
    {"topic": TOPIC, "message": GOLD},
    {"Topic": TOPIC, "Message": "text", "Subject": "s"},
    {"Message": "text", "Attributes": TYPED},
    {"Message": {"tier": "gold"}, "Subject": "s"},
    {"TopicArn": TOPIC, "Entries": [{"Id": "1", "Message": GOLD}]},
]
BODIES = [
    {"Records": [{"eventSource": "aws:s3", "s3": {"bucket": {"name": "b"}}}]},
    {"level": "info", "message": "started"},
    {"level": "info", "message": GOLD},
    {"Level": "Info", "Message": "started", "Timestamp": "t"},
    {"topic": "news", "message": "hi", "messageId": "1", "messageType": "text"},
    {"subject": "s", "body": "b", "message_id": "1"},
    {"Subject": "s", "Message": "hi", "From": "a"},
    {"target": "a", "messages": ["hi"], "publisher": "p"},
    {"topicArn": TOPIC, "event": "created"},
]


@pytest.fixture
def route(run, tmp_path):
    policy = {
        "Name": "gold",
        "FilterPolicyScope": "MessageBody",
        "FilterPolicy": {"tier": ["gold"]},
    }
    source = write(tmp_path / "source.json", [policy])
    return lambda text, *options: run("route", source, "-", "--format=json", *options, stdin=text)


@pytest.mark.parametrize("record", READABLE + OTHERS, ids=json.dumps)
def test_a_lookalike_stops_the_run_even_among_bodies(route, record):
    result = route(lines(BODIES[1], {"message": "hi", "subject": "s"}, record))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "<stdin>:3: this looks like a Publish request" in result.stderr
    assert delivered(route(lines(record), "--input-format", "body")) == {"gold": 0}


@pytest.mark.parametrize("record", READABLE, ids=json.dumps)
def test_the_option_reads_it_as_a_request(route, record):
    assert delivered(route(lines(record, record), "--input-format", "publish")) == {"gold": 2}


def test_a_subject_and_a_message_of_plain_text_are_a_body(route):
    result = route(lines(*[{"subject": "s", "message": "hi"}] * 2))
    assert "read 2 bare JSON bodies" in result.stderr


@pytest.mark.parametrize("body", BODIES, ids=json.dumps)
def test_a_real_body_stays_one(route, body):
    assert delivered(route(lines(*[body | {"tier": "gold"}] * 2))) == {"gold": 2}
