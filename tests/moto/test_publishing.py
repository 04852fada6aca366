import json

import pytest

from snsfilter import FilteredOut
from tests.moto.topics import CIDR, Topic, client, queue_arn, refusal, strings

GOLD = {"tier": ["gold"]}


def test_structured_message_is_filtered_on_the_text_for_the_protocol(topic):
    topic.subscribe("queue", GOLD, "MessageBody")
    gold, basic = '{"tier": "gold"}', '{"tier": "basic"}'
    for texts in (
        {"default": basic, "sqs": gold},
        {"default": gold, "sqs": basic},
        {"default": gold, "lambda": basic, "sqs": 5},
        {"default": basic, "tier": "gold"},
    ):
        topic.publish(json.dumps(texts), MessageStructure="json")
    assert topic.bodies("queue") == [gold, gold]


def test_batch_entries_are_filtered_one_by_one_and_an_invalid_one_fails_alone(topic):
    topic.subscribe("queue", CIDR)
    result = topic.publish_batch(
        {"Message": "inside", "MessageAttributes": strings(ip="10.0.0.1")},
        {"Message": "outside", "MessageAttributes": strings(ip="10.0.1.1")},
        {"Message": "bare"},
        {"Message": "{}", "MessageStructure": "json"},
    )
    assert topic.bodies("queue") == ["inside"]
    assert [entry["Id"] for entry in result["Successful"]] == ["0", "1", "2"]
    [failed] = result["Failed"]
    assert failed["Message"].endswith("No default entry in JSON message body")


@pytest.mark.parametrize(
    ("entries", "code"),
    [
        ([], "EmptyBatchRequest"),
        ([{"Message": "a"}] * 11, "TooManyEntriesInBatchRequest"),
        ([{"Message": "a", "Id": "same"}] * 2, "BatchEntryIdsNotDistinct"),
        ([{"Message": "a", "Id": "a.b"}], "InvalidBatchEntryId"),
        ([{"Message": "a", "Id": "\x01"}], "InvalidBatchEntryId"),
        ([{"Message": "a", "Id": "a" * 81}], "InvalidBatchEntryId"),
        ([{"Message": "a" * 140_000}] * 2, "BatchRequestTooLong"),
        (
            [{"Message": "a"}, {"Message": "b", "MessageAttributes": strings(**{"a b": "c"})}],
            "ParameterValueInvalid",
        ),
    ],
)
def test_refused_batch_delivers_nothing(topic, entries, code):
    topic.subscribe("queue")
    assert refusal(topic.publish_batch, *entries)[0] == code
    assert topic.bodies("queue") == []


@pytest.mark.parametrize(
    ("request_", "code", "text"),
    [
        ({"body": ""}, "InvalidParameter", "Empty message"),
        ({"body": "é" * 131_073}, "InvalidParameter", "Message too long"),
        ({"Subject": "a\nb"}, "InvalidParameter", "Subject"),
        ({"MessageStructure": "xml"}, "InvalidParameter", "MessageStructure"),
        ({"MessageDeduplicationId": "1"}, "InvalidParameter", "not valid for this topic type"),
        (
            {"attributes": {"n": {"DataType": "Number", "StringValue": "NaN"}}},
            "ParameterValueInvalid",
            "Could not cast message attribute 'n' value to number.",
        ),
    ],
    ids=["empty", "long", "subject", "structure", "deduplication", "number"],
)
def test_publish_is_refused_as_sns_refuses_it(topic, request_, code, text):
    refused = refusal(topic.publish, **request_)
    assert refused[0] == code
    assert refused[1].endswith(text)


def test_missing_malformed_or_unknown_topic_is_refused(topic):
    assert refusal(topic.sns.publish, Message="a")[1].endswith("no value for required parameter")
    topic.arn += "-gone"
    assert refusal(topic.publish) == ("NotFound", "Topic does not exist")
    topic.arn = "orders"
    for call in (topic.publish, topic.publish_batch, lambda: topic.subscribe("queue")):
        assert refusal(call)[1].endswith("An ARN must have at least 6 elements, not 1")


