"""A topic's ARN as SOURCE, on moto."""

import json

import pytest

import snsfilter
from tests.corpus import SHOP
from tests.moto.topics import ACCOUNT, CIDR, queue_arn

FUNCTIONS = f"arn:aws:lambda:us-east-1:{ACCOUNT}:function"


@pytest.fixture
def backend(topic):
    from moto.sns.models import sns_backends

    return sns_backends[ACCOUNT]["us-east-1"]


def drift(run, topic, source):
    result = run("diff", topic.arn, source, "--format", "json")
    changes = json.loads(result.stdout)["changes"]
    differing = {c["subscription"]: c["relation"] for c in changes if c["relation"] != "same"}
    return result.exit_code, differing


def test_subscription_is_read_whole(topic):
    arn = topic.subscribe("queue", CIDR, "MessageBody")
    [found] = snsfilter.load(topic.arn)
    assert (found.name, found.topic, found.raw_delivery) == (arn, topic.arn, True)
    assert (found.protocol, found.endpoint) == ("sqs", queue_arn("queue"))
    assert (json.loads(found.policy.text), found.policy.scope) == (CIDR, "MessageBody")


def test_every_page_is_read_with_read_only_calls(topic, backend, monkeypatch):
    from moto.sns.responses import SNSResponse

    arns = [backend.subscribe(topic.arn, queue_arn(f"q{n}"), "sqs").arn for n in range(101)]
    actions, call = set(), SNSResponse.call_action
    monkeypatch.setattr(
        SNSResponse, "call_action", lambda self: actions.add(self._get_action()) or call(self)
    )
    assert [each.name for each in snsfilter.load(topic.arn)] == arns
    assert actions == {
        "ListSubscriptionsByTopic",
        "GetSubscriptionAttributes",
        "GetTopicAttributes",
    }


def test_pending_subscriptions_are_kept_unconfirmed_and_removed_ones_are_not(topic, backend):
    kept, *others = (backend.subscribe(topic.arn, f"{n}@shop.example", "email") for n in range(5))
    others[0].arn, others[1].arn = "PendingConfirmation", "Deleted"
    others[2].arn += "-removed-since-it-was-listed"
    others[3].attributes["PendingConfirmation"] = True
    assert {each.name: each.confirmed for each in snsfilter.load(topic.arn)} == {
        kept.arn: True,
        "PendingConfirmation:1@shop.example": False,
        "Deleted:2@shop.example": False,
        others[3].arn: False,
    }


def test_region_is_that_of_the_arn(sns_filtering):
    from moto.sns.models import sns_backends

    backend = sns_backends[ACCOUNT]["eu-west-1"]
    arn = backend.create_topic("orders").arn
    backend.subscribe(arn, "me@shop.example", "email")
    assert len(snsfilter.load(arn)) == 1


@pytest.mark.parametrize(
    ("ending", "options", "cause"),
    [
        ("-gone", [], "Topic does not exist"),
        (":1234", [], "a topic's ARN looks like"),
        ("", ["--endpoint-url", "no scheme"], "Invalid endpoint"),
    ],
)
def test_topic_that_cannot_be_read_is_a_clear_error(run, topic, ending, options, cause):
    result = run("lint", topic.arn + ending, *options)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {topic.arn}{ending}: ")
    assert cause in result.stderr


def test_lint_and_route_take_an_arn(run, topic):
    arn = topic.subscribe("fraud", {"amount": [{"numeric": [">=", 500]}]})
    linted = json.loads(run("lint", topic.arn, "--format", "json").stdout)
    assert linted["policies"]["checked"] == 1
    routed = json.loads(run("route", topic.arn, SHOP / "orders.jsonl", "--format", "json").stdout)
    assert [each["name"] for each in routed["subscriptions"]] == [arn]


