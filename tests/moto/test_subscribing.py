import json
import threading

import pytest

import snsfilter.moto
from tests.moto.topics import CIDR, queue_arn, refusal, strings

NESTED = {"customer": {"tier": ["gold"]}}
NOT_NESTED = (
    "Invalid parameter: Filter policy scope MessageAttributes does not support nested filter policy"
)


@pytest.mark.parametrize("order", [1, -1], ids=["scope first", "policy first"])
def test_scope_applies_whether_set_before_or_after_the_policy(topic, order):
    arn = topic.subscribe("queue")
    for name, value in [("FilterPolicyScope", "MessageBody"), ("FilterPolicy", CIDR)][::order]:
        topic.set(arn, name, value)
    topic.publish('{"ip": "10.0.0.7"}')
    topic.publish("{}", strings(ip="10.0.0.7"))
    assert topic.bodies("queue") == ['{"ip": "10.0.0.7"}']


def test_scope_that_does_not_suit_the_policy_is_refused_and_changes_nothing(topic):
    arn = topic.subscribe("queue", NESTED, "MessageBody")
    before = topic.attributes(arn)
    assert refusal(topic.set, arn, "FilterPolicyScope", "MessageAttributes")[1] == NOT_NESTED
    assert topic.attributes(arn) == before


def test_unknown_scope_is_refused_even_without_a_policy(topic):
    assert refusal(topic.set, topic.subscribe("queue"), "FilterPolicyScope", "Body") == (
        "InvalidParameter",
        "Invalid parameter: FilterPolicyScope: Invalid value [Body]. "
        "Please use either MessageBody or MessageAttributes",
    )


@pytest.mark.parametrize(("operator", "shown"), [("<\x01", "<\\x01"), ("\uffff", "\\uffff")])
def test_error_may_quote_what_xml_forbids(topic, operator, shown):
    code, text = refusal(topic.subscribe, "queue", {"a": [{operator: 1}]})
    assert code == "InvalidParameter"
    assert f"Unrecognized match type {shown}" in text


def test_refused_policy_leaves_the_old_one_in_force(topic):
    arn = topic.subscribe("queue", {"a": ["x"]})
    assert refusal(topic.set, arn, "FilterPolicy", NESTED)[1] == NOT_NESTED
    topic.publish("kept", strings(a="x"))
    topic.publish("dropped", strings(a="y"))
    assert topic.bodies("queue") == ["kept"]


@pytest.mark.parametrize("attributes", [{"FilterPolicy": "{"}, {"FilterPolicyy": "{}"}])
def test_refused_subscribe_leaves_no_subscription(topic, attributes):
    assert refusal(topic.subscribe, "queue", **attributes)[0] == "InvalidParameter"
    assert topic.subscriptions() == []


@pytest.mark.parametrize(
    "value", [{"AttributeValue": text} for text in ("", "{}", " { } ")] + [{}], ids=str
)
def test_cleared_policy_passes_everything_and_is_not_shown(topic, value):
    arn = topic.subscribe("queue", NESTED, "MessageBody")
    topic.sns.set_subscription_attributes(
        SubscriptionArn=arn, AttributeName="FilterPolicy", **value
    )
    topic.publish("not JSON")
    assert topic.bodies("queue") == ["not JSON"]
    assert not {"FilterPolicy", "FilterPolicyScope"} & topic.attributes(arn).keys()


def test_subscribing_again_is_idempotent_and_never_changes_the_policy(topic):
    arn = topic.subscribe("queue", CIDR)
    assert topic.subscribe("queue", json.dumps(CIDR, indent=2), "MessageAttributes") == arn
    assert topic.subscribe_endpoint("sqs", queue_arn("queue")) == arn
    for other in ({"a": ["x"]}, {}):
        assert refusal(topic.subscribe, "queue", other)[1] == (
            "Invalid parameter: Attributes Reason: "
            "Subscription already exists with different attributes"
        )
    assert refusal(topic.subscribe, "queue", "{")[0] == "InvalidParameter"
    assert json.loads(topic.attributes(arn)["FilterPolicy"]) == CIDR


def test_topic_holds_200_policies_and_delivers_to_the_last(topic):
    for number in range(199):
        policy = json.dumps({"n": [str(number)]})
        topic.subscribe_endpoint("sqs", queue_arn(f"q{number}"), FilterPolicy=policy)
    last, plain = topic.subscribe("last", {"n": ["old"]}), topic.subscribe("plain", {})

    assert refusal(topic.subscribe, "extra", CIDR)[0] == "FilterPolicyLimitExceeded"
    assert refusal(topic.set, plain, "FilterPolicy", CIDR)[0] == "FilterPolicyLimitExceeded"
    assert len(topic.subscriptions()) == 201

    topic.set(last, "FilterPolicy", {"n": ["new"]})
    topic.publish("hello", strings(n="new"))
    assert topic.bodies("last") == topic.bodies("plain") == ["hello"]

    topic.set(last, "FilterPolicy", "")
    topic.set(plain, "FilterPolicy", CIDR)


def test_quota_is_that_of_the_innermost_patch(topic):
    topic.subscribe("first", CIDR)
    with snsfilter.moto.patch(policy_quota=1):
        assert refusal(topic.subscribe, "second", CIDR)[0] == "FilterPolicyLimitExceeded"
    topic.subscribe("second", CIDR)
    assert len(topic.subscriptions()) == 2


def test_message_from_another_thread_never_meets_a_half_made_subscription(topic, monkeypatch):
    from moto.sns.models import SNSBackend

    subscribe = SNSBackend.subscribe
    publisher = threading.Thread(target=topic.publish)

    def subscribe_and_pause(*arguments):
        subscription = subscribe(*arguments)
        publisher.start()
        publisher.join(0.3)
        return subscription

    monkeypatch.setattr(SNSBackend, "subscribe", subscribe_and_pause)
    topic.subscribe("queue", CIDR)
    publisher.join()
    assert topic.bodies("queue") == []
    assert len(snsfilter.moto.current().misses()) == 1


def test_unknown_topic_and_subscription_are_not_found(topic):
    assert refusal(topic.set, f"{topic.arn}:gone", "FilterPolicy", CIDR)[0] == "NotFound"
    topic.arn += "-gone"
    assert refusal(topic.subscribe, "queue", CIDR) == ("NotFound", "Topic does not exist")
