import json

import pytest

from tests.server.topics import eventually


def test_clock_moves_on(client):
    queue = client.queue("work", DelaySeconds="900")
    client.send(queue, "x")
    assert client.bodies(queue) == []
    status, _, reply = client.request("POST", "/_snsfilter/clock", '{"advance": 900}')
    [message] = client.receive(queue, AttributeNames=["SentTimestamp"])
    assert status == 200
    assert json.loads(reply)["now"] >= int(message["Attributes"]["SentTimestamp"]) / 1000 + 900


@pytest.mark.parametrize("value", ["-1", "true", '"5"', "1e300", "NaN", "null", "[", "1}{"])
def test_bad_advance_is_refused(client, value):
    status, _, reply = client.request("POST", "/_snsfilter/clock", f'{{"advance": {value}}}')
    assert status == 400
    assert "seconds" in reply


def test_a_timer_that_an_advance_brings_nearer_runs_on_time(endpoint, topic, receiver):
    policy = {"minDelayTarget": 600, "maxDelayTarget": 600, "numRetries": 1}
    topic.subscribe_url(receiver, DeliveryPolicy={"healthyRetryPolicy": policy})
    receiver.status = 503
    topic.publish()
    first = receiver.next()
    eventually(lambda: "to be tried again" in endpoint.explain())
    endpoint.advance(599.5)
    assert receiver.next().body == first.body
