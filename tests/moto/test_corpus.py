"""Every conformance case, through boto3, SNS and an SQS queue."""

from base64 import b64decode

import pytest

import snsfilter.moto
from snsfilter import Message
from snsfilter.publish import refusal as publish_refusal
from tests.corpus import each_case
from tests.moto.topics import Topic, moto, refusal


@pytest.fixture(scope="module")
def topic():
    """One for all the cases, since starting moto takes longer than a case."""
    with moto.mock_aws(), snsfilter.moto.patch():
        yield Topic()


@pytest.fixture(autouse=True)
def _unsubscribe(topic):
    yield
    for arn in topic.subscriptions():
        topic.sns.unsubscribe(SubscriptionArn=arn)


@each_case("match")
def test_queue_gets_the_message_only_if_sns_delivers_it(topic, case):
    body = case["message"]["Message"]
    attributes = {
        name: each | {"BinaryValue": b64decode(each["BinaryValue"])}
        if "BinaryValue" in each
        else each
        for name, each in case["message"].get("MessageAttributes", {}).items()
    }
    topic.subscribe("queue", case["policy"], case["scope"])
    if text := publish_refusal(Message(body, attributes)):
        assert refusal(topic.publish, body, attributes)[1] == text
    else:
        topic.publish(body, attributes)
        assert topic.bodies("queue") == ([body] if case["match"] else [])


@each_case("validate")
def test_policy_is_accepted_or_refused_with_the_error_of_sns(topic, case):
    if case["valid"]:
        assert [topic.subscribe("queue", case["policy"], case["scope"])] == topic.subscriptions()
        return
    code, text = refusal(topic.subscribe, "queue", case["policy"], case["scope"])
    assert code == "InvalidParameter"
    assert text.startswith("Invalid parameter: Attributes Reason: ")
    assert case["error"] in text
    assert topic.subscriptions() == []

    def set_both(arn):
        topic.set(arn, "FilterPolicyScope", case["scope"])
        topic.set(arn, "FilterPolicy", case["policy"])

    refused = refusal(set_both, topic.subscribe("queue"))
    assert refused == (code, text.replace("Attributes Reason: ", "", 1))