def test_routing_tests_take_an_arn(run, topic, tmp_path):
    arn = topic.subscribe("office", CIDR)
    tests = [{"attributes": {"ip": ip}, "to": arn} for ip in ("10.0.0.1", "10.0.1.1")]
    (tmp_path / "tests.json").write_text(json.dumps({"source": topic.arn, "tests": tests}))
    assert run("test", tmp_path / "tests.json").stdout.endswith("1 passed, 1 failed\n")


def test_diff_shows_drift_from_the_shop_template(run, topic):
    elsewhere = {
        "fraud-check": f"{FUNCTIONS}:fraud-check",
        "partner-webhook": "https://partner.example/orders",
    }
    deployed = {
        each.name: topic.subscribe_endpoint(
            each.protocol,
            elsewhere.get(each.name, queue_arn(each.name)),
            FilterPolicy=each.policy_text or "",
            FilterPolicyScope=each.scope,
            RawMessageDelivery=str(each.raw_delivery).lower(),
        )
        for each in snsfilter.load(SHOP / "subscriptions.json")
    }
    assert drift(run, topic, SHOP / "template.yaml") == (0, {})
    topic.set(deployed["on-call"], "FilterPolicy", {"amount": [{"numeric": [">=", 1000]}]})
    topic.sns.unsubscribe(SubscriptionArn=deployed["email"])
    changed = {"onCall": "narrower", "email": "added"}
    assert drift(run, topic, SHOP / "template.yaml") == (1, changed)


TERRAFORM = """
resource "aws_sns_topic" "this" { name = "orders" }
resource "aws_sns_topic" "other" { name = "refunds" }
resource "aws_sqs_queue" "this" { name = "prod-billing" }
resource "aws_lambda_function" "this" { function_name = "prod-fraud" }
resource "aws_sns_topic_subscription" "queue" {
  topic_arn = aws_sns_topic.this.arn
  protocol  = "sqs"
  endpoint  = aws_sqs_queue.this.arn
}
resource "aws_sns_topic_subscription" "function" {
  topic_arn = aws_sns_topic.this.arn
  protocol  = "lambda"
  endpoint  = aws_lambda_function.this.arn
}
resource "aws_sns_topic_subscription" "elsewhere" {
  topic_arn = aws_sns_topic.other.arn
  protocol  = "sqs"
  endpoint  = aws_sqs_queue.this.arn
}
"""
SAM = """
Resources:
  Topic: {Type: AWS::SNS::Topic, Properties: {TopicName: orders, Subscription: [
    {Protocol: sqs, Endpoint: !GetAtt Billing.Arn}]}}
  Billing: {Type: AWS::SQS::Queue}
  Fraud:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: prod-fraud
      Events: {Order: {Type: SNS, Properties: {Topic: !Ref Topic}}}
"""
SERVERLESS = """
service: shop
provider: {name: aws}
functions:
  fraud: {handler: h.fraud, events: [{sns: orders}]}
  billing: {name: prod-billing, handler: h.billing, events: [{sns: orders}]}
"""


@pytest.mark.parametrize(
    ("file", "text", "endpoints"),
    [
        ("main.tf", TERRAFORM, [queue_arn("prod-billing"), f"{FUNCTIONS}:prod-fraud"]),
        ("template.yaml", SAM, [queue_arn("shop-Billing-1A2B3C4D5E6F"), f"{FUNCTIONS}:prod-fraud"]),
        (
            "serverless.yml",
            SERVERLESS,
            [f"{FUNCTIONS}:shop-dev-fraud", f"{FUNCTIONS}:prod-billing"],
        ),
    ],
    ids=["terraform", "sam", "serverless"],
)
def test_deployed_endpoints_pair_with_the_repository(run, topic, tmp_path, file, text, endpoints):
    (tmp_path / file).write_text(text)
    for endpoint in endpoints:
        topic.subscribe_endpoint(endpoint.split(":")[2], endpoint)
    assert drift(run, topic, tmp_path) == (0, {})
