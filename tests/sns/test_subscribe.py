import json

import pytest

from snsfilter.sns import RequestError, Topic, archive, delivery_policy, subscribe, topic_settings
from snsfilter.sns.retries import Retries
from snsfilter.sns.subscribe import SubscribeRequest
from snsfilter.sns.symbols import symbol

STANDARD, FIFO, UNKNOWN = Topic(fifo=False), Topic(fifo=True), Topic()
LARGE = Topic(fifo=False, max_size=2**20)
QUEUE = "arn:aws:sqs:eu-west-1:111111111111:q"
FUNCTION = "arn:aws:lambda:eu-west-1:111111111111:function:f"
STREAM = "arn:aws:firehose:eu-west-1:111111111111:deliverystream/s"
URL = "https://hooks.test/a"
X = symbol(1)


def redrive(arn):
    return {"RedrivePolicy": json.dumps({"deadLetterTargetArn": arn}, ensure_ascii=False)}


def retrying(**fields):
    healthy = {"minDelayTarget": 1, "maxDelayTarget": 60, "numRetries": 5} | fields
    return {"DeliveryPolicy": json.dumps({"healthyRetryPolicy": healthy})}


CSV = {"DeliveryPolicy": '{"requestPolicy": {"headerContentType": "text/csv"}}'}
RAW = {"RawMessageDelivery": "true"}


@pytest.mark.parametrize(
    ("topic", "protocol", "endpoint", "attributes", "setting", "text"),
    [
        (STANDARD, "ftp", URL, {}, "Protocol", "does not support this protocol string: ftp"),
        (STANDARD, "sqs", "https://sqs.test/1/q", {}, "Endpoint", "SQS endpoint ARN"),
        (STANDARD, "sqs", f"https://{X}/q", {}, "Endpoint", "SQS endpoint ARN"),
        (STANDARD, "lambda", QUEUE, {}, "Endpoint", "Lambda endpoint ARN"),
        (STANDARD, "http", URL, {}, "Endpoint", "must match the specified protocol"),
        (STANDARD, "http", "http://a:b@hooks.test", {}, "Endpoint", "Please use HTTPS"),
        (STANDARD, "http", "http://hooks.test:x", {}, "Endpoint", "URL"),
        (STANDARD, "email", "nobody", {}, "Endpoint", "Email address"),
        (STANDARD, "email", "a@example.org, b@example.org", {}, "Endpoint", "Email address"),
        (STANDARD, "sms", "+15--55", {}, "Endpoint", "Invalid SMS endpoint: +15--55"),
        (STANDARD, "sqs", f"arn:aws:sqs:r:1:{X}.fifo", {}, "Endpoint", "standard SNS topics"),
        (FIFO, "lambda", None, {}, "Protocol", "Invalid protocol type: lambda"),
        (LARGE, "https", URL, {}, "Protocol", "MaximumMessageSize"),
        (STANDARD, "lambda", FUNCTION, RAW, "RawMessageDelivery", "[lambda] does not support raw"),
        (STANDARD, "firehose", STREAM, {}, "SubscriptionRoleArn", "needs a role"),
        (STANDARD, "sqs", QUEUE, {"Colour": "red"}, "Colour", "AttributeName"),
        (STANDARD, "sqs", QUEUE, {"RedrivePolicy": "{oops"}, "RedrivePolicy", "failed to parse"),
        (STANDARD, "sqs", QUEUE, redrive("dead"), "RedrivePolicy", "is an invalid arn"),
        (FIFO, "sqs", QUEUE + ".fifo", redrive(QUEUE), "RedrivePolicy", "must use a FIFO queue"),
        (FIFO, "sqs", QUEUE, redrive(QUEUE + ".fifo"), "RedrivePolicy", "use a Standard queue"),
        (STANDARD, "https", URL, retrying(minDelayTarget=None), "DeliveryPolicy", "specified"),
        (STANDARD, "https", URL, retrying(maxDelayTarget=3600), "DeliveryPolicy", "Total policy"),
        (STANDARD, "https", URL, retrying(numNoDelayRetries=6), "DeliveryPolicy", "the sum"),
        (STANDARD, "https", URL, retrying(tries=1), "DeliveryPolicy", "JSON member: tries"),
        (STANDARD, "https", URL, CSV, "DeliveryPolicy", "headerContentType"),
        (STANDARD, "sqs", QUEUE, {"ReplayPolicy": '{"a": 1}'}, "ReplayPolicy", "AttributeName"),
        (FIFO, "sqs", QUEUE, {"ReplayPolicy": '{"a": 1}'}, "ReplayPolicy", "required fields"),
    ],
)
def test_subscribe_refuses(topic, protocol, endpoint, attributes, setting, text):
    [fault] = subscribe.faults(SubscribeRequest(topic, protocol, endpoint), attributes)
    assert fault.setting == setting
    assert text in fault.text


