import json

import pytest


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
