"""The worked examples, through the command, and the rules of the rest of the bill."""

import json
from decimal import Decimal

import pytest

from snsfilter import InputError, Subscription, cost
from snsfilter.cost.prices import PRICE_FILE
from snsfilter.sns import Filter, Topic
from tests.cost.topics import FIFO_TOPIC, costs, guess, on_attributes, on_body, plain, several


def acme(filtered):
    return [
        plain("email"),
        plain("analytics"),
        filtered("fraud", "lambda"),
        filtered("partner", "https"),
    ]


FIVE_QUEUES = several(5, on_body)
FIFO_MIX = several(3, on_body, TopicArn=FIFO_TOPIC) + several(7, plain, TopicArn=FIFO_TOPIC)
EXAMPLES = {
    "attribute filters": (acme(on_attributes), guess("1M", 48), 1.04, 0),
    "small bodies": (acme(on_body), guess("1M", 48), 1.22, 0.18),
    "no minimum": (acme(on_body), guess("1M", 48, "--minimum-bytes", 0), 1.04864, 0.00864),
    "five queues": (FIVE_QUEUES, guess("100M", "2KB"), 140, 90),
    "Tokyo": (FIVE_QUEUES, guess("100M", 2000, "--region", "ap-northeast-1"), 180, 130),
    "one scan": (FIVE_QUEUES, guess("100M", 2000, "--scan-once"), 68, 18),
    "two chunks": ([on_body()], guess("10M", "100,000"), 100, 90),
    "batches": (several(3, on_body), guess("50M", 2000, "--batch-size", 10), 29.5, 27),
    "no batches": (several(3, on_body), guess("50M", 2000), 52, 27),
    "FIFO": (FIFO_MIX, guess("10M", 4000), 15.88, 10.8),
    "FIFO minimum": (several(2, on_attributes, TopicArn=FIFO_TOPIC), guess("100M", 300), 33.9, 0),
    "FIFO by option": (several(2, on_attributes), guess("100M", 300, "--fifo"), 33.9, 0),
    "free tier": (acme(on_attributes), guess("1M", 48, "--free-tier"), 0.54, 0),
    "FIFO has no free tier": (FIFO_MIX, guess("10M", 4000, "--free-tier"), 15.88, 10.8),
    "whole KB": ([on_body()], guess("100M", 1001, "--round-up"), 68, 18),
    "no messages": (acme(on_body), guess(0, 48), 0, 0),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_worked_example(estimate, name):
    subscriptions, arguments, total, filtering = EXAMPLES[name]
    result = estimate(subscriptions, *arguments)
    assert (result["total_usd"], result["body_filtering_usd"]) == (total, filtering)
    assert sum(costs(result).values()) == pytest.approx(total)


def test_binary_units(estimate):
    small = estimate(acme(on_body), *guess("1M", 48, "--binary-units"))
    large = estimate(FIVE_QUEUES, *guess("100M", 2000, "--binary-units"))
    assert round(small["body_filtering_usd"], 4) == 0.1717
    assert round(large["body_filtering_usd"], 2) == 83.82


def test_low_and_high_span_the_open_questions(estimate):
    result = estimate(acme(on_body), *guess("1M", 48))
    figures = [round(reading["body_filtering_usd"], 5) for reading in result["readings"]]
    assert figures == [0.18, 0.00864, 0.17166, 0.00805]
    assert (round(result["low"]["total_usd"], 5), result["high"]["total_usd"]) == (1.04805, 1.22)


@pytest.mark.parametrize(
    ("size", "batch", "requests"),
    [(65_536, 1, 1), (65_537, 1, 2), ("256KiB", 1, 4), ("10KB", 10, 0.2), ("200KB", 10, 4)],
)
def test_requests_are_started_chunks_of_a_call(estimate, size, batch, requests):
    result = estimate([plain()], *guess("1M", size, "--batch-size", batch))
    assert result["total_usd"] == 0.5 * requests


def test_deliveries_are_priced_by_protocol_with_one_allowance_each(estimate):
    protocols = ["http", "HTTPS", "email", "email-json", "firehose", "application"]
    result = estimate([plain(each, each) for each in protocols], *guess("2M", "100KB"))
    assert costs(result) == {
        "Body filtering": 0,
        "Publish requests": 2,
        "Deliveries to HTTP/S": 4.74,
        "Deliveries to email": 159.98,
        "Deliveries to Firehose": 0.76,
        "Deliveries to mobile push": 1.5,
    }


def test_what_has_no_price_is_named_and_is_not_zero(estimate):
    result = estimate([on_body("text", "sms"), on_body("who", None)], *guess("1M", 100))
    omitted = {each["name"]: each["subscriptions"] for each in result["not_priced"]}
    assert omitted == {"SMS": ["text"], "Deliveries": ["who"], "Data transfer": []}
    assert costs(result) == {"Body filtering": 0.18, "Publish requests": 0.5}
    assert (result["subscriptions"][0]["avoided_usd"], result["subscriptions"][0]["pays"]) == (
        None,
        None,
    )


def test_the_fifo_archive_is_named(estimate):
    omitted = estimate(FIFO_MIX, *guess("1M", 100))["not_priced"]
    assert "The FIFO archive and replays" in [each["name"] for each in omitted]


def test_an_empty_body_policy_scans_nothing(estimate):
    empty = plain(FilterPolicy={}, FilterPolicyScope="MessageBody")
    assert estimate([empty], *guess("1M", 100))["body_filtering_usd"] == 0


def test_the_region_is_the_option_then_the_topics_own(estimate):
    tokyo = [on_body(TopicArn="arn:aws:sns:ap-northeast-1:123456789012:orders")]
    assert estimate(tokyo, *guess("1M", 1000))["body_filtering_usd"] == 0.13
    assert estimate(tokyo, *guess("1M", 1000, "--region", "SA-EAST-1"))["region"] == "sa-east-1"


def test_a_subscriptions_arn_names_its_topic(estimate):
    arn = "arn:aws:sns:sa-east-1:123456789012:orders.fifo:0c83f57c"
    result = estimate([{"SubscriptionArn": arn}], *guess("1M", 1000))
    assert (result["region"], result["fifo"], result["total_usd"]) == ("sa-east-1", True, 0.5248)


def test_a_region_without_prices_is_an_error(refusal):
    assert "did you mean `us-east-1`" in refusal([plain()], *guess(1, 1, "--region", "us-east1"))
    china = [plain(TopicArn="arn:aws-cn:sns:cn-north-1:123456789012:orders")]
    assert "no Region `cn-north-1`" in refusal(china, *guess(1, 1))
    assert "no `fifo_publish_million`" in refusal(
        FIFO_MIX, *guess(1, 1, "--region", "us-gov-west-1")
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_price_file_replaces_the_built_in_one(run, estimate, tmp_path, encoding):
    prices = json.loads(run("cost", "--print-prices").stdout)
    prices["regions"]["us-east-1"]["body_filtering_gb"] = 0.2
    prices["date"] = "2027-01-01"
    (path := tmp_path / "prices.json").write_text(json.dumps(prices), encoding)
    result = estimate([on_body()], *guess("1M", 1000, "--prices", path))
    assert (result["body_filtering_usd"], result["prices_date"]) == (0.2, "2027-01-01")


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('"email_million": 20', '"email_milion": 20', "did you mean `email_million`"),
        ('"email_million": 20', '"email_million": -1', "must be a number"),
        ('"email_million": 20', '"email_million": NaN', "must be a number"),
        ('"email_million": 20,', '"email_million": 20', "prices.json:6:5: not valid JSON"),
        ('"date"', '"day"', "needs a `date`"),
    ],
)
def test_a_bad_price_file_is_named(refusal, tmp_path, old, new, error):
    (path := tmp_path / "prices.json").write_text(PRICE_FILE.read_text().replace(old, new))
    assert error in refusal([plain()], *guess(1, 1, "--prices", path))