@pytest.mark.parametrize(
    ("topic", "protocol", "endpoint", "attributes"),
    [
        (FIFO, "sqs", QUEUE, redrive(QUEUE)),
        (STANDARD, "sqs", QUEUE, redrive(QUEUE + ".fifo")),
        (STANDARD, "https", URL, CSV | RAW),
        (STANDARD, "https", URL, retrying(numRetries="7", backoffFunction="GEOMETRIC")),
        (UNKNOWN, "sqs", QUEUE + ".fifo", {}),
        (FIFO, None, None, RAW),
        (FIFO, "sqs", f"arn:aws:sqs:r:1:{X}", redrive(QUEUE + ".fifo")),
        (STANDARD, "sqs", X, redrive(X)),
        (STANDARD, "https", f"{X}/hook", CSV | {"RawMessageDelivery": None}),
        (STANDARD, "firehose", None, {"SubscriptionRoleArn": None}),
    ],
)
def test_what_is_valid_or_unknown_is_no_fault(topic, protocol, endpoint, attributes):
    assert not list(subscribe.faults(SubscribeRequest(topic, protocol, endpoint), attributes))


def test_one_endpoint_twice_must_mean_the_same():
    subscriber = SubscribeRequest(STANDARD, "sqs", QUEUE)
    kept = subscribe.accepted(subscriber, {"FilterPolicy": '{"a": [1]}'})
    same = {"FilterPolicy": '{"a":[1]}', "RawMessageDelivery": "False"}
    assert subscribe.accepted(subscriber, same, kept)
    with pytest.raises(RequestError, match="already exists with different attributes"):
        subscribe.accepted(subscriber, RAW, kept)


@pytest.mark.parametrize(
    ("name", "attributes", "setting"),
    [
        ("a b", {}, "Name"),
        ("t.fifo", {}, "Name"),
        ("t", {"MaximumMessageSize": "1MB"}, "MaximumMessageSize"),
        ("t", {"MaximumMessageSize": "1023"}, "MaximumMessageSize"),
        ("t", {"ContentBasedDeduplication": "true"}, "ContentBasedDeduplication"),
        ("t", {"ArchivePolicy": '{"MessageRetentionPeriod": 1}'}, "ArchivePolicy"),
        (None, {"FifoTopic": None, "ArchivePolicy": '{"MessageRetentionPeriod": 366}'}, "Archive"),
        ("t", {"DeliveryPolicy": '{"healthyRetryPolicy": {}}'}, "DeliveryPolicy"),
    ],
)
def test_create_topic_refuses(name, attributes, setting):
    [fault] = topic_settings.faults(name, attributes)
    assert fault.setting.startswith(setting)


def test_retries_run_through_four_phases():
    retries = Retries(2, 10, 8, at_max_delay=2, at_once=2, at_min_delay=1)
    assert [retries.delay(n) for n in range(9)] == [0, 0, 2, 2, 6, 10, 10, 10, None]


@pytest.mark.parametrize(
    ("backoff", "delays"),
    [
        ("linear", [2, 10, 19, 28, 37, 46, 55, 64]),
        ("arithmetic", [2, 4, 8, 15, 24, 35, 48, 64]),
        ("geometric", [2, 3, 6, 12, 20, 32, 46, 64]),
        ("exponential", [2, 2, 4, 6, 11, 20, 35, 64]),
    ],
)
def test_backoff(backoff, delays):
    assert [Retries(2, 64, 8, backoff=backoff).delay(n) for n in range(8)] == delays


def test_a_topic_can_forbid_overrides():
    own = delivery_policy.of_subscription(retrying()["DeliveryPolicy"])
    final = delivery_policy.of_topic('{"http": {"disableSubscriptionOverrides": true}}')
    assert delivery_policy.effective(delivery_policy.of_topic(None), own).retries.total == 5
    assert delivery_policy.effective(final, own).retries == Retries()


def test_a_replay_reads_its_points():
    policy = {"PointType": "Timestamp", "StartingPoint": "1970-01-01T00:01:00.500Z"}
    assert archive.replay(json.dumps(policy)) == (60.5, None)


@pytest.mark.parametrize("name", ["RawMessageDelivery", "RedrivePolicy", "ReplayPolicy"])
@pytest.mark.parametrize("text", [X, '{"a": ' + "[" * 1000 + "]" * 1000 + "}"], ids=["X", "deep"])
def test_a_request_is_checked_whatever_it_holds(name, text):
    with pytest.raises(RequestError, match=name):
        subscribe.changed(SubscribeRequest(FIFO, "sqs", QUEUE), {}, name, text)
