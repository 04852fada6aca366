"""`invalid-subscription`."""

import pytest

import snsfilter
from tests.projects import write

HEAD = """
Parameters:
  Open: {Type: String}
  Mail: {Type: String, Default: your-address}
Resources:
  T: {Type: AWS::SNS::Topic}
  Fifo: {Type: AWS::SNS::Topic, Properties: {FifoTopic: true}}
  Large: {Type: AWS::SNS::Topic, Properties: {MaximumMessageSize: 1048576}}
  Q: {Type: AWS::SQS::Queue}
  Q2: {Type: AWS::SQS::Queue, Properties: {QueueName: !Sub "work-${Open}"}}
  FifoQ: {Type: AWS::SQS::Queue, Properties: {FifoQueue: true}}
  F: {Type: AWS::Lambda::Function}
"""
STREAM = "'arn:aws:firehose:eu-west-2:111122223333:deliverystream/s'"


def errors(folder, files):
    found = snsfilter.lint(write(folder, files))
    return [each for each in found if each.rule == "invalid-subscription"]


def subscription(topic, protocol, endpoint, more="", name="S"):
    properties = f"TopicArn: !Ref {topic}, Protocol: {protocol}, Endpoint: {endpoint}, {more}"
    return f"  {name}: {{Type: AWS::SNS::Subscription, Properties: {{{properties}}}}}\n"


def dead_letters(value):
    return f"RedrivePolicy: {{deadLetterTargetArn: {value}}}"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (("T", "sqs", "!GetAtt Q.Arn"), None),
        (("T", "sqs", "!Ref Open"), None),
        (("T", "sqs", "!Ref Q"), "SQS endpoint ARN"),
        (("T", "sqs", "!GetAtt Q.QueueName"), "SQS endpoint ARN"),
        (("T", "sqs", "!GetAtt F.Arn"), "SQS endpoint ARN"),
        (("T", "sqs", "work"), "SQS endpoint ARN"),
        (("T", "lambda", "!Ref F"), "Lambda endpoint ARN"),
        (("T", "https", "'http://hooks.test'"), "must match the specified protocol"),
        (("T", "https", "!Sub 'https://${Open}/hook'"), None),
        (("T", "email", "!Ref Mail"), None),
        (("T", "sms", "!GetAtt Q.Arn"), "Invalid SMS endpoint: arn:*:sqs"),
        (("T", "sms", "!Sub '+44${Open}'"), None),
        (("T", "email", "!Sub 'https://${Open}'"), "Email address"),
        (("T", "email", "!GetAtt Role.Arn"), "Email address"),
        (("T", "email", "nobody"), "Email address"),
        (("T", "sqs", "!GetAtt FifoQ.Arn"), "FIFO SQS Queues can not"),
        (("Mail", "sqs", "!GetAtt FifoQ.Arn"), None),
        (("Fifo", "sqs", "!GetAtt Q.Arn"), None),
        (("Fifo", "lambda", "!GetAtt F.Arn"), "Invalid protocol type"),
        (("Fifo", "sqs", "!GetAtt FifoQ.Arn", dead_letters("!GetAtt Q2.Arn")), "must use a FIFO"),
        (("T", "sqs", "!GetAtt Q.Arn", dead_letters("!Ref Q2")), "invalid arn"),
        (("T", "sqs", "!GetAtt Q.Arn", dead_letters("!Ref Open")), None),
        (("T", "sqs", "!GetAtt Q.Arn", "RedrivePolicy: {target: !GetAtt Q2.Arn}"), "invalid arn"),
        (("T", "sms", "!Ref Open", dead_letters("!Ref Open, maxReceiveCount: 3")), "is unknown"),
        (("T", "lambda", "!GetAtt F.Arn", "RawMessageDelivery: true"), "does not support raw"),
        (("T", "lambda", "!GetAtt F.Arn", "RawMessageDelivery: !Ref Open"), None),
        (("T", "firehose", STREAM), "needs a role"),
        (("T", "firehose", STREAM, "SubscriptionRoleArn: !GetAtt Role.Arn"), None),
        (("T", "https", "!Ref Open", "DeliveryPolicy: {retries: 3}"), "Unexpected JSON member"),
        (("Large", "email", "a@b.test"), "MaximumMessageSize"),
    ],
)
def test_one_subscription(tmp_path, settings, said):
    found = errors(tmp_path, {"t.yaml": HEAD + subscription(*settings)})
    assert [said in each.message for each in found] == [True] * bool(said)


