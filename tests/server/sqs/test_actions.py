import json
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import md5
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from snsfilter.server.sqs import ACTIONS
from tests.server.wire import Refused, tags

ARN = "arn:aws:sqs:us-east-1:123456789012:"


def redrive(name, receives=1):
    return json.dumps({"maxReceiveCount": str(receives), "deadLetterTargetArn": ARN + name})


def string(value):
    return {"DataType": "String", "StringValue": value}


def wait_for_pollers(endpoint, count):
    def pollers(broker):
        return sum(len(queue.waiters) for queue in broker.queues.by_arn.values())

    deadline = time.monotonic() + 20
    while endpoint._call(pollers) != count:
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_md5s_are_those_that_sdks_check(client):
    queue = client.queue("work")
    attributes = {"b": {"DataType": "Binary.x", "BinaryValue": "AAE="}, "a": string("é")}
    encoded = (
        b"\0\0\0\1a\0\0\0\6String\1\0\0\0\2\xc3\xa9" + b"\0\0\0\1b\0\0\0\10Binary.x\2\0\0\0\2\0\1"
    )
    sent = client.send(queue, "Zoë", MessageAttributes=attributes)
    [got] = client.receive(queue, MessageAttributeNames=["All"])
    assert sent["MD5OfMessageBody"] == got["MD5OfBody"] == md5("Zoë".encode()).hexdigest()
    assert (
        sent["MD5OfMessageAttributes"] == got["MD5OfMessageAttributes"] == md5(encoded).hexdigest()
    )
    assert got["MessageAttributes"] == attributes


def test_only_the_attributes_asked_for_are_returned(client):
    queue = client.queue("work", VisibilityTimeout="0")
    client.send(queue, "x", MessageAttributes={n: string("v") for n in ("a.1", "a.2", "b", "c")})
    assert client.receive(queue)[0].keys() == {"MessageId", "ReceiptHandle", "Body", "MD5OfBody"}
    [got] = client.receive(
        queue, MessageAttributeNames=["a.*", "b"], AttributeNames=["ApproximateReceiveCount"]
    )
    assert list(got["MessageAttributes"]) == ["a.1", "a.2", "b"]
    assert got["Attributes"] == {"ApproximateReceiveCount": "2"}


@pytest.mark.parametrize(
    ("action", "fields", "code"),
    [
        ("SendMessage", {"MessageBody": ""}, "MissingParameter"),
        ("SendMessage", {"MessageBody": "\0"}, "InvalidMessageContents"),
        ("SendMessage", {"MessageBody": "é" * 513}, "InvalidParameterValue"),
        ("SendMessage", {"MessageBody": "x", "DelaySeconds": 901}, "InvalidParameterValue"),
        ("SendMessage", {"MessageBody": "x", "QueueUrl": "other"}, "NonExistentQueue"),
        ("SendMessageBatch", {"Entries": []}, "EmptyBatchRequest"),
        ("SendMessageBatch", {"Entries": [{"Id": "a"}] * 2}, "BatchEntryIdsNotDistinct"),
        ("ReceiveMessage", {"MaxNumberOfMessages": 11}, "InvalidParameterValue"),
        ("DeleteMessage", {"ReceiptHandle": "AQEB1_1_1_1="}, "ReceiptHandleIsInvalid"),
        ("CreateQueue", {"QueueName": "a.fifo"}, "InvalidParameterValue"),
        ("CreateQueue", {"Attributes": {"DelaySeconds": "1"}}, "QueueAlreadyExists"),
        ("SetQueueAttributes", {"Attributes": {"Colour": "red"}}, "InvalidAttributeName"),
        ("SetQueueAttributes", {"Attributes": {"Policy": "{"}}, "InvalidAttributeValue"),
        (
            "SetQueueAttributes",
            {"Attributes": {"RedrivePolicy": redrive("missing")}},
            "InvalidParameterValue",
        ),
        ("Dance", {}, "InvalidAction"),
    ],
)
def test_refusals(client, action, fields, code):
    queue = client.queue("work", MaximumMessageSize="1024")
    with pytest.raises(Refused) as refusal:
        client.sqs(action, **{"QueueUrl": queue, "QueueName": "work", **fields})
    assert refusal.value.code.removeprefix("AWS.SimpleQueueService.") == code


def test_bad_entry_fails_alone(client):
    queue = client.queue("work")
    entries = [{"Id": "bad", "MessageBody": "\0"}, {"Id": "good", "MessageBody": "x"}]
    reply = client.sqs("SendMessageBatch", QueueUrl=queue, Entries=entries)
    assert [each["Id"] for each in reply["Failed"] + reply["Successful"]] == ["bad", "good"]
    assert client.bodies(queue) == ["x"]


JSON = st.recursive(
    st.sampled_from([None, True, -1, 1.5, 2**63, "", "a", "é", "All"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["Id", "DataType", "Policy", "a"]), inner, max_size=2)
    ),
    max_leaves=4,
)
NAMES = """Entries Attributes MessageAttributes MessageSystemAttributes AttributeNames Tags TagKeys
MessageBody MessageGroupId DelaySeconds MaxResults NextToken ReceiptHandle Label Actions TaskHandle
SourceArn QueueName VisibilityTimeout"""


