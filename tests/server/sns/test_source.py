import json

import pytest

import snsfilter
from snsfilter.server import running
from snsfilter.sns import Subscription
from tests.server.topics import Topic, queue_arn
from tests.server.wire import tags

TEMPLATE = """
Resources:
  A: {Type: AWS::SNS::Topic, Properties: {TopicName: a}}
  B: {Type: AWS::SNS::Topic, Properties: {TopicName: b, MaximumMessageSize: 2048}}
  Quiet: {Type: AWS::SNS::Topic}
  Spare: {Type: AWS::SQS::Queue, Properties: {QueueName: spare}}
  Dead: {Type: AWS::SQS::Queue, Properties: {QueueName: dead}}
  Work:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: work-queue
      VisibilityTimeout: 90
      RedrivePolicy: {deadLetterTargetArn: !GetAtt Dead.Arn, maxReceiveCount: 3}
  SubA:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref A
      Protocol: sqs
      Endpoint: !GetAtt Work.Arn
      RawMessageDelivery: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt Dead.Arn}
  SubB:
    Type: AWS::SNS::Subscription
    Properties:
      {TopicArn: !Ref B, Protocol: sqs, Endpoint: !GetAtt Work.Arn, RawMessageDelivery: true}
  Hook:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref B, Protocol: https, Endpoint: "https://hooks.test/?key=s3cret"}
"""


@pytest.fixture
def template(tmp_path):
    path = tmp_path / "template.yaml"
    path.write_text(TEMPLATE)
    return path


def topics(client, *names):
    return [Topic(client, name, create=False) for name in names]


def test_topics_and_queues_have_their_real_names_and_settings(template, connect):
    with running(template) as endpoint:
        a, b, quiet = topics(connect(endpoint.url), "a", "b", "Quiet")
        quiet.subscribe("sqs", queue_arn("spare"), RawMessageDelivery=True)
        for topic in a, b, quiet:
            topic.publish(topic.arn[-1])
        assert a.drain("work-queue") == ["a", "b"]
        assert quiet.drain("spare") == ["t"]
        assert json.loads(b.drain("Hook")[0])["Message"] == "b"
        assert b.attributes()["MaximumMessageSize"] == "2048"
        shown = a.client.attributes(a.url("work-queue"))
        assert shown["VisibilityTimeout"] == "90"
        assert json.loads(shown["RedrivePolicy"])["deadLetterTargetArn"] == queue_arn("dead")
        a.client.sqs("DeleteQueue", QueueUrl=a.url("work-queue"))
        a.publish("late")
        assert a.drain("dead") == ["late"]


def test_a_mapped_subscription_is_called_only_while_it_is_mapped(
    template, connect, receiver, tmp_path
):
    data = tmp_path / "sns.db"
    with running(template, data=data, deliver={"Hook": receiver.url}) as endpoint:
        topics(connect(endpoint.url), "b")[0].publish("called")
        assert receiver.next().json["Message"] == "called"
    with running(data=data) as endpoint:
        [b] = topics(connect(endpoint.url), "b")
        b.publish("queued")
        assert json.loads(b.drain("Hook")[-1])["Message"] == "queued"
    assert receiver.requests.empty()
    assert b"s3cret" not in data.read_bytes()


@pytest.mark.parametrize(
    ("name", "cause"), [("Hok", "did you mean `Hook`"), ("SubA", "is for HTTP and Lambda")]
)
def test_deliver_must_name_what_can_be_called(template, name, cause):
    with pytest.raises(snsfilter.InputError, match=cause):
        running(template, deliver={name: "http://127.0.0.1:1/"}).__enter__()


def test_a_restart_applies_only_what_changed_in_the_source(template, connect, tmp_path):
    data = tmp_path / "sns.db"
    with running(template, data=data) as endpoint:
        [a] = topics(connect(endpoint.url), "a")
        a.publish("kept")
        a.set(f"{a.arn}:SubA", "FilterPolicy", {"tier": ["gold"]})
    edited = TEMPLATE.replace("      VisibilityTimeout: 90\n", "").partition("  Hook:")[0]
    template.write_text(edited)
    with running(template, data=data) as endpoint:
        a, b = topics(connect(endpoint.url), "a", "b")
        a.publish("filtered out")
        assert a.client.attributes(a.url("work-queue"))["VisibilityTimeout"] == "30"
        assert a.drain("work-queue") == ["kept"]
        assert tags("Protocol", b.call("ListSubscriptionsByTopic")) == ["sqs"]


def test_what_a_source_leaves_open_is_served_as_route_takes_it(connect):
    subscriptions = [
        Subscription("open", raw_delivery=True),
        Subscription("pending", protocol="https", confirmed=False),
        Subscription("denied", protocol="lambda", unreachable="it has no permission"),
    ]
    with running(subscriptions) as endpoint:
        [topic] = topics(connect(endpoint.url), "topic")
        texts = json.dumps({"default": "for all", "sqs": "for queues"})
        topic.publish(texts, {f"a{n}": "x" for n in range(11)}, MessageStructure="json")
        assert [topic.drain(each.name) for each in subscriptions] == [["for all"], [], []]
        assert "it has no permission" in endpoint.explain()
    with running(subscriptions, access_checks=False) as endpoint:
        [topic] = topics(connect(endpoint.url), "topic")
        topic.publish()
        assert len(topic.drain("denied")) == 1


REFUSING = """
Resources:
  A: {Type: AWS::SNS::Topic, Properties: {TopicName: a}}
  B: {Type: AWS::SNS::Topic}
  Work: {Type: AWS::SQS::Queue, Properties: {QueueName: work}}
  Dead: {Type: AWS::SQS::Queue, Properties: {QueueName: dead}}
  Policy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [%s]
      PolicyDocument:
        Statement:
          - {Effect: Allow, Principal: "*", Action: "*", Resource: "*",
             Condition: {ArnEquals: {"aws:SourceArn": !Ref B}}}
  Sub:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref A
      Protocol: sqs
      Endpoint: !GetAtt Work.Arn
      RawMessageDelivery: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt Dead.Arn}
"""


@pytest.mark.parametrize(
    ("queues", "checks", "reached"),
    [
        ("!Ref Work", True, ["dead"]),
        ("!Ref Work, !Ref Dead", True, []),
        ("!Ref Work, !Ref Dead", False, ["work"]),
        ("!Ref Dead", True, ["work"]),
    ],
)
def test_a_policy_that_refuses_the_topic_stops_it(tmp_path, connect, queues, checks, reached):
    path = tmp_path / "template.yaml"
    path.write_text(REFUSING % queues)
    with running(path, access_checks=checks) as endpoint:
        (topic,) = topics(connect(endpoint.url), "a")
        topic.publish("hello")
        assert [name for name in ("work", "dead") if topic.drain(name)] == reached


def test_a_restart_removes_a_redrive_policy_and_keeps_what_a_client_set(
    template, connect, tmp_path
):
    with running(template, data=tmp_path / "sns.db") as endpoint:
        client, url = connect(endpoint.url), endpoint.queue_url("work-queue")
        client.sqs("SetQueueAttributes", QueueUrl=url, Attributes={"DelaySeconds": "5"})
    kept = [line for line in TEMPLATE.splitlines() if "maxReceiveCount" not in line]
    template.write_text("\n".join(kept).replace("Timeout: 90", "Timeout: 60"))
    with running(template, data=tmp_path / "sns.db") as endpoint:
        shown = connect(endpoint.url).attributes(url)
    assert (shown["VisibilityTimeout"], shown["DelaySeconds"]) == ("60", "5")
    assert "RedrivePolicy" not in shown
