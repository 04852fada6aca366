import json
import time

import pytest

import snsfilter.moto
from tests.moto.topics import Topic, client, queue_arn, refusal, strings
from tests.server.subscriber import Receiver, verifies


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


def redrive(topic):
    topic.urls["dead"] = topic.sqs.create_queue(QueueName="dead")["QueueUrl"]
    return json.dumps({"deadLetterTargetArn": queue_arn("dead")})


def test_fifo_topic_drops_a_duplicate_for_five_minutes(sns_filtering, monkeypatch):
    topic = Topic("orders.fifo", FifoTopic="true")
    topic.subscribe("prompt.fifo")
    topic.subscribe("standard")
    ids = {"MessageGroupId": "g", "MessageDeduplicationId": "1"}
    first = topic.sns.publish(TopicArn=topic.arn, Message="a", **ids)
    assert topic.bodies("prompt.fifo") == ["a"]
    [again] = topic.publish_batch({"Message": "b", **ids})["Successful"]
    assert again == {"Id": "0", **{key: first[key] for key in ("MessageId", "SequenceNumber")}}
    assert (topic.bodies("prompt.fifo"), topic.bodies("standard")) == ([], ["a"])
    assert "received 1 and missed none; FIFO topics dropped 1" in sns_filtering.explain("standard")
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 301)
    assert topic.publish("c", **ids) != first["MessageId"]


def test_http_endpoint_gets_the_body_and_headers_that_sns_sends(topic, receiver):
    arn = topic.subscribe_endpoint("http", receiver.url, RawMessageDelivery="true")
    message_id = topic.publish("hi")
    request = receiver.next()
    assert request.body == "hi"
    assert request.headers["x-amz-sns-message-type"] == "Notification"
    assert request.headers["x-amz-sns-message-id"] == message_id
    assert request.headers["x-amz-sns-subscription-arn"] == arn
    assert request.headers["x-amz-sns-rawdelivery"] == "true"


def test_publish_leaves_a_slow_endpoint_behind_and_its_failure_is_a_miss(
    topic, receiver, sns_filtering
):
    receiver.status = 503
    receiver.gate.clear()
    topic.subscribe_endpoint("http", f"{receiver.url}?key=s3cret", RedrivePolicy=redrive(topic))
    topic.publish("hi", strings(tier="gold"))
    receiver.gate.set()
    assert sns_filtering.explain().endswith(
        "?key=****: failed: the endpoint failed: it answered 503; "
        "moved to the dead-letter queue dead"
    )
    [dead] = topic.bodies("dead")
    assert dead == receiver.next().body
    assert json.loads(dead)["MessageAttributes"] == {"tier": {"Type": "String", "Value": "gold"}}


def test_deleted_queue_dead_letters_and_a_broken_redrive_policy_is_refused(topic):
    arn = topic.subscribe("gone", RedrivePolicy=redrive(topic))
    topic.sqs.delete_queue(QueueUrl=topic.urls["gone"])
    topic.publish("loan-7")
    assert topic.bodies("dead") == ["loan-7"]
    assert "RedrivePolicy: failed to parse" in refusal(topic.set, arn, "RedrivePolicy", "{oops")[1]


@pytest.mark.parametrize(("attributes", "version"), [({}, "2"), ({"SignatureVersion": "1"}, "1")])
def test_signature_covers_the_subject(sns_filtering, attributes, version):
    import requests

    topic = Topic(**attributes)
    topic.subscribe("queue", raw=False)
    topic.publish("m", Subject="s")
    envelope = json.loads(topic.bodies("queue")[0])
    assert envelope["SignatureVersion"] == version
    certificate = requests.get(envelope["SigningCertURL"]).content  # moto answers.
    assert verifies(envelope, certificate)
    assert not verifies(envelope | {"Subject": "t"}, certificate)


def test_size_limit_is_checked_and_shown(topic):
    def limit(text):
        topic.sns.set_topic_attributes(
            TopicArn=topic.arn, AttributeName="MaximumMessageSize", AttributeValue=text
        )

    assert refusal(limit, "1MB")[0] == refusal(Topic, "t", MaximumMessageSize="5")[0]
    limit("1024")
    shown = topic.sns.get_topic_attributes(TopicArn=topic.arn)["Attributes"]
    assert shown["MaximumMessageSize"] == "1024"
    assert refusal(topic.publish, "a" * 1025)[1].endswith("Message too long")


def test_s3_events_keep_the_slashes_in_keys(topic):
    policy = {"Records": {"s3": {"object": {"key": [{"prefix": "loans/"}]}}}}
    topic.subscribe("loans", policy, "MessageBody")
    s3 = client("s3")
    s3.create_bucket(Bucket="scans")
    notify = {"TopicConfigurations": [{"TopicArn": topic.arn, "Events": ["s3:ObjectCreated:*"]}]}
    s3.put_bucket_notification_configuration(Bucket="scans", NotificationConfiguration=notify)
    s3.put_object(Bucket="scans", Key="loans/a b%2F.json")
    [body] = topic.bodies("loans")
    assert json.loads(body)["Records"][0]["s3"]["object"]["key"] == "loans/a+b%252F.json"


def test_function_gets_the_real_event(topic, monkeypatch):
    from moto.awslambda.models import LambdaBackend

    events = []

    class Function:
        def invoke(self, body, *headers):
            events.append(json.loads(body))

    monkeypatch.setattr(LambdaBackend, "get_function", lambda *names: Function())
    arn = topic.subscribe_endpoint("lambda", "arn:aws:lambda:us-east-1:123456789012:function:f")
    topic.publish("hi", {"n": {"DataType": "Number", "StringValue": "1"}})
    [[record]] = [event["Records"] for event in events]
    assert (record["EventSubscriptionArn"], record["Sns"]["Subject"]) == (arn, None)
    assert record["Sns"]["MessageAttributes"] == {"n": {"Type": "String", "Value": "1"}}


def test_pending_subscription_gets_nothing(topic, sns_filtering):
    from moto.sns import sns_backends

    arn = topic.subscribe("queue")
    backend = sns_backends["123456789012"]["us-east-1"]
    backend.subscriptions[arn].attributes["PendingConfirmation"] = True
    topic.publish()
    assert topic.bodies("queue") == []
    assert "not confirmed" in sns_filtering.explain("queue")


def test_patch_reaches_motos_server_in_this_process():
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        with snsfilter.moto.patch():
            sns = client("sns", "http://{}:{}".format(*server.get_host_and_port()))
            arn = sns.create_topic(Name="t.fifo", Attributes={"FifoTopic": "true"})["TopicArn"]
            ids = {"MessageGroupId": "g", "MessageDeduplicationId": "1"}
            sent = [sns.publish(TopicArn=arn, Message=body, **ids) for body in "ab"]
            sns.delete_topic(TopicArn=arn)
    finally:
        server.stop()
    assert sent[0]["SequenceNumber"] == sent[1]["SequenceNumber"]
