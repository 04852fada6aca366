"""`snsfilter serve`, as a process of its own on a free loopback port."""

import json
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from http.client import HTTPException

import pytest

from tests.corpus import SHOP
from tests.server.process import serve
from tests.server.wire import tags

ACCOUNT = "123456789012"
TOPICS = f"arn:aws:sns:us-east-1:{ACCOUNT}"
ORDER = json.loads((SHOP / "orders.jsonl").read_bytes().splitlines()[0])
CIDR = {"ip": [{"cidr": "10.0.0.0/24"}]}


def queue_arn(name):
    return f"arn:aws:sqs:us-east-1:{ACCOUNT}:{name}"


def publish(served, topic, body, **fields):
    fields |= {"TopicArn": f"{TOPICS}:{topic}", "Message": body}
    return tags("MessageId", served.client.query("Publish", fields))[0]


def subscribe_office(client, policy="{}"):
    client.query("CreateTopic", {"Name": "visits"})
    client.queue("office")
    fields = {"TopicArn": f"{TOPICS}:visits", "Protocol": "sqs", "Endpoint": queue_arn("office")}
    filtering = {"Attributes.entry.1.key": "FilterPolicy", "Attributes.entry.1.value": policy}
    client.query("Subscribe", fields | filtering)


def write(folder, *subscriptions):
    path = folder / "subscriptions.json"
    path.write_text(json.dumps(subscriptions))
    return path


@pytest.mark.skipif(not shutil.which("aws"), reason="needs the AWS CLI")
def test_aws_cli_publishes_an_order_of_640_to_the_shop():
    with serve(SHOP / "template.yaml") as served:

        def aws(*arguments):
            command = ["aws", "--endpoint-url", served.url, "--output", "json", *arguments]
            return json.loads(subprocess.check_output(command) or "{}")

        def receive(queue):
            url = served.queue_url(queue)
            assert url in served.start_up
            options = ["--queue-url", url, "--message-attribute-names", "All"]
            return aws("sqs", "receive-message", *options).get("Messages", [])

        request = json.dumps(ORDER | {"TopicArn": f"{TOPICS}:orders"})
        message_id = aws("sns", "publish", "--cli-input-json", request)["MessageId"]

        [event] = receive("fraudCheck")
        assert json.loads(event["Body"])["Records"][0]["Sns"]["MessageId"] == message_id
        [enveloped] = receive("gold-customers")
        envelope = json.loads(enveloped["Body"])
        assert (envelope["MessageId"], envelope["Message"]) == (message_id, ORDER["Message"])
        assert envelope["MessageAttributes"]["amount"] == {"Type": "Number", "Value": "640"}
        assert receive("on-call") == []
        [raw] = receive("email")
        assert (raw["Body"], raw["MessageAttributes"]) == tuple(ORDER.values())
        assert served.stop() == [
            f"orders {message_id} -> email, analytics, fraudCheck, goldCustomers; 2 filtered out"
        ]


def test_empty_server_filters_logs_reasons_and_stops_on_ctrl_c():
    with serve("--verbose", "--no-access-checks") as served:
        assert served.url.startswith("http://127.0.0.1:")
        assert "live in memory" in served.start_up
        subscribe_office(served.client, json.dumps(CIDR))
        for ip in ("10.0.0.1", "\x1b[2J"):
            attribute = {"Name": "ip", "Value.DataType": "String", "Value.StringValue": ip}
            fields = {f"MessageAttributes.entry.1.{key}": each for key, each in attribute.items()}
            publish(served, "visits", "hi", **fields)
        assert len(served.client.drain("office")) == 1
        delivered, missed, *reasons = served.stop(signal.SIGINT)
    assert delivered.endswith(" -> office")
    assert missed.endswith(" -> nobody; 1 filtered out")
    assert reasons[0].startswith("  office: filtered out")
    assert all(map(str.isprintable, reasons))


def test_log_names_the_policy_that_a_queue_lacks():
    with serve() as served:
        subscribe_office(served.client)
        publish(served, "visits", "hi")
        line, cause = served.stop()
    assert line.endswith(" -> nobody; failed for office")
    assert '"Service":"sns.amazonaws.com"' in cause


