"""Every conformance case, through boto3, SNS and an SQS queue."""

from base64 import b64decode

import pytest

import snsfilter.moto
from snsfilter import Message
from snsfilter.sns.publish import refusal as publish_refusal
from tests.corpus import each_case
from tests.moto.topics import ACCOUNT, Topic, moto, queue_arn, refusal


@pytest.fixture(scope="module")
def topic():
    """One topic and one queue for all the cases, since each request takes milliseconds."""
    with moto.mock_aws(), snsfilter.moto.patch():
        topic = Topic()
        topic.subscribe("queue")
        yield topic


@pytest.fixture(autouse=True)
def subscriptions(topic):
    """moto's own table of them, emptied."""
    from moto.sns import sns_backends

    table = sns_backends[ACCOUNT]["us-east-1"].subscriptions
    table.clear()
    return table


def subscribe(topic, case):
    filtering = {"FilterPolicy": case["policy"], "FilterPolicyScope": case["scope"]}
    return topic.subscribe_endpoint(
        "sqs", queue_arn("queue"), RawMessageDelivery="true", **filtering
    )


def receive(topic):
    """What was received stays hidden for the rest of the run, so it needs no deleting."""
    received = topic.sqs.receive_message(
        QueueUrl=topic.urls["queue"], MaxNumberOfMessages=10, VisibilityTimeout=3600
    )
    return [message["Body"] for message in received.get("Messages", [])]


@each_case("match")
def test_queue_gets_the_message_only_if_sns_delivers_it(topic, case):
    body = case["message"]["Message"]
    attributes = {
        name: each | {"BinaryValue": b64decode(each["BinaryValue"])}
        if "BinaryValue" in each
        else each
        for name, each in case["message"].get("MessageAttributes", {}).items()
    }
    subscribe(topic, case)
    if text := publish_refusal(Message(body, attributes)):
        assert refusal(topic.publish, body, attributes)[1] == text
    else:
        topic.publish(body, attributes)
        assert receive(topic) == ([body] if case["match"] else [])


@each_case("validate")
def test_policy_is_accepted_or_refused_with_the_error_of_sns(topic, subscriptions, case):
    if case["valid"]:
        assert [subscribe(topic, case)] == list(subscriptions)
        return
    code, text = refusal(subscribe, topic, case)
    assert code == "InvalidParameter"
    assert text.startswith("Invalid parameter: Attributes Reason: ")
    assert case["error"] in text
    assert not subscriptions

    def set_both(arn):
        topic.set(arn, "FilterPolicyScope", case["scope"])
        topic.set(arn, "FilterPolicy", case["policy"])

    refused = refusal(set_both, topic.subscribe_endpoint("sqs", queue_arn("queue")))
    assert refused == (code, text.replace("Attributes Reason: ", "", 1))
