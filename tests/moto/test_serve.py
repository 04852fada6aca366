"""`snsfilter serve`, as a process of its own on a free loopback port."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from tests.corpus import SHOP
from tests.moto.topics import ACCOUNT, CIDR, client, drain, queue_arn, refusal, strings

pytest.importorskip("flask_cors")

from botocore.exceptions import BotoCoreError

TOPICS = f"arn:aws:sns:us-east-1:{ACCOUNT}"
ORDER = json.loads((SHOP / "orders.jsonl").read_bytes().splitlines()[0])


class Served:
    def __init__(self, process):
        self.process = process
        self.start_up = ""
        while not (listening := re.search(r"Listening on (\S+)", self.start_up)):
            line = process.stdout.readline()
            assert line, process.stderr.read()
            self.start_up += line
        self.url = listening[1]
        self.sns, self.sqs = client("sns", self.url), client("sqs", self.url)

    def queue_url(self, name):
        return f"{self.url}/{ACCOUNT}/{name}"

    def bodies(self, queue):
        return [message["Body"] for message in drain(self.sqs, self.queue_url(queue))]

    def stop(self, how=signal.SIGTERM):
        """Stop it, which must be clean, and return the lines that it logged."""
        self.process.send_signal(how)
        log, errors = self.process.communicate(timeout=30)
        assert (self.process.returncode, errors) == (0, "")
        return log.splitlines()


@contextmanager
def serve(*arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "snsfilter", "serve", "--port", "0", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run that was started in the background would pass on its ignoring of Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield Served(process)
        finally:
            process.kill()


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

        [enveloped] = receive("fraudCheck")
        envelope = json.loads(enveloped["Body"])
        assert (envelope["MessageId"], envelope["Message"]) == (message_id, ORDER["Message"])
        assert envelope["MessageAttributes"]["amount"] == {"Type": "Number", "Value": "640"}
        assert receive("onCall") == []
        [raw] = receive("email")
        assert (raw["Body"], raw["MessageAttributes"]) == tuple(ORDER.values())
        assert served.stop() == [
            f"orders {message_id} -> email, analytics, fraudCheck, goldCustomers; 2 filtered out"
        ]


def test_empty_server_filters_logs_reasons_and_stops_on_ctrl_c():
    with serve("--verbose") as served:
        assert served.url.startswith("http://127.0.0.1:")
        assert "live in memory" in served.start_up
        topic = served.sns.create_topic(Name="visits")["TopicArn"]
        served.sqs.create_queue(QueueName="office")
        subscribe = {"TopicArn": topic, "Protocol": "sqs", "Endpoint": queue_arn("office")}
        refused = refusal(served.sns.subscribe, **subscribe, Attributes={"FilterPolicy": "[]"})
        assert refused[1].endswith("Filter is not an object")
        served.sns.subscribe(**subscribe, Attributes={"FilterPolicy": json.dumps(CIDR)})
        for ip in ("10.0.0.1", "\x1b[2J"):
            served.sns.publish(TopicArn=topic, Message="hi", MessageAttributes=strings(ip=ip))
        assert len(served.bodies("office")) == 1
        delivered, missed, *reasons = served.stop(signal.SIGINT)
    assert delivered.endswith(" -> office")
    assert missed.endswith(" -> nobody; 1 filtered out")
    assert reasons[0].startswith("  office: filtered out")
    assert all(map(str.isprintable, reasons))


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
            served.sns.publish(TopicArn=f"{TOPICS}:topic", Message=texts, MessageStructure="json")
            served.sns.publish(TopicArn=f"{TOPICS}:orders.fifo", Message="1st", MessageGroupId="g")
            queues = ("web-hook", "web-hook-2", "deployed", "ordered.fifo")
            received = [json.loads(body)["Message"] for q in queues for body in served.bodies(q)]
        assert received == ["for http", "default", "for sqs", "1st"]
        with pytest.raises(BlockingIOError):
            webhook.accept()


def test_topic_that_goes_by_several_names_is_served_as_one(tmp_path):
    source = write(tmp_path, {"Name": "a", "TopicArn": "orders"}, {"Name": "b", "TopicArn": "Ref"})
    with serve(source, "--topic", "orders", "--topic", "Ref") as served:
        served.sns.publish(TopicArn=f"{TOPICS}:orders", Message="hello")
        assert served.stop()[0].endswith(" -> a, b")


def test_closed_output_ends_the_server():
    with serve(SHOP / "subscriptions.json") as served:
        served.process.stdout.close()
        with suppress(BotoCoreError):  # It may stop before it has answered.
            served.sns.publish(TopicArn=f"{TOPICS}:topic", Message="hello")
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
    ],
)
def test_source_that_cannot_be_served_stops_the_start(run, tmp_path, subscriptions, options, cause):
    result = run("serve", write(tmp_path, *subscriptions), "--port", 0, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_served_topic_can_be_read_back_and_compared_with_its_source(run):
    source, topic = SHOP / "template.yaml", f"{TOPICS}:orders"
    with serve(source) as served:
        served.sns.set_subscription_attributes(
            SubscriptionArn=f"{topic}:fraudCheck", AttributeName="FilterPolicy", AttributeValue="{}"
        )
        result = run("diff", topic, source, "--endpoint-url", served.url, "--format", "json")
    relations = [change["relation"] for change in json.loads(result.stdout)["changes"]]
    assert relations == ["same", "same", "narrower", "same", "same", "same"]