def test_the_python_api_gives_exact_decimals():
    gold = Subscription("gold", Filter('{"tier": ["gold"]}', "MessageBody"), protocol="sqs")
    result = cost.estimate([gold], cost.guess(123_456_789, "1.234KB"))
    assert result.body_filtering_usd == Decimal("13.71111098634")


def test_the_python_api_refuses_two_topics():
    with pytest.raises(InputError, match="on 2 topics"):
        cost.estimate(
            [
                Subscription("a", subscribed_to=Topic.called("x")),
                Subscription("b", subscribed_to=Topic.called("y")),
            ],
            cost.guess(1, 1),
        )


TEMPLATE = """
Parameters: {Tier: {Type: String}}
Resources:
  Orders: {Type: "AWS::SNS::Topic", Properties: {FifoTopic: true}}
  Gold:
    Type: AWS::SNS::Subscription
    Properties:
      {TopicArn: !Ref Orders, Protocol: sqs, FilterPolicyScope: MessageBody, FilterPolicy: POLICY}
"""


@pytest.mark.parametrize("policy", ["{tier: [!Ref Tier]}", """!Sub '{"tier": ["${Tier}"]}'"""])
def test_a_template_is_priced_before_its_names_and_values_are_known(run, tmp_path, policy):
    (path := tmp_path / "template.yaml").write_text(TEMPLATE.replace("POLICY", policy))
    result = json.loads(run("cost", path, *guess("10M", 4000, "--format", "json")).stdout)
    assert (result["fifo"], result["total_usd"], result["advice"]) == (True, 7.42, [])


def test_a_policy_that_may_be_empty_is_not_priced(run, tmp_path):
    (path := tmp_path / "template.yaml").write_text(TEMPLATE.replace("POLICY", "!Ref Tier"))
    assert "--var Tier=VALUE" in run("cost", path, *guess(1, 1)).stderr


def test_a_routers_mapping_is_not_taken_for_subscriptions():
    with pytest.raises(TypeError, match=r"snsfilter\.load"):
        cost.estimate({"audit": None}, cost.guess("1M", "1KB"))