def test_log_that_nobody_reads_holds_up_neither_requests_nor_the_stop(tmp_path):
    with serve(write(tmp_path, *({"Name": f"{n:070}"} for n in range(100)))) as served:
        for _ in range(40):  # Several times what a pipe holds.
            publish(served, "topic", "hi")
        served.process.terminate()
        assert served.process.wait(30) == 0


def test_every_protocol_gets_a_queue_and_its_endpoint_is_never_called(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as webhook:
        webhook.setblocking(False)
        endpoint = f"http://127.0.0.1:{webhook.getsockname()[1]}/"
        source = write(
            tmp_path,
            {"Name": "web hook", "Protocol": "http", "Endpoint": endpoint},
            {"Name": "web/hook", "Protocol": "lambda"},
            {"Name": "ordered", "TopicArn": "arn:aws:sns:eu-west-1:111111111111:orders.fifo"},
            {"SubscriptionArn": f"{TOPICS}:topic:1234", "Endpoint": queue_arn("deployed")},
        )
        with serve(source) as served:
            texts = json.dumps({"default": "default", "http": "for http", "sqs": "for sqs"})
            publish(served, "topic", texts, MessageStructure="json")
            publish(served, "orders.fifo", "1st", MessageGroupId="g")
            queues = ("web-hook", "web-hook-2", "deployed", "ordered.fifo")
            bodies = [body for queue in queues for body in served.client.drain(queue)]
        received = [json.loads(bodies[n])["Message"] for n in (0, 2, 3)]
        assert json.loads(bodies[1])["Records"][0]["Sns"]["Message"] == "default"
        assert received == ["for http", "for sqs", "1st"]
        with pytest.raises(BlockingIOError):
            webhook.accept()


def test_topic_that_goes_by_several_names_is_served_as_one(tmp_path):
    source = write(tmp_path, {"Name": "a", "TopicArn": "orders"}, {"Name": "b", "TopicArn": "Ref"})
    with serve(source, "--topic", "orders", "--topic", "Ref") as served:
        publish(served, "orders", "hello")
        assert served.stop()[0].endswith(" -> a, b")


def test_closed_output_ends_the_server():
    with serve(SHOP / "subscriptions.json") as served:
        served.process.stdout.close()
        with suppress(OSError, HTTPException):  # It may stop before it has answered.
            publish(served, "topic", "hello")
        assert served.process.wait(30) == 141
        assert served.process.stderr.read() == ""


def test_port_in_use_is_a_clear_error(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("serve", "--port", port)
    assert result.exit_code == 2
    assert f"cannot listen on port {port} of 127.0.0.1: address already in use" in result.stderr


@pytest.mark.parametrize(
    ("subscriptions", "options", "cause"),
    [
        ([], [], "found no subscriptions"),
        ([{"Name": "bad", "FilterPolicy": {"a": []}}], [], "SNS would refuse the policy of `bad`"),
        ([{"Name": n, "FilterPolicy": CIDR} for n in "ab"], ["--policy-quota", 1], "refuse `b`"),
        ([{"Name": "a"}], ["--region", "moon-1"], "`moon-1` is not a region"),
        ([{"Name": "a"}], ["--deliver", "a=localhost:80"], "needs a URL"),
        ([{"Name": "a"}], ["--deliver", "b=http://localhost/"], "no subscription `b`"),
    ],
)
def test_source_that_cannot_be_served_stops_the_start(run, tmp_path, subscriptions, options, cause):
    result = run("serve", write(tmp_path, *subscriptions), "--port", 0, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_served_topic_can_be_read_back_and_compared_with_its_source(run):
    pytest.importorskip("boto3")
    source, topic = SHOP / "template.yaml", f"{TOPICS}:orders"
    with serve(source) as served:
        change = {"AttributeName": "FilterPolicy", "AttributeValue": "{}"}
        served.client.query(
            "SetSubscriptionAttributes", {"SubscriptionArn": f"{topic}:fraudCheck", **change}
        )
        result = run("diff", topic, source, "--endpoint-url", served.url, "--format", "json")
    relations = [change["relation"] for change in json.loads(result.stdout)["changes"]]
    assert relations == ["same", "same", "narrower", "same", "same", "same"]