@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(NAMES.split()), JSON, max_size=3))
def test_parameters_of_any_type_are_the_senders_fault(client, fields):
    for action in ACTIONS:
        body = json.dumps({"QueueUrl": client.queue("work"), "MessageBody": "x", **fields})
        assert client.request("POST", "/", body, {"X-Amz-Target": f"AmazonSQS.{action}"})[0] < 500


@pytest.mark.parametrize("cause", ["send", "delay", "visibility", "group"])
def test_long_poll_ends_when_a_message_can_be_had(endpoint, client, connect, cause):
    queue = client.queue("work.fifo", ContentBasedDeduplication="true", DelaySeconds="0")
    if cause == "delay":
        client.sqs("SetQueueAttributes", QueueUrl=queue, Attributes={"DelaySeconds": "5"})
    if cause in ("visibility", "group"):
        client.send(queue, "x" if cause == "visibility" else "first", MessageGroupId="g")
        held = client.receive(queue, VisibilityTimeout=5)
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(connect(endpoint.url).bodies, queue, WaitTimeSeconds=20)
        wait_for_pollers(endpoint, 1)
        client.send(queue, "x", MessageGroupId="g")
        if cause == "group":
            client.delete(queue, held)
        elif cause != "send":
            assert not poll.done()
            endpoint.advance(5)
        assert poll.result(timeout=10) == ["x"]


def test_long_poll_ends_with_its_time_or_its_queue(endpoint, client, connect):
    queue = client.queue("work", ReceiveMessageWaitTimeSeconds="20")
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(connect(endpoint.url).bodies, queue)
        wait_for_pollers(endpoint, 1)
        endpoint.advance(20)
        assert poll.result(timeout=10) == []
        poll = pool.submit(connect(endpoint.url).bodies, queue)
        wait_for_pollers(endpoint, 1)
        client.sqs("DeleteQueue", QueueUrl=queue)
        assert poll.exception(timeout=10).code.endswith("NonExistentQueue")


def test_changed_visibility_replaces_the_earlier_one(endpoint, client):
    queue = client.queue("work")
    client.send(queue, "x")
    held = {"QueueUrl": queue, "ReceiptHandle": client.receive(queue)[0]["ReceiptHandle"]}
    client.sqs("ChangeMessageVisibility", **held, VisibilityTimeout=600)
    endpoint.advance(300)
    assert client.bodies(queue) == []
    with pytest.raises(Refused, match="Total VisibilityTimeout"):
        client.sqs("ChangeMessageVisibility", **held, VisibilityTimeout=43_000)
    endpoint.advance(300)
    assert client.bodies(queue) == ["x"]


def test_poller_that_left_takes_nothing(endpoint, client, connect):
    queue, gone = client.queue("work"), connect(endpoint.url).connection
    gone.request("GET", f"/?Action=ReceiveMessage&WaitTimeSeconds=20&QueueUrl={queue}")
    wait_for_pollers(endpoint, 1)
    gone.close()
    wait_for_pollers(endpoint, 0)
    client.send(queue, "x")
    assert client.bodies(queue) == ["x"]


def test_fifo_receive_can_be_repeated_and_its_handle_expires(endpoint, client):
    queue = client.queue("work.fifo")
    first = client.send(queue, "a", MessageGroupId="g", MessageDeduplicationId="1")
    again = client.send(queue, "a", MessageGroupId="g", MessageDeduplicationId="1")
    assert again == first
    held = client.receive(queue, ReceiveRequestAttemptId="try")
    assert client.bodies(queue, ReceiveRequestAttemptId="other") == []
    assert client.bodies(queue, ReceiveRequestAttemptId="try") == ["a"]
    endpoint.advance(30)
    with pytest.raises(Refused, match="has expired"):
        client.sqs("DeleteMessage", QueueUrl=queue, ReceiptHandle=held[0]["ReceiptHandle"])


def test_dead_letters_move_back_at_the_tasks_rate(endpoint, client):
    dead = client.queue("dead")
    queue = client.queue("work", RedrivePolicy=redrive("dead"), VisibilityTimeout="0")
    shown = client.attributes(queue)["RedrivePolicy"]
    assert shown == f'{{"deadLetterTargetArn":"{ARN}dead","maxReceiveCount":1}}'
    for number in range(30):
        client.send(queue, str(number))
    while client.receive(queue):
        pass
    assert client.attributes(dead)["ApproximateNumberOfMessages"] == "30"
    task = client.sqs(
        "StartMessageMoveTask", SourceArn=ARN + "dead", MaxNumberOfMessagesPerSecond=1
    )
    endpoint.advance(10)
    moved = client.sqs("CancelMessageMoveTask", **task)["ApproximateNumberOfMessagesMoved"]
    endpoint.advance(60)
    assert 10 <= moved < 30
    assert client.attributes(queue)["ApproximateNumberOfMessages"] == str(moved)
    client.sqs("StartMessageMoveTask", SourceArn=ARN + "dead")
    endpoint.advance(0)
    tasks = client.sqs("ListMessageMoveTasks", SourceArn=ARN + "dead", MaxResults=5)["Results"]
    assert [task["Status"] for task in tasks] == ["COMPLETED", "CANCELLED"]
    assert client.drain(queue) == [str(number) for number in range(30)]


