import json
import socket

import pytest

from snsfilter.broker.topics import TopicOptions
from snsfilter.server import sender
from tests.server.subscriber import Receiver, verifies
from tests.server.topics import Topic, eventually, follow
from tests.server.wire import Refused, tags

RAW = {"RawMessageDelivery": True}


def retrying(least, most, retries, **others):
    fields = {"minDelayTarget": least, "maxDelayTarget": most, "numRetries": retries}
    return {"DeliveryPolicy": {"healthyRetryPolicy": fields | others}}


def unsettled(endpoint):
    [sending] = endpoint._broker.topics.recent[-1].unsettled.values()
    return sending.failed_attempts


def test_confirming_unsubscribing_and_restoring(topic, client, receiver):
    arn = topic.subscribe("http", receiver.url)
    asked = receiver.next()
    certificate = follow(client, asked.json["SigningCertURL"])[2].encode()
    assert asked.headers["x-amz-sns-message-type"] == "SubscriptionConfirmation"
    assert "x-amz-sns-subscription-arn" not in asked.headers
    assert verifies(asked.json, certificate)
    topic.publish("lost")
    elsewhere = asked.json["SubscribeURL"].replace("us-east-1", "eu-west-1")
    assert tags("Message", follow(client, elsewhere)[2]) == ["Invalid parameter: Topic"]
    assert tags("SubscriptionArn", follow(client, asked.json["SubscribeURL"])[2]) == [arn]

    message_id = topic.publish("kept")
    sent = receiver.next()
    assert (sent.json["Message"], sent.headers["x-amz-sns-message-id"]) == ("kept", message_id)
    assert sent.headers["Content-Type"] == "text/plain; charset=UTF-8"
    assert verifies(sent.json, certificate)

    follow(client, sent.json["UnsubscribeURL"])
    farewell = receiver.next().json
    assert farewell["Type"] == "UnsubscribeConfirmation"
    assert tags("SubscriptionArn", topic.call("ListSubscriptionsByTopic")) == ["Deleted"]
    topic.publish("lost")
    follow(client, farewell["SubscribeURL"])
    topic.publish("back")
    assert receiver.next().json["Message"] == "back"


def test_a_protected_subscription_ends_only_with_a_signed_request(
    topic, endpoint, connect, receiver
):
    owner = Topic(connect(endpoint.url, region="us-east-1"))
    arn = owner.subscribe("http", receiver.url)
    with pytest.raises(Refused, match="pending confirmation"):
        owner.call("Unsubscribe", SubscriptionArn=arn)
    protect = {"Token": receiver.next().json["Token"], "AuthenticateOnUnsubscribe": "true"}
    with pytest.raises(Refused, match="confirmer IDs must match"):
        topic.call("ConfirmSubscription", **protect)
    owner.call("ConfirmSubscription", **protect)
    with pytest.raises(Refused, match="authorized user"):
        topic.call("Unsubscribe", SubscriptionArn=arn)
    owner.call("Unsubscribe", SubscriptionArn=arn)
    assert not tags("SubscriptionArn", topic.call("ListSubscriptionsByTopic"))


def test_raw_delivery_with_its_content_type(topic, receiver):
    csv = {"requestPolicy": {"headerContentType": "text/csv"}}
    topic.subscribe_url(receiver, DeliveryPolicy=csv, **RAW)
    topic.publish("a,é")
    sent = receiver.next()
    assert (sent.body, sent.headers["Content-Type"]) == ("a,é", "text/csv")
    assert sent.headers["x-amz-sns-rawdelivery"] == "true"


def test_retries_follow_the_policy_and_then_the_message_is_a_dead_letter(topic, endpoint, receiver):
    receiver.status = 503
    policy = retrying(100, 300, 4, numNoDelayRetries=1)
    topic.subscribe_url(receiver, RedrivePolicy=topic.redrive(), **policy)
    topic.publish()
    bodies = [receiver.next().body, receiver.next().body]
    for attempts, delay in enumerate((100, 200, 300), 2):
        eventually(lambda wanted=attempts: unsettled(endpoint) == wanted)
        endpoint.advance(delay - 50)
        assert (topic.drain("dead"), receiver.requests.qsize()) == ([], 0)
        endpoint.advance(50)
        bodies.append(receiver.next().body)
    assert eventually(lambda: topic.drain("dead")) == list(set(bodies))
    assert endpoint._broker.memory.used == 0


def test_one_jump_of_the_clock_runs_every_retry(topic, endpoint, receiver):
    receiver.status = 429
    topic.subscribe_url(receiver, RedrivePolicy=topic.redrive(), **RAW)
    topic.publish()
    endpoint.advance(3600)
    assert eventually(lambda: topic.drain("dead")) == ["hello"]
    assert receiver.requests.qsize() == 4


