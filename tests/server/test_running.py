"""`running` and the pytest fixture."""

import json
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

import snsfilter
from snsfilter.server import running
from snsfilter.server.fixtures import sns_endpoint  # noqa: F401
from tests.corpus import SHOP


@pytest.mark.parametrize("read", [str, snsfilter.load])
def test_serves_a_source_and_frees_its_port(connect, read):
    with running(read(SHOP / "template.yaml"), region="eu-west-1") as endpoint:
        assert endpoint.explain() == "nothing was published"
        topic = endpoint.topic_arn("orders")
        assert topic == "arn:aws:sns:eu-west-1:123456789012:orders"
        connect(endpoint.url).query("Publish", {"TopicArn": topic, "Message": "o-1"})
        assert "fraudCheck: filtered out" in endpoint.explain()
        with pytest.raises(snsfilter.InputError, match="did you mean `orders`"):
            endpoint.topic_arn("order")
    socket.create_server(("127.0.0.1", urlsplit(endpoint.url).port)).close()
    with pytest.raises(RuntimeError, match="stopped"):
        endpoint.advance(1)


def test_failed_start_frees_the_data_file(tmp_path):
    with pytest.raises(snsfilter.InputError, match="no subscription"):
        running(data=tmp_path / "data", deliver={"a": "http://localhost/"}).__enter__()
    with running(data=tmp_path / "data") as endpoint:
        assert endpoint.url.startswith("http://127.0.0.1:")


def test_fixture_points_boto3_at_the_endpoint(sns_endpoint):  # noqa: F811
    session = pytest.importorskip("boto3").Session()
    clients = sns, sqs, sts = [session.client(name) for name in ("sns", "sqs", "sts")]
    assert {client.meta.endpoint_url for client in clients} == {sns_endpoint.url}
    account = sts.get_caller_identity()["Account"]
    topic = sns.create_topic(Name="orders")["TopicArn"]
    queue = sqs.create_queue(QueueName="all")["QueueUrl"]
    assert queue == sns_endpoint.queue_url("all")
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=f"arn:aws:sqs:us-east-1:{account}:all")
    statement = {"Effect": "Allow", "Principal": "*", "Action": "sqs:*", "Resource": "*"}
    policy = json.dumps({"Statement": [statement]})
    sqs.set_queue_attributes(QueueUrl=queue, Attributes={"Policy": policy, "DelaySeconds": "60"})
    sns.publish(TopicArn=topic, Message="o-1")
    assert "Messages" not in sqs.receive_message(QueueUrl=queue)
    sns_endpoint.advance(60)
    [message] = sqs.receive_message(QueueUrl=queue)["Messages"]
    assert json.loads(message["Body"])["Message"] == "o-1"


def test_mark_says_what_the_fixture_serves(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["snsfilter.server.fixtures"]')
    (tmp_path / "test_it.py").write_text(f"""import pytest
@pytest.mark.sns_endpoint({str(SHOP / "template.yaml")!r}, region="eu-west-1")
def test_it(sns_endpoint):
    assert sns_endpoint.topic_arn("orders").startswith("arn:aws:sns:eu-west-1:")
""")
    command = [sys.executable, "-m", "pytest", "--strict-markers"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 passed" in done.stdout