def test_accounts_and_regions_are_apart(endpoint, client, connect):
    far = connect(endpoint.url, region="cn-north-1", key="000000000002")
    queue = far.queue("work")
    assert queue == f"{endpoint.url}/cn-north-1/000000000002/work"
    assert far.attributes(queue)["QueueArn"] == "arn:aws-cn:sqs:cn-north-1:000000000002:work"
    assert client.sqs("ListQueues") == {}
    client.send(queue, "unsigned")
    assert far.bodies(queue) == ["unsigned"]


def test_queues_are_listed_in_pages(client):
    queues = [client.queue(name) for name in "abc"]
    first = client.sqs("ListQueues", MaxResults=2)
    rest = client.sqs("ListQueues", MaxResults=2, NextToken=first["NextToken"])
    assert (first["QueueUrls"], rest) == (queues[:2], {"QueueUrls": queues[2:]})


def test_query_protocol(client):
    attribute = {"Attribute.1.Name": "DelaySeconds", "Attribute.1.Value": "0"}
    [queue] = tags("QueueUrl", client.query("CreateQueue", {"QueueName": "work", **attribute}))
    entry = {
        "Id": "a",
        "MessageBody": "<é>\r&",
        "MessageAttribute.1.Name": "n",
        "MessageAttribute.1.Value.DataType": "Number",
        "MessageAttribute.1.Value.StringValue": "7",
    }
    form = {f"SendMessageBatchRequestEntry.1.{name}": value for name, value in entry.items()}
    assert tags("Id", client.query("SendMessageBatch", {"QueueUrl": queue, **form})) == ["a"]
    asked = {"MessageAttributeName.1": "All", "WaitTimeSeconds": 1}
    reply = ElementTree.fromstring(client.query("ReceiveMessage", asked, "/123456789012/work"))
    assert reply.findtext(".//{*}Message/{*}Body") == "<é>\r&"
    assert reply.findtext(".//{*}MessageAttribute/{*}Value/{*}StringValue") == "7"
    with pytest.raises(Refused, match="InvalidAction"):
        client.query("ListQueues", path="/123456789012/work")
    with pytest.raises(Refused, match="wsdl version"):
        client.query("GetQueueUrl", {"QueueName": "other"})


def test_memory_limit_throttles_and_drops_nothing(start, connect):
    client = connect(start(memory_limit=10_000).url)
    queue, accepted = client.queue("work"), []

    def fill():
        for number in range(100):
            client.send(queue, f"{number:01000}")
            accepted.append(f"{number:01000}")

    with pytest.raises(Refused, match=r"RequestThrottled.*--memory-limit"):
        fill()
    assert client.drain(queue) == accepted != []
    client.send(queue, "there is room again")


def test_deduplication_ids_count_towards_the_memory_limit(start, connect):
    endpoint = start(memory_limit=10_000)
    client = connect(endpoint.url)
    queue = client.queue("work.fifo", ContentBasedDeduplication="true")

    def pass_through():
        for number in range(100):
            client.send(queue, str(number), MessageGroupId="g")
            client.drain(queue)

    with pytest.raises(Refused, match="RequestThrottled"):
        pass_through()
    endpoint.advance(301)
    client.send(queue, "there is room again", MessageGroupId="g")


def test_a_receive_attempts_id_is_checked(client):
    with pytest.raises(Refused, match="1 to 128 in length"):
        client.receive(client.queue("work.fifo"), ReceiveRequestAttemptId="x" * 129)


def test_a_permission_is_a_statement_of_the_policy(client):
    queue = client.queue("work")
    named = {"QueueUrl": queue, "Label": "partner"}
    client.sqs("AddPermission", **named, AWSAccountIds=["111122223333"], Actions=["SendMessage"])
    [statement] = json.loads(client.attributes(queue)["Policy"])["Statement"]
    assert statement["Sid"] == "partner"
    assert statement["Principal"] == {"AWS": "arn:aws:iam::111122223333:root"}
    client.sqs("RemovePermission", **named)
    assert "Policy" not in client.attributes(queue)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"redrivePermission": "some"}, "redrivePermission"),
        ({"redrivePermission": "byQueue"}, "sourceQueueArns"),
        ({"redrivePermission": "denyAll", "sourceQueueArns": [ARN + "work"]}, "sourceQueueArns"),
    ],
)
def test_an_invalid_redrive_allow_policy(client, policy, cause):
    with pytest.raises(Refused, match=f"Invalid value for {cause}"):
        client.queue("dead", RedriveAllowPolicy=json.dumps(policy))