@pytest.mark.parametrize(
    ("endpoint", "more", "count"),
    [
        ("!GetAtt Q.Arn", "FilterPolicy: {kind: [b]}", 1),
        ("!GetAtt Q.Arn", "", 1),
        ("!GetAtt Q.Arn", "FilterPolicy: {kind: [a]}, RawMessageDelivery: true", 1),
        ("!GetAtt Q.Arn", """FilterPolicy: '{ "kind": ["a"] }', RawMessageDelivery: false""", 0),
        ("!GetAtt Q.Arn", "FilterPolicy: !Ref Open", 0),
        ("!GetAtt Q2.Arn", "FilterPolicy: {kind: [b]}", 0),
    ],
)
def test_one_endpoint_twice(tmp_path, endpoint, more, count):
    first = subscription("T", "sqs", "!GetAtt Q.Arn", "FilterPolicy: {kind: [a]}")
    text = HEAD + first + subscription("T", "sqs", endpoint, more, "Second")
    found = errors(tmp_path, {"t.yaml": text})
    assert [each.subscriptions for each in found] == [("Second",)] * count


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        ('name = "a.fifo"\nfifo_topic = true', None),
        ('name = "a"\nfifo_topic = true', 2),
        ("fifo_topic = true\narchive_policy = jsonencode({ MessageRetentionPeriod = 400 })", 3),
        ("archive_policy = jsonencode({ MessageRetentionPeriod = 30 })", 2),
        ("delivery_policy = jsonencode({ https = {} })", 2),
    ],
)
def test_a_topic(tmp_path, arguments, line):
    text = f'resource "aws_sns_topic" "t" {{\n{arguments}\n}}\n'
    text += 'resource "aws_sns_topic_subscription" "s" {\ntopic_arn = aws_sns_topic.t.arn\n}\n'
    assert [each.line for each in errors(tmp_path, {"main.tf": text})] == [line] * bool(line)


def test_what_the_provider_refuses(tmp_path):
    text = 'resource "aws_sns_topic_subscription" "s" {\n filter_policy_scope = "MessageBody"\n}\n'
    assert [each.line for each in errors(tmp_path, {"main.tf": text})] == [2]


def test_a_listing_may_leave_settings_out(tmp_path):
    listed = [
        {"Name": "a", "Protocol": "firehose", "Endpoint": STREAM.strip("'"), "FilterPolicy": {}},
        {"Name": "b", "Protocol": "sqs", "Endpoint": "work", "FilterPolicy": {}},
    ]
    assert errors(tmp_path, {"subscriptions.json": listed}) == []


@pytest.mark.parametrize(
    ("topic", "protocol", "endpoint", "refused"),
    [
        ("aws_sns_topic.t.id", "sqs", "aws_sqs_queue.q.arn", None),
        ('"stand-in"', "sqs", "aws_sqs_queue.q.arn", None),
        ("aws_sns_topic.t.name", "sqs", "aws_sqs_queue.q.arn", "`topic_arn`"),
        ("aws_sqs_queue.q.arn", "sqs", "aws_sqs_queue.q.arn", "`topic_arn`"),
        ("aws_sns_topic.t.arn", "sqs", "aws_sqs_queue.q.name", "`endpoint`"),
        ("aws_sns_topic.t.arn", "lambda", "aws_lambda_function.f.qualified_arn", None),
        ("aws_sns_topic.t.arn", "lambda", "aws_lambda_function.f.function_name", "`endpoint`"),
        ("aws_sns_topic.t.arn", "lambda", "aws_lambda_function.f.invoke_arn", "`endpoint`"),
    ],
)
def test_another_attribute_in_place_of_the_arn(tmp_path, topic, protocol, endpoint, refused):
    text = f"""
resource "aws_sns_topic" "t" {{ name = "orders" }}
resource "aws_sqs_queue" "q" {{ name = "work" }}
resource "aws_lambda_function" "f" {{ function_name = "handle" }}
resource "aws_sns_topic_subscription" "s" {{
  topic_arn = {topic}
  protocol  = "{protocol}"
  endpoint  = {endpoint}
}}
"""
    found = errors(tmp_path, {"main.tf": text})
    assert [refused in each.message for each in found] == [True] * bool(refused)