@pytest.mark.parametrize("status", [302, 404])
def test_a_redirect_or_a_client_error_counts_as_delivered(topic, receiver, notices, status):
    receiver.status = status
    topic.subscribe_url(receiver, RedrivePolicy=topic.redrive())
    topic.publish()
    assert "counts as delivered" in eventually(lambda: notices)[0]
    assert (topic.drain("dead"), receiver.requests.qsize()) == ([], 1)


def test_throttle(topic, endpoint, receiver):
    topic.subscribe_url(receiver, DeliveryPolicy={"throttlePolicy": {"maxReceivesPerSecond": 1}})
    stopped = endpoint._broker.clock.now()
    endpoint._broker.clock._source = lambda: stopped
    endpoint.advance(1)
    topic.publish_batch(*"abcdef")
    assert receiver.next().json["Message"] == "a"
    endpoint.advance(2.5)
    assert {receiver.next().json["Message"] for _ in "bc"} == set("bc")
    [subscription] = endpoint._broker.topics.subscriptions.by_arn.values()
    eventually(lambda: endpoint._broker.topics.posts.waiting(subscription) == 3)
    assert receiver.requests.empty()


def test_a_stalled_subscriber_delays_neither_publish_nor_another(topic, receiver):
    with Receiver() as stalled:
        topic.subscribe_url(stalled, **RAW)
        topic.subscribe_url(receiver, **RAW)
        stalled.gate.clear()
        for n in range(40):
            topic.publish(str(n))
        assert len({receiver.next().body for _ in range(40)}) == 40
        stalled.gate.set()
        assert len({stalled.next().body for _ in range(40)}) == 40


def test_a_function_is_posted_its_event(start, connect, receiver, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    function = "arn:aws:lambda:us-east-1:123456789012:function:f"
    topic = Topic(connect(start(topics=TopicOptions(deliver={function: receiver.url})).url))
    receiver.status = 404
    topic.subscribe("lambda", function, RedrivePolicy=topic.redrive())
    topic.publish()
    event = receiver.next().json
    assert event["Records"][0]["Sns"]["Message"] == "hello"
    assert json.loads(eventually(lambda: topic.drain("dead"))[0]) == event


@pytest.mark.parametrize(
    ("address", "by_default", "on_a_network", "if_named"),
    [
        ("127.0.0.1", True, True, True),
        ("::1", True, True, True),
        ("172.18.0.3", False, True, True),
        ("203.0.113.9", False, False, True),
        ("169.254.169.254", False, False, False),
        ("::ffff:169.254.170.2", False, False, False),
        ("fe80::1%eth0", False, False, False),
        ("fd00:ec2::254", False, False, False),
        ("100.100.100.200", False, False, False),
    ],
)
def test_which_addresses_are_called(address, by_default, on_a_network, if_named):
    assert sender.may_call(address, False, False) is by_default
    assert sender.may_call(address, False, True) is on_a_network
    assert sender.may_call(address, True, True) is if_named


def test_a_refused_address_is_not_called_and_the_log_keeps_secrets(
    topic, receiver, notices, monkeypatch
):
    monkeypatch.setattr(sender, "may_call", lambda *given: False)
    topic.subscribe("https", f"https://ann:pa55@localhost:{receiver.server_port}/?key=s3cret")
    [notice] = eventually(lambda: notices)
    assert "--allow-endpoint" in notice
    assert "ann:****@" in notice
    assert "s3cret" not in notice
    assert "pa55" not in topic.call("ListSubscriptionsByTopic")
    assert receiver.requests.empty()


def test_a_name_that_was_not_allowed_is_not_even_looked_up(topic, notices, monkeypatch):
    looked_up = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **others: looked_up.append(given))
    topic.subscribe("https", "https://hooks.test/")
    assert "--allow-endpoint" in eventually(lambda: notices)[0]
    assert not looked_up


def test_an_allowed_name_is_called(start, connect, receiver, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda _, *rest, **k: resolve("127.0.0.1", *rest, **k)
    )
    topic = Topic(connect(start(allowed_endpoints=("Hooks.test",)).url))
    topic.subscribe("http", f"http://ann@hooks.test:{receiver.server_port}/a?b=c")
    asked = receiver.next()
    assert (asked.path, asked.headers["Authorization"]) == ("/a?b=c", "Basic YW5uOg==")


def test_a_url_is_called_as_it_was_written(topic, receiver):
    ending = "/a%2Fb/../%7E?sig=x%2Fy%3d+z"
    topic.subscribe("http", receiver.url + ending)
    assert receiver.next().path == "/hook" + ending