def test_topic_may_allow_larger_messages(sns_filtering):
    topic = Topic(MaximumMessageSize="300000")
    topic.subscribe("queue")
    topic.publish("a" * 300_000)
    assert refusal(topic.publish, "a" * 300_001)[1] == "Invalid parameter: Message too long"
    assert list(map(len, topic.bodies("queue"))) == [300_000]


def test_raw_delivery_loses_a_message_with_more_than_10_attributes(topic, sns_filtering):
    topic.subscribe("raw")
    topic.subscribe("enveloped", raw=False)
    for count in (10, 11):
        topic.publish(str(count), strings(**{f"a{n}": "x" for n in range(count)}))
    assert topic.bodies("raw") == ["10"]
    assert [json.loads(body)["Message"] for body in topic.bodies("enveloped")] == ["10", "11"]
    [miss] = sns_filtering.misses()
    assert not miss.filtered_out
    assert str(miss) == (
        "raw: failed: raw delivery to SQS carries at most 10 attributes, and the message has 11"
    )


def test_binary_attribute_arrives_intact(topic):
    topic.subscribe("raw")
    topic.subscribe("enveloped", raw=False)
    attributes = {"b": {"DataType": "Binary", "BinaryValue": b"\x00\xff"}}
    topic.publish("hello", attributes)
    assert topic.receive("raw")[0]["MessageAttributes"] == attributes
    envelope = json.loads(topic.bodies("enveloped")[0])
    assert envelope["MessageAttributes"] == {"b": {"Type": "Binary", "Value": "AP8="}}


def test_broken_endpoint_stops_neither_the_publisher_nor_other_subscriptions(topic, sns_filtering):
    topic.subscribe_endpoint("sqs", queue_arn("gone"))
    topic.subscribe("queue")
    topic.publish("hello")
    assert topic.bodies("queue") == ["hello"]
    assert "failed: the endpoint failed: The specified queue does" in sns_filtering.explain("gone")


def test_fifo_topic_filters_and_deduplicates_by_content(sns_filtering):
    topic = Topic("orders.fifo", FifoTopic="true", ContentBasedDeduplication="true")
    topic.subscribe("queue.fifo", GOLD)
    for body, tier in [("a", "gold"), ("a", "gold"), ("b", "basic"), ("c", "gold")]:
        topic.publish(body, strings(tier=tier), MessageGroupId="group")
    assert topic.bodies("queue.fifo") == ["a", "c"]
    assert [miss.reason for miss in sns_filtering.misses()] == [FilteredOut.MESSAGE_ATTRIBUTES]


def test_fifo_topic_needs_both_ids(sns_filtering):
    topic = Topic("orders.fifo", FifoTopic="true")
    assert refusal(topic.publish)[1].endswith("parameter is required for FIFO topics")
    entry = {"Message": "a", "MessageGroupId": "group"}
    assert refusal(topic.publish_batch, entry)[1].endswith("provided explicitly")


def test_other_services_publish_through_the_filter(topic):
    topic.subscribe(
        "queue", {"Records": {"s3": {"object": {"key": [{"wildcard": "*.jpg"}]}}}}, "MessageBody"
    )
    s3 = client("s3")
    s3.create_bucket(Bucket="photos")
    notify = {"TopicConfigurations": [{"TopicArn": topic.arn, "Events": ["s3:ObjectCreated:*"]}]}
    s3.put_bucket_notification_configuration(Bucket="photos", NotificationConfiguration=notify)
    for key in ("cat.jpg", "notes.txt"):
        s3.put_object(Bucket="photos", Key=key)
    [body] = topic.bodies("queue")
    assert "cat.jpg" in body


def test_text_messages_and_the_record_of_sent_notifications_work_as_in_moto(topic):
    from moto.sns import sns_backends

    backend = sns_backends["123456789012"]["us-east-1"]
    sender = strings(**{"AWS.SNS.SMS.SenderID": "shop"})
    sms = topic.sns.publish(PhoneNumber="+15555550100", Message="hi", MessageAttributes=sender)
    assert backend.sms_messages[sms["MessageId"]] == ("+15555550100", "hi")
    message_id = topic.publish("hello")
    assert backend.topics[topic.arn].sent_notifications == [(message_id, "hello", None, {}, None)]
